//===- LiveRanges.h - Live ranges, and groups of them -----------*- C++ -*-===//

#ifndef PTXOPT_ANALYSIS_SASS_LIVERANGES_H
#define PTXOPT_ANALYSIS_SASS_LIVERANGES_H

#include "PtxOpt/Analysis/Liveness.h"

namespace ptxopt::sass {

/// The positions after which a value is live. It ends at the position of the
/// last use, so a result there may take the same register.
struct Segment {
  unsigned begin, end;
};

/// Sorted segments that do not touch.
class LiveRange {
public:
  void add(Segment segment);
  void add(const LiveRange &other);
  bool overlaps(const LiveRange &other) const;
  ArrayRef<Segment> getSegments() const { return segments; }
  bool empty() const { return segments.empty(); }

private:
  SmallVector<Segment, 1> segments;
};

/// By value id.
std::vector<LiveRange> computeLiveRanges(const Liveness &liveness);

/// Values that are to lie at fixed distances from each other. Those that share
/// a lane, and so a register, are never live together.
class ValueGroups {
public:
  struct Group {
    /// Empty once the group has joined another.
    SmallVector<LiveRange, 1> lanes;
    SmallVector<ValueId, 1> members;
    bool isClosed = false;
  };
  struct Place {
    unsigned group, lane;
  };

  /// Each value starts alone.
  explicit ValueGroups(std::vector<LiveRange> ranges);

  /// Gives two values one register, unless they or their groups conflict.
  bool join(ValueId a, ValueId b) { return join(places[a], places[b]); }
  /// Lays the values side by side, as far as they allow.
  void joinTuple(ArrayRef<ValueId> tuple);
  /// From now on, the groups of these values take no others in.
  void close(const llvm::BitVector &values);

  ArrayRef<Group> getGroups() const { return groups; }
  Place getPlace(ValueId id) const { return places[id]; }

private:
  /// On success, sets `a` to where the joined lanes now are.
  bool join(Place &a, Place b);

  std::vector<Group> groups;
  std::vector<Place> places;
};

} // namespace ptxopt::sass

#endif // PTXOPT_ANALYSIS_SASS_LIVERANGES_H

//===- Joins.h - Where the lanes of a warp should meet again ----*- C++ -*-===//
//
// The places for convergence barriers, whether or not anything diverges there.
//
//===----------------------------------------------------------------------===//

#ifndef PTXOPT_ANALYSIS_JOINS_H
#define PTXOPT_ANALYSIS_JOINS_H

#include "PtxOpt/Analysis/ControlFlow.h"

#include <deque>

namespace ptxopt::sass {

/// Whether `block` does nothing but end the thread, at once or after jumps.
bool isBareExit(Block *block);

/// The code from the end of block `begin` to the start of block `end`. Lanes
/// enter it only at `begin`. Regions nest.
struct JoinRegion {
  unsigned index;
  unsigned begin, end;
  const JoinRegion *parent;
  /// 1 for an outermost region.
  unsigned depth;
  /// Whether lanes can leave it other than through `end` or by exiting.
  bool hasSideExit = false;
};

class Joins {
public:
  /// Each reducible loop must have one back edge, and one entering edge, from a
  /// block with no other. Regions deeper than `maxDepth` are left out.
  Joins(const ControlFlow &flow, unsigned maxDepth);

  /// A region comes before those inside it.
  const std::deque<JoinRegion> &getRegions() const { return regions; }
  /// The region that ends where `block` starts, or null.
  const JoinRegion *getRegionEndingAt(unsigned block) const {
    return blocks[block].ending;
  }
  /// The innermost region that holds the instructions of `block`, or null.
  const JoinRegion *getRegionAround(unsigned block) const {
    return blocks[block].around;
  }
  /// The same for its edges, so with the regions that begin in `block`.
  const JoinRegion *getRegionAfter(unsigned block) const {
    return blocks[block].after;
  }
  /// The regions of which this edge is a side exit, innermost first.
  SmallVector<const JoinRegion *> getRegionsLeft(unsigned from,
                                                 unsigned to) const;

private:
  struct BlockRegions {
    const JoinRegion *ending = nullptr, *around = nullptr, *after = nullptr;
  };

  const ControlFlow &flow;
  std::deque<JoinRegion> regions;
  std::vector<BlockRegions> blocks;
};

} // namespace ptxopt::sass

#endif // PTXOPT_ANALYSIS_JOINS_H

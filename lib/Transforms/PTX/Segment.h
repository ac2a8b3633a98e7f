//===- Segment.h - Stores that wait for later loads -------------*- C++ -*-===//

#ifndef PTXOPT_TRANSFORMS_PTX_SEGMENT_H
#define PTXOPT_TRANSFORMS_PTX_SEGMENT_H

#include "PtxOpt/Analysis/PTX/Access.h"
#include "llvm/ADT/MapVector.h"

namespace ptxopt::ptx {

/// A run of instructions in one block whose global stores can all wait for its
/// end, provided that its `hazards` do not come true. They can be tested before
/// it starts, since no address in it depends on one of its loads.
class Segment {
public:
  /// A store through one base may overlap a later load through another, if the
  /// load's base less the store's lies from `least` to `most`.
  struct Hazard {
    int64_t least, most;
  };
  /// The store's base, and the load's.
  using Bases = std::pair<Value, Value>;

  /// The longest one that begins with `start`, a global access.
  Segment(Inst start, AliasAnalysis &aliases);

  /// Whether `inst` is a plain global access, whose place among the stores
  /// matters.
  static bool takes(Inst inst);

  bool isLoaded(Value value) const { return loaded.contains(value); }

  Inst first, last;
  llvm::SmallMapVector<Bases, Hazard, 8> hazards;
  /// Those that no later one overwrites, in order.
  SmallVector<Inst> stores;
  /// For a load of what the segment has stored: that store.
  llvm::SmallDenseMap<Operation *, Inst> writers;
  /// How often loads would wait for a store that waits for earlier loads.
  /// Those after the last store do not count: more of their batch may follow
  /// the segment, and would still wait.
  unsigned numWaits = 0;

private:
  bool add(Inst inst);
  bool addLoad(Inst load);
  bool addStore(Inst store);

  AliasAnalysis &aliases;
  /// What depends on its loads.
  DenseSet<Value> loaded;
  llvm::SmallPtrSet<Value, 8> bases;
  /// Whether a store since the last wait has needed a load.
  bool storesLoaded = false;
  /// Whether a load since the last store would wait.
  bool hasWaited = false;
};

} // namespace ptxopt::ptx

#endif // PTXOPT_TRANSFORMS_PTX_SEGMENT_H

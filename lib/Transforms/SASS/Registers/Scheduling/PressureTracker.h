//===- PressureTracker.h - Pressure as a block is put in order --*- C++ -*-===//

#ifndef PTXOPT_LIB_TRANSFORMS_SASS_REGISTERS_SCHEDULING_PRESSURETRACKER_H
#define PTXOPT_LIB_TRANSFORMS_SASS_REGISTERS_SCHEDULING_PRESSURETRACKER_H

#include "DependenceGraph.h"

namespace ptxopt::sass {

/// Follows the live registers while nodes are taken from the top down.
class PressureTracker {
public:
  explicit PressureTracker(const DependenceGraph &graph)
      : graph(graph), liveness(graph.getLiveness()),
        live(graph.getEntryPressure()) {
    // A use after the block is one that is never taken.
    for (const DependenceGraph::LocalValue &value : graph.getValues())
      usersLeft.push_back(value.users.size() + value.isLiveOut);
  }

  const Pressure &getLive() const { return live; }
  /// Whether the one node that is left to use `id` is its last use.
  bool hasOneUseLeft(ValueId id) const {
    return usersLeft[graph.getIndex(id)] == 1;
  }

  /// By how much taking `node` now would change the live registers.
  Pressure getChange(unsigned node) const {
    const Liveness::Point &point = *graph.getNodes()[node].point;
    Pressure change;
    for (Liveness::Use use : point.uses)
      change[liveness.getFile(use.id)] -= !use.repeats && hasOneUseLeft(use.id);
    for (ValueId id : point.getDefs())
      change[liveness.getFile(id)] += !liveness.isDead(id);
    return change;
  }

  /// The registers of `file` that `node` would need if it were taken now.
  int getDemand(unsigned node, RegisterFile file) const {
    return live[file] + liveness.getExtraDemand(
                            *graph.getNodes()[node].point, file,
                            [&](auto &use) { return hasOneUseLeft(use.id); });
  }

  void take(unsigned node) {
    for (auto [count, change] : llvm::zip(live, getChange(node)))
      count += change;
    for (Liveness::Use use : graph.getNodes()[node].point->uses)
      usersLeft[graph.getIndex(use.id)] -= !use.repeats;
  }

private:
  const DependenceGraph &graph;
  const Liveness &liveness;
  Pressure live;
  SmallVector<unsigned> usersLeft;
};

} // namespace ptxopt::sass

#endif // PTXOPT_LIB_TRANSFORMS_SASS_REGISTERS_SCHEDULING_PRESSURETRACKER_H

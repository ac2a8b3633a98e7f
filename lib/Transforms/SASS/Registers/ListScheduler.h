//===- ListScheduler.h - Hiding latency within a budget ---------*- C++ -*-===//

#ifndef PTXOPT_LIB_TRANSFORMS_SASS_REGISTERS_LISTSCHEDULER_H
#define PTXOPT_LIB_TRANSFORMS_SASS_REGISTERS_LISTSCHEDULER_H

#include "DependenceGraph.h"

namespace ptxopt::sass {

struct BlockSchedule {
  SmallVector<unsigned> order;
  /// How long one warp would take, alone on its scheduler.
  int cycles = 0;
  /// Whether more general registers would have changed anything.
  bool isLimited = false;
};

/// Orders a block to hide latency. No instruction needs more registers than
/// `limits`, unless it did in the present order. A load, or another result that
/// comes late, starts at most `loadDistance` instructions ahead of its place.
BlockSchedule scheduleBlock(const DependenceGraph &graph,
                            const Pressure &limits,
                            unsigned loadDistance = ~0u);

/// What the scheduler may fill when values may have `capacity` general
/// registers. The rest is slack that spares the allocator its copies.
Pressure getSchedulingLimits(int capacity, bool isKernel = true);

} // namespace ptxopt::sass

#endif // PTXOPT_LIB_TRANSFORMS_SASS_REGISTERS_LISTSCHEDULER_H

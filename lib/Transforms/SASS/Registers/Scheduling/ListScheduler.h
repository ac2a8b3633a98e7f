//===- ListScheduler.h - Hiding latency within a budget ---------*- C++ -*-===//

#ifndef PTXOPT_LIB_TRANSFORMS_SASS_REGISTERS_SCHEDULING_LISTSCHEDULER_H
#define PTXOPT_LIB_TRANSFORMS_SASS_REGISTERS_SCHEDULING_LISTSCHEDULER_H

#include "DependenceGraph.h"

namespace ptxopt::sass {

struct BlockSchedule {
  SmallVector<unsigned> order;
  /// How long one warp would take, alone on its scheduler.
  int cycles = 0;
  /// Whether more general registers would have changed anything.
  bool isLimited = false;
};

/// The scheduler's preferences. Each choice of them gives a right schedule.
struct SchedulingStyle {
  /// How many instructions ahead of its place a late result may start, and how
  /// many it is worth starting.
  unsigned loadDistance = ~0u, lateLookahead = 200;
  /// Registers that mere stall filling leaves for the loads still to come.
  int loadReserve = 4;
  /// How many cycles before it is needed a cheap result may be made.
  int fillerLead = 40;
  /// A chain is critical if the other work would not fill it this many times.
  int criticalShare = 3;
  /// If not 0, it shakes the priority of each instruction.
  unsigned seed = 0;

  /// One of the styles that the tuner tries; 0 gives the default.
  static SchedulingStyle draw(unsigned seed);
};

/// Orders a block to hide latency. No instruction needs more registers than
/// `limits`, unless it did in the present order.
BlockSchedule scheduleBlock(const DependenceGraph &graph,
                            const Pressure &limits,
                            const SchedulingStyle &style = {});

/// What the scheduler may fill when values may have `capacity` general
/// registers. The rest is slack that spares the allocator its copies.
Pressure getSchedulingLimits(int capacity, bool isKernel = true);

} // namespace ptxopt::sass

#endif // PTXOPT_LIB_TRANSFORMS_SASS_REGISTERS_SCHEDULING_LISTSCHEDULER_H

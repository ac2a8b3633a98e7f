//===- CostModel.h - A kernel's time at each register budget ----*- C++ -*-===//

#ifndef PTXOPT_LIB_TRANSFORMS_SASS_REGISTERS_BUDGET_COSTMODEL_H
#define PTXOPT_LIB_TRANSFORMS_SASS_REGISTERS_BUDGET_COSTMODEL_H

#include "PtxOpt/Analysis/SASS/RegisterLimits.h"

namespace ptxopt::sass {

struct BudgetEstimate {
  unsigned registers;
  /// The general registers that values may have, counting those that
  /// rematerialization frees, and the instructions that it adds.
  int capacity;
  float addedInstructions = 0;
  /// What still does not fit at the peak; its spills are among those added.
  unsigned registersShort = 0;
  /// Resident on an SM.
  unsigned warps = 0;
  /// Per warp: the cycles that it takes alone, and those for which it keeps the
  /// busiest unit of its partition from other warps.
  float latency = 0, occupation = 0;
  /// The cycles per warp once the resident warps overlap.
  float time = 0;
};

/// Fills in the rest of `estimates`, whose capacities rise.
void estimateBudgets(const Liveness &liveness, ArrayRef<float> frequencies,
                     const LaunchLimits &launch,
                     MutableArrayRef<BudgetEstimate> estimates);

} // namespace ptxopt::sass

#endif // PTXOPT_LIB_TRANSFORMS_SASS_REGISTERS_BUDGET_COSTMODEL_H

//===- CostModel.h - A kernel's time at each register budget ----*- C++ -*-===//

#ifndef PTXOPT_LIB_TRANSFORMS_SASS_REGISTERS_COSTMODEL_H
#define PTXOPT_LIB_TRANSFORMS_SASS_REGISTERS_COSTMODEL_H

#include "RegisterLimits.h"

namespace ptxopt::sass {

struct BudgetEstimate {
  unsigned registers;
  /// Resident on an SM.
  unsigned warps = 0;
  /// Per warp: the cycles that it takes alone, and those for which it keeps the
  /// busiest unit of its partition from other warps.
  float latency = 0, occupation = 0;
  /// The cycles per warp once the resident warps overlap.
  float time = 0;
};

/// Predicts the time at each of `budgets`, which rise.
SmallVector<BudgetEstimate> estimateBudgets(const Liveness &liveness,
                                            const LaunchLimits &launch,
                                            ArrayRef<unsigned> budgets,
                                            int reservedRegisters);

} // namespace ptxopt::sass

#endif // PTXOPT_LIB_TRANSFORMS_SASS_REGISTERS_COSTMODEL_H

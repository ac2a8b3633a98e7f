//===- RematerializationPlan.h - Which values to compute again --*- C++ -*-===//

#ifndef PTXOPT_LIB_TRANSFORMS_SASS_REGISTERS_REMATERIALIZATIONPLAN_H
#define PTXOPT_LIB_TRANSFORMS_SASS_REGISTERS_REMATERIALIZATIONPLAN_H

#include "PtxOpt/Analysis/Liveness.h"

namespace ptxopt::sass {

/// Uses in one block that lie no further apart share one computation.
inline constexpr unsigned rematerializationReach = 24;

/// Whether `inst` is a load whose guard should be computed again for what
/// follows it. Seven predicates would otherwise allow seven loads in flight.
bool endsReach(Inst inst);

struct RematerializationPlan {
  /// The positions of the instructions to repeat at their uses.
  SmallVector<unsigned> chosen;
  /// The instructions that this adds to a call of the function.
  float cost = 0;
  /// By how many registers the function exceeds its capacity afterwards.
  int excess = 0;
  /// A guess at the stores and reloads that this would take.
  float spillAccesses = 0;
};

/// Chooses the cheapest values to compute again until the registers of `file`
/// are within `getCapacity` of each block, or no value is cheaper than a spill.
/// One access to a spill slot is worth `spillCost` instructions.
RematerializationPlan planRematerialization(
    const Liveness &liveness, RegisterFile file, ArrayRef<float> frequencies,
    function_ref<int(unsigned block)> getCapacity, float spillCost);

} // namespace ptxopt::sass

#endif // PTXOPT_LIB_TRANSFORMS_SASS_REGISTERS_REMATERIALIZATIONPLAN_H

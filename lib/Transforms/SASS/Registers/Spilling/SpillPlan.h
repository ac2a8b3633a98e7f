//===- SpillPlan.h - Which values leave their registers, where --*- C++ -*-===//

#ifndef PTXOPT_LIB_TRANSFORMS_SASS_REGISTERS_SPILLING_SPILLPLAN_H
#define PTXOPT_LIB_TRANSFORMS_SASS_REGISTERS_SPILLING_SPILLPLAN_H

#include "PtxOpt/Analysis/SASS/CallSites.h"

namespace ptxopt::sass {

struct SpillPlan {
  struct Event {
    ValueId id;
    /// A position for a reload, and a block for an eviction.
    unsigned where;
  };
  /// Before instructions that read the value, in order.
  SmallVector<Event> reloads;
  /// Every path to a reload passes an eviction, or starts at a spilled
  /// argument.
  SmallVector<Event> evictions;
  /// By block, sorted: what is in registers at its entry, arguments included,
  /// and before its terminator.
  std::vector<SmallVector<ValueId, 0>> atEntry, atExit;

  bool isResidentAtEntry(unsigned block, ValueId id) const {
    return llvm::binary_search(atEntry[block], id);
  }
  bool isResidentAtExit(unsigned block, ValueId id) const {
    return llvm::binary_search(atExit[block], id);
  }
};

/// Keeps the values of `file` within `capacities`, one for each block, and
/// within what the callee keeps at a call that is not cold. Reports an
/// instruction that cannot do with so few.
FailureOr<SpillPlan> planSpills(const Liveness &liveness, RegisterFile file,
                                ArrayRef<int> capacities,
                                ArrayRef<float> frequencies,
                                ArrayRef<CallSite> calls);

} // namespace ptxopt::sass

#endif // PTXOPT_LIB_TRANSFORMS_SASS_REGISTERS_SPILLING_SPILLPLAN_H

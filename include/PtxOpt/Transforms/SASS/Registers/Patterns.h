//===- Patterns.h - Rewrites that spend or save registers -------*- C++ -*-===//
//
// These would undo each other under a greedy driver. Their passes choose where
// to apply them, by pressure and benefit. Callbacks must outlive the patterns.
//
//===----------------------------------------------------------------------===//

#ifndef PTXOPT_TRANSFORMS_SASS_REGISTERS_PATTERNS_H
#define PTXOPT_TRANSFORMS_SASS_REGISTERS_PATTERNS_H

#include "PtxOpt/Analysis/ControlFlow.h"
#include "PtxOpt/Dialect/SASS/Inst.h"
#include "mlir/IR/PatternMatch.h"

namespace ptxopt::sass {

/// Gives an instruction fresh copies of the computations behind its operands,
/// right before it. `isChosen` names the instructions to repeat. A copy serves
/// later users too, while they follow closely. Apply in the order of the code.
void populateRematerializationPatterns(RewritePatternSet &patterns,
                                       function_ref<bool(Inst)> isChosen);

/// Moves a load, with the steps that compute its address, to the end of the
/// earliest block where that is safe and `accept` agrees. `accept` is asked for
/// one move at a time, and the move is made if it says yes.
void populateLoadMotionPatterns(
    RewritePatternSet &patterns, const ControlFlow &flow,
    function_ref<bool(ArrayRef<Inst> moved, unsigned from, unsigned to)>
        accept);

/// Where a spill slot lies.
struct SlotAddress {
  /// A register that holds a shared address, or the stack pointer.
  Source base;
  unsigned offset;
};

/// Turns `sass.spill` and `sass.reload` into stores and loads.
void populateSpillSlotPatterns(
    RewritePatternSet &patterns,
    function_ref<SlotAddress(Value slot)> getAddress);

/// Tries `patterns` once on each of `roots`, in order.
void applyPatternsTo(RewritePatternSet patterns, ArrayRef<Inst> roots);

} // namespace ptxopt::sass

#endif // PTXOPT_TRANSFORMS_SASS_REGISTERS_PATTERNS_H

//===- Patterns.h - Rewrites that spend or save registers -------*- C++ -*-===//
//
// These would undo each other under a greedy driver. Their passes choose where
// to apply them, by pressure and benefit.
//
//===----------------------------------------------------------------------===//

#ifndef PTXOPT_TRANSFORMS_SASS_REGISTERS_PATTERNS_H
#define PTXOPT_TRANSFORMS_SASS_REGISTERS_PATTERNS_H

#include "PtxOpt/Dialect/SASS/Inst.h"
#include "mlir/IR/PatternMatch.h"

namespace ptxopt::sass {

/// Where a spill slot lies.
struct SlotAddress {
  /// A register that holds a shared address, or the stack pointer.
  Source base;
  unsigned offset;
};

/// Turns `sass.spill` and `sass.reload` into stores and loads. The callback must
/// outlive the patterns.
void populateSpillSlotPatterns(RewritePatternSet &patterns,
                               function_ref<SlotAddress(Value slot)> getAddress);

} // namespace ptxopt::sass

#endif // PTXOPT_TRANSFORMS_SASS_REGISTERS_PATTERNS_H

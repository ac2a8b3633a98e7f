//===- Patterns.h - Load motion between iterations --------------*- C++ -*-===//

#ifndef PTXOPT_TRANSFORMS_PTX_PATTERNS_H
#define PTXOPT_TRANSFORMS_PTX_PATTERNS_H

#include "PtxOpt/Analysis/PTX/MemoryOrder.h"
#include "mlir/IR/PatternMatch.h"

namespace ptxopt::ptx {

/// Starts the global loads at the top of a loop an iteration early, across CTA
/// barriers, where `order` allows it and those before one barrier take at most
/// `maxWords` registers. The result is right in any order, and the set comes to
/// an end.
///
/// `order` must outlive the patterns, and nothing else may change the blocks:
/// under MLIR's greedy driver, turn region simplification off, as
/// `applyPatternsToFixpoint` does.
void populateLoadMotionPatterns(RewritePatternSet &patterns,
                                const MemoryOrder &order, unsigned maxWords);

} // namespace ptxopt::ptx

#endif // PTXOPT_TRANSFORMS_PTX_PATTERNS_H

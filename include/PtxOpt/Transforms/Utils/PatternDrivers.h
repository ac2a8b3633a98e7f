//===- PatternDrivers.h - Two ways to apply our patterns --------*- C++ -*-===//

#ifndef PTXOPT_TRANSFORMS_UTILS_PATTERNDRIVERS_H
#define PTXOPT_TRANSFORMS_UTILS_PATTERNDRIVERS_H

#include "PtxOpt/Support/MLIR.h"
#include "mlir/IR/PatternMatch.h"

namespace ptxopt {

/// Tries `patterns` once on each of `roots` that is still there, in order.
/// Returns whether any applied.
bool applyPatternsInOrder(RewritePatternSet patterns,
                          ArrayRef<Operation *> roots);

/// MLIR's greedy driver, until nothing changes. It leaves the blocks of
/// `function` as they are, since the patterns' analyses have numbered them.
LogicalResult applyPatternsToFixpoint(RewritePatternSet patterns,
                                      Operation *function);

} // namespace ptxopt

#endif // PTXOPT_TRANSFORMS_UTILS_PATTERNDRIVERS_H

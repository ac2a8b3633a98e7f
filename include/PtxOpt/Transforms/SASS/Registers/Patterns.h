//===- Patterns.h - Rewrites that spend or save registers -------*- C++ -*-===//
//
// Each pattern decides from the analyses that it is given, and tells them what
// it has done. They must outlive it. The result is right in any order, and each
// set comes to an end; our passes only choose a good order.
//
// The analyses know the function as it was when they were made. So apply one
// set at a time, with no other change in between: under MLIR's greedy driver,
// turn region simplification off, as `applyPatternsToFixpoint` does.
//
//===----------------------------------------------------------------------===//

#ifndef PTXOPT_TRANSFORMS_SASS_REGISTERS_PATTERNS_H
#define PTXOPT_TRANSFORMS_SASS_REGISTERS_PATTERNS_H

#include "PtxOpt/Analysis/SASS/RegisterLimits.h"
#include "PtxOpt/Analysis/SASS/Rematerialization.h"
#include "PtxOpt/Analysis/SASS/SpillFrame.h"
#include "mlir/IR/PatternMatch.h"

namespace ptxopt::sass {

/// Computes a value again next to its uses, if it is live where registers are
/// short and a few cheap instructions make it.
void populateRematerializationPatterns(RewritePatternSet &patterns,
                                       RematerializationAnalysis &analysis);
/// Drops the attributes by which those patterns know a value and its copies.
void clearRematerializationMarks(FuncOp function);

/// Moves a global load, with the steps that compute its address, to the end of
/// the earliest block where the memory order allows it, and where its result
/// does not make `excess`, a profile of the general registers, positive.
/// `ptx::populateLoadMotionPatterns` moves loads between iterations.
void populateLoadMotionPatterns(RewritePatternSet &patterns,
                                const Liveness &liveness,
                                const RegisterLimits &limits,
                                PressureProfile &excess);

/// Turns `sass.spill` and `sass.reload` into stores and loads: in shared memory
/// if the busier slots leave room there, and else on the stack.
void populateSpillSlotPatterns(RewritePatternSet &patterns, SpillFrame &frame);

} // namespace ptxopt::sass

#endif // PTXOPT_TRANSFORMS_SASS_REGISTERS_PATTERNS_H

//===- Mobility.h - Which values can move, and how cheaply ------*- C++ -*-===//

#ifndef PTXOPT_ANALYSIS_SASS_MOBILITY_H
#define PTXOPT_ANALYSIS_SASS_MOBILITY_H

#include "PtxOpt/Analysis/Liveness.h"

namespace ptxopt::sass {

/// The values that the tensor core holds, which may be neither moved nor
/// spilled.
llvm::BitVector findPinnedValues(const Liveness &liveness);

/// The most registers that those take at once, with the gaps between tuples.
unsigned countPinnedRegisters(const Liveness &liveness);

/// Creates a `sass.copy` of `value`, or the same constant afresh.
Value duplicateValue(OpBuilder &builder, Location location, Value value);

/// Whether `value` comes from one instruction that reads no register.
bool isFreeToRecompute(Value value);

} // namespace ptxopt::sass

#endif // PTXOPT_ANALYSIS_SASS_MOBILITY_H

//===- Emission.h - The steps of emitting a module --------------*- C++ -*-===//

#ifndef PTXOPT_LIB_TARGET_CUBIN_EMISSION_H
#define PTXOPT_LIB_TARGET_CUBIN_EMISSION_H

#include "PtxOpt/Dialect/SASS/SASSOps.h"
#include "PtxOpt/Target/Cubin/Emit.h"
#include "llvm/ADT/MapVector.h"

namespace ptxopt::cubin {

// The attributes that only the emitter reads; docs/cubin.md explains them.
inline constexpr StringLiteral targetAttrName = "ptxopt.target";
inline constexpr StringLiteral calleeAttrName = "callee";
inline constexpr StringLiteral offsetOfAttrName = "offset_of";
inline constexpr StringLiteral literalsAttrName = "literals";
inline constexpr StringLiteral literalLabelsAttrName = "literal_labels";

/// The source files that line info names, with their numbers.
using SourceFiles = llvm::MapVector<StringAttr, uint32_t>;

/// Encodes the body of `op` into `function`, and notes what the code itself
/// uses: registers, CTA barriers, callees. Lines are noted if there are
/// `files`.
LogicalResult emitCode(sass::FuncOp op, Function &function, SourceFiles *files);

/// Adds what each kernel's callees need to its registers, barriers, stack and
/// externs. Every callee must be one of the cubin's functions or externs.
void addCalleeNeeds(Cubin &cubin, ArrayRef<StringRef> addressTakenExterns);

} // namespace ptxopt::cubin

#endif // PTXOPT_LIB_TARGET_CUBIN_EMISSION_H

//===- Translation.h - The steps of emitting and importing ------*- C++ -*-===//

#ifndef PTXOPT_LIB_TARGET_CUBIN_TRANSLATION_H
#define PTXOPT_LIB_TARGET_CUBIN_TRANSLATION_H

#include "PtxOpt/Dialect/SASS/SASSOps.h"
#include "PtxOpt/Support/ModuleTarget.h"
#include "PtxOpt/Target/Cubin/Emit.h"
#include "llvm/ADT/MapVector.h"

namespace ptxopt::cubin {

// The attributes that only the emitter reads; docs/cubin.md explains them.
inline constexpr StringLiteral virtualSMAttrName = "ptxopt.virtual_sm";
inline constexpr StringLiteral samplersAttrName = "ptxopt.separate_samplers";
inline constexpr StringLiteral referenceAttrName = "reference";
inline constexpr StringLiteral parameterOfAttrName = "parameter_of";
inline constexpr StringLiteral ordinalAttrName = "ordinal";
inline constexpr StringLiteral calleeAttrName = "callee";
inline constexpr StringLiteral sharedAttrName = "shared";
inline constexpr StringLiteral offsetOfAttrName = "offset_of";
inline constexpr StringLiteral pinnedAttrName = "pinned";
inline constexpr StringLiteral literalsAttrName = "literals";
inline constexpr StringLiteral literalLabelsAttrName = "literal_labels";

inline DenseI8ArrayAttr getBytesAttr(MLIRContext *context,
                                     ArrayRef<uint8_t> bytes) {
  return DenseI8ArrayAttr::get(
      context, {reinterpret_cast<const int8_t *>(bytes.data()), bytes.size()});
}

/// Whether it adds an offset to its label. Label 0 is then the function's
/// start, unless it is defined.
inline bool takesBase(sass::Opcode opcode) {
  return sass::isIndirectBranch(opcode) || opcode == sass::Opcode::RET ||
         opcode == sass::Opcode::CALL;
}

/// The source files that line info names, with their numbers.
using SourceFiles = llvm::MapVector<StringAttr, uint32_t>;

/// Encodes the body of `op` into `function`, and notes what the code itself
/// uses: registers, CTA barriers, callees. Lines are noted if there are
/// `files`.
LogicalResult emitCode(sass::FuncOp op, Function &function, SourceFiles *files);

/// What nvlink puts into its table for the unified function `callee`.
Function emitStub(StringRef callee, const TargetInfo &target);

/// Gives an object the stubs and relocations that unified symbols need. The
/// address table must not be settled yet.
void settleUnifiedSymbols(Cubin &cubin);

/// Adds what each kernel's callees need to its registers, barriers, stack,
/// externs and handles. Every callee must be one of the cubin's functions or
/// externs.
void addCalleeNeeds(Cubin &cubin);

/// Redirects the reads of bank 4 for what cannot lie there. In an object that
/// is everything. Leaves each function the handles that it reads itself.
LogicalResult settleAddressTable(Cubin &cubin, Location location);

/// Decodes the code and the literals of `function` into `op`.
LogicalResult importCode(const Function &function, sass::FuncOp op);

} // namespace ptxopt::cubin

#endif // PTXOPT_LIB_TARGET_CUBIN_TRANSLATION_H

//===- InstImpl.h - What the dialect's files share --------------*- C++ -*-===//

#ifndef PTXOPT_LIB_DIALECT_PTX_INSTIMPL_H
#define PTXOPT_LIB_DIALECT_PTX_INSTIMPL_H

#include "PtxOpt/Dialect/PTX/PTXOps.h"

namespace ptxopt::ptx {

/// Adds the operands, result types and successors of `spec` to `state`.
void buildInst(OperationState &state, const InstSpec &spec,
               InstProperties &properties);

/// The first operand that successor `index` receives, and how many it does.
std::pair<unsigned, unsigned> getSuccessorOperandSpan(Inst inst,
                                                      unsigned index);

bool isValueType(Type type);

ParseResult parseInst(OpAsmParser &parser, OperationState &state);
void printInst(OpAsmPrinter &printer, Inst inst);

/// How many of `numResults` results each dest holds.
SmallVector<unsigned, 2> getDestSizes(const InstructionInfo &info,
                                      const Modifiers &modifiers,
                                      unsigned numResults);

/// The result types that need not be given: those of the dests that are always
/// there, or of `numResults` results. A null type is left open by the table.
SmallVector<Type, 2> getDefaultResultTypes(MLIRContext *context,
                                           const InstructionInfo &info,
                                           const Modifiers &modifiers,
                                           std::optional<unsigned> numResults);

/// The type that the syntax leaves unsaid for a value in `slot`, or null.
Type getDefaultType(MLIRContext *context, const SlotInfo &slot,
                    const Modifiers &modifiers, unsigned count);

/// The number of values in the `Fragment` slot named `slot`.
unsigned getFragmentSize(Opcode opcode, const Modifiers &modifiers,
                         StringRef slot);

/// Registers every row of the table with `dialect`.
void registerInstructions(Dialect &dialect);

/// The attribute through which `BranchOpInterface` keeps `numTakenArguments`.
inline constexpr StringLiteral takenArgumentsName = "taken_arguments";
/// Whether `InstProperties::attributes` is the place for this one.
bool isRareAttribute(StringRef name);
Attribute storeProperties(MLIRContext *context, InstProperties properties);
LogicalResult loadProperties(InstProperties &properties, Attribute attribute,
                             function_ref<InFlightDiagnostic()> emitError);

/// The only result of `inst`, if it follows from the `operands` that are known.
OpFoldResult foldInst(Inst inst, ArrayRef<Attribute> operands);

} // namespace ptxopt::ptx

#endif // PTXOPT_LIB_DIALECT_PTX_INSTIMPL_H

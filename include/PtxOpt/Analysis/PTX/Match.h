//===- Match.h - Common shapes of integer expressions -----------*- C++ -*-===//

#ifndef PTXOPT_ANALYSIS_PTX_MATCH_H
#define PTXOPT_ANALYSIS_PTX_MATCH_H

#include "PtxOpt/Dialect/PTX/Inst.h"

namespace ptxopt::ptx {

/// Whether `inst` works on scalar integers or predicates of up to 64 bits and
/// does not saturate.
bool isIntegerInst(Inst inst);

/// The integer instruction that defines `value`, if it is `opcode`.
Inst getIntegerInst(Value value, Opcode opcode);
/// The same as a view, such as `AddOp`.
template <typename View>
View getIntegerOp(Value value) {
  View op = value ? value.getDefiningOp<View>() : View();
  return op && isIntegerInst(op) ? op : View();
}

std::optional<int64_t> getSignedConstant(Value value);

struct Sum {
  Value base;
  int64_t addend;
};
/// `value` as something plus a constant, which is 0 if nothing better fits.
/// The base of a constant is null.
Sum matchSum(Value value);

struct Product {
  Value base;
  int64_t factor;
};
/// `value` as something of its width times a constant, 1 if nothing better
/// fits.
Product matchProduct(Value value);

struct Resize {
  Value source;
  bool isSigned;
};
/// Matches a `cvt` that extends or truncates all of its source.
std::optional<Resize> matchResize(Value value);

/// The comparison that holds for swapped operands.
Mod getSwappedCompare(Mod compare);
/// The comparison that holds exactly when `compare` does not.
Mod getInverseCompare(Mod compare, bool isFloat = false);

/// What `edge` passes to the arguments of its target.
inline MutableArrayRef<OpOperand> getPassedOperands(BlockOperand &edge) {
  return Inst(edge.getOwner()).getSuccessorOperands(edge.getOperandNumber());
}
inline Value getPassedValue(BlockOperand &edge, BlockArgument argument) {
  return getPassedOperands(edge)[argument.getArgNumber()].get();
}

} // namespace ptxopt::ptx

#endif // PTXOPT_ANALYSIS_PTX_MATCH_H

//===- IntegerBuilder.h - Short names for integer instructions --*- C++ -*-===//

#ifndef PTXOPT_TRANSFORMS_PTX_INTEGERBUILDER_H
#define PTXOPT_TRANSFORMS_PTX_INTEGERBUILDER_H

#include "PtxOpt/Dialect/PTX/Inst.h"

namespace ptxopt::ptx {

inline Mod getBitsType(unsigned width) {
  return getScalarType(TypeKind::Bits, width);
}
inline Mod getIntegerType(unsigned width, bool isSigned) {
  return getScalarType(isSigned ? TypeKind::Signed : TypeKind::Unsigned, width);
}

/// Creates instructions in the spelling that `ptx-simplify` prefers.
class IntegerBuilder : public InstBuilder {
public:
  using InstBuilder::InstBuilder;

  /// A constant as wide as `model`.
  Value like(Value model, uint64_t bits) {
    return constant(getWidth(model), bits);
  }

  Value arithmetic(Opcode opcode, Value a, Value b, bool isSigned = true,
                   Mod part = Mod::None) {
    return value(opcode, {part, ptx::getIntegerType(getWidth(a), isSigned)},
                 {a, b});
  }
  Value add(Value a, Value b) { return arithmetic(Opcode::Add, a, b); }
  Value add(Value a, uint64_t b) { return b ? add(a, like(a, b)) : a; }
  Value subtract(Value a, Value b) { return arithmetic(Opcode::Sub, a, b); }
  Value negate(Value a) {
    return value(Opcode::Neg, {ptx::getIntegerType(getWidth(a), true)}, {a});
  }
  Value multiply(Value a, Value b) {
    return arithmetic(Opcode::Mul, a, b, true, Mod::Lo);
  }
  Value multiply(Value a, uint64_t b) {
    return b == 1 ? a : multiply(a, like(a, b));
  }
  Value multiplyWide(Value a, Value b, bool isSigned) {
    return arithmetic(Opcode::Mul, a, b, isSigned, Mod::Wide);
  }

  Value logic(Opcode opcode, Value a, Value b) {
    return value(opcode, {getBitsType(getWidth(a))}, {a, b});
  }
  Value mask(Value a, uint64_t bits) {
    return logic(Opcode::And, a, like(a, bits));
  }
  Value complement(Value a) {
    return value(Opcode::Not, {getBitsType(getWidth(a))}, {a});
  }
  Value shiftLeft(Value a, unsigned amount) {
    return logic(Opcode::Shl, a, constant(32, amount));
  }
  Value shiftRight(Value a, unsigned amount, bool isSigned = false) {
    return arithmetic(Opcode::Shr, a, constant(32, amount), isSigned);
  }
  Value compare(Mod relation, Value a, Value b, bool isSigned = false) {
    return arithmetic(Opcode::Setp, a, b, isSigned, relation);
  }
};

} // namespace ptxopt::ptx

#endif // PTXOPT_TRANSFORMS_PTX_INTEGERBUILDER_H

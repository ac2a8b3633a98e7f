//===- FoldFloats.cpp - Floating-point instructions on constants ----------===//
//
// Only normal numbers and zeros are folded, and only to such, so that neither
// flushing nor the GPU's choice of NaN can make a difference.
//
//===----------------------------------------------------------------------===//

#include "PtxOpt/Analysis/PTX/Match.h"
#include "PtxOpt/Dialect/PTX/Views.h"
#include "Simplify.h"
#include "llvm/ADT/APFloat.h"

using namespace ptxopt;
using namespace ptxopt::ptx;

static const llvm::fltSemantics &getSemantics(unsigned width) {
  return width == 32 ? APFloat::IEEEsingle() : APFloat::IEEEdouble();
}

std::optional<APFloat> ptx::getFloatConstant(Value value) {
  std::optional<uint64_t> bits = getConstant(value);
  if (!bits)
    return std::nullopt;
  return APFloat(getSemantics(getWidth(value)), APInt(getWidth(value), *bits));
}

static bool isOrdinary(const APFloat &number) {
  return number.isZero() ||
         (number.isNormal() && !number.isSmallestNormalized());
}

static std::optional<APFloat> evaluate(Inst inst) {
  constexpr auto rounding = APFloat::rmNearestTiesToEven;
  SmallVector<APFloat, 3> operands;
  for (Value operand : inst->getOperands()) {
    if (inst.is(Opcode::Cvt) && !isFloat(inst.getType(1))) {
      APInt bits(getWidth(operand), *getConstant(operand));
      APFloat number(getSemantics(getBitWidth(inst.getType())));
      number.convertFromAPInt(bits.trunc(getBitWidth(inst.getType(1))),
                              isSigned(inst.getType(1)), rounding);
      return number;
    }
    operands.push_back(*getFloatConstant(operand));
    if (!isOrdinary(operands.back()))
      return std::nullopt;
  }
  switch (inst.getOpcode()) {
  case Opcode::Add:
    return operands[0] + operands[1];
  case Opcode::Sub:
    return operands[0] - operands[1];
  case Opcode::Mul:
    return operands[0] * operands[1];
  case Opcode::Div:
    return operands[0] / operands[1];
  case Opcode::Fma:
    operands[0].fusedMultiplyAdd(operands[1], operands[2], rounding);
    return operands[0];
  case Opcode::Neg:
    return -operands[0];
  case Opcode::Abs:
    return abs(operands[0]);
  default:
    return std::nullopt;
  }
}

/// 1 / 2^x is 2^-x, with one approximation where there were two.
static Value foldReciprocalOfPower(Inst inst) {
  auto power =
      inst.is(Opcode::Rcp) ? RcpOp(inst).getA().getDefiningOp<Inst>() : Inst();
  if (!power || !power.is(Opcode::Ex2) || !power->hasOneUse() ||
      !inst.has(Mod::Approx) || inst.getType() != Mod::F32 ||
      power.getType() != Mod::F32 || inst.has(Mod::Ftz) != power.has(Mod::Ftz))
    return nullptr;
  IntegerBuilder builder(inst);
  InstSpec spec = power.getSpec();
  spec.sources[0] =
      builder.value(Opcode::Neg, {Mod::F32}, {Ex2Op(power).getA()});
  return builder.inst(spec).getResult();
}

Value ptx::foldFloat(Inst inst) {
  if (Value power = foldReciprocalOfPower(inst))
    return power;
  auto isUnderstood = [&](Mod mod) {
    TypeKind kind = getInfo(mod).kind;
    return mod == Mod::F32 || mod == Mod::F64 || mod == Mod::Rn ||
           mod == Mod::Ftz || kind == TypeKind::Signed ||
           kind == TypeKind::Unsigned;
  };
  if (inst->getNumOperands() == 0 ||
      !llvm::all_of(inst->getOperands(),
                    [](Value operand) { return bool(getConstant(operand)); }) ||
      !isFloat(inst.getType()) ||
      !llvm::all_of(inst.getModifiers(), isUnderstood))
    return nullptr;
  std::optional<APFloat> result = evaluate(inst);
  if (!result || !isOrdinary(*result))
    return nullptr;
  return IntegerBuilder(inst).like(inst.getResult(),
                                   result->bitcastToAPInt().getZExtValue());
}

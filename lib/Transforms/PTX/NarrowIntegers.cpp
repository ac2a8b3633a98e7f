//===- NarrowIntegers.cpp - The rules of ptx-simplify about widths --------===//
//
// A register holds 32 bits, so 64-bit arithmetic costs twice as much or more.
// It is done in 32 bits where ranges allow, or where only those are used.
//
//===----------------------------------------------------------------------===//

#include "PtxOpt/Analysis/PTX/Match.h"
#include "PtxOpt/Dialect/PTX/Views.h"
#include "Simplify.h"

using namespace ptxopt;
using namespace ptxopt::ptx;

/// Whether the result's low bits depend only on the operands' low bits.
static bool isModular(Inst inst) {
  switch (inst.getOpcode()) {
  case Opcode::Add:
  case Opcode::Sub:
  case Opcode::Neg:
  case Opcode::Shl:
  case Opcode::And:
  case Opcode::Or:
  case Opcode::Xor:
  case Opcode::Not:
  case Opcode::Selp:
    return true;
  case Opcode::Mul:
    return inst.has(Mod::Lo);
  default:
    return false;
  }
}

/// `inst` on the low words of its 64-bit operands.
static Value computeLowWord(IntegerBuilder &builder, Inst inst, Mod type) {
  InstSpec spec = inst.getSpec();
  spec.resultTypes.clear();
  spec.modifiers.replace(inst.getType(), type);
  for (Source &source : spec.sources)
    for (Value &value : source.values)
      if (getWidth(value) == 64)
        value = builder.resize(value, 32);
  return builder.inst(spec).getResult();
}

static Value computeLowWord(IntegerBuilder &builder, Inst inst) {
  return computeLowWord(builder, inst,
                        getScalarType(getInfo(inst.getType()).kind, 32));
}

static Value simplifyTruncation(IntegerBuilder &builder, Value source,
                                unsigned width) {
  if (std::optional<Resize> inner = matchResize(source))
    return builder.resize(inner->source, width, inner->isSigned);
  auto inst = source.getDefiningOp<Inst>();
  if (!inst || !isIntegerInst(inst))
    return nullptr;
  if (inst.is(Opcode::Pack) && getWidth(inst.getSource(0)) >= width)
    return builder.resize(inst.getSource(0), width);
  if (getWidth(source) != 64 || width != 32 || !source.hasOneUse())
    return nullptr;
  if (inst.is(Opcode::Mul) && inst.has(Mod::Wide))
    return builder.multiply(MulOp(inst).getA(), MulOp(inst).getB());
  return isModular(inst) ? computeLowWord(builder, inst) : nullptr;
}

static Value simplifyExtension(IntegerBuilder &builder, Resize extension,
                               unsigned width, const ValueFacts &facts) {
  auto [source, isSigned] = extension;
  if (isSigned && facts.get(source).isNonNegative())
    return builder.resize(source, width);
  std::optional<Resize> inner = matchResize(source);
  if (!inner)
    return nullptr;
  if (getWidth(inner->source) < getWidth(source))
    return isSigned || !inner->isSigned
               ? builder.resize(inner->source, width, inner->isSigned)
               : nullptr;
  // The way back from a truncation. To 64 bits the extension stays, since it
  // shows what the high word is.
  if (getWidth(inner->source) == 32 &&
      facts.get(inner->source).fits(getWidth(source), isSigned))
    return builder.resize(inner->source, width, isSigned);
  return nullptr;
}

static Value simplifyConversion(IntegerBuilder &builder, CvtOp cvt,
                                const ValueFacts &facts) {
  Value source = cvt.getA();
  unsigned width = getWidth(cvt.getResult());
  std::optional<Resize> resize = matchResize(cvt.getResult());
  if (!resize) {
    bool isSigned = ptx::isSigned(cvt.getType(1));
    if (getBitWidth(cvt.getType(0)) > 8 && facts.get(source).fits(8, isSigned))
      return builder.resize(source, width, isSigned);
    return nullptr;
  }
  if (width == getWidth(source))
    return source;
  return width < getWidth(source)
             ? simplifyTruncation(builder, source, width)
             : simplifyExtension(builder, *resize, width, facts);
}

/// A 64-bit product whose factors fit in 32 bits takes one instruction.
static Value widenProduct(IntegerBuilder &builder, Inst inst,
                          const ValueFacts &facts) {
  Value a = inst.getSource(0);
  auto [base, factor] = matchProduct(inst.getResult());
  bool isScaling = base == a;
  if (!isScaling && !(inst.is(Opcode::Mul) && inst.has(Mod::Lo)))
    return nullptr;
  Facts second = isScaling ? Facts::getConstant(64, factor)
                           : facts.get(MulOp(inst).getB());
  for (bool isSigned : {false, true})
    if (facts.get(a).fits(32, isSigned) && second.fits(32, isSigned))
      return builder.multiplyWide(builder.resize(a, 32),
                                  isScaling
                                      ? builder.constant(32, factor)
                                      : builder.resize(MulOp(inst).getB(), 32),
                                  isSigned);
  return nullptr;
}

/// An instruction that reads its operands as whole numbers.
static Value narrowOperands(IntegerBuilder &builder, Inst inst,
                            const ValueFacts &facts) {
  auto fit = [&](bool isSigned) {
    return llvm::all_of(inst->getOperands(), [&](Value operand) {
      return getWidth(operand) != 64 || facts.get(operand).fits(32, isSigned);
    });
  };
  // The quotient of -2^31 and -1 needs 33 bits.
  bool isSigned = !fit(false);
  if (isSigned && (inst.is(Opcode::Div) || inst.is(Opcode::Rem) ||
                   !ptx::isSigned(inst.getType()) || !fit(true)))
    return nullptr;
  return builder.resize(
      computeLowWord(builder, inst, getIntegerType(32, isSigned)),
      inst.is(Opcode::Setp) ? 1 : 64, isSigned);
}

Value ptx::narrowInteger(Inst inst, const ValueFacts &facts) {
  IntegerBuilder builder(inst);
  if (inst.is(Opcode::Cvt))
    return simplifyConversion(builder, CvtOp(inst), facts);
  if (getBitWidth(inst.getType()) != 64)
    return nullptr;
  switch (inst.getOpcode()) {
  case Opcode::Div:
  case Opcode::Rem:
  case Opcode::Min:
  case Opcode::Max:
  case Opcode::Shr:
  case Opcode::Setp:
    return narrowOperands(builder, inst, facts);
  case Opcode::Mul:
  case Opcode::Shl:
    if (Value product = widenProduct(builder, inst, facts))
      return product;
    break;
  default:
    break;
  }
  if (!isModular(inst))
    return nullptr;
  Facts result = facts.get(inst.getResult());
  if (result.fits(32, false))
    return builder.resize(computeLowWord(builder, inst), 64);
  // A signed sum gains little by itself, but keeps a narrowed counter one.
  if (inst.is(Opcode::Add) && result.fits(32, true))
    return builder.resize(computeLowWord(builder, inst), 64, /*isSigned=*/true);
  return nullptr;
}

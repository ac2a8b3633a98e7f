//===- DivideByConstant.cpp - Division as a product with a reciprocal -----===//
//
// The method is Granlund and Montgomery's; LLVM finds the multipliers.
//
//===----------------------------------------------------------------------===//

#include "Simplify.h"
#include "llvm/Support/DivisionByConstantInfo.h"

using namespace ptxopt;
using namespace ptxopt::ptx;

static Value multiplyHigh(IntegerBuilder &builder, Value a, const APInt &factor,
                          bool isSigned) {
  return builder.arithmetic(Opcode::Mul, a,
                            builder.like(a, factor.getZExtValue()), isSigned,
                            Mod::Hi);
}

static Value divideUnsigned(IntegerBuilder &builder, Value dividend,
                            const APInt &divisor, unsigned leadingZeros) {
  if (divisor.isPowerOf2())
    return builder.shiftRight(dividend, divisor.logBase2());
  auto magic = llvm::UnsignedDivisionByConstantInfo::get(
      divisor, std::min(leadingZeros, divisor.countl_zero()));
  Value quotient =
      multiplyHigh(builder, builder.shiftRight(dividend, magic.PreShift),
                   magic.Magic, false);
  if (magic.IsAdd)
    quotient = builder.add(
        builder.shiftRight(builder.subtract(dividend, quotient), 1), quotient);
  return builder.shiftRight(quotient, magic.PostShift);
}

static Value divideSigned(IntegerBuilder &builder, Value dividend,
                          const APInt &divisor) {
  unsigned width = divisor.getBitWidth();
  if (divisor.abs().isPowerOf2()) {
    // A negative dividend is raised so that the shift rounds towards zero.
    unsigned shift = divisor.countr_zero();
    Value bias = builder.shiftRight(
        builder.shiftRight(dividend, width - 1, true), width - shift);
    Value quotient =
        builder.shiftRight(builder.add(dividend, bias), shift, true);
    return divisor.isNegative() ? builder.negate(quotient) : quotient;
  }
  auto magic = llvm::SignedDivisionByConstantInfo::get(divisor);
  Value quotient = multiplyHigh(builder, dividend, magic.Magic, true);
  if (magic.Magic.isNegative() != divisor.isNegative())
    quotient = divisor.isNegative() ? builder.subtract(quotient, dividend)
                                    : builder.add(quotient, dividend);
  quotient = builder.shiftRight(quotient, magic.ShiftAmount, true);
  return builder.add(quotient, builder.shiftRight(quotient, width - 1));
}

Value ptx::divideByConstant(Inst inst, const ValueFacts &facts) {
  Value dividend = inst.getSource(0);
  std::optional<uint64_t> constant = getConstant(inst.getSource(1));
  if (!constant || *constant == 0)
    return nullptr;
  APInt divisor(getWidth(dividend), *constant);
  Facts known = facts.get(dividend);
  // It is narrowed first.
  if (divisor.getBitWidth() == 64 && divisor.isIntN(32) &&
      known.fits(32, false))
    return nullptr;

  IntegerBuilder builder(inst);
  bool isSigned = ptx::isSigned(inst.getType());
  if (inst.is(Opcode::Rem) && !isSigned && divisor.isPowerOf2())
    return builder.mask(dividend, *constant - 1);
  Value quotient = isSigned
                       ? divideSigned(builder, dividend, divisor)
                       : divideUnsigned(builder, dividend, divisor,
                                        known.getBits().countMinLeadingZeros());
  if (inst.is(Opcode::Div))
    return quotient;
  return builder.add(dividend, builder.multiply(quotient, -*constant));
}

//===- Division.cpp - Correctly rounded quotients -------------------------===//
//
// Let y be 1/b rounded to nearest, and q = a * y rounded. The product is less
// than a unit in the last place from a/b, so where a/b is near a rounding
// boundary q is next to it, and a fused multiply-add gives r = a - b * q
// exactly. A quotient of p-bit numbers is at least 2^-(p+1) units from such a
// boundary, and q + r * y is nearer than that to a/b: it rounds as a/b does.
//
// That needs r not to underflow, and y and the result to be normal. Otherwise
// the result is tiny or a NaN, or `a` is tiny: two comparisons find that, and
// the whole warp then repeats the division on a path that is right for any
// operands. The reciprocal depends on `b` alone, so divisions by one value
// share it.
//
//===----------------------------------------------------------------------===//

#include "FloatBuilder.h"

using namespace ptxopt;
using namespace ptxopt::sass;

namespace {

struct Format {
  /// Of the exponent in the high word.
  int32_t exponentShift, bias;
  /// Scaling by the complement of the exponent, rounded to a multiple of this,
  /// brings any finite number near 1.
  int32_t step;
  /// Twice this exponent takes any such quotient out of range, and once does
  /// not.
  int32_t maxScale;
  /// The magnitudes that the quick path accepts, with a few bits to spare.
  double minNumerator, minQuotient;
};
constexpr Format singleFormat = {23, 127, 16, 88, 0x1p-100, 0x1p-125};
constexpr Format doubleFormat = {20, 1023, 64, 600, 0x1p-960, 0x1p-1021};

class Divider {
public:
  Divider(Selector &s, ptx::Inst inst)
      : s(s), math(s, inst), rounding(translate(inst.getRounding())),
        isDouble(inst.getType() == ptx::Mod::F64),
        format(isDouble ? doubleFormat : singleFormat) {}

  Real divide(const Real &a, const Real &b);

private:
  Real invert(const Real &b, const Real &seed);
  Real correct(const Real &a, const Real &b, const Real &q, const Real &y,
               Mod mode = {});
  std::optional<double> getReciprocal(const Real &b) const;
  Real invertFlushing(const Real &b);

  Real divideAny(const Real &a, const Real &b);

  Selector &s;
  FloatBuilder math;
  Mod rounding;
  bool isDouble;
  Format format;
};

} // namespace

/// 1/b rounded to nearest. With e = 1 - b * y, it is y * (1 + e + e^2 + ...).
Real Divider::invert(const Real &b, const Real &seed) {
  Real y = seed;
  if (isDouble) {
    // A last step from within one unit rounds correctly, but for a `b` of all
    // ones, where it must start from above. Rounding the series up sees to
    // that.
    Real e = math.fma(-b, y, f64(1));
    y = math.fma(y, math.fma(e, e, e, Mod::RP), y);
  }
  return math.fma(y, math.fma(-b, y, b.like(1)), y);
}

Real Divider::correct(const Real &a, const Real &b, const Real &q,
                      const Real &y, Mod mode) {
  // The remainder may be subnormal even if the operands are flushed.
  FloatBuilder exact(s);
  return exact.fma(exact.fma(-b, q, a), y, q, mode);
}

/// The rounded reciprocal of a constant, if both are normal.
std::optional<double> Divider::getReciprocal(const Real &b) const {
  std::optional<double> value = b.getConstant();
  double limit = isDouble ? 0x1p1000 : 0x1p120;
  if (!value || !(std::abs(*value) < limit && std::abs(*value) > 1 / limit))
    return std::nullopt;
  return isDouble ? 1 / *value : 1 / float(*value);
}

/// Where the seed is zero or infinite it is the result, and the error is 1 or a
/// NaN, which the minimum turns into 1.
Real Divider::invertFlushing(const Real &b) {
  Real seed = math.approximate(Mod::RCP, b);
  Real error =
      math.pick(/*isMinimum=*/true, math.fma(-b, seed, f32(1)), f32(1));
  return math.fma(seed, error, seed);
}

/// Divides operands scaled to about 1, and rounds once when scaling back.
Real Divider::divideAny(const Real &a, const Real &b) {
  FloatBuilder exact(s);
  auto exponent = [&](int32_t value) {
    return imm(value << format.exponentShift);
  };
  auto getNormalizer = [&](const Real &x) {
    Source complement = s.logic(~lutA & lutB, x.words.back(),
                                exponent(2 * (format.bias + 1) - format.step));
    return s.bitOr(complement, exponent(format.step / 2));
  };
  auto power = [&](const Source &high) {
    return isDouble ? math.fromHighWord(high) : Real{{high}};
  };
  Source scaleA = getNormalizer(a), scaleB = getNormalizer(b);

  // The quotient is to be multiplied by scaleB / scaleA. Half of that goes into
  // the numerator, and half comes last.
  Source half = s.shiftRight(s.sub(scaleB, scaleA), imm(1), /*isSigned=*/true);
  half = s.min(half, exponent(format.maxScale), /*isSigned=*/true);
  half = s.max(half, exponent(-format.maxScale), /*isSigned=*/true);
  Real scale = power(s.add(half, exponent(format.bias)));
  Real numerator = exact.mul(math.mul(a, power(scaleA)), scale);
  Real divisor = math.mul(b, power(scaleB));

  Real seed = math.approximate(Mod::RCP, divisor);
  Real y = invert(divisor, seed);
  Real q = correct(numerator, divisor, exact.mul(numerator, y), y);
  // From the nearest, the remainder's sign alone decides a directed rounding.
  if (math.flushes() && rounding != Mod::RN)
    q = correct(numerator, divisor, q, y, rounding);
  // With a zero, an infinity or a NaN, the seed gives the right quotient.
  Source isOrdinary = exact.compare(Mod::GT, q.abs(), b.like(0));
  // The seed loses the bits of a NaN, which an f64 result keeps.
  if (isDouble)
    seed = exact.select(exact.compare(Mod::NUM, b, b), seed, b);
  q = exact.select(isOrdinary, q, exact.mul(numerator, seed));
  if (math.flushes())
    return math.mul(q, scale, rounding);

  // Truncation keeps the head finite. The tail is what it lacks of the true
  // quotient. If q lost bits, rounding the tail cannot move it onto a rounding
  // boundary, since the quotient is more than half a unit of the tail from one.
  Real head = math.mul(q, scale, Mod::RZ);
  Real lost = math.fma(-head, power(s.sub(exponent(format.bias), half)), q);
  Real tail = math.fma(math.fma(-divisor, q, numerator), y, lost);
  Source isInexact =
      math.compare(Mod::NE, rounding == Mod::RN ? lost : tail, b.like(0));
  return math.select(isInexact, math.fma(tail, scale, head, rounding), head);
}

Real Divider::divide(const Real &a, const Real &b) {
  std::optional<double> reciprocal = getReciprocal(b);
  int exponent = 0;
  if (reciprocal && std::abs(std::frexp(*b.getConstant(), &exponent)) == 0.5)
    return math.mul(a, b.like(*reciprocal), rounding);
  if (rounding != Mod::RN)
    return divideAny(a, b);
  std::optional<double> numerator = a.getConstant();
  if (numerator == 1.0 && math.flushes())
    return invertFlushing(b);

  Real y = reciprocal ? b.like(*reciprocal)
                      : invert(b, math.approximate(Mod::RCP, b));
  Real q = numerator == 1.0 ? y : correct(a, b, math.mul(a, y), y);

  double minQuotient = format.minQuotient;
  Source isNumeratorSafe = truth(true);
  if (reciprocal)
    minQuotient =
        std::max(minQuotient, 2 * format.minNumerator * std::abs(*reciprocal));
  else if (!numerator || !(std::abs(*numerator) >= format.minNumerator))
    isNumeratorSafe = math.isAtLeast(a, format.minNumerator);
  return math.keepIf(math.isAtLeast(q, minQuotient, isNumeratorSafe), q,
                     [&] { return divideAny(a, b); });
}

bool sass::selectDivision(Selector &s, ptx::Inst inst) {
  bool isReciprocal = inst.is(ptx::Opcode::Rcp);
  if ((!isReciprocal && !inst.is(ptx::Opcode::Div)) ||
      inst.getRounding() == ptx::Mod::None)
    return false;
  FloatBuilder math(s, inst);
  Divider divider(s, inst);
  Real first = math.read(inst.getSource(0));
  Real result = isReciprocal
                    ? divider.divide(first.like(1), first)
                    : divider.divide(first, math.read(inst.getSource(1)));
  s.set(inst.getResult(), result.words);
  return true;
}

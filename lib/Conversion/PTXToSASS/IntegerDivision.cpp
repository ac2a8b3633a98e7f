//===- IntegerDivision.cpp - Integer quotients and remainders -------------===//
//
// A quotient is a product with a reciprocal: an f64 where that unit is fast,
// and else one in fixed point. It depends on the divisor alone, so it is
// shared, and leaves a loop in which the divisor does not change. There is no
// branch. A division by zero gives some value, as PTX allows.
//
//===----------------------------------------------------------------------===//

#include "FloatBuilder.h"

using namespace ptxopt;
using namespace ptxopt::sass;

namespace {
struct Division {
  Words quotient, remainder;
};
} // namespace

/// n / d for a word each, given d as an f64.
///
/// If 1/d <= y < (1 + 2^-32) / d, then n * y exceeds n/d by less than 1/d, and
/// has the same whole part. A Newton step aimed 2^-34 too high gives such a y,
/// since it falls short by the square of the seed's error.
static Source divideWord(FloatBuilder &math, const Source &n, const Real &d) {
  Real seed = math.approximate(Mod::RCP, d);
  Real y = math.fma(seed, math.fma(-d, seed, f64(1 + 0x1p-34)), seed);
  // Read as an f64, n counts the smallest subnormal, and so does the product.
  return math.mul({{n, imm(0)}}, y, Mod::RZ).words[0];
}

static Division divide32(Selector &s, const Source &n, const Source &d,
                         bool isSigned) {
  FloatBuilder math(s);
  Real divisor = math.fromInteger(d, isSigned ? Mod::S32 : Mod::U32, Mod::F64);
  Source quotient;
  if (isSigned) {
    Source size =
        divideWord(math, s.compute(Opcode::IABS, {}, {n}), divisor.abs());
    Source isNegative = s.compare(Mod::LT, s.bitXor(n, d), imm(0), true);
    quotient = s.select(isNegative, s.sub(imm(0), size), size);
  } else {
    quotient = divideWord(math, n, divisor);
  }
  return {{quotient}, {s.mul(quotient, s.sub(imm(0), d), n)}};
}

/// With y aimed 2^-48 too low, which outweighs every rounding error, no
/// estimate is too high. The first leaves a remainder below 2^18 * d; the
/// second, made from that remainder, is short by one at most.
static Division divideUnsigned64(Selector &s, ArrayRef<Source> n,
                                 ArrayRef<Source> d) {
  FloatBuilder math(s);
  auto toReal = [&](ArrayRef<Source> words) {
    return math.fromInteger(words, Mod::U64, Mod::F64);
  };
  Real divisor = toReal(d);
  Real seed = math.approximate(Mod::RCP, divisor);
  Real e = math.fma(-divisor, seed, f64(1 - 0x1p-48));
  Real y = math.fma(seed, math.fma(e, e, e), seed);
  Words minusD = s.subWords(imm64(0), d);

  Words first = s.computeWords(Opcode::F2I, {Mod::U64, Mod::F64, Mod::TRUNC},
                               {math.getSource(math.mul(toReal(n), y))});
  Words rest = s.mul64(first, minusD, n);

  // Added to 2^52, the whole part is the low word.
  Words second = {math.fma(toReal(rest), y, f64(0x1p52), Mod::RZ).words[0],
                  imm(0)};
  rest = s.mul64(second, minusD, rest);

  Source isShort;
  Words less = s.subWords(rest, d, &isShort);
  Words remainder = s.selectWords(isShort, less, rest);
  return {s.addWords(first, second, &isShort), remainder};
}

/// For numbers of w bits, y approaches 2^w / d from below. The f32 estimate has
/// 20 right bits, and a Newton step for each word leaves y short by less than
/// two. The quotient is then short by two at most.
static Division divideInFixedPoint(Selector &s, ArrayRef<Source> n,
                                   ArrayRef<Source> d) {
  bool isWide = n.size() == 2;
  Words zero(n.size(), imm(0)), minusD = s.subWords(zero, d);
  auto multiply = [&](ArrayRef<Source> a, ArrayRef<Source> b,
                      ArrayRef<Source> addend) {
    return isWide ? s.mul64(a, b, addend) : Words{s.mul(a[0], b[0], addend[0])};
  };
  auto multiplyHigh = [&](ArrayRef<Source> a, ArrayRef<Source> b) {
    return isWide ? s.mulHigh64(a, b, false)
                  : Words{s.mulHigh(a[0], b[0], false)};
  };

  FloatBuilder math(s);
  Mod type = isWide ? Mod::U64 : Mod::U32;
  Real seed =
      math.approximate(Mod::RCP, math.fromInteger(d, type, Mod::F32, Mod::RP));
  Real scale = f32((isWide ? 0x1p64f : 0x1p32f) * (1 - 0x1p-22f));
  Words y = s.computeWords(Opcode::F2I, {type, Mod::F32, Mod::TRUNC},
                           {math.getSource(math.mul(seed, scale, Mod::RZ))});
  for (size_t step = 0; step != n.size(); ++step)
    y = s.addWords(y, multiplyHigh(y, multiply(y, minusD, zero)));

  Words quotient = multiplyHigh(n, y), rest = multiply(quotient, minusD, n);
  for (unsigned step = 0; step != 2; ++step) {
    Source isShort;
    Words less = s.subWords(rest, d, &isShort);
    rest = s.selectWords(isShort, less, rest);
    quotient = s.addWords(quotient, zero, &isShort);
  }
  return {quotient, rest};
}

using Divider = Division (*)(Selector &, ArrayRef<Source>, ArrayRef<Source>);

static Division divideSigned(Selector &s, ArrayRef<Source> n,
                             ArrayRef<Source> d, Divider divideUnsigned) {
  auto withSignOf = [&](const Source &high, ArrayRef<Source> words) {
    Source isNegative = s.compare(Mod::LT, high, imm(0), true);
    return s.selectWords(isNegative, s.subWords(Words(n.size(), imm(0)), words),
                         words);
  };
  Words sizeOfN = withSignOf(n.back(), n);
  Division sizes = divideUnsigned(s, sizeOfN, withSignOf(d.back(), d));
  return {withSignOf(s.bitXor(n.back(), d.back()), sizes.quotient),
          withSignOf(n.back(), sizes.remainder)};
}

bool sass::selectIntegerDivision(Selector &s, ptx::Inst inst) {
  bool isRemainder = inst.is(ptx::Opcode::Rem);
  ptx::Mod type = inst.getType();
  if ((!isRemainder && !inst.is(ptx::Opcode::Div)) || ptx::isFloat(type))
    return false;
  Words n = s.getExtended(inst.getSource(0), type),
        d = s.getExtended(inst.getSource(1), type);
  bool isSigned = ptx::isSigned(type);
  bool usesDoubles = s.getTarget().hasFastDoubles;
  Divider divide = usesDoubles ? divideUnsigned64 : divideInFixedPoint;
  Division division = usesDoubles && n.size() == 1
                          ? divide32(s, n[0], d[0], isSigned)
                      : isSigned ? divideSigned(s, n, d, divide)
                                 : divide(s, n, d);
  s.set(inst.getResult(), isRemainder ? division.remainder : division.quotient);
  return true;
}

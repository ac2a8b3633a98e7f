//===- SquareRoot.cpp - Correctly rounded square roots --------------------===//
//
// From y, close to 1 / sqrt(x), comes the estimate g = x * y. A fused
// multiply-add gives d = x - g^2, and Newton's step is g + d * y / 2. The error
// bound of that step proves the rounding right for all but the few arguments
// whose roots are nearest to a boundary. Those are checked one by one: every
// f32, and for f64 the solutions of m^2 = k modulo 2^54 for small k.
//
// No root is subnormal, so scaling a tiny argument is exact and no branch is
// needed. Zeros and infinity are their own roots.
//
//===----------------------------------------------------------------------===//

#include "FloatBuilder.h"

using namespace ptxopt;
using namespace ptxopt::sass;

namespace {

/// An argument for which d cannot underflow, and what is known of its root.
struct Estimate {
  Real x;
  Source isScaled;
  /// The special function unit's 1 / sqrt(x).
  Real seed;
  /// 1 / sqrt(x) to about a unit in the last place, and half of that.
  Real y, halfY;
  /// Whether the seed is zero or infinite.
  Source isSpecial;
};

} // namespace

/// The square roots of the factors that tiny arguments get.
static constexpr float singleScale = 0x1p32F;
static constexpr double doubleScale = 0x1p64;

static Estimate estimateSingle(Selector &s, FloatBuilder &math,
                               const Real &argument) {
  Source isTiny = math.compare(Mod::LT, argument, f32(0x1p-96F));
  Real x = math.mulIf(isTiny, argument, f32(singleScale * singleScale));
  Real y = math.approximate(Mod::RSQ, x);
  Real halfY = math.mul(y, f32(0.5F));
  return {x, isTiny, y, y, halfY, FloatBuilder(s).compare(Mod::EQ, y, halfY)};
}

static Estimate estimateDouble(Selector &s, FloatBuilder &math,
                               const Real &argument) {
  constexpr uint32_t exponentUnit = 1 << 20;
  Source isTiny =
      math.compare(Mod::LT, argument.high().abs(), f64(0x1p-960).high());
  Real x = math.mulIf(isTiny, argument, f64(doubleScale * doubleScale));
  Real seed = math.approximate(Mod::RSQ, x);

  // With e = 1 - x * seed^2, y = seed * (1 + e/2 + 3e^2/8 + ...). The seed has
  // 21 bits, so its square is exact.
  Real e = math.fma(-x, math.mul(seed, seed), f64(1));
  Real y = math.fma(math.fma(e, f64(0.375), f64(0.5)), math.mul(seed, e), seed);
  Real halfY = {{y.words[0], s.sub(y.words[1], imm(exponentUnit))}};

  // One more in the exponent makes that of zero 1, and that of infinity 0.
  Source rest = s.bitAnd(s.add(seed.words[1], imm(exponentUnit)),
                         imm(0x7fffffff & ~exponentUnit));
  return {x, isTiny, seed, y, halfY, s.compare(Mod::EQ, rest, imm(0), false)};
}

Real sass::emitReciprocalRoot(Selector &s, const Real &x) {
  FloatBuilder math(s);
  Estimate estimate = estimateDouble(s, math, x);
  Real y = math.mulIf(estimate.isScaled, estimate.y, f64(doubleScale));
  return math.select(estimate.isSpecial, estimate.seed, y);
}

bool sass::selectSquareRoot(Selector &s, ptx::Inst inst) {
  if (!inst.is(ptx::Opcode::Sqrt) || inst.has(ptx::Mod::Approx))
    return false;
  FloatBuilder math(s, inst), exact(s);
  Real argument = math.read(inst.getSource(0));
  Estimate estimate = argument.isDouble() ? estimateDouble(s, math, argument)
                                          : estimateSingle(s, math, argument);
  auto improve = [&](const Real &g, Mod rounding) {
    return exact.fma(exact.fma(-g, g, estimate.x), estimate.halfY, g, rounding);
  };
  Real root = improve(exact.mul(estimate.x, estimate.y), Mod::RN);
  // From the nearest, the sign of d alone decides a directed rounding.
  if (!inst.has(ptx::Mod::Rn))
    root = improve(root, translate(inst.getRounding()));
  root = exact.mulIf(estimate.isScaled, root,
                     argument.isDouble() ? f64(1 / doubleScale)
                                         : f32(1 / singleScale));
  s.set(inst.getResult(),
        exact.select(estimate.isSpecial, estimate.x, root).words);
  return true;
}

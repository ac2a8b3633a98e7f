//===- SquareRoot.cpp - Correctly rounded square roots --------------------===//
//
// From y, close to 1 / sqrt(x), comes the estimate g = x * y. A fused
// multiply-add gives d = x - g^2, and Newton's step is g + d * y / 2. The error
// bound of that step proves the rounding right for all but the few arguments
// whose roots are nearest to a boundary. Those are checked one by one: every
// f32, and for f64 the solutions of m^2 = k modulo 2^54 for small k.
//
// That needs d not to underflow. For a tiny argument, and for one that is not
// positive and finite, g is small or a NaN. The whole warp then starts again on
// a path that scales tiny arguments and lets zeros and infinity through.
//
//===----------------------------------------------------------------------===//

#include "FloatBuilder.h"

using namespace ptxopt;
using namespace ptxopt::sass;

namespace {

struct Estimate {
  /// The special function unit's 1 / sqrt(x).
  Real seed;
  /// 1 / sqrt(x) to about a unit in the last place, and half of that.
  Real y, halfY;
};

class RootFinder {
public:
  RootFinder(Selector &s, const Real &x)
      : s(s), math(s), x(x), scale(x.isDouble() ? 0x1p64 : 0x1p32),
        leastRoot(x.isDouble() ? 0x1p-480 : 0x1p-48) {}

  Real findRoot(Mod rounding, bool flushes);
  Real findReciprocalRoot();

private:
  Real keepNaNBits(const Real &result);
  Estimate estimate(const Real &argument);
  Real improve(const Real &argument, const Estimate &estimate, const Real &g,
               Mod rounding = {});
  Source isZeroOrInfinite(const Estimate &estimate);
  /// `x`, times the square of `scale` if that makes `isScaled` true.
  Real enlarge(Source &isScaled, bool flushes);
  Real findAnyRoot(Mod rounding, bool flushes);

  Selector &s;
  FloatBuilder math;
  Real x;
  /// The root of the factor for tiny arguments, and that of the least other.
  double scale, leastRoot;
};

} // namespace

static constexpr uint32_t exponentUnit = 1 << 20;

Estimate RootFinder::estimate(const Real &argument) {
  Real seed = math.approximate(Mod::RSQ, argument);
  if (!x.isDouble())
    return {seed, seed, math.mul(seed, f32(0.5F))};
  // With e = 1 - x * seed^2, y = seed * (1 + e/2 + 3e^2/8 + ...). The seed has
  // 21 bits, so its square is exact.
  Real e = math.fma(-argument, math.mul(seed, seed), f64(1));
  Real y = math.fma(math.fma(e, f64(0.375), f64(0.5)), math.mul(seed, e), seed);
  return {seed, y, {{y.words[0], s.sub(y.words[1], imm(exponentUnit))}}};
}

Real RootFinder::improve(const Real &argument, const Estimate &estimate,
                         const Real &g, Mod rounding) {
  return math.fma(math.fma(-g, g, argument), estimate.halfY, g, rounding);
}

Source RootFinder::isZeroOrInfinite(const Estimate &estimate) {
  if (!x.isDouble())
    return math.compare(Mod::EQ, estimate.seed, estimate.halfY);
  // One more in the exponent makes that of zero 1, and that of infinity 0.
  Source rest = s.bitAnd(s.add(estimate.seed.words[1], imm(exponentUnit)),
                         imm(0x7fffffff & ~exponentUnit));
  return s.compare(Mod::EQ, rest, imm(0), /*isSigned=*/false);
}

Real RootFinder::enlarge(Source &isScaled, bool flushes) {
  isScaled = math.compare(Mod::LT, x.high().abs(),
                          x.like(leastRoot * leastRoot).high());
  return FloatBuilder(s, flushes).mulIf(isScaled, x, x.like(scale * scale));
}

Real RootFinder::findAnyRoot(Mod rounding, bool flushes) {
  Source isScaled;
  Real argument = enlarge(isScaled, flushes);
  Estimate start = estimate(argument);
  Real root = improve(argument, start, math.mul(argument, start.y));
  // From the nearest, the sign of d alone decides a directed rounding.
  if (rounding != Mod::RN)
    root = improve(argument, start, root, rounding);
  root = math.mulIf(isScaled, root, x.like(1 / scale));
  return keepNaNBits(math.select(isZeroOrInfinite(start), argument, root));
}

/// The seed of an f64 has a NaN of its own. The hardware's arithmetic passes an
/// operand's on, and otherwise gives another.
Real RootFinder::keepNaNBits(const Real &result) {
  if (x.words.size() == 1)
    return result;
  Real invalid = math.mul(math.mul(x, f64(0)),
                          f64(std::numeric_limits<double>::infinity()));
  return math.select(math.compare(Mod::NUM, result, result), result, invalid);
}

Real RootFinder::findRoot(Mod rounding, bool flushes) {
  if (rounding != Mod::RN)
    return findAnyRoot(rounding, flushes);
  Estimate start = estimate(x);
  // Flushing makes g a NaN for a subnormal, whose seed is infinite.
  Real g = FloatBuilder(s, /*flushes=*/true).mul(x, start.y);
  Real root = improve(x, start, g);
  return math.keepIf(math.isAtLeast(g, leastRoot), root,
                     [&] { return findAnyRoot(rounding, flushes); });
}

Real RootFinder::findReciprocalRoot() {
  // The iteration gives a NaN unless the argument is positive and normal.
  Real y = estimate(x).y;
  return math.keepIf(math.isAtLeast(y, 0), y, [&] {
    Source isScaled;
    Estimate start = estimate(enlarge(isScaled, /*flushes=*/false));
    Real scaled = math.mulIf(isScaled, start.y, f64(scale));
    // The seed takes a NaN for infinity if its payload is in the low word.
    Source isExact = math.compare(Mod::NUM, x, x, isZeroOrInfinite(start));
    return keepNaNBits(math.select(isExact, start.seed, scaled));
  });
}

bool sass::selectSquareRoot(Selector &s, ptx::Inst inst) {
  bool flushes = inst.has(ptx::Mod::Ftz);
  bool isRounded = inst.is(ptx::Opcode::Sqrt) && !inst.has(ptx::Mod::Approx);
  if (!isRounded && (!inst.is(ptx::Opcode::Rsqrt) ||
                     inst.getType() != ptx::Mod::F64 || flushes))
    return false;
  RootFinder finder(s, FloatBuilder(s).read(inst.getSource(0)));
  Real result = isRounded
                    ? finder.findRoot(translate(inst.getRounding()), flushes)
                    : finder.findReciprocalRoot();
  return s.setResults(result.words);
}

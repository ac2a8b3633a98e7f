//===- Approximate.cpp - Selection of approximate functions ---------------===//
//
// The special function unit reads and writes subnormals as zeros. Without
// `.ftz`, an argument is scaled into its range and the result scaled back.
//
//===----------------------------------------------------------------------===//

#include "FloatBuilder.h"

using namespace ptxopt;
using namespace ptxopt::sass;

/// Makes every subnormal f32 normal.
static constexpr float enlargement = 0x1p24F;

/// A number that the f32 `value` is at least, unless it is a NaN; or a negative
/// one if that may be negative. It finds the constant in `x * x + y * y + c`.
static float findLowerBound(Value value, unsigned depth = 6) {
  constexpr float unknown = -1;
  if (std::optional<uint64_t> bits = ptx::getConstant(value))
    return llvm::bit_cast<float>(uint32_t(*bits));
  auto inst = value.getDefiningOp<ptx::Inst>();
  if (!inst || !depth || inst.getType() != ptx::Mod::F32 ||
      inst.has(ptx::Mod::Sat) || inst.has(ptx::Mod::Xorsign))
    return unknown;
  auto bound = [&](unsigned slot) {
    return findLowerBound(inst.getSource(slot), depth - 1);
  };
  auto isProductPositive = [&] {
    return inst.getSource(0) == inst.getSource(1) ||
           (bound(0) >= 0 && bound(1) >= 0);
  };
  switch (inst.getOpcode()) {
  case ptx::Opcode::Abs:
  case ptx::Opcode::Ex2:
  case ptx::Opcode::Sqrt:
    return 0;
  case ptx::Opcode::Mul:
    return isProductPositive() ? 0 : unknown;
  case ptx::Opcode::Fma:
    return isProductPositive() ? bound(2) : unknown;
  case ptx::Opcode::Add: {
    float a = bound(0), b = a >= 0 ? bound(1) : unknown;
    return b >= 0 ? std::max(a, b) : unknown;
  }
  // A maximum passes over a NaN, so only a constant bounds it.
  case ptx::Opcode::Max:
    return ptx::getConstant(inst.getSource(1)) ? bound(1) : unknown;
  default:
    return unknown;
  }
}

/// Whether source `slot` has to be tested for a subnormal.
static bool mayBeSubnormal(ptx::Inst inst, unsigned slot) {
  return !inst.has(ptx::Mod::Ftz) &&
         !(findLowerBound(inst.getSource(slot)) >= minNormal);
}

/// `sqrt`, `rsqrt` and `lg2`, whose results are never subnormal.
static Real selectScaled(FloatBuilder &math, ptx::Inst inst, Mod function) {
  Real x = math.read(inst.getSource(0));
  if (!mayBeSubnormal(inst, 0))
    return math.approximate(function, x);
  Source isTiny = math.compare(Mod::LT, x.abs(), f32(minNormal));
  Real result =
      math.approximate(function, math.mulIf(isTiny, x, f32(enlargement)));
  if (function == Mod::LG2)
    return math.addIf(isTiny, result, f32(-24));
  return math.mulIf(isTiny, result,
                    f32(function == Mod::SQRT ? 0x1p-12F : 0x1p12F));
}

static Real selectPower(FloatBuilder &math, const Real &x) {
  if (math.flushes())
    return math.approximate(Mod::EX2, x);
  Source isTiny = math.compare(Mod::LT, x, f32(-126));
  Real result = math.approximate(Mod::EX2, math.mulIf(isTiny, x, f32(0.5F)));
  return math.mulIf(isTiny, result, result);
}

/// `a / b` by a reciprocal. With `isFull`, also where that would be subnormal.
static Real selectQuotient(FloatBuilder &math, const Real &a, const Real &b,
                           bool isFull, bool mayBeTiny) {
  std::optional<double> divisor = b.getConstant();
  if (divisor && std::isnormal(float(*divisor)) &&
      std::isnormal(1 / float(*divisor)))
    return math.mul(a, f32(1 / float(*divisor)));
  if (!mayBeTiny && !isFull)
    return math.mul(a, math.approximate(Mod::RCP, b));
  // Divisions by one value share the factor and the reciprocal.
  Real factor = f32(1);
  if (mayBeTiny)
    factor = math.select(math.compare(Mod::LT, b.abs(), f32(minNormal)),
                         f32(enlargement), factor);
  if (isFull)
    factor = math.select(math.compare(Mod::GT, b.abs(), f32(1 / minNormal)),
                         f32(0.25F), factor);
  Real reciprocal = math.approximate(Mod::RCP, math.mul(b, factor));
  return math.mul(a.getConstant() == 1.0 ? factor : math.mul(a, factor),
                  reciprocal);
}

static Real selectSingle(Selector &s, ptx::Inst inst) {
  FloatBuilder math(s, inst);
  Real x = math.read(inst.getSource(0));
  switch (inst.getOpcode()) {
  case ptx::Opcode::Div:
    return selectQuotient(math, x, math.read(inst.getSource(1)),
                          inst.has(ptx::Mod::Full), mayBeSubnormal(inst, 1));
  case ptx::Opcode::Rcp:
    return math.flushes() ? math.approximate(Mod::RCP, x)
                          : selectQuotient(math, f32(1), x, /*isFull=*/true,
                                           mayBeSubnormal(inst, 0));
  case ptx::Opcode::Sqrt:
    return selectScaled(math, inst, Mod::SQRT);
  case ptx::Opcode::Rsqrt:
    return selectScaled(math, inst, Mod::RSQ);
  case ptx::Opcode::Lg2:
    return selectScaled(math, inst, Mod::LG2);
  case ptx::Opcode::Ex2:
    return selectPower(math, x);
  case ptx::Opcode::Tanh:
    return math.approximate(Mod::TANH, x);
  default:
    // The unit takes angles in turns.
    return math.approximate(
        inst.is(ptx::Opcode::Sin) ? Mod::SIN : Mod::COS,
        inst.has(ptx::Mod::N2pi)
            ? x
            : math.mul(x, f32(llvm::numbers::inv_pif / 2), Mod::RZ));
  }
}

static Real selectDouble(Selector &s, ptx::Inst inst) {
  FloatBuilder math(s);
  return math.approximate(inst.is(ptx::Opcode::Rcp) ? Mod::RCP : Mod::RSQ,
                          math.read(inst.getSource(0)));
}

static Source selectHalves(Selector &s, ptx::Inst inst) {
  auto apply = [&](const Half &half) {
    return s.compute(Opcode::MUFU,
                     {inst.is(ptx::Opcode::Ex2) ? Mod::EX2 : Mod::TANH,
                      translate(inst.getType())},
                     {half.getSource()});
  };
  if (!ptx::isPacked(inst.getType()))
    return apply(readHalf(s, inst.getSource(0)));
  Value word = s.toRegister(s.getWord(inst.getSource(0)));
  Source low = apply({word, false});
  return packHalves(s, low, apply({word, true}));
}

bool sass::selectApproximate(Selector &s, ptx::Inst inst) {
  if (!inst.has(ptx::Mod::Approx) && !inst.has(ptx::Mod::Full))
    return false;
  if (inst.getType() == ptx::Mod::F32)
    return s.setResults(selectSingle(s, inst).words);
  if (inst.getType() == ptx::Mod::F64)
    return inst.has(ptx::Mod::Ftz) && s.setResults(selectDouble(s, inst).words);
  return s.setResults(selectHalves(s, inst));
}

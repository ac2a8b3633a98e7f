//===- SimplifyFloatTests.cpp - Comparisons of floats with constants ------===//
//
// A comparison has four outcomes, and the sign of its operand or an infinite
// constant rules some out. What is left may be decided, or only ask for a NaN.
// Math libraries test for special cases that their callers have excluded.
//
//===----------------------------------------------------------------------===//

#include "PtxOpt/Dialect/PTX/Views.h"
#include "Simplify.h"
#include "llvm/ADT/APFloat.h"

using namespace ptxopt;
using namespace ptxopt::ptx;

namespace {
enum Outcomes : uint8_t {
  Less = 1,
  Equal = 2,
  Greater = 4,
  Ordered = Less | Equal | Greater,
  Unordered = 8
};
} // namespace

/// The outcomes for which `test` holds.
static unsigned getOutcomes(Mod test) {
  static constexpr std::tuple<Mod, Mod, unsigned> tests[] = {
      {Mod::Lt, Mod::Ltu, Less},           {Mod::Le, Mod::Leu, Less | Equal},
      {Mod::Gt, Mod::Gtu, Greater},        {Mod::Ge, Mod::Geu, Greater | Equal},
      {Mod::Ne, Mod::Neu, Less | Greater}, {Mod::Eq, Mod::Equ, Equal}};
  for (auto [ordered, unordered, outcomes] : tests)
    if (test == ordered || test == unordered)
      return test == ordered ? outcomes : outcomes | Unordered;
  return test == Mod::Num ? Ordered : Unordered;
}

/// The instruction that computes `value` as a number of this type, if any.
static Inst getFloatInst(Value value, Mod type) {
  Inst inst = value.getDefiningOp<Inst>();
  return inst && inst.getType() == type ? inst : Inst();
}

/// Whether `value < 0` is always false. It may still be -0 or a NaN.
static bool isNeverNegative(Value value, Mod type, unsigned depth = 4) {
  if (std::optional<APFloat> number = getFloatConstant(value))
    return !number->isNegative();
  Inst inst = getFloatInst(value, type);
  if (!inst || !depth)
    return false;
  auto holds = [&](unsigned slot) {
    return isNeverNegative(inst.getSource(slot), type, depth - 1);
  };
  auto holdsOfProduct = [&] {
    return inst.getSource(0) == inst.getSource(1) || (holds(0) && holds(1));
  };
  switch (inst.getOpcode()) {
  case Opcode::Abs:
  case Opcode::Sqrt:
    return true;
  case Opcode::Add:
    return holds(0) && holds(1);
  case Opcode::Mul:
    return holdsOfProduct();
  case Opcode::Fma:
    return holdsOfProduct() && holds(2);
  default:
    return false;
  }
}

static unsigned getPossibleOutcomes(Value value, const APFloat &bound,
                                    Mod type) {
  unsigned outcomes = Ordered | Unordered;
  if (bound.isInfinity())
    outcomes &= bound.isNegative() ? ~Less : ~Greater;
  if ((bound.isZero() || bound.isNegative()) && isNeverNegative(value, type))
    // `.ftz` takes a subnormal bound for zero.
    outcomes &= bound.isZero() || bound.isDenormal() ? ~Less : ~(Less | Equal);
  return outcomes;
}

Value ptx::simplifyFloatTest(Inst inst) {
  Mod type = inst.getType(), test = inst.get(Field::Compare);
  if ((type != Mod::F32 && type != Mod::F64) || SetpOp(inst).getC() ||
      test == Mod::Num || test == Mod::Nan)
    return nullptr;
  Value value = SetpOp(inst).getA();
  std::optional<APFloat> bound = getFloatConstant(SetpOp(inst).getB());
  if (!bound || bound->isNaN())
    return nullptr;

  IntegerBuilder builder(inst);
  unsigned possible = getPossibleOutcomes(value, *bound, type);
  unsigned holds = getOutcomes(test) & possible, fails = possible & ~holds;
  if (!holds || !fails)
    return builder.constant(1, holds != 0);
  if (holds != Unordered && fails != Unordered)
    return nullptr;
  // Unlike an infinity, a zero leaves room for an operand in a constant bank.
  return builder.value(Opcode::Setp,
                       {holds == Unordered ? Mod::Nan : Mod::Num, type},
                       {value, builder.like(value, 0)});
}

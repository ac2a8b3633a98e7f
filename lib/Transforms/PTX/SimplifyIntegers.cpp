//===- SimplifyIntegers.cpp - The algebraic rules of ptx-simplify ---------===//
//
// Operands have been simplified already, and a constant stands on the right.
// Each rule makes the expression smaller, narrower or cheaper, so they end.
//
//===----------------------------------------------------------------------===//

#include "PtxOpt/Analysis/PTX/Match.h"
#include "PtxOpt/Dialect/PTX/Views.h"
#include "Simplify.h"

using namespace ptxopt;
using namespace ptxopt::ptx;

namespace {
class IntegerRules : IntegerBuilder {
public:
  IntegerRules(Inst root, const ValueFacts &facts)
      : IntegerBuilder(root), root(root), facts(facts),
        width(getWidth(root.getResult())),
        isSigned(ptx::isSigned(root.getType())) {
    if (root.getNumSources() > 0)
      a = root.getSource(0);
    if (root.getNumSources() > 1)
      b = root.getSource(1);
    c = b ? getSignedConstant(b) : std::nullopt;
  }

  Value apply();

private:
  Value simplifyAdd();
  Value simplifySub();
  Value simplifyScaling();
  Value simplifyWideProduct();
  Value simplifyShiftRight();
  Value simplifyLogic();
  Value simplifyExtreme();
  Value simplifyCompare();
  Value simplifySelect();

  Inst root;
  const ValueFacts &facts;
  unsigned width;
  bool isSigned;
  /// The first two sources, and the second's value if it is constant.
  Value a, b;
  std::optional<int64_t> c;
};
} // namespace

Value IntegerRules::simplifyAdd() {
  if (c) {
    auto [base, addend] = matchSum(a);
    return *c == 0 || base != a ? add(base, uint64_t(addend) + *c) : nullptr;
  }
  for (auto [x, y] : {std::pair(a, b), std::pair(b, a)}) {
    if (auto neg = getIntegerOp<NegOp>(y))
      return subtract(x, neg.getA());
    if (auto sub = getIntegerOp<SubOp>(y); sub && sub.getB() == x)
      return sub.getA();
  }
  return nullptr;
}

Value IntegerRules::simplifySub() {
  if (c)
    return add(a, -uint64_t(*c));
  if (getConstant(a) == 0u)
    return negate(b);
  if (Sum x = matchSum(a), y = matchSum(b); x.base == y.base)
    return like(a, uint64_t(x.addend) - y.addend);
  if (auto neg = getIntegerOp<NegOp>(b))
    return add(a, neg.getA());
  if (Inst sum = getIntegerInst(a, Opcode::Add))
    for (unsigned side : {0, 1})
      if (sum.getSource(side) == b)
        return sum.getSource(1 - side);
  if (auto part = getIntegerOp<AndOp>(b); part && part.getA() == a)
    if (std::optional<uint64_t> bits = getConstant(part.getB()))
      return mask(a, ~*bits);
  return nullptr;
}

/// A `mul.lo` or `shl` by a constant.
Value IntegerRules::simplifyScaling() {
  auto [base, factor] = matchProduct(root.getResult());
  if (base != a)
    return nullptr;
  if (factor == 1)
    return a;
  if (Product inner = matchProduct(a); inner.base != a)
    return multiply(inner.base, uint64_t(inner.factor) * factor);
  if (factor == -1)
    return negate(a);
  if (root.is(Opcode::Mul) && factor > 0 && llvm::isPowerOf2_64(factor))
    return shiftLeft(a, llvm::Log2_64(factor));
  return nullptr;
}

Value IntegerRules::simplifyWideProduct() {
  if (c == 1)
    return resize(a, width, isSigned);
  // The machine has no 16-bit product.
  if (width == 32)
    return multiply(resize(a, width, isSigned), resize(b, width, isSigned));
  Facts x = facts.get(a), y = facts.get(b);
  if (isSigned && x.isNonNegative() && y.isNonNegative())
    return multiplyWide(a, b, false);
  return nullptr;
}

Value IntegerRules::simplifyShiftRight() {
  if (c == 0)
    return a;
  if (isSigned && facts.get(a).isNonNegative())
    return arithmetic(Opcode::Shr, a, b, false);
  if (!c || uint64_t(*c) >= width)
    return nullptr;
  if (auto inner = getIntegerOp<ShrOp>(a);
      inner && inner.getType() == root.getType())
    if (auto first = getConstant(inner.getAmount()); first && *first < width)
      return shiftRight(inner.getA(), *first + *c, isSigned);
  if (auto shl = getIntegerOp<ShlOp>(a);
      shl && shl.getAmount() == b &&
      facts.get(shl.getA()).fits(width - *c, isSigned))
    return shl.getA();
  return nullptr;
}

Value IntegerRules::simplifyLogic() {
  Opcode opcode = root.getOpcode();
  if (a == b)
    return opcode == Opcode::Xor ? like(a, 0) : a;
  llvm::KnownBits x = facts.get(a).getBits(), y = facts.get(b).getBits();
  auto leavesAlone = [&](llvm::KnownBits &operand, llvm::KnownBits &other) {
    return (opcode == Opcode::And  ? operand.One | other.Zero
            : opcode == Opcode::Or ? operand.Zero | other.One
                                   : operand.Zero)
        .isAllOnes();
  };
  if (leavesAlone(y, x))
    return a;
  if (leavesAlone(x, y))
    return b;
  if (!c)
    return nullptr;
  if (opcode == Opcode::Xor && c == -1)
    return complement(a);
  Inst inner = getIntegerInst(a, opcode);
  if (inner && getConstant(inner.getSource(1)))
    return logic(opcode, inner.getSource(0),
                 logic(opcode, inner.getSource(1), b));
  // Neighbouring indices `(i | k) % n` then share a base.
  if (Inst set = getIntegerInst(a, Opcode::Or); set && opcode == Opcode::And)
    if (std::optional<uint64_t> bits = getConstant(set.getSource(1)))
      return logic(Opcode::Or, mask(set.getSource(0), *c & ~*bits),
                   like(a, *c & *bits));
  return nullptr;
}

Value IntegerRules::simplifyExtreme() {
  if (root.has(Mod::Relu))
    return nullptr;
  Interval x = facts.get(a).getRange(isSigned);
  Interval y = facts.get(b).getRange(isSigned);
  if (a == b || x.max <= y.min)
    return root.is(Opcode::Min) ? a : b;
  if (y.max <= x.min)
    return root.is(Opcode::Min) ? b : a;
  return nullptr;
}

Value IntegerRules::simplifyCompare() {
  if (SetpOp(root).getC())
    return nullptr;
  Mod relation = root.get(Field::Compare);
  if (a == b)
    return constant(1, relation == Mod::Eq || relation == Mod::Le ||
                           relation == Mod::Ge);
  // A condition that was stored as an integer.
  auto select = getDefiningInst<SelpOp>(a);
  if (!c || !select || !getConstant(select.getA()) ||
      !getConstant(select.getB()))
    return nullptr;
  return this->select(select.getC(),
                      compare(relation, select.getA(), b, isSigned),
                      compare(relation, select.getB(), b, isSigned));
}

Value IntegerRules::simplifySelect() {
  Value condition = SelpOp(root).getC();
  if (a == b || getDefiningInst(b, Opcode::Undef))
    return a;
  if (getDefiningInst(a, Opcode::Undef))
    return b;
  for (unsigned side : {0, 1})
    if (auto inner = getDefiningInst<SelpOp>(root.getSource(side));
        inner && inner.getC() == condition)
      return side ? select(condition, a, inner.getB())
                  : select(condition, inner.getA(), b);
  if (width != 1)
    return nullptr;
  if (c)
    return *c ? logic(Opcode::Or, complement(condition), a)
              : logic(Opcode::And, condition, a);
  if (std::optional<uint64_t> first = getConstant(a))
    return *first ? logic(Opcode::Or, condition, b)
                  : logic(Opcode::And, complement(condition), b);
  return nullptr;
}

Value IntegerRules::apply() {
  switch (root.getOpcode()) {
  case Opcode::Add:
    return simplifyAdd();
  case Opcode::Sub:
    return simplifySub();
  case Opcode::Mad:
    return add(value(Opcode::Mul, root.getModifiers(), {a, b}),
               MadOp(root).getC());
  case Opcode::Mul:
    return root.has(Mod::Wide) ? simplifyWideProduct() : simplifyScaling();
  case Opcode::Shl:
    return simplifyScaling();
  case Opcode::Shr:
    return simplifyShiftRight();
  case Opcode::Div:
  case Opcode::Rem:
    if (isSigned && facts.get(a).isNonNegative() &&
        facts.get(b).isNonNegative())
      return arithmetic(root.getOpcode(), a, b, false);
    return divideByConstant(root, facts);
  case Opcode::And:
  case Opcode::Or:
  case Opcode::Xor:
    return simplifyLogic();
  case Opcode::Not:
  case Opcode::Neg:
    if (Inst inner = getIntegerInst(a, root.getOpcode()))
      return inner.getSource(0);
    return nullptr;
  case Opcode::Abs:
    return facts.get(a).isNonNegative() ? a : nullptr;
  case Opcode::Min:
  case Opcode::Max:
    return simplifyExtreme();
  case Opcode::Setp:
    return simplifyCompare();
  case Opcode::Selp:
    return simplifySelect();
  case Opcode::CvtaTo:
    // Global addresses are generic as they are.
    if (root.has(Mod::Global))
      return a;
    if (auto generic = getDefiningInst<CvtaOp>(a);
        generic && generic.getSpace() == root.getSpace())
      return generic.getA();
    return nullptr;
  default:
    return nullptr;
  }
}

Value ptx::simplifyInteger(Inst inst, const ValueFacts &facts) {
  if (Value simpler = IntegerRules(inst, facts).apply())
    return simpler;
  return isIntegerInst(inst) ? narrowInteger(inst, facts) : nullptr;
}

//===- Arithmetic.cpp - Peepholes on sums, products and extremes ----------===//

#include "Combine.h"
#include "PtxOpt/Dialect/SASS/Views.h"

using namespace ptxopt;
using namespace ptxopt::sass;

/// The terms of an IADD3 that are not zero; none if it takes a carry.
static Words getTerms(Inst sum) {
  Words terms;
  for (unsigned slot = 0; slot < 3 && sum && !sum.has(Mod::X); ++slot)
    if (Source term = sum.getSource(slot); !isZero(term))
      terms.push_back(term);
  return terms;
}

static bool isNegated(const Source &term) {
  return term.operand.has(Operand::Negate);
}

/// `rest + term`, where `term` is itself a sum.
static bool absorbSum(Combiner &combiner, const Source &term, Words rest) {
  Words inner = getTerms(getProducer(getBare(term), Opcode::IADD3));
  // A mere negation is free to repeat.
  if (inner.empty() ||
      (inner.size() > 1 && !combiner.getAbsorbable(term, Opcode::IADD3)))
    return false;
  for (const Source &each : inner)
    rest.push_back(isNegated(term) ? negate(each) : each);
  uint32_t constant = 0;
  llvm::erase_if(rest, [&](const Source &each) {
    constant += getImmediate(each).value_or(0);
    return getImmediate(each).has_value();
  });
  if (constant)
    rest.push_back(imm(constant));
  return rest.size() <= 3 && llvm::count_if(rest, isNegated) <= 2 &&
         combiner.replaceWith(InstSpec(Opcode::IADD3, {}, rest));
}

static bool absorbProduct(Combiner &combiner, const Source &term,
                          const Source &other) {
  auto product = combiner.getAbsorbable<ImadOp>(term);
  if (!product || product.has(Mod::X) || !isZero(product.getC()))
    return false;
  Source factor = product.getB();
  return combiner.replaceWith(InstSpec(
      Opcode::IMAD, {},
      {product.getA(), isNegated(term) ? negate(factor) : factor, other}));
}

static bool absorbShift(Combiner &combiner, const Source &term,
                        const Source &other) {
  std::optional<Funnel> shift = getFunnel(getBare(term));
  if (!shift || term.getValue().getParentBlock() != combiner.getBlock() ||
      !isOnlyUsedBy(term.getValue(), Opcode::IADD3))
    return false;
  Source left = Operand::immediate(32 - shift->amount);
  if (isZero(shift->low))
    return combiner.replaceWith(InstSpec(
        Opcode::LEA, {},
        {isNegated(term) ? -shift->high : shift->high, other, imm(0), left}));
  return !isNegated(term) &&
         combiner.replaceWith(InstSpec(
             Opcode::LEA, {Mod::HI, shift->isSigned ? Mod::SX32 : Mod::None},
             {shift->low, other, shift->high, left}));
}

/// A predicate that is added as 0 or 1 is a carry.
static bool absorbCarry(Combiner &combiner, const Source &term, Words rest) {
  std::optional<Choice> choice = getChoice(term);
  if (!choice || !term.getValue().hasOneUse() ||
      llvm::any_of(rest, isNegated) ||
      uint64_t(choice->ifTrue) + choice->ifFalse != 1)
    return false;
  rest.resize(3, imm(0));
  rest.push_back(choice->ifTrue ? choice->condition : ~choice->condition);
  return combiner.replaceWith(InstSpec(Opcode::IADD3, Mod::X, rest));
}

bool sass::combineSum(Combiner &combiner) {
  auto isCandidate = [](Value term) {
    Inst producer(term ? term.getDefiningOp() : nullptr);
    return producer &&
           (producer.is(Opcode::SHF) || producer->getNumOperands() <= 1 ||
            (term.hasOneUse() && !producer.is(Opcode::LOP3)));
  };
  if (llvm::none_of(combiner.getRoot()->getOperands(), isCandidate))
    return false;
  Words terms = getTerms(combiner.getRoot());
  for (auto [index, term] : llvm::enumerate(terms)) {
    if (!isCandidate(term.getValue()))
      continue;
    Words rest = terms;
    rest.erase(rest.begin() + index);
    if (rest.size() == 1 && (absorbProduct(combiner, term, rest[0]) ||
                             absorbShift(combiner, term, rest[0])))
      return true;
    if (absorbSum(combiner, term, rest) || absorbCarry(combiner, term, rest))
      return true;
  }
  return false;
}

/// An addend takes a minus sign, and a constant factor takes a shift.
bool sass::combineProduct(Combiner &combiner) {
  InstSpec spec = combiner.getRoot().getSpec();
  if (spec.instruction.has(Mod::X))
    return false;
  Words addend = getTerms(getProducer(spec.sources[2], Opcode::IADD3));
  if (addend.size() == 1) {
    spec.sources[2] = addend[0];
    return combiner.replaceWith(std::move(spec));
  }
  std::optional<uint32_t> factor = getImmediate(spec.sources[1]);
  std::optional<Funnel> shift = getFunnel(spec.sources[0]);
  if (!factor || !shift || !isZero(shift->low) ||
      !combiner.getAbsorbable(spec.sources[0], Opcode::SHF))
    return false;
  spec.sources[0] = shift->high;
  spec.sources[1] = imm(*factor << (32 - shift->amount));
  return combiner.replaceWith(std::move(spec));
}

bool sass::combineExtremes(Combiner &combiner) {
  VimnmxOp root(combiner.getRoot());
  Mod type = root.get(Field::Type);
  Source isMinimum = root.getMinimum();
  if (root.has(Mod::RELU) || !combiner.has(Opcode::VIMNMX3))
    return false;
  for (unsigned slot : {0, 1}) {
    Source source = root.getSource(slot), other = root.getSource(!slot);
    auto inner = combiner.getAbsorbable<VimnmxOp>(source);
    if (inner && inner.getMinimum() == isMinimum &&
        inner.getInstruction().modifiers == root.getInstruction().modifiers &&
        combiner.replaceWith(
            InstSpec(Opcode::VIMNMX3, type,
                     {inner.getA(), inner.getB(), other, isMinimum})))
      return true;
    Words terms = getTerms(combiner.getAbsorbable(source, Opcode::IADD3));
    if (terms.size() == 2 && (type == Mod::S32 || type == Mod::U32) &&
        combiner.replaceWith(InstSpec(Opcode::VIADDMNMX, type,
                                      {terms[0], terms[1], other, isMinimum})))
      return true;
  }
  return false;
}

/// Whether `condition` says that `sum`, which is `x + term`, is at most `x` as
/// an unsigned number: it is the carry, or it compares `x` with `-term`.
static bool saysWrapped(const Source &condition, Iadd3Op sum, const Source &x,
                        const Source &term) {
  if (sum->getNumResults() == 2 && sum.getCarryOut().size() == 1 &&
      condition == Source(sum->getResult(1)))
    return true;
  auto comparison = getProducer<IsetpOp>(getBare(condition));
  if (!comparison || !comparison.has(Mod::U32) || comparison.has(Mod::EX) ||
      !isPlainComparison(comparison) || comparison.getA() != x)
    return false;
  bool isInverted = condition.operand.has(Operand::Not);
  Source bound = comparison.getB();
  if (comparison.has(isInverted ? Mod::LT : Mod::GE))
    return bound == negate(term);
  return comparison.has(isInverted ? Mod::LE : Mod::GT) &&
         getImmediate(bound) && !isZero(term) && complement(bound) == term;
}

/// The last step of modular arithmetic, `x >= m ? x - m : x`, is the unsigned
/// minimum of `x - m` and `x`.
bool sass::combineReduction(Combiner &combiner) {
  SelOp root(combiner.getRoot());
  for (unsigned slot : {0, 1}) {
    Source x = root.getSource(!slot), condition = root.getPredicate();
    auto sum = getProducer<Iadd3Op>(root.getSource(slot));
    Words terms = getTerms(sum);
    if (terms.size() != 2 || !llvm::is_contained(terms, x))
      continue;
    const Source &term = terms[terms[0] == x];
    if (saysWrapped(slot ? ~condition : condition, sum, x, term) &&
        combiner.has(Opcode::VIADDMNMX))
      return combiner.replaceWith(
          InstSpec(Opcode::VIADDMNMX, Mod::U32, {x, term, x, truth(true)}));
  }
  return false;
}

/// Adding zero with `.sat` only clamps, which the producer can do itself.
bool sass::combineSaturation(Combiner &combiner) {
  FaddOp root(combiner.getRoot());
  if (!root.has(Mod::SAT))
    return false;
  unsigned slot = isZero(getBare(root.getA()));
  Source clamped = root.getSource(slot);
  if (!isZero(getBare(root.getSource(!slot))) || !clamped.getPlainValue())
    return false;
  for (Opcode opcode : {Opcode::FADD, Opcode::FMUL, Opcode::FFMA}) {
    Inst producer = combiner.getAbsorbable(clamped, opcode);
    if (!producer || (root.has(Mod::FTZ) && !producer.has(Mod::FTZ)))
      continue;
    InstSpec spec = producer.getSpec();
    spec.instruction.set(Field::SAT, Mod::SAT);
    return combiner.replaceWith(std::move(spec));
  }
  return false;
}

/// A choice of 1.0 or 0.0 by a comparison of floats is one instruction.
bool sass::combineIndicator(Combiner &combiner) {
  std::optional<Choice> choice = getChoice(combiner.getRoot()->getResult(0));
  if (!choice)
    return false;
  if (choice->condition.operand.has(Operand::Not))
    choice = {~choice->condition, choice->ifFalse, choice->ifTrue};
  auto test = combiner.getAbsorbable<FsetpOp>(choice->condition);
  if (!test || test.getResultSlot().empty() || test->getNumResults() != 1 ||
      choice->ifTrue != llvm::bit_cast<uint32_t>(1.0f) || choice->ifFalse)
    return false;
  InstSpec spec(Opcode::FSET, {}, test.getSpec().sources);
  for (Field field : {Field::Compare, Field::FTZ, Field::Combine})
    spec.instruction.set(field, test.get(field));
  return combiner.replaceWith(std::move(spec));
}

/// A conversion to an integer can round as the FRND before it did.
bool sass::combineRounding(Combiner &combiner) {
  F2iOp root(combiner.getRoot());
  auto rounding = getProducer<FrndOp>(root.getB());
  if (!rounding || !rounding.has(Mod::F32) || !root.has(Mod::F32))
    return false;
  InstSpec spec = root.getSpec();
  spec.sources[0] = rounding.getB();
  for (Field field : {Field::Rounding, Field::FTZ})
    spec.instruction.set(field, rounding.get(field));
  return combiner.replaceWith(std::move(spec));
}

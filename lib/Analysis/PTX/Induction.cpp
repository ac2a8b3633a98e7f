//===- Induction.cpp - Variables that count a loop's iterations -----------===//

#include "PtxOpt/Analysis/PTX/Induction.h"
#include "PtxOpt/Analysis/PTX/Match.h"
#include "PtxOpt/Dialect/PTX/Views.h"

using namespace ptxopt;
using namespace ptxopt::ptx;

std::optional<Induction> Induction::match(BlockArgument argument) {
  auto edges = argument.getOwner()->getUses();
  if (!llvm::hasNItems(edges, 2))
    return std::nullopt;
  BlockOperand *back = &*edges.begin(), *entry = &*std::next(edges.begin());
  for (unsigned attempt = 0; attempt < 2; ++attempt, std::swap(back, entry))
    if (Inst add = getIntegerInst(getPassedValue(*back, argument), Opcode::Add))
      for (unsigned side : {0, 1})
        if (add.getSource(side) == argument)
          return Induction{argument, getPassedValue(*entry, argument),
                           add.getSource(1 - side), back};
  return std::nullopt;
}

std::optional<ExitTest> ExitTest::match(const Induction &induction) {
  auto latch = dyn_cast<BraOp>(induction.backEdge->getOwner());
  if (!latch)
    return std::nullopt;
  Value condition = latch.getCondition();
  bool isInverted = induction.backEdge->getOperandNumber() == 1;
  if (auto complement = getDefiningInst<NotOp>(condition)) {
    condition = complement.getA();
    isInverted = !isInverted;
  }
  auto test = getIntegerOp<SetpOp>(condition);
  if (!test || test.getC() || condition != test.getResult())
    return std::nullopt;

  Value next = getPassedValue(*induction.backEdge, induction.variable);
  for (unsigned side : {0, 1}) {
    Value tested = test.getSource(side);
    if (tested != next && matchSum(tested).base != induction.variable)
      continue;
    Mod compare = test.get(Field::Compare);
    compare = side ? getSwappedCompare(compare) : compare;
    return ExitTest{tested, isInverted ? getInverseCompare(compare) : compare,
                    ptx::isSigned(test.getType()), test.getSource(1 - side)};
  }
  return std::nullopt;
}

std::optional<Counter> Counter::match(const Induction &induction) {
  int64_t step = getSignedConstant(induction.increment).value_or(0);
  std::optional<ExitTest> test =
      step ? ExitTest::match(induction) : std::nullopt;
  if (!test)
    return std::nullopt;
  auto [base, lead] = matchSum(test->tested);
  Mod compare = test->compare;
  bool approaches = compare == Mod::Ne ||
                    (step > 0 ? compare == Mod::Lt || compare == Mod::Le
                              : compare == Mod::Gt || compare == Mod::Ge);
  if (base != induction.variable || !approaches ||
      (lead != 0 && (lead > 0) != (step > 0)))
    return std::nullopt;
  return Counter{induction, *test, step, lead};
}

/// The first value of `variable + lead` that would end the loop.
static Exact getStop(const Counter &counter, Exact bound) {
  return bound + (counter.compare == Mod::Le) - (counter.compare == Mod::Ge);
}

std::optional<uint64_t> Counter::getTripCount(const ValueFacts &facts) const {
  unsigned width = getWidth(variable);
  Exact direction = step > 0 ? 1 : -1, stride = step * direction;
  if (compare == Mod::Ne) {
    Sum first = matchSum(initial), last = matchSum(bound);
    Exact distance = (Exact(last.addend) - first.addend - lead) * direction &
                     Interval::getFull(width, false).max;
    if (first.base != last.base || distance % stride ||
        distance / stride >= UINT32_MAX)
      return std::nullopt;
    return distance / stride + 1;
  }

  // Only the sum with the lead need be in the range of the comparison.
  Interval start = facts.get(initial).getRange(true);
  if (!Interval{start.min + lead, start.max + lead}.fits(width, isSigned))
    start = facts.get(initial).getRange(isSigned);
  if (!Interval{start.min + lead, start.max + lead}.fits(width, isSigned))
    return std::nullopt;
  Interval end = facts.get(bound).getRange(isSigned);
  auto countSteps = [&](Exact from, Exact to) {
    Exact distance = (getStop(*this, to) - from - lead) * direction;
    return distance <= 0 ? 0 : (distance + stride - 1) / stride;
  };
  Exact steps = countSteps(start.min, end.max);
  if (steps != countSteps(start.max, end.min) || steps >= UINT32_MAX)
    return std::nullopt;
  Exact travel = lead + steps * step;
  if (!Interval{start.min + travel, start.max + travel}.fits(width, isSigned))
    return std::nullopt;
  return steps + 1;
}

std::optional<Interval> Counter::getRange(const ValueFacts &facts) const {
  Interval range = facts.get(initial).getRange(true);
  if (std::optional<uint64_t> trips = getTripCount(facts)) {
    (step > 0 ? range.max : range.min) += Exact(*trips - 1) * step;
    return range;
  }
  Interval end = facts.get(bound).getRange(true);
  if (compare == Mod::Ne || (!isSigned && end.min < 0))
    return std::nullopt;

  // The range holds by induction if nothing computed from it wraps.
  Interval computed;
  if (step > 0) {
    range.max = std::max(range.max, getStop(*this, end.max) - 1 - lead + step);
    computed = {range.min, range.max + std::max(lead, step)};
  } else {
    range.min = std::min(range.min, getStop(*this, end.min) + 1 - lead + step);
    computed = {range.min + std::min(lead, step), range.max};
  }
  if (!computed.fits(getWidth(variable), true) ||
      (!isSigned && computed.min < 0))
    return std::nullopt;
  return range;
}

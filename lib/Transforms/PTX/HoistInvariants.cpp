//===- HoistInvariants.cpp - Invariant instructions out of loops ----------===//
//
// Takes a simplified function. An instruction leaves a loop if it runs in every
// iteration, its operands come from outside, and it is pure or loads what the
// loop cannot change. `(x + a) + b` with invariant `a` and `b` is regrouped
// first, and an induction that is only used as `i + a` starts at that. What is
// free where it stands stays, to spare the register; where registers run short
// all the same, rematerialization undoes the rest.
//
// Loops are taken from the inside out, and each instruction is looked at by the
// few innermost loops around it, so the time is linear.
//
//===----------------------------------------------------------------------===//

#include "Loops.h"
#include "PtxOpt/Analysis/Costs.h"
#include "PtxOpt/Analysis/PTX/Induction.h"
#include "PtxOpt/Analysis/PTX/Match.h"
#include "PtxOpt/Analysis/PTX/MemoryOrder.h"
#include "PtxOpt/Transforms/PTX/Passes.h"
#include "Simplify.h"
#include "llvm/ADT/Statistic.h"

namespace ptxopt::ptx {
#define GEN_PASS_DEF_HOISTINVARIANTS
#include "PtxOpt/Transforms/PTX/Passes.h.inc"
} // namespace ptxopt::ptx

using namespace ptxopt;
using namespace ptxopt::ptx;

#define DEBUG_TYPE "ptx-hoist-invariants"

STATISTIC(numHoisted, "Times that an instruction leaves a loop");

namespace {
class Hoister {
public:
  Hoister(const MemoryOrder &order, const Loop &loop, Inst target)
      : flow(order.getFlow()), loop(loop), effects(order.getEffects(loop)),
        target(target) {}

  /// Returns whether it rewrote sums, which may simplify further.
  bool run();

private:
  bool isInvariant(Value value) { return !isDefinedIn(value, flow, loop); }
  bool hasInvariantOperands(Operation *op) {
    return llvm::all_of(op->getOperands(),
                        [&](Value operand) { return isInvariant(operand); });
  }
  bool isSafe(Inst inst);
  bool isWorthwhile(Inst inst);
  /// Constants and variables fold into addresses from where they are.
  bool isTerm(Value value) {
    return isInvariant(value) && !getConstant(value) && !isVariable(value);
  }
  std::optional<std::pair<Value, Value>> matchPartlyInvariant(Value sum);
  bool regroup(Inst add);
  bool isOnlyUseOfInduction(Inst add, Value term);
  bool shiftInduction(Inst add);

  const ControlFlow &flow;
  const Loop &loop;
  const LoopEffects &effects;
  /// The jump into the loop.
  Inst target;
  /// The header always runs, as far as its first effect.
  bool isCertain = true;
  unsigned numPredicates = 0, numLoadedWords = 0;
};
} // namespace

bool Hoister::isSafe(Inst inst) {
  if (inst.isPure())
    return true;
  if (!inst.is(Opcode::Ld) || !isPlainAccess(inst) || !effects.keeps(inst))
    return false;
  // A constant or a parameter at a fixed place can always be read.
  return isCertain || ((inst.has(Mod::Const) || inst.has(Mod::Param)) &&
                       isVariable(getAddressBase(inst)));
}

bool Hoister::isWorthwhile(Inst inst) {
  // Each load holds its registers for the whole loop, and is not made again.
  if (inst.is(Opcode::Ld) && inst.has(Mod::Global))
    return (numLoadedWords += inst->getNumResults() *
                              llvm::divideCeil(getWidth(inst.getResult()),
                                               32)) <= costs::maxHoistedWords;
  // There are only seven predicate registers.
  constexpr unsigned maxPredicates = 2;
  if (getWidth(inst.getResult()) == 1 && !inst.is(Opcode::Not))
    return numPredicates++ < maxPredicates;
  if (!inst.is(Opcode::Mul) || inst.has(Mod::Hi) ||
      inst.getRounding() != Mod::None)
    return true;
  // It would fuse into a sum that has to stay.
  return !llvm::all_of(inst->getUses(), [&](OpOperand &use) {
    Inst sum(use.getOwner());
    if (!sum.is(Opcode::Add))
      return false;
    Value other = sum.getSource(1 - use.getOperandNumber());
    Operation *source = other.getDefiningOp();
    return !isInvariant(other) && (source ? !hasInvariantOperands(source)
                                          : !isOnlyUseOfInduction(sum, other));
  });
}

/// The varying and the invariant term of a sum.
std::optional<std::pair<Value, Value>>
Hoister::matchPartlyInvariant(Value sum) {
  if (Inst add = getIntegerInst(sum, Opcode::Add))
    for (unsigned side : {0, 1})
      if (isTerm(add.getSource(side)) && !isInvariant(add.getSource(!side)))
        return std::pair(add.getSource(!side), add.getSource(side));
  return std::nullopt;
}

/// `(x + a) * factor + b` becomes `x * factor + (a * factor + b)`.
bool Hoister::regroup(Inst add) {
  auto outer = matchPartlyInvariant(add.getResult());
  if (!outer)
    return false;
  auto [varying, b] = *outer;
  auto [sum, factor] = matchProduct(varying);
  auto inner = sum.hasOneUse() ? matchPartlyInvariant(sum) : std::nullopt;
  // The old sum must die, so all users of the product must go the same way.
  constexpr unsigned maxUsers = 8;
  if (!inner || !llvm::hasNItemsOrLess(varying.getUses(), maxUsers) ||
      !llvm::all_of(varying.getUsers(), [&](Operation *user) {
        return user->getNumResults() == 1 &&
               matchPartlyInvariant(user->getResult(0));
      }))
    return false;
  IntegerBuilder before(target);
  add->setOperands({IntegerBuilder(add).multiply(inner->first, factor),
                    before.add(before.multiply(inner->second, factor), b)});
  if (varying == sum)
    sum.getDefiningOp()->erase();
  return true;
}

/// Whether `term` is an induction of the loop that only `add` looks at.
bool Hoister::isOnlyUseOfInduction(Inst add, Value term) {
  auto variable = dyn_cast<BlockArgument>(term);
  if (!variable || variable.getOwner() != flow.getBlock(loop.header) ||
      !variable.hasNUses(2) || !isIntegerInst(add))
    return false;
  std::optional<Induction> induction = Induction::match(variable);
  Value next =
      induction ? getPassedValue(*induction->backEdge, variable) : nullptr;
  return next && next != add.getResult() && next.hasOneUse();
}

/// `i + a` is itself an induction, which can take the place of `i`.
bool Hoister::shiftInduction(Inst add) {
  auto terms = matchPartlyInvariant(add.getResult());
  if (!terms || !isOnlyUseOfInduction(add, terms->first))
    return false;
  OpOperand &initial =
      target->getOpOperand(cast<BlockArgument>(terms->first).getArgNumber());
  initial.set(IntegerBuilder(target).add(initial.get(), terms->second));
  add.getResult().replaceAllUsesWith(terms->first);
  add->erase();
  return true;
}

bool Hoister::run() {
  bool regrouped = false;
  unsigned latch = flow.getPredecessors(loop.header).back();
  for (unsigned block = loop.header; block < loop.end; ++block) {
    if (!flow.dominates(block, latch))
      continue;
    for (Inst inst :
         llvm::make_early_inc_range(getInsts(*flow.getBlock(block)))) {
      isCertain &= !inst.is(Opcode::Trap) && !inst.is(Opcode::Call);
      if (!hasInvariantOperands(inst)) {
        regrouped |=
            inst.is(Opcode::Add) && (shiftInduction(inst) || regroup(inst));
      } else if (isSafe(inst) && isWorthwhile(inst)) {
        inst->moveBefore(target);
        ++numHoisted;
      }
    }
    isCertain = false;
  }
  return regrouped;
}

namespace {
struct HoistInvariantsPass
    : ptx::impl::HoistInvariantsBase<HoistInvariantsPass> {
  void runOnOperation() override;
};
} // namespace

void HoistInvariantsPass::runOnOperation() {
  constexpr unsigned maxHeight = 3;
  Region &body = getOperation().getBody();
  if (body.empty() || body.hasOneBlock())
    return;
  {
    ControlFlow flow(body);
    if (flow.getLoops().empty())
      return;
    for (const Loop &loop : flow.getLoops())
      if (BlockOperand *entry = getEntryEdge(flow, loop))
        getJumpOn(*entry);
  }

  ControlFlow flow(body);
  MemoryOrder order(flow);
  ArrayRef<Loop> loops = flow.getLoops();
  SmallVector<unsigned> heights(loops.size());
  bool regrouped = false;
  for (const Loop &loop : llvm::reverse(loops)) {
    unsigned height = heights[&loop - loops.data()];
    if (loop.parent) {
      unsigned &outer = heights[loop.parent - loops.data()];
      outer = std::max(outer, height + 1);
    }
    if (BlockOperand *entry = getEntryEdge(flow, loop);
        entry && height < maxHeight)
      regrouped |= Hoister(order, loop, Inst(entry->getOwner())).run();
  }
  if (regrouped)
    simplifyFunction(getOperation());
  else
    simplifyBranches(body);
}

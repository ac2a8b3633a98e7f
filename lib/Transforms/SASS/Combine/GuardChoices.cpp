//===- GuardChoices.cpp - Guards in place of choices ----------------------===//
//
// Needs virtual registers, and comes after the peepholes, which do not look
// through guards. A choice between a fresh result and a value that nothing else
// needs becomes that instruction under a guard, overwriting the value. Linear.
//
//===----------------------------------------------------------------------===//

#include "Combine.h"
#include "PtxOpt/Dialect/SASS/Stage.h"
#include "PtxOpt/Dialect/SASS/Views.h"
#include "PtxOpt/Transforms/SASS/Combine/Passes.h"

namespace ptxopt::sass {
#define GEN_PASS_DEF_GUARDCHOICES
#include "PtxOpt/Transforms/SASS/Combine/Passes.h.inc"
} // namespace ptxopt::sass

using namespace ptxopt;
using namespace ptxopt::sass;

/// Only arithmetic of a short, fixed latency can wait for its guard at no cost.
static bool canTakeGuard(Inst inst) {
  Pipe pipe = inst.getInfo().pipe;
  return inst->getNumResults() == 1 && inst->hasOneUse() && inst.isPure() &&
         !inst.isGuarded() && !inst.is(Opcode::MOV) &&
         (pipe == Pipe::ALU || pipe == Pipe::FMA || pipe == Pipe::FMAHeavy ||
          pipe == Pipe::Half);
}

/// Whether overwriting `old` at `choice` takes no copy.
static bool diesAt(Value old, Inst choice, Inst fresh) {
  constexpr unsigned maxUses = 4;
  return old.getParentBlock() == choice->getBlock() &&
         llvm::hasNItemsOrLess(old.getUses(), maxUses) &&
         llvm::all_of(old.getUsers(), [&](Operation *user) {
           return user == choice || user == fresh ||
                  user ==
                      SelOp(choice).getPredicate().getValue().getDefiningOp();
         });
}

static void guard(Inst choice) {
  Source condition = SelOp(choice).getPredicate();
  if (choice.isGuarded() || !condition.getValue())
    return;
  for (unsigned slot : {0, 1}) {
    Value result = choice.getSource(slot).getPlainValue();
    Value old = choice.getSource(!slot).getPlainValue();
    if (!result || !old || old.getType() != result.getType())
      return;
    Inst fresh(result.getDefiningOp());
    if (!fresh || fresh->getBlock() != choice->getBlock() ||
        !canTakeGuard(fresh) || !diesAt(old, choice, fresh))
      continue;
    fresh->moveBefore(choice);
    fresh.setGuard(slot ? ~condition : condition, old);
    choice->replaceAllUsesWith(fresh);
    return choice.erase();
  }
}

namespace {
struct GuardChoices : sass::impl::GuardChoicesBase<GuardChoices> {
  void runOnOperation() override {
    if (failed(
            requireStage(getOperation(), Stage::Selected, Stage::WaitsFound)))
      return signalPassFailure();
    for (Block &block : getOperation().getBody())
      for (Operation &op : llvm::make_early_inc_range(block))
        if (Inst(&op).is(Opcode::SEL))
          guard(Inst(&op));
  }
};
} // namespace

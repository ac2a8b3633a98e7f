//===- FindWaitingKernels.cpp - Who needs its whole grid resident ---------===//
//
// A kernel that waits for other blocks hangs, or is refused, if fewer of them
// fit on the GPU than its author counted on. It is known by the barrier of
// cooperative groups, or by a loop that ends when global memory has changed.
// Linear.
//
//===----------------------------------------------------------------------===//

#include "PtxOpt/Analysis/Calls.h"
#include "PtxOpt/Analysis/LaunchLimits.h"
#include "PtxOpt/Analysis/Uniformity.h"
#include "PtxOpt/Dialect/SASS/Stage.h"
#include "PtxOpt/Support/ModuleTarget.h"
#include "PtxOpt/Transforms/SASS/ControlFlow/Passes.h"

namespace ptxopt::sass {
#define GEN_PASS_DEF_FINDWAITINGKERNELSPASS
#include "PtxOpt/Transforms/SASS/ControlFlow/Passes.h.inc"
} // namespace ptxopt::sass

using namespace ptxopt;
using namespace ptxopt::sass;

/// Cooperative groups finds a grid's barrier through `%envreg`.
static bool readsEnvironment(const Operand &source, const DriverBank &bank0) {
  constexpr unsigned numBytes = 32 * 4;
  return source.isConstant() && source.bank == 0 &&
         source.value - bank0.environment < numBytes;
}

/// Whether a loop repeats `poll` unchanged until its result is another. One
/// that retries with new operands, such as an atomic maximum, waits for nobody.
static bool isSpin(Inst poll, const ControlFlow &flow) {
  constexpr unsigned maxValues = 32;
  const Loop *loop = flow.isReachable(poll->getBlock())
                         ? flow.getLoop(flow.getIndex(poll->getBlock()))
                         : nullptr;
  if (!loop)
    return false;
  auto isInLoop = [&](Block *block) {
    return flow.isReachable(block) && loop->contains(flow.getIndex(block));
  };
  llvm::SmallSetVector<Value, 8> values(llvm::from_range, poll->getOperands());
  for (unsigned next = 0; next < values.size() && next < maxValues; ++next) {
    Value value = values[next];
    if (!isInLoop(value.getParentBlock()))
      continue;
    if (isa<BlockArgument>(value))
      return false;
    values.insert_range(value.getDefiningOp()->getOperands());
  }

  values.clear();
  values.insert_range(poll->getResults());
  for (unsigned next = 0; next < values.size() && next < maxValues; ++next)
    for (Operation *user : values[next].getUsers()) {
      if (!isInLoop(user->getBlock()))
        continue;
      if (!llvm::all_of(user->getSuccessors(), isInLoop))
        return true;
      values.insert_range(user->getResults());
      for (Block *successor : user->getSuccessors())
        values.insert_range(successor->getArguments());
    }
  return false;
}

static bool waits(FuncOp function) {
  std::optional<ControlFlow> flow;
  const DriverBank &bank0 = getTarget(function).bank0;
  return llvm::any_of(function.getOps<Inst>(), [&](Inst inst) {
    for (const Operand &source : inst.getInstruction().getSources())
      if (readsEnvironment(source, bank0))
        return true;
    Space space = inst.getInfo().space;
    return (space == Space::Global || space == Space::Generic) &&
           !inst.is(Opcode::INVOKE) && isPoll(inst) &&
           isSpin(inst, flow ? *flow : flow.emplace(function.getBody()));
  });
}

namespace {
struct FindWaitingKernels
    : sass::impl::FindWaitingKernelsPassBase<FindWaitingKernels> {
  void runOnOperation() override {
    if (failed(advanceStage(getOperation(), Stage::WaitsFound)))
      return signalPassFailure();
    Calls calls(getOperation());
    BitVector isWaiting(calls.graph.size());
    for (const CallGraph::Component &component : calls.graph.getComponents()) {
      if (llvm::none_of(component.members, [&](unsigned node) {
            FuncOp function = calls.getFunction(node);
            return (function && waits(function)) ||
                   llvm::any_of(
                       calls.graph.getCallees(node),
                       [&](unsigned callee) { return isWaiting.test(callee); });
          }))
        continue;
      for (unsigned node : component.members) {
        isWaiting.set(node);
        if (FuncOp function = calls.getFunction(node))
          function->setAttr(waitsName, UnitAttr::get(&getContext()));
      }
    }
  }
};
} // namespace

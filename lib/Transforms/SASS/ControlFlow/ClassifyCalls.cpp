//===- ClassifyCalls.cpp - What a callee may do to its warp ---------------===//
//
// Needs selected instructions. A call is `quiet` if nothing that it may reach
// waits for another thread. Such a call makes no convergence barrier give way,
// so the warp that enters it whole can be made to leave it whole. Linear.
//
//===----------------------------------------------------------------------===//

#include "PtxOpt/Analysis/Calls.h"
#include "PtxOpt/Analysis/Uniformity.h"
#include "PtxOpt/Dialect/SASS/Stage.h"
#include "PtxOpt/Transforms/SASS/ControlFlow/Passes.h"

namespace ptxopt::sass {
#define GEN_PASS_DEF_CLASSIFYCALLSPASS
#include "PtxOpt/Transforms/SASS/ControlFlow/Passes.h.inc"
} // namespace ptxopt::sass

using namespace ptxopt;
using namespace ptxopt::sass;

/// It ends the whole launch, so no lane that it holds up matters.
static bool isAssertion(FuncOp function) {
  return function && function.isExternal() &&
         function.getName() == "__assertfail";
}

static bool mayWait(Inst inst) {
  return !inst.is(Opcode::INVOKE) &&
         (maySwitchLanes(inst) || isPoll(inst) ||
          inst.getInfo().is(InstructionInfo::Convergent));
}

namespace {
struct ClassifyCalls : sass::impl::ClassifyCallsPassBase<ClassifyCalls> {
  using Base::Base;

  /// Leaves out what it calls. `function` is null for an indirect call.
  bool isQuietItself(FuncOp function) const {
    if (!function)
      return !relocatable;
    if (function.isExternal())
      return isAssertion(function);
    return !function.getKernel() &&
           !(relocatable && function.getLinkage() == "weak") &&
           llvm::none_of(function.getOps<Inst>(), mayWait);
  }

  void runOnOperation() override {
    if (failed(
            requireStage(getOperation(), Stage::Selected, Stage::WaitsFound)))
      return signalPassFailure();
    Calls calls(getOperation());
    BitVector isQuiet(calls.graph.size(), true);
    for (const CallGraph::Component &component : calls.graph.getComponents())
      if (!llvm::all_of(component.members, [&](unsigned node) {
            return isQuietItself(calls.getFunction(node)) &&
                   llvm::all_of(
                       calls.graph.getCallees(node),
                       [&](unsigned callee) { return isQuiet.test(callee); });
          }))
        for (unsigned node : component.members)
          isQuiet.reset(node);

    auto mark = UnitAttr::get(&getContext());
    for (ArrayRef<Inst> invokes : calls.invokes)
      for (Inst invoke : invokes) {
        unsigned target = calls.getTarget(invoke);
        if (isQuiet[target])
          invoke->setAttr(quietAttrName, mark);
        if (isAssertion(calls.getFunction(target)))
          invoke->setAttr(noReturnAttrName, mark);
      }
  }
};
} // namespace

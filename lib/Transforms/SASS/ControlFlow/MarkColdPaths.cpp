//===- MarkColdPaths.cpp - Find the branches that are seldom taken --------===//
//
// A kernel that traps, prints or reduces a huge angle in its usual course is
// slow whatever we do. So a branch to such code is marked `unlikely`, and later
// passes keep its costs off the other paths. Linear.
//
//===----------------------------------------------------------------------===//

#include "PtxOpt/Analysis/ControlFlow.h"
#include "PtxOpt/Dialect/SASS/Calls.h"
#include "PtxOpt/Dialect/SASS/Stage.h"
#include "PtxOpt/Transforms/SASS/ControlFlow/Passes.h"
#include "PtxOpt/Transforms/SASS/Utils/Branches.h"

namespace ptxopt::sass {
#define GEN_PASS_DEF_MARKCOLDPATHSPASS
#include "PtxOpt/Transforms/SASS/ControlFlow/Passes.h.inc"
} // namespace ptxopt::sass

using namespace ptxopt;
using namespace ptxopt::sass;

static bool isCold(Inst inst) {
  if (inst.is(Opcode::BPT))
    return !inst.isGuarded();
  FlatSymbolRefAttr callee =
      inst.is(Opcode::INVOKE) ? getCallee(inst) : nullptr;
  return callee && (callee.getValue() == "vprintf" ||
                    callee.getValue() == "__assertfail" ||
                    callee.getValue().contains("_slowpath"));
}

namespace {
struct MarkColdPaths : sass::impl::MarkColdPathsPassBase<MarkColdPaths> {
  void runOnOperation() override {
    if (failed(
            requireStage(getOperation(), Stage::Selected, Stage::WaitsFound)))
      return signalPassFailure();
    FuncOp function = getOperation();
    if (llvm::none_of(function.getOps<Inst>(), isCold))
      return markAllAnalysesPreserved();
    ControlFlow flow(function.getBody());
    BitVector leadsToCold(flow.size());
    for (unsigned block = flow.size(); block--;) {
      ArrayRef<unsigned> successors = flow.getSuccessors(block);
      // Every run of a loop leaves it, whatever follows.
      const Loop *loop = flow.getLoop(block);
      auto isColdEdge = [&](unsigned to) {
        return leadsToCold[to] && (!loop || loop->contains(to));
      };
      leadsToCold[block] =
          llvm::any_of(getInsts(*flow.getBlock(block)), isCold) ||
          (!successors.empty() && llvm::all_of(successors, isColdEdge));
      Inst branch = getTerminator(flow.getBlock(block));
      if (leadsToCold[block] || !isPlainBranch(branch) ||
          llvm::none_of(successors, isColdEdge))
        continue;
      InstSpec spec = branch.getSpec();
      if (!isColdEdge(successors[0]))
        invertBranch(spec);
      spec.unlikely = true;
      replaceTerminator(branch, spec);
    }
  }
};
} // namespace

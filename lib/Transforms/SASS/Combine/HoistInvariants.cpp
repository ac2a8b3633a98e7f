//===- HoistInvariants.cpp - What selection left in loops -----------------===//
//
// Needs virtual registers. Selection makes constants, and parts of addresses
// and of divisions, where they are used. Those that every iteration computes
// alike move to before their loop; rematerialization brings back what does not
// fit.
//
// Only innermost loops take part: in an outer one, the register that a value
// would hold is worth more than its instruction. Linear.
//
//===----------------------------------------------------------------------===//

#include "Combine.h"
#include "PtxOpt/Dialect/SASS/Stage.h"
#include "PtxOpt/Transforms/SASS/Combine/Passes.h"
#include "PtxOpt/Transforms/Utils/Edges.h"

namespace ptxopt::sass {
#define GEN_PASS_DEF_HOISTINVARIANTS
#include "PtxOpt/Transforms/SASS/Combine/Passes.h.inc"
} // namespace ptxopt::sass

using namespace ptxopt;
using namespace ptxopt::sass;

/// Whether the block that dominates `loop` runs no more often than it starts.
static bool hasPreheader(const ControlFlow &flow, const Loop &loop) {
  return loop.isReducible &&
         flow.getLoop(flow.getImmediateDominator(loop.header)) == loop.parent;
}

/// Parts each loop from another that leads straight into it.
static bool addPreheaders(const ControlFlow &flow) {
  bool changed = false;
  for (const Loop &loop : flow.getLoops()) {
    ArrayRef<unsigned> predecessors = flow.getPredecessors(loop.header);
    if (!loop.isInnermost || !loop.isReducible || hasPreheader(flow, loop) ||
        !loop.contains(predecessors[1]))
      continue;
    Inst branch = getTerminator(flow.getBlock(predecessors[0]));
    splitEdge(branch,
              llvm::find(branch->getSuccessors(), flow.getBlock(loop.header)) -
                  branch->successor_begin(),
              createBranch);
    changed = true;
  }
  return changed;
}

static bool isInvariant(const ControlFlow &flow, const Loop &loop, Inst inst) {
  auto isInside = [&](Value operand) {
    Block *block = operand.getParentBlock();
    return block == inst->getBlock() || loop.contains(flow.getIndex(block));
  };
  // A constant's index may be out of range where the loop is skipped.
  return llvm::none_of(inst->getOperands(), isInside) && isCSECandidate(inst) &&
         !inst.getInfo().is(InstructionInfo::Loads);
}

static void hoist(const ControlFlow &flow, const Loop &loop) {
  Block *preheader = flow.getBlock(flow.getImmediateDominator(loop.header));
  unsigned latch = flow.getPredecessors(loop.header).back();
  for (unsigned block = loop.header; block < loop.end; ++block)
    if (flow.dominates(block, latch))
      for (Operation &op : llvm::make_early_inc_range(*flow.getBlock(block)))
        if (isInvariant(flow, loop, Inst(&op)))
          op.moveBefore(&preheader->back());
}

namespace {
struct HoistInvariants : sass::impl::HoistInvariantsBase<HoistInvariants> {
  void runOnOperation() override {
    if (failed(
            requireStage(getOperation(), Stage::Selected, Stage::WaitsFound)))
      return signalPassFailure();
    Region &body = getOperation().getBody();
    if (!llvm::hasNItemsOrMore(body, 2))
      return;
    std::optional<ControlFlow> flow(std::in_place, body);
    if (addPreheaders(*flow))
      flow.emplace(body);
    for (const Loop &loop : flow->getLoops())
      if (loop.isInnermost && hasPreheader(*flow, loop))
        hoist(*flow, loop);
  }
};
} // namespace

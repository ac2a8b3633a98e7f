//===- HoistInvariants.cpp - What selection left in loops -----------------===//
//
// Needs virtual registers. Selection makes constants, and parts of addresses and
// of divisions, where they are used. Those that every iteration computes alike
// move to before their loop; rematerialization brings back what does not fit.
//
// One walk in reverse post-order, in which each instruction leaves all the loops
// that it can. Linear in the instructions times the depth of their loops.
//
//===----------------------------------------------------------------------===//

#include "Combine.h"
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
    if (hasPreheader(flow, loop) || !loop.isReducible ||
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

static bool runsInEveryIteration(const ControlFlow &flow, const Loop &loop,
                                 unsigned block) {
  return flow.dominates(block, flow.getPredecessors(loop.header).back());
}

static void hoist(const ControlFlow &flow, Inst inst, unsigned block) {
  // The operands' blocks all dominate this one, so the last is the deepest.
  unsigned earliest = 0;
  for (Value operand : inst->getOperands()) {
    if (operand.getParentBlock() == inst->getBlock())
      return;
    earliest = std::max(earliest, flow.getIndex(operand.getParentBlock()));
  }
  // A constant's index may be out of range where the loop is skipped.
  if (!isShareable(inst) || inst.getInfo().is(InstructionInfo::Loads))
    return;
  unsigned target = block;
  for (const Loop *loop = flow.getLoop(block);
       loop && earliest < loop->header && hasPreheader(flow, *loop) &&
       (target != block || runsInEveryIteration(flow, *loop, block));
       loop = loop->parent)
    target = flow.getImmediateDominator(loop->header);
  if (target != block)
    inst->moveBefore(&flow.getBlock(target)->back());
}

namespace {
struct HoistInvariants : sass::impl::HoistInvariantsBase<HoistInvariants> {
  void runOnOperation() override {
    Region &body = getOperation().getBody();
    if (!llvm::hasNItemsOrMore(body, 2))
      return;
    std::optional<ControlFlow> flow(std::in_place, body);
    if (addPreheaders(*flow))
      flow.emplace(body);
    for (auto [index, block] : llvm::enumerate(flow->getBlocks()))
      if (flow->getLoop(index))
        for (Operation &op : llvm::make_early_inc_range(*block))
          hoist(*flow, Inst(&op), index);
  }
};
} // namespace

//===- LayOutBlocks.cpp - Put the blocks in their final order -------------===//
//
// Needs allocated registers and lowered copies. Leaves the blocks in the order
// of the code, with terminators of one word or none: the last successor of a
// guarded terminator, and that of `fallthrough`, is the next block.
//
// First the graph is tidied: the few moves that allocation left on an edge run
// under the branch's guard, empty blocks are bypassed and chains are merged.
// The order is then reverse post-order with contiguous loops, where a loop that
// would end in a jump is rotated to end in a test, and unlikely code goes last.
//
// Time: linear in the instructions, plus the loop depth for each block.
//
//===----------------------------------------------------------------------===//

#include "PtxOpt/Analysis/Joins.h"
#include "PtxOpt/Dialect/SASS/Stage.h"
#include "PtxOpt/Transforms/SASS/Finalize/Passes.h"
#include "PtxOpt/Transforms/SASS/Utils/Branches.h"
#include "PtxOpt/Transforms/Utils/Edges.h"

namespace ptxopt::sass {
#define GEN_PASS_DEF_LAYOUTBLOCKSPASS
#include "PtxOpt/Transforms/SASS/Finalize/Passes.h.inc"
} // namespace ptxopt::sass

using namespace ptxopt;
using namespace ptxopt::sass;

/// A taken branch costs more cycles than this many instructions that do not
/// run.
static constexpr unsigned maxGuardedOnEdge = 4;

//===----------------------------------------------------------------------===//
// Tidying
//===----------------------------------------------------------------------===//

static bool canRunUnderGuard(Block *arm, const Source &guard) {
  if (!arm->hasOneUse() || arm->getNumArguments() ||
      !isJump(getTerminator(arm)) ||
      llvm::hasNItemsOrMore(*arm, maxGuardedOnEdge + 2))
    return false;
  return llvm::all_of(arm->without_terminator(), [&](Operation &op) {
    auto inst = cast<Inst>(op);
    return (inst.isPure() || inst.is(Opcode::BREAK)) && !inst.isGuarded() &&
           takesGuard(inst, guard) &&
           !llvm::is_contained(op.getResultTypes(), guard.getValue().getType());
  });
}

/// Moves the instructions of a tiny successor in front of the branch.
static void guardTinyArms(Inst branch, const ControlFlow &flow) {
  if (!isPlainBranch(branch))
    return;
  for (unsigned side : {0, 1}) {
    Block *arm = branch->getSuccessor(side);
    Source guard = side ? ~branch.getGuard() : branch.getGuard();
    if ((side == 0 && branch.getProperties().unlikely) ||
        flow.getLoopDepth(flow.getIndex(arm)) <
            flow.getLoopDepth(flow.getIndex(branch->getBlock())) ||
        !canRunUnderGuard(arm, guard))
      continue;
    for (Operation &op :
         llvm::make_early_inc_range(arm->without_terminator())) {
      cast<Inst>(op).setGuard(guard);
      op.moveBefore(branch);
    }
  }
}

/// Sends the edges into `block` on to its successor, if it only jumps there.
static void bypassIfEmpty(Block *block) {
  auto jump = cast<Inst>(block->front());
  if (!isJump(jump) || block->isEntryBlock() || jump->getSuccessor(0) == block)
    return;
  Block *target = jump->getSuccessor(0);
  for (BlockArgument argument : block->getArguments())
    if (argument.isUsedOutsideOfBlock(block))
      return;

  for (BlockOperand &edge : llvm::make_early_inc_range(block->getUses())) {
    auto source = cast<Inst>(edge.getOwner());
    if (isIndirectBranch(source.getOpcode()) && target->getNumArguments())
      continue;
    unsigned index = edge.getOperandNumber();
    SmallVector<Value> passed(jump->getOperands());
    for (Value &value : passed)
      if (auto argument = dyn_cast<BlockArgument>(value);
          argument && argument.getOwner() == block)
        value =
            source.getSuccessorOperands(index)[argument.getArgNumber()].get();
    edge.set(target);
    source.setSuccessorArguments(index, passed);
  }
  if (block->use_empty()) {
    jump.erase();
    block->erase();
  }
}

/// Makes a branch whose sides have become the same block a jump. The values
/// passed on either side are in the same registers.
static void dropIdleBranch(Inst branch) {
  if (!isPlainBranch(branch) ||
      branch->getSuccessor(0) != branch->getSuccessor(1))
    return;
  InstSpec spec = branch.getSpec();
  spec.guard = {};
  spec.unlikely = false;
  spec.successors.pop_back();
  replaceTerminator(branch, spec);
}

static SmallVector<Block *> getBlocksFromLast(Region &body) {
  ControlFlow flow(body);
  return llvm::to_vector(llvm::reverse(flow.getBlocks()));
}

static void tidy(Region &body) {
  removeUnreachableBlocks(body);
  ControlFlow flow(body);
  for (Block *block : llvm::reverse(flow.getBlocks()))
    if (!mergeWithSuccessor(block))
      guardTinyArms(getTerminator(block), flow);
  for (Block *block : getBlocksFromLast(body))
    bypassIfEmpty(block);
  for (Block *block : getBlocksFromLast(body)) {
    dropIdleBranch(getTerminator(block));
    mergeWithSuccessor(block);
  }
}

/// Lanes that branch towards an `exit` may run it only much later, which a
/// warp-wide instruction could notice.
static bool canTellWhenLanesExit(FuncOp function) {
  auto isWarpWide = [](Inst inst) {
    if (llvm::is_contained({Opcode::BSSY, Opcode::BSYNC, Opcode::BREAK,
                            Opcode::YIELD, Opcode::R2UR},
                           inst.getOpcode()))
      return false;
    return inst.getInfo().is(InstructionInfo::Convergent) ||
           inst.is(Opcode::CALL) || inst.is(Opcode::CALL_ABS);
  };
  return llvm::any_of(function.getBody(), [&](Block &block) {
    return llvm::any_of(getInsts(block), isWarpWide);
  });
}

/// Replaces each branch to an `exit` by that `exit`.
static void exitInPlace(FuncOp function) {
  ControlFlow flow(function.getBody());
  bool mustExitAtOnce = canTellWhenLanesExit(function);
  for (auto [index, block] : llvm::enumerate(flow.getBlocks())) {
    Inst branch = getTerminator(block);
    InstSpec exit(Opcode::EXIT);
    if (isJump(branch) && isBareExit(branch->getSuccessor(0)))
      replaceTerminator(branch, exit);
    else if (isPlainBranch(branch)) {
      InstSpec spec = branch.getSpec();
      if (!isBareExit(spec.successors[0].block))
        invertBranch(spec);
      bool closesLoop = flow.getIndex(spec.successors[1].block) <= index;
      exit.setGuard(spec.guard).successors = {spec.successors[1]};
      if (isBareExit(spec.successors[0].block) && exit.isEncodable() &&
          (mustExitAtOnce || !closesLoop))
        replaceTerminator(branch, exit);
    }
  }
  removeUnreachableBlocks(function.getBody());
}

//===----------------------------------------------------------------------===//
// Ordering
//===----------------------------------------------------------------------===//

static BitVector findUnlikelyBlocks(const ControlFlow &flow) {
  BitVector unlikely(flow.size(), true);
  unlikely.reset(0);
  for (auto [index, block] : llvm::enumerate(flow.getBlocks())) {
    if (index && cast<Inst>(block->front()).is(Opcode::BPT))
      unlikely.set(index);
    if (unlikely[index])
      continue;
    bool skipsTaken = getTerminator(block).getProperties().unlikely;
    for (unsigned successor : flow.getSuccessors(index).drop_front(skipsTaken))
      if (successor > index)
        unlikely.reset(successor);
  }
  return unlikely;
}

/// The block after which to cut `loop`, so that its latch falls into its header
/// and the branch back is the test that each iteration makes anyway.
static std::optional<unsigned> findRotation(const ControlFlow &flow,
                                            const Loop &loop,
                                            const BitVector &unlikely) {
  int latch = unlikely.find_last_unset_in(loop.header, loop.end);
  if (latch < 0 || !isJump(getTerminator(flow.getBlock(latch))) ||
      flow.getSuccessors(latch)[0] != loop.header)
    return std::nullopt;
  for (unsigned block = latch; block != loop.header && loop.contains(block);) {
    block = flow.getImmediateDominator(block);
    auto leaves = [&](unsigned to) { return !loop.contains(to); };
    if (flow.getLoop(block) == &loop &&
        isPlainBranch(getTerminator(flow.getBlock(block))) &&
        llvm::any_of(flow.getSuccessors(block), leaves))
      return block;
  }
  return std::nullopt;
}

static void orderBlocks(Region &body) {
  ControlFlow flow(body);
  BitVector unlikely = findUnlikelyBlocks(flow);
  auto order = llvm::to_vector(llvm::seq(flow.size()));
  // Inner loops come first, and move no block of an outer one.
  for (const Loop &loop : llvm::reverse(flow.getLoops()))
    if (std::optional<unsigned> last = findRotation(flow, loop, unlikely))
      std::rotate(order.begin() + loop.header, order.begin() + *last + 1,
                  order.begin() + loop.end);
  std::stable_partition(order.begin(), order.end(),
                        [&](unsigned block) { return !unlikely[block]; });
  for (unsigned block : order)
    flow.getBlock(block)->moveBefore(&body, body.end());
}

/// Makes the terminator of `block` agree with the order of the blocks.
static void fitTerminator(Block *block) {
  Inst terminator = getTerminator(block);
  Block *next = block->getNextNode();
  if (isJump(terminator) && terminator->getSuccessor(0) == next) {
    InstSpec fallthrough(Opcode::FALLTHROUGH);
    fallthrough.successors = terminator.getSpec().successors;
    return replaceTerminator(terminator, fallthrough);
  }
  if (!terminator.isGuarded() || terminator->getSuccessors().back() == next)
    return;
  if (isPlainBranch(terminator) && terminator->getSuccessor(0) == next) {
    InstSpec spec = terminator.getSpec();
    invertBranch(spec);
    return replaceTerminator(terminator, spec);
  }
  splitEdge(terminator, terminator->getNumSuccessors() - 1, createBranch);
}

/// Where neither side of a branch follows it, the side that goes back to the
/// top of a loop should be the one that takes a single branch.
static void preferBackEdges(Region &body) {
  DenseSet<Block *> seen;
  for (Block &block : body) {
    seen.insert(&block);
    Inst branch = getTerminator(&block);
    if (!isPlainBranch(branch) || branch.getProperties().unlikely ||
        seen.contains(branch->getSuccessor(0)) ||
        !seen.contains(branch->getSuccessor(1)))
      continue;
    InstSpec spec = branch.getSpec();
    invertBranch(spec);
    replaceTerminator(branch, spec);
  }
}

namespace {
struct LayOutBlocks : sass::impl::LayOutBlocksPassBase<LayOutBlocks> {
  void runOnOperation() override {
    if (failed(advanceStage(getOperation(), Stage::LaidOut)))
      return signalPassFailure();
    Region &body = getOperation().getBody();
    if (body.empty())
      return;
    tidy(body);
    exitInPlace(getOperation());
    orderBlocks(body);
    preferBackEdges(body);
    for (Block &block : llvm::make_early_inc_range(body))
      fitTerminator(&block);
  }
};
} // namespace

//===- Loops.cpp - What the loop passes share -----------------------------===//

#include "Loops.h"
#include "PtxOpt/Analysis/PTX/Match.h"
#include "PtxOpt/Dialect/PTX/Views.h"
#include "PtxOpt/Transforms/Utils/Edges.h"

using namespace ptxopt;
using namespace ptxopt::ptx;

static bool contains(const ControlFlow &flow, const Loop &loop, Block *block) {
  return flow.isReachable(block) && loop.contains(flow.getIndex(block));
}

bool ptx::isDefinedIn(Value value, const ControlFlow &flow, const Loop &loop) {
  return contains(flow, loop, value.getParentBlock());
}

BlockOperand *ptx::getEntryEdge(const ControlFlow &flow, const Loop &loop) {
  if (!loop.isReducible)
    return nullptr;
  BlockOperand *entry = nullptr;
  for (BlockOperand &edge : flow.getBlock(loop.header)->getUses())
    if (!contains(flow, loop, edge.getOwner()->getBlock()) &&
        std::exchange(entry, &edge))
      return nullptr;
  return entry;
}

std::optional<SimpleLoop> SimpleLoop::match(const ControlFlow &flow,
                                            const Loop &loop) {
  ArrayRef<Block *> blocks =
      flow.getBlocks().slice(loop.header, loop.end - loop.header);
  BlockOperand *entry = getEntryEdge(flow, loop);
  Inst latch = getTerminator(blocks.back());
  if (!entry || !llvm::hasNItems(blocks.front()->getUses(), 2) ||
      !latch.is(Opcode::Bra) || !BraOp(latch).getCondition())
    return std::nullopt;
  BlockOperand *backEdge = &latch->getBlockOperands()[0], *exit = backEdge + 1;
  if (backEdge->get() != blocks.front())
    std::swap(backEdge, exit);
  if (backEdge->get() != blocks.front() || contains(flow, loop, exit->get()))
    return std::nullopt;
  for (unsigned block = loop.header; block + 1 < loop.end; ++block)
    for (unsigned successor : flow.getSuccessors(block))
      if (!loop.contains(successor))
        return std::nullopt;
  return SimpleLoop{blocks, entry, backEdge, exit};
}

Inst ptx::getJumpOn(BlockOperand &edge) {
  Operation *branch = edge.getOwner();
  if (Inst(branch).is(Opcode::Bra) && branch->getNumSuccessors() == 1)
    return Inst(branch);
  return getTerminator(
      splitEdge(branch, edge.getOperandNumber(),
                [](OpBuilder &builder, Location location, Block *target,
                   ValueRange values) {
                  InstBuilder(location, builder).branch({target, values});
                }));
}

SmallVector<Value, 4> ptx::getPassedValues(BlockOperand &edge) {
  return llvm::map_to_vector<4>(getPassedOperands(edge),
                                [](OpOperand &use) { return use.get(); });
}

Block *ptx::createBlockLike(OpBuilder &builder, Block *model, Block *before) {
  Block *block = builder.createBlock(before);
  for (BlockArgument argument : model->getArguments())
    block->addArgument(argument.getType(), argument.getLoc());
  return block;
}

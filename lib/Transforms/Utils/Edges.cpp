//===- Edges.cpp - Edits of the control-flow graph ------------------------===//

#include "PtxOpt/Transforms/Utils/Edges.h"
#include "mlir/IR/RegionGraphTraits.h"
#include "mlir/Interfaces/ControlFlowInterfaces.h"
#include "llvm/ADT/DepthFirstIterator.h"

using namespace ptxopt;

MutableOperandRange ptxopt::getForwardedOperands(BlockOperand &edge) {
  return cast<BranchOpInterface>(edge.getOwner())
      .getSuccessorOperands(edge.getOperandNumber())
      .getMutableForwardedOperands();
}

SmallVector<OpOperand *> ptxopt::getIncomingOperands(BlockArgument argument) {
  SmallVector<OpOperand *> incoming;
  for (BlockOperand &edge : argument.getOwner()->getUses())
    incoming.push_back(&getForwardedOperands(edge)[argument.getArgNumber()]);
  return incoming;
}

BlockArgument ptxopt::getReceivingArgument(OpOperand &use) {
  if (!use.getOwner()->hasSuccessors())
    return {};
  return cast<BranchOpInterface>(use.getOwner())
      .getSuccessorBlockArgument(use.getOperandNumber())
      .value_or(BlockArgument());
}

Block *ptxopt::splitEdge(Operation *terminator, unsigned successor,
                         BranchBuilder createBranch) {
  Block *source = terminator->getBlock();
  OpBuilder builder(terminator);
  Block *middle = builder.createBlock(source->getParent(),
                                      std::next(source->getIterator()));
  SuccessorOperands passed =
      cast<BranchOpInterface>(terminator).getSuccessorOperands(successor);
  createBranch(builder, terminator->getLoc(),
               terminator->getSuccessor(successor),
               passed.getForwardedOperands());
  passed.erase(0, passed.size());
  terminator->setSuccessor(middle, successor);
  return middle;
}

void ptxopt::splitCriticalEdges(Region &region, BranchBuilder createBranch) {
  for (Block &block : llvm::make_early_inc_range(region)) {
    if (block.getNumSuccessors() < 2)
      continue;
    for (unsigned index = 0; index < block.getNumSuccessors(); ++index) {
      Block *target = block.getSuccessor(index);
      if (target->getNumArguments() || !target->hasOneUse())
        splitEdge(block.getTerminator(), index, createBranch);
    }
  }
}

bool ptxopt::removeUnreachableBlocks(Region &region) {
  llvm::df_iterator_default_set<Block *, 32> reachable;
  for (Block *block : llvm::depth_first_ext(&region.front(), reachable))
    (void)block;
  SmallVector<Block *> dead;
  for (Block &block : region)
    if (!reachable.contains(&block)) {
      block.dropAllReferences();
      dead.push_back(&block);
    }
  for (Block *block : dead) {
    block->dropAllDefinedValueUses();
    block->erase();
  }
  return !dead.empty();
}

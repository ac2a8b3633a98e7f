//===- SimplifyBranches.cpp - Needless branches and empty blocks ----------===//
//
// Needs every block to be reachable, and takes linear time.
//
// A block where paths meet is where their threads reconverge, so it is kept
// even if empty, and no block is ever copied or merged with a look-alike.
//
//===----------------------------------------------------------------------===//

#include "PtxOpt/Analysis/PTX/Match.h"
#include "PtxOpt/Dialect/PTX/Views.h"
#include "Simplify.h"

using namespace ptxopt;
using namespace ptxopt::ptx;

static bool isJump(Inst inst) {
  return inst.is(Opcode::Bra) && !BraOp(inst).getCondition();
}

static void bindArguments(BlockOperand &edge) {
  for (BlockArgument argument : edge.get()->getArguments())
    argument.replaceAllUsesWith(getPassedValue(edge, argument));
}

static void absorbSuccessors(Block &block) {
  for (Inst jump = getTerminator(&block);
       isJump(jump) && jump->getSuccessor(0)->hasOneUse();
       jump = getTerminator(&block)) {
    Block *next = jump->getSuccessor(0);
    bindArguments(jump->getBlockOperands().front());
    jump->erase();
    block.getOperations().splice(block.end(), next->getOperations());
    next->erase();
  }
}

static void skipEmptySuccessors(Inst branch) {
  for (BlockOperand &edge : branch->getBlockOperands()) {
    while (edge.get()->hasOneUse() && isJump(Inst(&edge.get()->front()))) {
      Block *empty = edge.get();
      Inst jump(&empty->front());
      Block *target = jump->getSuccessor(0);
      if (target->getNumArguments() &&
          (branch.is(Opcode::Brx) ||
           llvm::is_contained(branch->getSuccessors(), target)))
        break;
      bindArguments(edge);
      if (branch.is(Opcode::Bra))
        branch.setSuccessorArguments(edge.getOperandNumber(),
                                     jump->getOperands());
      edge.set(target);
      empty->erase();
    }
  }
}

void ptx::simplifyBranches(Region &body) {
  auto isAbsorbable = [](Block &block) {
    return block.hasOneUse() && isJump(Inst(*block.user_begin()));
  };
  for (Block &block : body) {
    // Starting from the head of a run moves each instruction only once.
    if (isAbsorbable(block))
      continue;
    absorbSuccessors(block);
    Inst branch = getTerminator(&block);
    skipEmptySuccessors(branch);
    if (branch.is(Opcode::Bra) && BraOp(branch).getCondition() &&
        branch->getSuccessor(0) == branch->getSuccessor(1) &&
        branch->getNumOperands() == 1) {
      InstBuilder(branch).branch({branch->getSuccessor(0), {}});
      branch->erase();
      absorbSuccessors(block);
    }
  }
}

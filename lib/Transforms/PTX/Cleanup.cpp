//===- Cleanup.cpp - Dead code and needless branches ----------------------===//
//
// Both routines need every block to be reachable, and take linear time.
//
// A block where paths meet is where their threads reconverge, so it is kept
// even if empty, and no block is ever copied or merged with a look-alike.
//
//===----------------------------------------------------------------------===//

#include "PtxOpt/Analysis/PTX/Match.h"
#include "Simplify.h"

using namespace ptxopt;
using namespace ptxopt::ptx;

namespace {
/// Marks from the effects backwards, so that dead cycles are found too.
class LiveValues {
public:
  explicit LiveValues(Region &body) {
    for (Block &block : body)
      for (Inst inst : getInsts(block))
        if (!inst.isRemovable())
          markOperands(inst);
    while (!pending.empty()) {
      Value value = pending.pop_back_val();
      if (auto argument = dyn_cast<BlockArgument>(value))
        for (BlockOperand &edge : argument.getOwner()->getUses())
          mark(getPassedValue(edge, argument));
      else
        markOperands(Inst(value.getDefiningOp()));
    }
  }

  bool contains(Value value) const { return live.contains(getKey(value)); }

private:
  /// The first result stands for all.
  static Value getKey(Value value) {
    Operation *op = value.getDefiningOp();
    return op ? op->getResult(0) : value;
  }
  void mark(Value value) {
    if (live.insert(getKey(value)).second)
      pending.push_back(value);
  }
  void markOperands(Inst inst) {
    OperandRange operands = inst->getOperands();
    if (inst.is(Opcode::Bra))
      operands = inst.getSources(0);
    for (Value operand : operands)
      mark(operand);
  }

  DenseSet<Value> live;
  SmallVector<Value> pending;
};
} // namespace

void ptx::removeDeadCode(Region &body) {
  LiveValues live(body);
  SmallVector<Operation *> deadOps;
  SmallVector<std::pair<Block *, BitVector>> deadArguments;
  for (Block &block : body) {
    for (Inst inst : getInsts(block))
      if (inst.isRemovable() &&
          (inst->getNumResults() == 0 || !live.contains(inst.getResult())))
        deadOps.push_back(inst);

    BitVector isDead(block.getNumArguments());
    for (BlockArgument argument : block.getArguments())
      isDead[argument.getArgNumber()] = !live.contains(argument);
    if (block.isEntryBlock() || isDead.none())
      continue;
    for (BlockOperand &edge : block.getUses()) {
      SmallVector<Value> kept;
      for (auto [index, operand] : llvm::enumerate(getPassedOperands(edge)))
        if (!isDead[index])
          kept.push_back(operand.get());
      Inst(edge.getOwner())
          .setSuccessorArguments(edge.getOperandNumber(), kept);
    }
    deadArguments.emplace_back(&block, std::move(isDead));
  }

  for (Operation *op : deadOps)
    op->dropAllReferences();
  for (Operation *op : deadOps)
    op->erase();
  for (auto &[block, isDead] : deadArguments)
    block->eraseArguments(isDead);
}

static bool isJump(Inst inst) {
  return inst.is(Opcode::Bra) && !inst.getSource(0);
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
    if (branch.is(Opcode::Bra) && branch.getSource(0) &&
        branch->getSuccessor(0) == branch->getSuccessor(1) &&
        branch->getNumOperands() == 1) {
      InstBuilder(branch).branch({branch->getSuccessor(0), {}});
      branch->erase();
      absorbSuccessors(block);
    }
  }
}

//===- Branches.cpp - Edits that the control-flow passes share ------------===//

#include "PtxOpt/Transforms/SASS/Utils/Branches.h"
#include "PtxOpt/Dialect/SASS/Views.h"

using namespace ptxopt;
using namespace ptxopt::sass;

bool sass::isPlainBranch(Inst inst) {
  return inst.is(Opcode::BRA) && inst.getInstruction().guard.isRegister() &&
         inst.get(Field::Mode) == Mod::None &&
         getTruth(BraOp(inst).getCondition()) == true;
}

void sass::invertBranch(InstSpec &branch) {
  branch.guard = ~branch.guard;
  branch.unlikely = false;
  std::swap(branch.successors[0], branch.successors[1]);
}

void sass::replaceTerminator(Inst terminator, const InstSpec &spec) {
  OpBuilder builder(terminator);
  Inst::create(builder, terminator.getLoc(), spec);
  terminator.erase();
}

Block *sass::splitBefore(Operation *op) {
  Block *head = op->getBlock();
  Block *tail = head->splitBlock(op);
  OpBuilder builder(op->getContext());
  builder.setInsertionPointToEnd(head);
  createBranch(builder, op->getLoc(), tail, {});
  return tail;
}

bool sass::takesGuard(Inst inst, const Source &guard) {
  Instruction guarded = inst.getInstruction();
  guarded.guard = guard.operand;
  return !inst.getInfo().is(InstructionInfo::Pseudo) && isEncodable(guarded);
}

Block *sass::mergeWithSuccessor(Block *block) {
  Inst jump = getTerminator(block);
  if (!isJump(jump))
    return nullptr;
  Block *next = jump->getSuccessor(0);
  if (next == block || !next->hasOneUse())
    return nullptr;

  for (auto [argument, passed] :
       llvm::zip_equal(next->getArguments(), jump.getSuccessorOperands(0)))
    argument.replaceAllUsesWith(passed.get());
  next->eraseArguments(0, next->getNumArguments());
  jump.erase();
  for (BlockArgument argument : block->getArguments())
    argument.replaceAllUsesWith(
        next->addArgument(argument.getType(), argument.getLoc()));
  next->getOperations().splice(next->begin(), block->getOperations());
  next->moveBefore(block);
  block->replaceAllUsesWith(next);
  block->erase();
  return next;
}

Source sass::getMovedConstant(Value value) {
  auto move = getDefiningInst<MovOp>(value);
  if (!move || move.isGuarded() || move->getNumOperands() ||
      move.getB().operand.kind == Operand::Kind::StackPointer)
    return {};
  return move.getB();
}

bool sass::hasCall(Block &block) {
  return llvm::any_of(getInsts(block),
                      [](Inst inst) { return inst.is(Opcode::INVOKE); });
}

LabelSupply::LabelSupply(FuncOp function) {
  for (Block &block : function.getBody())
    for (Inst inst : getInsts(block))
      if (inst.is(Opcode::LABEL))
        next = std::max(next, LabelOp(inst).getId().operand.value + 1);
}

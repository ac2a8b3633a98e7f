//===- LocalizeUniformValues.cpp - Keep `ur` values within their blocks ---===//
//
// A uniform register belongs to the whole warp. What one group of lanes writes
// to it lasts only until another group runs, and a callee keeps few. Values
// that would have to last longer are made again in the blocks that use them, or
// travel there in the lanes' own registers.
//
// Time: linear.
//
//===----------------------------------------------------------------------===//

#include "PtxOpt/Dialect/SASS/Views.h"
#include "WarpSyncs.h"

using namespace ptxopt;
using namespace ptxopt::sass;

/// `value` in a general register or a predicate.
static Value getLaneCopy(OpResult value) {
  auto definition = cast<Inst>(value.getOwner());
  if (definition.is(Opcode::R2UR) && !definition.isGuarded())
    if (Value source = R2urOp(definition).getA().getPlainValue())
      return source;
  return getBuilderBefore(definition->getNextNode())
      .toRegister(value, getFile(value) == RegisterFile::Uniform
                             ? RegisterFile::General
                             : RegisterFile::Predicate);
}

void sass::readLaneCopy(OpOperand &use, Value copy) {
  auto user = cast<Inst>(use.getOwner());
  if (user.is(Opcode::MOV) && !user.isGuarded()) {
    user->getResult(0).replaceAllUsesWith(copy);
    return user.erase();
  }
  RegisterFile uniformFile = getFile(use.get());
  for (unsigned slot = 0; slot < user.getNumSources(); ++slot) {
    MutableArrayRef<OpOperand> operands = user.getSourceOperands(slot);
    if (operands.size() != 1 || operands.data() != &use)
      continue;
    Instruction changed = user.getInstruction();
    changed.sources[slot].file = getFile(copy);
    if (!isEncodable(changed))
      break;
    user.getInstruction() = changed;
    return use.set(copy);
  }
  use.set(getBuilderBefore(user).toRegister(copy, uniformFile));
}

static void localize(OpResult value) {
  auto definition = cast<Inst>(value.getOwner());
  SmallVector<OpOperand *> farUses;
  for (OpOperand &use : value.getUses())
    if (use.getOwner()->getBlock() != definition->getBlock())
      farUses.push_back(&use);
  if (farUses.empty())
    return;

  bool isConstant = definition.isPure() && !definition->getNumOperands();
  Value copy = isConstant ? Value() : getLaneCopy(value);
  for (OpOperand *use : farUses) {
    if (copy)
      readLaneCopy(*use, copy);
    else
      use->set(OpBuilder(use->getOwner())
                   .clone(*definition)
                   ->getResult(value.getResultNumber()));
  }
}

void sass::localizeUniformValues(ArrayRef<Block *> blocks) {
  for (Block *block : blocks)
    for (Operation &op : llvm::make_early_inc_range(*block)) {
      bool definesUniform = false;
      for (OpResult result : op.getResults())
        if (isUniformFile(getFile(result))) {
          definesUniform = true;
          localize(result);
        }
      if (definesUniform && op.use_empty() && cast<Inst>(op).isRemovable())
        op.erase();
    }
}

void sass::localizeUniformValues(FuncOp function) {
  bool calls = false;
  SmallVector<Block *> blocks;
  for (Block &block : function.getBody()) {
    bool exports = false;
    for (Inst inst : getInsts(block)) {
      calls |= inst.is(Opcode::INVOKE);
      for (Value result : inst->getResults())
        exports |= isUniformFile(getFile(result)) &&
                   result.isUsedOutsideOfBlock(&block);
    }
    if (exports)
      blocks.push_back(&block);
  }
  if (!calls && !blocks.empty()) {
    ControlFlow flow(function.getBody());
    Uniformity uniformity(function, flow);
    llvm::erase_if(blocks,
                   [&](Block *block) { return uniformity.isConverged(block); });
  }
  localizeUniformValues(blocks);
}

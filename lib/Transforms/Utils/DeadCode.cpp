//===- DeadCode.cpp - Removing what no effect depends on ------------------===//

#include "PtxOpt/Transforms/Utils/DeadCode.h"
#include "PtxOpt/Transforms/Utils/Edges.h"

using namespace ptxopt;

namespace {
class LiveSet {
public:
  LiveSet(Region &region, function_ref<bool(Operation *)> isRemovable);

  bool contains(Operation *op) const { return ops.contains(op); }
  bool contains(BlockArgument argument) const {
    return arguments.contains(argument);
  }

private:
  void insert(Operation *op);

  DenseSet<Operation *> ops;
  DenseSet<Value> arguments;
  SmallVector<Value> pending;
};
} // namespace

void LiveSet::insert(Operation *op) {
  if (!ops.insert(op).second)
    return;
  for (OpOperand &operand : op->getOpOperands())
    if (!getReceivingArgument(operand))
      pending.push_back(operand.get());
}

LiveSet::LiveSet(Region &region, function_ref<bool(Operation *)> isRemovable) {
  size_t numOps = 0;
  SmallVector<Operation *> roots;
  for (Block &block : region)
    for (Operation &op : block) {
      ++numOps;
      if (!isRemovable(&op))
        roots.push_back(&op);
    }
  ops.reserve(numOps);
  for (Operation *root : roots)
    insert(root);
  while (!pending.empty()) {
    Value value = pending.pop_back_val();
    if (Operation *definition = value.getDefiningOp())
      insert(definition);
    else if (arguments.insert(value).second)
      for (OpOperand *passed : getIncomingOperands(cast<BlockArgument>(value)))
        pending.push_back(passed->get());
  }
}

void ptxopt::removeDeadCode(Region &region,
                            function_ref<bool(Operation *)> isRemovable) {
  LiveSet live(region, isRemovable);
  auto isDead = [&](BlockArgument argument) {
    return !live.contains(argument);
  };
  SmallVector<Operation *> deadOps;
  for (Block &block : region) {
    for (Operation &op : block)
      if (!live.contains(&op)) {
        op.dropAllReferences();
        deadOps.push_back(&op);
      }
    if (llvm::none_of(block.getArguments(), isDead))
      continue;
    for (BlockOperand &edge : block.getUses()) {
      MutableOperandRange passed = getForwardedOperands(edge);
      SmallVector<Value> kept;
      for (auto [operand, argument] :
           llvm::zip_equal(passed, block.getArguments()))
        if (!isDead(argument))
          kept.push_back(operand.get());
      passed.assign(kept);
    }
  }
  for (Operation *op : deadOps)
    op->erase();
  for (Block &block : llvm::drop_begin(region))
    block.eraseArguments(isDead);
}

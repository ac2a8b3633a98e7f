//===- DeadCode.cpp - Removing what no effect depends on ------------------===//
//
// One sweep from the end, which meets most ops after their users. So it only
// has to remember those that are wanted and not met yet, and those that it met
// unwanted. Both sets stay small, however large the function.
//
//===----------------------------------------------------------------------===//

#include "PtxOpt/Transforms/Utils/DeadCode.h"
#include "PtxOpt/Support/Prefetch.h"
#include "PtxOpt/Transforms/Utils/Edges.h"

using namespace ptxopt;

namespace {
class DeadCode {
public:
  DeadCode(Region &region, function_ref<bool(Operation *)> isRemovable);

  bool contains(BlockArgument argument) const {
    return !liveArguments.contains(argument);
  }
  auto getOps() {
    return llvm::make_filter_range(
        passedOver, [this](Operation *op) { return unwanted.contains(op); });
  }

private:
  void addOperands(Operation *op);
  void keep(Operation *op);

  DenseSet<Operation *> wanted, unwanted;
  /// All that were ever unwanted, in the order of the sweep.
  SmallVector<Operation *> passedOver;
  DenseSet<Value> liveArguments;
  SmallVector<Value> pending;
};
} // namespace

void DeadCode::addOperands(Operation *op) {
  for (OpOperand &operand : op->getOpOperands())
    if (!getReceivingArgument(operand))
      pending.push_back(operand.get());
}

void DeadCode::keep(Operation *op) {
  for (addOperands(op); !pending.empty();) {
    Value value = pending.pop_back_val();
    if (Operation *definition = value.getDefiningOp()) {
      if (unwanted.erase(definition))
        addOperands(definition);
      else
        wanted.insert(definition);
    } else if (liveArguments.insert(value).second) {
      for (OpOperand *passed : getIncomingOperands(cast<BlockArgument>(value)))
        pending.push_back(passed->get());
    }
  }
}

DeadCode::DeadCode(Region &region,
                   function_ref<bool(Operation *)> isRemovable) {
  for (Block &block : llvm::reverse(region))
    for (Operation &op : llvm::reverse(block)) {
      prefetch(op.getPrevNode());
      if (wanted.erase(&op) || !isRemovable(&op)) {
        keep(&op);
      } else {
        unwanted.insert(&op);
        passedOver.push_back(&op);
      }
    }
}

void ptxopt::removeDeadCode(Region &region,
                            function_ref<bool(Operation *)> isRemovable) {
  DeadCode dead(region, isRemovable);
  auto isDead = [&](BlockArgument argument) { return dead.contains(argument); };
  for (Operation *op : dead.getOps())
    op->dropAllReferences();
  SmallVector<Block *> narrowed;
  for (Block &block : llvm::drop_begin(region)) {
    if (llvm::none_of(block.getArguments(), isDead))
      continue;
    narrowed.push_back(&block);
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
  for (Operation *op : dead.getOps())
    op->erase();
  for (Block *block : narrowed)
    block->eraseArguments(isDead);
}

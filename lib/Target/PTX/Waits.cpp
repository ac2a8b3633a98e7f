//===- Waits.cpp - What a warpgroup's wait guards -------------------------===//
//
// PTX leaves that implicit. A use that no wait dominates stays as it is; if its
// value is still in flight there, `sass-pin-accumulators` adds a wait. Linear.
//
//===----------------------------------------------------------------------===//

#include "Waits.h"
#include "PtxOpt/Dialect/PTX/Views.h"
#include "mlir/IR/Dominance.h"
#include "mlir/IR/RegionGraphTraits.h"
#include "llvm/ADT/MapVector.h"
#include "llvm/ADT/PostOrderIterator.h"

using namespace ptxopt;
using namespace ptxopt::ptx;

using UsesByValue = llvm::MapVector<Value, SmallVector<OpOperand *, 1>>;

/// Far more than a thread has registers for.
static constexpr unsigned maxGuarded = 4096;

/// The results of the MMAs, and the block arguments that they reach.
static llvm::SetVector<Value> findAccumulators(Region &body) {
  llvm::SetVector<Value> values;
  for (Operation &op : body.getOps())
    if (isa<WgmmaMmaAsyncOp, WgmmaMmaAsyncSpOp>(op))
      values.insert_range(op.getResults());
  for (unsigned next = 0; next < values.size(); ++next)
    for (OpOperand &use : values[next].getUses())
      if (auto branch = dyn_cast<mlir::BranchOpInterface>(use.getOwner()))
        if (auto argument =
                branch.getSuccessorBlockArgument(use.getOperandNumber()))
          values.insert(*argument);
  return values;
}

static void addGuarded(Inst wait, const UsesByValue &guarded) {
  InstSpec spec = wait.getSpec();
  for (Value value : llvm::make_first_range(guarded)) {
    spec.sources.back().values.push_back(value);
    spec.resultTypes.push_back(value.getType());
  }
  Inst replacement = InstBuilder(wait).inst(spec);
  for (auto [entry, ready] : llvm::zip(guarded, replacement->getResults()))
    for (OpOperand *use : entry.second)
      use->set(ready);
  wait->erase();
}

void ptx::passAccumulatorsThroughWaits(Region &body) {
  llvm::SetVector<Value> accumulators = findAccumulators(body);
  mlir::DominanceInfo dominance;
  llvm::MapVector<Operation *, UsesByValue> guardedBy;
  DenseMap<Block *, Operation *> lastWaits;
  for (Block *block : llvm::ReversePostOrderTraversal(&body.front())) {
    Operation *wait =
        block->isEntryBlock()
            ? nullptr
            : lastWaits.lookup(dominance.getNode(block)->getIDom()->getBlock());
    for (Inst inst : getInsts(*block)) {
      for (OpOperand &use : inst->getOpOperands())
        if (wait && accumulators.contains(use.get()) &&
            dominance.properlyDominates(use.get(), wait) &&
            guardedBy[wait].size() < maxGuarded)
          guardedBy[wait][use.get()].push_back(&use);
      if (isa<WgmmaWaitGroupOp>(*inst) && !inst.getGuard())
        wait = inst;
    }
    lastWaits[block] = wait;
  }
  for (auto &[wait, guarded] : guardedBy)
    addGuarded(cast<Inst>(wait), guarded);
}

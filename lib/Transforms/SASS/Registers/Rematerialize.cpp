//===- Rematerialize.cpp - Compute values again at their uses -------------===//
//
// Needs and leaves virtual registers with joined tuples, and needs a budget.
// Where the budget is exceeded it undoes CSE and hoisting: cheap values are
// computed again next to their uses. `RematerializationPlan` chooses them.
// Takes n log n time.
//
//===----------------------------------------------------------------------===//

#include "DependenceGraph.h"
#include "PtxOpt/Analysis/BlockFrequency.h"
#include "PtxOpt/Analysis/Costs.h"
#include "PtxOpt/Dialect/SASS/Stage.h"
#include "PtxOpt/Transforms/SASS/Registers/Passes.h"
#include "PtxOpt/Transforms/SASS/Registers/Patterns.h"
#include "PtxOpt/Transforms/Utils/DeadCode.h"
#include "RegisterLimits.h"
#include "Remarks.h"
#include "RematerializationPlan.h"

namespace ptxopt::sass {
#define GEN_PASS_DEF_REMATERIALIZE
#include "PtxOpt/Transforms/SASS/Registers/Passes.h.inc"
} // namespace ptxopt::sass

using namespace ptxopt;
using namespace ptxopt::sass;

/// The most registers that are freed beyond the budget, for loads in flight.
static constexpr int maxLoadRoom = 8;

/// The predicates to free beyond the need, so that the 13 cycles from one
/// comparison to what it guards can overlap with those of others.
static int getComparisonRoom(const Liveness &liveness, unsigned block) {
  constexpr int comparisonsPerPredicate = 12, most = 2;
  int comparisons = 0;
  for (unsigned position : liveness.getPositions(block))
    for (ValueId id : liveness.getPoint(position).getDefs())
      comparisons += liveness.getFile(id) == RegisterFile::Predicate;
  return std::min(comparisons / comparisonsPerPredicate, most);
}

namespace {
class RecomputeOperands : public RewritePattern {
public:
  RecomputeOperands(MLIRContext *context, function_ref<bool(Inst)> isChosen)
      : RewritePattern(MatchAnyOpTypeTag(), /*benefit=*/1, context),
        isChosen(isChosen) {}

  LogicalResult matchAndRewrite(Operation *op,
                                PatternRewriter &rewriter) const override {
    if (!isa<Inst>(op))
      return failure();
    ++clock;
    SmallVector<Value> operands = getNearbyOperands(op, op, rewriter);
    if (isChosen(Inst(op)))
      latest[op] = {op, clock};
    if (Inst inst(op); endsReach(inst))
      if (Value guard = inst.getGuard().getValue();
          guard && guard.getDefiningOp<Inst>() &&
          isChosen(guard.getDefiningOp<Inst>()))
        forget(guard.getDefiningOp());
    if (llvm::equal(operands, op->getOperands()))
      return failure();
    originalOperands[op] = op->getOperands();
    rewriter.modifyOpInPlace(op, [&] { op->setOperands(operands); });
    return success();
  }

private:
  struct Instance {
    Operation *op = nullptr;
    unsigned lastUse = 0;
  };

  /// Makes the next user of `op` compute it afresh, from its leaves.
  void forget(Operation *op) const {
    if (!latest.erase(op))
      return;
    for (Value operand : getOriginalOperands(op))
      if (Operation *def = operand.getDefiningOp())
        forget(def);
  }

  SmallVector<Value> getOriginalOperands(Operation *op) const {
    auto entry = originalOperands.find(op);
    return entry != originalOperands.end() ? entry->second : op->getOperands();
  }

  /// The operands of `op`, with the chosen ones computed just before `user`.
  SmallVector<Value> getNearbyOperands(Operation *op, Operation *user,
                                       PatternRewriter &rewriter) const {
    SmallVector<Value> operands = getOriginalOperands(op);
    for (Value &operand : operands) {
      auto def = operand.getDefiningOp<Inst>();
      if (!def || !isChosen(def))
        continue;
      Instance instance = latest.lookup(def);
      if (!instance.op || instance.op->getBlock() != user->getBlock() ||
          clock - instance.lastUse > rematerializationReach) {
        SmallVector<Value> sources = getNearbyOperands(def, user, rewriter);
        instance.op = rewriter.clone(*def);
        instance.op->setOperands(sources);
      }
      latest[def] = {instance.op, clock};
      operand =
          instance.op->getResult(cast<OpResult>(operand).getResultNumber());
    }
    return operands;
  }

  function_ref<bool(Inst)> isChosen;
  mutable unsigned clock = 0;
  mutable DenseMap<Operation *, Instance> latest;
  mutable DenseMap<Operation *, SmallVector<Value>> originalOperands;
};

struct RematerializePass : sass::impl::RematerializeBase<RematerializePass> {
  using RematerializeBase::RematerializeBase;

  void runOnOperation() override {
    if (failed(requireStage(getOperation(),
                            predicates ? Stage::Joined : Stage::Budgeted)))
      return signalPassFailure();
    FuncOp function = getOperation();
    if (function.isExternal())
      return;
    const auto &liveness = getAnalysis<Liveness>();
    const ControlFlow &flow = liveness.getFlow();
    RegisterLimits limits(function, liveness);
    RegisterFile file =
        predicates ? RegisterFile::Predicate : RegisterFile::General;
    SmallVector<float> frequencies = estimateBlockFrequencies(flow);
    auto getTarget = [&](unsigned block) {
      int capacity = limits.getCapacity(block, file);
      if (predicates)
        return capacity - getComparisonRoom(liveness, block);
      return capacity - std::min({getLoadRoom(liveness, block), capacity / 4,
                                  maxLoadRoom});
    };
    bool spillsToShared = !predicates && getSharedSlotCapacity(function);
    RematerializationPlan plan = planRematerialization(
        liveness, file, frequencies, getTarget,
        spillsToShared ? costs::sharedSpillCost : costs::localSpillCost);

    markAnalysesPreserved<ControlFlow>();
    if (plan.chosen.empty())
      markAnalysesPreserved<Liveness>();
    else
      apply(plan, liveness);
    if (plan.chosen.empty() && plan.excess > 0)
      remark::missed(function.getLoc(),
                     getRemarkOptions("recomputed", *this, function))
          << remark::metric("registers short", plan.excess)
          << remark::reason("no value is cheaper to compute than to spill");
  }

  void apply(const RematerializationPlan &plan, const Liveness &liveness) {
    FuncOp function = getOperation();
    const ControlFlow &flow = liveness.getFlow();
    DenseSet<Operation *> chosen;
    for (unsigned position : plan.chosen)
      chosen.insert(liveness.getPoint(position).inst);
    auto isChosen = [&](Inst inst) { return chosen.contains(inst); };
    SmallVector<Inst> all;
    for (Block *block : flow.getBlocks())
      llvm::append_range(all, getInsts(*block));
    RewritePatternSet patterns(&getContext());
    populateRematerializationPatterns(patterns, isChosen);
    applyPatternsTo(std::move(patterns), all);

    removeDeadCode<Inst>(function.getBody());
    remark::passed(function.getLoc(),
                   getRemarkOptions("recomputed", *this, function))
        << remark::metric("values", plan.chosen.size())
        << remark::metric("registers still short", std::max(plan.excess, 0));
  }
};
} // namespace

void sass::populateRematerializationPatterns(
    RewritePatternSet &patterns, function_ref<bool(Inst)> isChosen) {
  patterns.add<RecomputeOperands>(patterns.getContext(), isChosen);
}

//===- MoveLoads.cpp - Start loads in earlier blocks ----------------------===//
//
// Needs and leaves virtual registers with pressure within the budget.
//
// A branch ends what the scheduler can see, so a load that follows an `if`, or
// the slow path of a division, waits for it. This pass lifts such a load over
// the whole region, if it runs exactly when the region does, nothing there may
// write its memory or order a write before it, and its result fits the budget.
// The scheduler then raises it further. Near linear.
//
//===----------------------------------------------------------------------===//

#include "ListScheduler.h"
#include "PtxOpt/Analysis/SASS/MemoryOrder.h"
#include "PtxOpt/Dialect/SASS/Stage.h"
#include "PtxOpt/Dialect/SASS/Views.h"
#include "PtxOpt/Transforms/SASS/Registers/Passes.h"
#include "PtxOpt/Transforms/SASS/Registers/Patterns.h"
#include "PtxOpt/Transforms/SASS/Utils/Remarks.h"
#include "PtxOpt/Transforms/Utils/PatternDrivers.h"
#include "llvm/ADT/Statistic.h"
#include "llvm/Support/DebugLog.h"

namespace ptxopt::sass {
#define GEN_PASS_DEF_MOVELOADS
#include "PtxOpt/Transforms/SASS/Registers/Passes.h.inc"
} // namespace ptxopt::sass

using namespace ptxopt;
using namespace ptxopt::sass;

#define DEBUG_TYPE "sass-move-loads"

STATISTIC(numHoisted, "Regions that a load rises over");
STATISTIC(numHeldBack, "Loads that stay for lack of registers");

/// How many blocks a region may have, how many instructions may go along with a
/// load, and how many a load may pass: by then its latency is hidden.
static constexpr unsigned maxRegionBlocks = 16, maxSteps = 8, maxDistance = 400;

namespace {
class HoistLoad : public OpRewritePattern<LdgOp> {
public:
  HoistLoad(MLIRContext *context, const Liveness &liveness,
            const RegisterLimits &limits, PressureProfile &excess)
      : Base(context), flow(liveness.getFlow()), liveness(liveness),
        excess(excess),
        predicateExcess(getExcessProfile(
            liveness, RegisterFile::Predicate, [&](unsigned block) {
              return limits.getCapacity(block, RegisterFile::Predicate);
            })) {}

  LogicalResult matchAndRewrite(LdgOp load,
                                PatternRewriter &rewriter) const override {
    Block *start = load->getBlock();
    if (!load->getNumResults() || !load.isRemovable() ||
        !flow.isReachable(start))
      return failure();
    for (unsigned distance = 0;;) {
      unsigned from = flow.getIndex(load->getBlock());
      unsigned to = flow.getImmediateDominator(from);
      SmallVector<Inst> moved;
      if (!runTogether(to, from) || !mayPass(load, to, from, distance) ||
          !collectSteps(load, moved) || !claimRegisters(moved, from, to))
        return success(load->getBlock() != start);
      for (Inst step : moved)
        rewriter.moveOpBefore(step, flow.getBlock(to)->getTerminator());
    }
  }

private:
  /// Whether every thread that leaves `first` comes straight to `last`.
  bool runTogether(unsigned first, unsigned last) const {
    if (first == last || last - first > maxRegionBlocks ||
        flow.isLoopHeader(last) || flow.getLoop(first) != flow.getLoop(last))
      return false;
    return llvm::all_of(llvm::seq(first, last), [&](unsigned block) {
      ArrayRef<unsigned> successors = flow.getSuccessors(block);
      // A guarded `exit` has a successor too.
      return getTerminator(flow.getBlock(block)).getOpcode() != Opcode::EXIT &&
             !successors.empty() && llvm::all_of(successors, [&](unsigned to) {
               return block < to && to <= last;
             });
    });
  }

  bool mayPass(Inst load, unsigned first, unsigned last,
               unsigned &distance) const {
    auto isObstacle = [&](Inst inst) {
      if (++distance <= maxDistance && mayLoadPass(load, inst))
        return false;
      LDBG() << "a load stays below " << inst->getName();
      return true;
    };
    for (Operation *op = load->getPrevNode(); op; op = op->getPrevNode())
      if (isObstacle(Inst(op)))
        return false;
    return llvm::none_of(llvm::seq(first + 1, last), [&](unsigned block) {
      return llvm::any_of(getInsts(*flow.getBlock(block)), isObstacle);
    });
  }

  /// Lists what in its block `inst` depends on, and then `inst`.
  bool collectSteps(Inst inst, SmallVectorImpl<Inst> &steps,
                    unsigned depth = 0) const {
    if (llvm::is_contained(steps, inst))
      return true;
    if (depth > maxSteps || steps.size() > maxSteps)
      return false;
    // An old value is overwritten, so none of its other readers may be passed.
    for (OpOperand &old : inst.getTiedOperands())
      if (!old.get().hasOneUse())
        return false;
    for (Value operand : inst->getOperands()) {
      if (operand.getParentBlock() != inst->getBlock())
        continue;
      auto step = operand.getDefiningOp<Inst>();
      if (!step || !step.isPure() || step.is(Opcode::CS2R) ||
          step.getInfo().tiedSource >= 0 ||
          !collectSteps(step, steps, depth + 1))
        return false;
    }
    steps.push_back(inst);
    return true;
  }

  /// Adds the results of `moved` to the pressure on their way, if they fit.
  bool claimRegisters(ArrayRef<Inst> moved, unsigned from, unsigned to) const {
    // Whatever is used further on stays alive; the rest is brief.
    struct Claim {
      int kept = 0, brief = 0;
    } general, predicates;
    for (Inst step : moved)
      for (Value result : step->getResults()) {
        RegisterFile file = getFile(result);
        if (file != RegisterFile::General && file != RegisterFile::Predicate)
          return false;
        bool isKept = llvm::any_of(result.getUsers(), [&](Operation *user) {
          return !llvm::is_contained(moved, Inst(user));
        });
        Claim &claim = file == RegisterFile::General ? general : predicates;
        ++(isKept ? claim.kept : claim.brief);
      }
    Inst load = moved.back();
    ValueId result = liveness.getId(load->getResult(0));
    unsigned begin = liveness.getEnd(to) - 1;
    unsigned end =
        std::min(liveness.getDefPosition(result) + 1, liveness.getEnd(from));
    auto options = getRemarkOptions("hoisted", DEBUG_TYPE,
                                    load->getParentOfType<FuncOp>());
    auto fits = [&](Claim claim, const PressureProfile &profile) {
      int atStart = claim.kept + std::min(claim.brief, 4);
      return !atStart || (profile.getMax(begin, end) + claim.kept <= 0 &&
                          profile.getMax(begin, begin + 1) + atStart <= 0);
    };
    if (!fits(general, excess) || !fits(predicates, predicateExcess)) {
      ++numHeldBack;
      remark::missed(load.getLoc(), options)
          << remark::reason("its result would not fit the budget");
      return false;
    }
    excess.add(begin, end, general.kept);
    predicateExcess.add(begin, end, predicates.kept);
    ++numHoisted;
    LDBG() << "a load rises from block " << from << " to block " << to;
    remark::passed(load.getLoc(), options)
        << "the load starts one region earlier";
    return true;
  }

  const ControlFlow &flow;
  const Liveness &liveness;
  PressureProfile &excess;
  mutable PressureProfile predicateExcess;
};

struct MoveLoadsPass : sass::impl::MoveLoadsBase<MoveLoadsPass> {
  using Base::Base;

  void runOnOperation() override {
    if (failed(requireStage(getOperation(), Stage::SlotsAssigned)))
      return signalPassFailure();
    FuncOp function = getOperation();
    if (function.getBody().getBlocks().size() < 2)
      return markAllAnalysesPreserved();
    const auto &flow = getAnalysis<ControlFlow>();
    SmallVector<Operation *> loads;
    for (unsigned block = 1; block < flow.size(); ++block)
      if (flow.getPredecessors(block).size() > 1 && !flow.isLoopHeader(block))
        collectLoads(flow, block, loads);
    if (loads.empty())
      return markAllAnalysesPreserved();

    markAnalysesPreserved<ControlFlow>();
    const auto &liveness = getAnalysis<Liveness>();
    RegisterLimits limits(function, liveness);
    PressureProfile excess =
        getExcessProfile(liveness, RegisterFile::General, [&](unsigned block) {
          return getSchedulingLimits(limits.getCapacity(
              block, RegisterFile::General))[RegisterFile::General];
        });
    RewritePatternSet patterns(&getContext());
    populateLoadMotionPatterns(patterns, liveness, limits, excess);
    if (!greedy)
      applyPatternsInOrder(std::move(patterns), loads);
    else if (failed(applyPatternsToFixpoint(std::move(patterns), function)))
      signalPassFailure();
  }

  /// The loads of a join and of the blocks that simply follow it.
  static void collectLoads(const ControlFlow &flow, unsigned block,
                           SmallVectorImpl<Operation *> &loads) {
    do {
      llvm::append_range(loads, flow.getBlock(block)->getOps<LdgOp>());
    } while (
        flow.getSuccessors(block).size() == 1 &&
        flow.getPredecessors(block = flow.getSuccessors(block)[0]).size() == 1);
  }
};
} // namespace

void sass::populateLoadMotionPatterns(RewritePatternSet &patterns,
                                      const Liveness &liveness,
                                      const RegisterLimits &limits,
                                      PressureProfile &excess) {
  patterns.add<HoistLoad>(patterns.getContext(), liveness, limits, excess);
}

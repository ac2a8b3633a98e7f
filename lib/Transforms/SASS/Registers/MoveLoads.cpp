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
#include "Profile.h"
#include "PtxOpt/Dialect/SASS/Stage.h"
#include "PtxOpt/Transforms/SASS/Registers/Patterns.h"
#include "RegisterLimits.h"
#include "Remarks.h"
#include "mlir/Pass/Pass.h"

namespace ptxopt::sass {
#define GEN_PASS_DEF_MOVELOADS
#include "PtxOpt/Transforms/SASS/Registers/Passes.h.inc"
} // namespace ptxopt::sass

using namespace ptxopt;
using namespace ptxopt::sass;

/// How many blocks a region may have, how many instructions may go along with a
/// load, and how many a load may pass: by then its latency is hidden.
static constexpr unsigned maxRegionBlocks = 16, maxSteps = 8, maxDistance = 400;

namespace {
class HoistLoad : public RewritePattern {
public:
  using Accept = function_ref<bool(ArrayRef<Inst>, unsigned, unsigned)>;
  HoistLoad(MLIRContext *context, const ControlFlow &flow, Accept accept)
      : RewritePattern(
            getTableOpName(context, getInfo(Opcode::LDG)).getStringRef(),
            /*benefit=*/1, context),
        flow(flow), accept(accept) {}

  LogicalResult matchAndRewrite(Operation *op,
                                PatternRewriter &rewriter) const override {
    Inst load(op);
    Block *start = op->getBlock();
    unsigned distance = 0;
    while (load.isRemovable()) {
      unsigned from = flow.getIndex(op->getBlock());
      unsigned to = flow.getImmediateDominator(from);
      SmallVector<Inst> moved;
      if (!runTogether(to, from) || !mayPass(load, to, from, distance) ||
          !collectSteps(load, moved) || !accept(moved, from, to))
        break;
      for (Inst step : moved)
        rewriter.moveOpBefore(step, flow.getBlock(to)->getTerminator());
    }
    return success(op->getBlock() != start);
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
      if (++distance > maxDistance)
        return true;
      // Reconvergence orders no memory.
      if (inst.is(Opcode::BSSY) || inst.is(Opcode::BSYNC) ||
          inst.is(Opcode::BREAK) || inst.is(Opcode::LABEL) ||
          inst.is(Opcode::BRA))
        return false;
      if (inst.getInfo().is(InstructionInfo::Ordered) || inst.isVolatile())
        return !load.isInvariantLoad() || !mayLoadPass(inst);
      return inst.getInfo().is(InstructionInfo::Stores) &&
             !load.isInvariantLoad() && mayOverlap(load, inst);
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

  const ControlFlow &flow;
  Accept accept;
};

struct MoveLoadsPass : sass::impl::MoveLoadsBase<MoveLoadsPass> {
  void runOnOperation() override {
    if (failed(requireStage(getOperation(), Stage::SlotsAssigned)))
      return signalPassFailure();
    FuncOp function = getOperation();
    if (function.getBody().getBlocks().size() < 2)
      return markAllAnalysesPreserved();
    const auto &flow = getAnalysis<ControlFlow>();
    SmallVector<Inst> loads;
    for (unsigned block = 1; block < flow.size(); ++block)
      if (flow.getPredecessors(block).size() > 1 && !flow.isLoopHeader(block))
        collectLoads(flow, block, loads);
    if (loads.empty())
      return markAllAnalysesPreserved();

    markAnalysesPreserved<ControlFlow>();
    const auto &liveness = getAnalysis<Liveness>();
    RegisterLimits limits(function, liveness);
    Profile excess =
        getExcessProfile(liveness, RegisterFile::General, [&](unsigned block) {
          return getSchedulingLimits(limits.getCapacity(
              block, RegisterFile::General))[RegisterFile::General];
        });
    auto accept = [&](ArrayRef<Inst> moved, unsigned from, unsigned to) {
      // Whatever is used further on stays alive; the rest is brief.
      int kept = 0, brief = 0, predicates = 0;
      for (Inst step : moved)
        for (Value result : step->getResults()) {
          bool isKept = llvm::any_of(result.getUsers(), [&](Operation *user) {
            return !llvm::is_contained(moved, Inst(user));
          });
          RegisterFile file = getFile(result);
          if (file != RegisterFile::General &&
              (isKept || file != RegisterFile::Predicate ||
               liveness.getMaxDemand(to)[file] + ++predicates >
                   limits.getCapacity(to, file)))
            return false;
          ++(isKept ? kept : brief);
        }
      ValueId result = liveness.getId(moved.back()->getResult(0));
      unsigned begin = liveness.getEnd(to) - 1;
      unsigned end =
          std::min(liveness.getDefPosition(result) + 1, liveness.getEnd(from));
      auto options = getRemarkOptions("hoisted", *this, function);
      Location location = moved.back()->getLoc();
      if (excess.getMax(begin, end) + kept > 0 ||
          excess.getMax(begin, begin + 1) + kept + std::min(brief, 4) > 0) {
        remark::missed(location, options)
            << remark::reason("its result would not fit the budget");
        return false;
      }
      excess.add(begin, end, kept);
      remark::passed(location, options) << "the load starts one region earlier";
      return true;
    };
    RewritePatternSet patterns(&getContext());
    populateLoadMotionPatterns(patterns, flow, accept);
    applyPatternsTo(std::move(patterns), loads);
  }

  /// The loads of a join and of the blocks that simply follow it.
  static void collectLoads(const ControlFlow &flow, unsigned block,
                           SmallVectorImpl<Inst> &loads) {
    do {
      llvm::copy_if(getInsts(*flow.getBlock(block)), std::back_inserter(loads),
                    [](Inst inst) {
                      return inst.is(Opcode::LDG) && inst->getNumResults();
                    });
    } while (
        flow.getSuccessors(block).size() == 1 &&
        flow.getPredecessors(block = flow.getSuccessors(block)[0]).size() == 1);
  }
};
} // namespace

void sass::populateLoadMotionPatterns(RewritePatternSet &patterns,
                                      const ControlFlow &flow,
                                      HoistLoad::Accept accept) {
  patterns.add<HoistLoad>(patterns.getContext(), flow, accept);
}

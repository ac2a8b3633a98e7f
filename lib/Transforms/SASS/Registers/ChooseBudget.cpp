//===- ChooseBudget.cpp - Choose a function's register count --------------===//
//
// Needs virtual registers in an order of low pressure. Sets `register_budget`,
// unless it is set, to the step of occupancy with the least predicted time that
// the user's limits allow and at which the kernel still launches.
//
//===----------------------------------------------------------------------===//

#include "CostModel.h"
#include "PtxOpt/Analysis/BlockFrequency.h"
#include "PtxOpt/Transforms/SASS/Registers/Passes.h"
#include "Remarks.h"
#include "RematerializationPlan.h"

namespace ptxopt::sass {
#define GEN_PASS_DEF_CHOOSEBUDGET
#include "PtxOpt/Transforms/SASS/Registers/Passes.h.inc"
} // namespace ptxopt::sass

using namespace ptxopt;
using namespace ptxopt::sass;
using SM = Multiprocessor;

/// A higher budget must promise to save this share of the time.
static constexpr float worthwhileGain = 0.01f;
/// Beyond this, too few warps are left for the model to be trusted.
static constexpr unsigned generousBudget = 128;
/// The most registers that rematerialization is asked to save for a step.
static constexpr int maxTrim = 16;

/// The most registers that are worth as many resident blocks as `registers`.
static unsigned roundUpToStep(unsigned registers, const LaunchLimits &launch) {
  BlockResources block = launch.resources;
  block.registers = std::min(registers, launch.maxRegisters);
  unsigned step = roundUpToOccupancyStep(block.registers);
  if (unsigned blocks = block.getResidentBlocks(); blocks && launch.maxThreads)
    step = std::max(step, block.getMaxRegisters(blocks));
  return std::min(step, launch.maxRegisters);
}

/// The fewest registers that leave the tensor core's at their place.
static unsigned getTensorFloor(const Liveness &liveness) {
  llvm::BitVector pinned = findPinnedValues(liveness);
  int most = 0;
  for (unsigned block = 0; pinned.any() && block < liveness.getFlow().size();
       ++block) {
    int live = llvm::count_if(liveness.getLiveIn(block),
                              [&](ValueId id) { return pinned[id]; });
    for (unsigned position = liveness.getBegin(block);
         position < liveness.getEnd(block); ++position) {
      const Liveness::Point &point = liveness.getPoint(position);
      for (Liveness::Use use : point.uses)
        live -= use.kills && !use.repeats && pinned[use.id];
      for (ValueId id : point.getDefs())
        most = std::max(most, live += pinned[id]);
    }
  }
  return most ? firstTensorRegister + most + SM::hiddenRegisters : 0;
}

/// The steps worth comparing, lowest first.
static SmallVector<BudgetEstimate>
listBudgets(const Liveness &liveness, ArrayRef<float> frequencies,
            const LaunchLimits &launch, int demand, int reserved,
            unsigned floor, unsigned sufficient, bool trim) {
  // With no block size known, the largest must stay launchable if it can.
  unsigned highest = launch.maxThreads || launch.hasRegisterHint
                         ? launch.maxRegisters
                         : launch.resources.getMaxRegisters(1);
  highest = std::min(highest, std::max(generousBudget, 2 * sufficient));

  SmallVector<BudgetEstimate> budgets;
  for (unsigned step = 0; step < std::max(highest, sufficient);) {
    step = roundUpToStep(step + 1, launch);
    int capacity = step - reserved;
    if (step > highest && !budgets.empty())
      break;
    if (step >= sufficient) {
      budgets.push_back({step, capacity});
    } else if (trim && step >= floor && !launch.calls &&
               demand - capacity <= maxTrim) {
      RematerializationPlan plan = planRematerialization(
          liveness, RegisterFile::General, frequencies,
          [&](unsigned) { return capacity; }, /*spillCost=*/100);
      if (plan.excess <= 0)
        budgets.push_back({step, demand, std::max(plan.cost, 0.0f)});
    }
  }
  return budgets;
}

namespace {
struct ChooseBudgetPass : sass::impl::ChooseBudgetBase<ChooseBudgetPass> {
  using ChooseBudgetBase::ChooseBudgetBase;

  void runOnOperation() override {
    FuncOp function = getOperation();
    if (!function.isExternal() && !function.getRegisterBudget())
      function.setRegisterBudget(choose(function));
  }

  unsigned choose(FuncOp function) {
    LaunchLimits launch(function);
    ControlFlow flow(function.getBody());
    RegisterLimits limits(function, flow);
    // The other counts are shares of a pool that this one sizes.
    if (limits.varies)
      return llvm::alignDown(launch.maxRegisters, SM::registerUnit);

    if (launch.wantedBudget)
      return std::min(*launch.wantedBudget, launch.maxRegisters);

    Liveness liveness(flow);

    int reserved = SM::hiddenRegisters + limits.needsStackPointer;
    int needed = liveness.getMaxDemand()[RegisterFile::General];
    unsigned floor = getTensorFloor(liveness);
    unsigned sufficient =
        roundUpToStep(std::max<unsigned>(needed + reserved, floor), launch);
    if (!predict || !function.getKernel() || launch.synchronizesGrid)
      return sufficient;

    SmallVector<float> frequencies = estimateBlockFrequencies(flow);
    SmallVector<BudgetEstimate> estimates =
        listBudgets(liveness, frequencies, launch, needed, reserved, floor,
                    sufficient, trim);
    if (estimates.size() > 1)
      estimateBudgets(liveness, frequencies, launch, estimates);
    const BudgetEstimate *best = &estimates[0];
    for (const BudgetEstimate &estimate : estimates) {
      if (estimate.time < best->time * (1 - worthwhileGain))
        best = &estimate;
      remark::analysis(function.getLoc(),
                       getRemarkOptions("budget", *this, function))
          << remark::metric("registers", estimate.registers)
          << remark::metric("warps", estimate.warps)
          << remark::metric("latency", uint64_t(estimate.latency))
          << remark::metric("occupation", uint64_t(estimate.occupation))
          << remark::metric("cycles", uint64_t(estimate.time));
    }
    if (best->capacity + reserved > int(best->registers))
      function->setAttr(
          untrimmedBudgetName,
          Builder(&getContext())
              .getI32IntegerAttr(roundUpToStep(best->registers + 1, launch)));
    return best->registers;
  }
};
} // namespace

//===- ChooseBudget.cpp - Choose a function's register count --------------===//
//
// Needs virtual registers in an order of low pressure. Sets `register_budget`,
// unless it is set, to the step of occupancy with the least predicted time that
// the user's limits allow and at which the kernel still launches.
//
//===----------------------------------------------------------------------===//

#include "CostModel.h"
#include "PtxOpt/Transforms/SASS/Registers/Passes.h"
#include "mlir/IR/Remarks.h"

namespace ptxopt::sass {
#define GEN_PASS_DEF_CHOOSEBUDGET
#define GEN_PASS_DEF_LIMITCALLEES
#include "PtxOpt/Transforms/SASS/Registers/Passes.h.inc"
} // namespace ptxopt::sass

using namespace ptxopt;
using namespace ptxopt::sass;
using SM = Multiprocessor;

/// A higher budget must promise to save this share of the time.
static constexpr float worthwhileGain = 0.01f;

/// The most registers that are worth as many resident blocks as `registers`.
static unsigned roundUpToStep(unsigned registers, const LaunchLimits &launch) {
  BlockResources block = launch.resources;
  block.registers = std::min(registers, launch.maxRegisters);
  unsigned step = roundUpToOccupancyStep(block.registers);
  if (unsigned blocks = block.getResidentBlocks(); blocks && launch.maxThreads)
    step = std::max(step, block.getMaxRegisters(blocks));
  return std::min(step, launch.maxRegisters);
}

static SmallVector<unsigned> listBudgets(unsigned needed,
                                         const LaunchLimits &launch) {
  SmallVector<unsigned> budgets = {roundUpToStep(needed, launch)};
  // With no block size known, the largest must stay launchable.
  unsigned highest = launch.maxThreads || launch.hasRegisterHint
                         ? launch.maxRegisters
                         : launch.resources.getMaxRegisters(1);
  // Beyond this there are too few warps left for the model to be trusted.
  highest = std::min(highest, std::max(128u, 2 * budgets[0]));
  while (!launch.synchronizesGrid && budgets.back() < highest)
    budgets.push_back(roundUpToStep(budgets.back() + 1, launch));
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

    Liveness liveness(flow);
    Pressure demand = liveness.getMaxDemand();
    int reserved = SM::hiddenRegisters + limits.needsStackPointer;
    int spilledPredicates =
        std::max(0, demand[RegisterFile::Predicate] -
                        limits.getCapacity(0, RegisterFile::Predicate));
    SmallVector<unsigned> budgets = listBudgets(
        demand[RegisterFile::General] + spilledPredicates + reserved, launch);
    if (!predict || !function.getKernel() || budgets.size() == 1)
      return budgets[0];

    SmallVector<BudgetEstimate> estimates =
        estimateBudgets(liveness, launch, budgets, reserved);
    const BudgetEstimate *best = &estimates[0];
    for (const BudgetEstimate &estimate : estimates) {
      if (estimate.time < best->time * (1 - worthwhileGain))
        best = &estimate;
      remark::analysis(function.getLoc(), remark::RemarkOpts::name("budget")
                                              .category(getArgument())
                                              .function(function.getName()))
          << remark::metric("registers", estimate.registers)
          << remark::metric("warps", estimate.warps)
          << remark::metric("latency", uint64_t(estimate.latency))
          << remark::metric("occupation", uint64_t(estimate.occupation))
          << remark::metric("cycles", uint64_t(estimate.time));
    }
    return best->registers;
  }
};

/// A kernel declares the most registers that any function it may call uses.
struct LimitCalleesPass : sass::impl::LimitCalleesBase<LimitCalleesPass> {
  void runOnOperation() override {
    auto functions = getOperation().getOps<FuncOp>();
    auto isCallee = [](FuncOp function) {
      return !function.getKernel() && !function.isExternal();
    };
    if (llvm::none_of(functions, isCallee))
      return;
    unsigned limit = SM::maxRegisters;
    for (FuncOp function : functions)
      if (LaunchLimits launch(function); function.getKernel() && launch.calls)
        limit = std::min(limit, launch.maxRegisters);
    for (FuncOp function : llvm::make_filter_range(functions, isCallee))
      if (limit < function.getMaxnreg().value_or(SM::maxRegisters))
        function.setMaxnreg(limit);
  }
};
} // namespace

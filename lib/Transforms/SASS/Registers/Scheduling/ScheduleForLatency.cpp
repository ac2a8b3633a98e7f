//===- ScheduleForLatency.cpp - Hide latency within the budget ------------===//
//
// Needs and leaves virtual registers with pressure within the budget. Runs the
// list scheduler on each block. A schedule that fills the budget may leave the
// allocator no aligned room for tuples, and the copies then cost more than it
// gains. So it is tried on a plan, and made again with more slack if that
// fails. Takes n log n time.
//
//===----------------------------------------------------------------------===//

#include "../Assignment/RegisterPlan.h"
#include "ListScheduler.h"
#include "PtxOpt/Analysis/BlockFrequency.h"
#include "PtxOpt/Analysis/SASS/Mobility.h"
#include "PtxOpt/Dialect/SASS/Stage.h"
#include "PtxOpt/Support/SettingAttr.h"
#include "mlir/Pass/Pass.h"

namespace ptxopt::sass {
#define GEN_PASS_DEF_SCHEDULEFORLATENCY
#include "PtxOpt/Transforms/SASS/Registers/Passes.h.inc"
} // namespace ptxopt::sass

using namespace ptxopt;
using namespace ptxopt::sass;

namespace {
struct ScheduleForLatencyPass
    : sass::impl::ScheduleForLatencyBase<ScheduleForLatencyPass> {
  void runOnOperation() override {
    if (failed(requireStage(getOperation(), Stage::SlotsAssigned)))
      return signalPassFailure();
    FuncOp function = getOperation();
    if (function.isExternal())
      return;
    const auto &liveness = getAnalysis<Liveness>();
    const ControlFlow &flow = liveness.getFlow();
    markAnalysesPreserved<ControlFlow>();
    RegisterLimits limits(function, liveness);
    SmallVector<unsigned> limited;
    for (unsigned block : llvm::seq(flow.size()))
      if (liveness.getPositions(block).size() >= 3)
        limited.push_back(block);
    limited = schedule(liveness, limits, limited, 0);
    if (limited.empty())
      return;

    constexpr float tolerated = 0.004f;
    int best = 0, last = 0;
    float lowest = getUnplannedShare(flow, limits);
    for (int slack : {3, 8}) {
      if (lowest <= tolerated)
        break;
      schedule(liveness, limits, limited, last = slack);
      if (float share = getUnplannedShare(flow, limits); share < lowest * 0.75f)
        std::tie(best, lowest) = std::pair(slack, share);
    }
    if (best != last)
      schedule(liveness, limits, limited, best);
  }

  /// Returns the long blocks that fill the budget. `liveness` keeps the order
  /// that the pass began with, so every attempt starts from that.
  SmallVector<unsigned> schedule(const Liveness &liveness,
                                 const RegisterLimits &limits,
                                 ArrayRef<unsigned> blocks, int slack) {
    constexpr unsigned longBlock = 100;
    auto style = SchedulingStyle::draw(
        getSetting(getOperation(), setting::orderSeed).value_or(0));
    style.loadDistance =
        getSetting(getOperation(), setting::loadDistance).value_or(~0u);
    DependenceGraph graph(liveness);
    SmallVector<unsigned> limited;
    for (unsigned block : blocks) {
      graph.build(block);
      int capacity = limits.getCapacity(block, RegisterFile::General) - slack;
      BlockSchedule result = scheduleBlock(
          graph, getSchedulingLimits(capacity, limits.isKernel), style);
      graph.reorder(result.order);
      if (result.isLimited && graph.size() >= longBlock)
        limited.push_back(block);
    }
    return limited;
  }

  float getUnplannedShare(const ControlFlow &flow,
                          const RegisterLimits &limits) {
    Liveness scheduled(flow);
    return RegisterPlan(getOperation(), scheduled, limits,
                        estimateBlockFrequencies(flow),
                        findPinnedValues(scheduled),
                        WaitingLanes(getOperation(), scheduled))
        .getUnplannedShare();
  }
};
} // namespace

//===- ScheduleForLatency.cpp - Hide latency within the budget ------------===//
//
// Needs and leaves virtual registers with pressure within the budget. Runs the
// list scheduler on each block. Takes n log n time.
//
//===----------------------------------------------------------------------===//

#include "ListScheduler.h"
#include "PtxOpt/Support/SettingAttr.h"
#include "RegisterLimits.h"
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
    FuncOp function = getOperation();
    if (function.isExternal())
      return;
    const auto &liveness = getAnalysis<Liveness>();
    const ControlFlow &flow = liveness.getFlow();
    markAnalysesPreserved<ControlFlow>();
    RegisterLimits limits(function, liveness);
    DependenceGraph graph(liveness);
    unsigned distance =
        getSetting(function, setting::loadDistance).value_or(~0u);
    for (unsigned block = 0; block < flow.size(); ++block) {
      if (liveness.getPositions(block).size() < 3)
        continue;
      graph.build(block);
      int capacity = limits.getCapacity(block, RegisterFile::General);
      graph.reorder(
          scheduleBlock(graph, getSchedulingLimits(capacity, limits.isKernel),
                        distance)
              .order);
    }
  }
};
} // namespace

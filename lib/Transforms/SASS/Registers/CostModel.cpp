//===- CostModel.cpp - A kernel's time at each register budget ------------===//
//
// A warp's time is bounded by its own latency, shared among the warps that are
// resident with it, and by the busiest unit. More registers shorten the first
// and leave fewer warps to share it. Only the blocks that matter are scheduled,
// and only while more registers still change their order.
//
//===----------------------------------------------------------------------===//

#include "CostModel.h"
#include "ListScheduler.h"
#include "PtxOpt/Analysis/Costs.h"
#include "PtxOpt/Analysis/Latency.h"

#include <cmath>

using namespace ptxopt;
using namespace ptxopt::sass;
using SM = Multiprocessor;

/// A block with a smaller share of the instructions run is not scheduled.
static constexpr float negligibleShare = 0.005f;
static constexpr float cyclesPerUnscheduledInstruction = 4;

namespace {
/// The cycles for which a warp keeps each unit of its partition busy.
class UnitLoads {
public:
  void add(Inst inst, float frequency) {
    const Instruction &instruction = inst.getInstruction();
    const InstructionInfo &info = instruction.getInfo();
    if (info.pipe == Pipe::None)
      return;
    float cycles = getIssueInterval(instruction);
    // Four partitions share a path to memory that carries a word per lane.
    if (info.pipe == Pipe::Memory && info.space != Space::Shared)
      cycles *= std::max<unsigned>(1, inst->getNumResults());
    pipes[unsigned(info.pipe)] += frequency * cycles;
    issue += frequency;
  }
  float getBusiest() const {
    return std::max(issue, *llvm::max_element(pipes));
  }

  float issue = 0;

private:
  std::array<float, unsigned(Pipe::Branch) + 1> pipes = {};
};
} // namespace

static float predictTime(const BudgetEstimate &estimate, float warps) {
  float perPartition = std::max(1.0f, warps / SM::numPartitions);
  return std::hypot(estimate.occupation, estimate.latency / perPartition);
}

static void addOverlap(BudgetEstimate &estimate, const LaunchLimits &launch) {
  BlockResources block = launch.resources;
  block.registers = estimate.registers;
  if (!launch.maxThreads)
    block.threads = SM::usualBlockThreads;
  unsigned blocks = std::max(1u, block.getResidentBlocks());
  if (launch.gridBlocks)
    blocks = std::min<unsigned>(
        blocks, llvm::divideCeil(*launch.gridBlocks, SM::count));
  estimate.warps = blocks * block.getNumWarps();
  float busyWarps = estimate.warps * blocks / (blocks + costs::idleBlocks);
  estimate.time = predictTime(estimate, busyWarps);
  if (!launch.gridBlocks)
    estimate.time = std::lerp(
        estimate.time,
        predictTime(estimate, std::min(busyWarps, costs::smallGridWarps)),
        costs::smallGridOdds);
}

void sass::estimateBudgets(const Liveness &liveness,
                           ArrayRef<float> frequencies,
                           const LaunchLimits &launch,
                           MutableArrayRef<BudgetEstimate> estimates) {
  const ControlFlow &flow = liveness.getFlow();
  UnitLoads loads;
  for (unsigned block = 0; block < flow.size(); ++block)
    for (unsigned position : liveness.getPositions(block))
      loads.add(liveness.getPoint(position).inst, frequencies[block]);

  DependenceGraph graph(liveness);
  for (unsigned block = 0; block < flow.size(); ++block) {
    auto positions = liveness.getPositions(block);
    bool matters = positions.size() * frequencies[block] >=
                       negligibleShare * loads.issue ||
                   llvm::any_of(positions, [&](unsigned position) {
                     return isSlowLoad(liveness.getPoint(position).inst);
                   });
    BlockSchedule schedule = {
        .cycles = int(positions.size() * cyclesPerUnscheduledInstruction),
        .isLimited = matters};
    if (matters) {
      graph.build(block);
      graph.assumeCacheHits();
    }
    for (BudgetEstimate &estimate : estimates) {
      if (schedule.isLimited)
        schedule = scheduleBlock(graph, getSchedulingLimits(estimate.capacity));
      estimate.latency += frequencies[block] * schedule.cycles;
    }
  }
  int demand = liveness.getMaxDemand()[RegisterFile::General];
  for (BudgetEstimate &estimate : estimates) {
    estimate.occupation = loads.getBusiest() + estimate.addedInstructions;
    estimate.latency +=
        cyclesPerUnscheduledInstruction * estimate.addedInstructions;
    addOverlap(estimate, launch);
    if (estimate.capacity < demand + costs::comfortableRoom)
      estimate.time *= costs::crampedSlowdown;
  }
}

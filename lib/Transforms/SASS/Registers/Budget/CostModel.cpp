//===- CostModel.cpp - A kernel's time at each register budget ------------===//
//
// A warp's time is bounded by its own latency, shared among the warps that are
// resident with it, and by the busiest unit. More registers shorten the first
// and leave fewer warps to share it. Only the blocks that matter are scheduled,
// and only while more registers still change their order.
//
//===----------------------------------------------------------------------===//

#include "CostModel.h"
#include "../Scheduling/ListScheduler.h"
#include "PtxOpt/Analysis/Costs.h"
#include "PtxOpt/Analysis/Latency.h"
#include "PtxOpt/Analysis/SASS/PressureProfile.h"

#include <cmath>

using namespace ptxopt;
using namespace ptxopt::sass;
using SM = Multiprocessor;

/// A block with a smaller share of the instructions run is not scheduled.
static constexpr float negligibleShare = 0.005f;
static constexpr float cyclesPerUnscheduledInstruction = 4;
/// What lifting a block's loads saves, and how many words are lifted at once.
static constexpr int liftedCycles = 300, maxLiftedWords = 16;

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

static float predictTime(float occupation, float latency, float warps) {
  float perPartition = std::max(1.0f, warps / SM::numPartitions);
  double waiting = latency / perPartition;
  return std::sqrt(waiting * waiting + double(occupation) * occupation);
}

static float getSmallGridOdds(const LaunchLimits &launch, bool loops) {
  const costs::SmallGridOdds &odds =
      loops ? costs::loopingOdds : costs::straightOdds;
  return launch.maxThreads ? odds.bounded : odds.unbounded;
}

/// `usualLatency` is that of any one budget of the function. It `loops` if most
/// of that is spent in loops.
static void addOverlap(BudgetEstimate &estimate, float usualLatency, bool loops,
                       const LaunchLimits &launch) {
  BlockResources block = launch.resources;
  block.registers = estimate.registers;
  if (!launch.maxThreads)
    // Whoever launches a kernel with so many registers uses smaller blocks.
    block.threads = SM::usualBlockThreads / (estimate.registers > 128 ? 2 : 1);
  unsigned blocks = std::max(1u, block.getResidentBlocks());
  if (launch.gridBlocks)
    blocks = std::min<unsigned>(
        blocks, llvm::divideCeil(*launch.gridBlocks, block.sm.count));
  estimate.warps = blocks * block.getNumWarps();
  float busyWarps = estimate.warps * blocks / (blocks + costs::idleBlocks);
  float believed = usualLatency * std::pow(estimate.latency / usualLatency,
                                           costs::latencyTrust);
  estimate.time = predictTime(estimate.occupation, believed, busyWarps);
  if (launch.gridBlocks)
    return;
  float sparseWarps = costs::smallGridWarps,
        odds = getSmallGridOdds(launch, loops);
  if (launch.wantedBlocks) {
    sparseWarps = *launch.wantedBlocks * block.getNumWarps();
    odds = costs::wantedBlocksOdds;
  }
  float sparse = predictTime(estimate.occupation, estimate.latency,
                             std::min(busyWarps, sparseWarps));
  // The mean is geometric: what counts is by what factor a guess is wrong.
  estimate.time *= std::pow(sparse / estimate.time, odds);
}

/// The words of the loads that `--sass-move-loads` could lift over the cold
/// path that ends at `block`, such as that of a division.
static int countLiftableWords(const Liveness &liveness, unsigned block) {
  const ControlFlow &flow = liveness.getFlow();
  unsigned above = flow.getImmediateDominator(block);
  if (flow.isLoopHeader(block) || flow.getPredecessors(block).size() < 2 ||
      !getTerminator(flow.getBlock(above)).getProperties().unlikely)
    return 0;
  int words = 0;
  bool hasStored = false;
  for (unsigned position : liveness.getPositions(block)) {
    Inst inst = liveness.getPoint(position).inst;
    hasStored |= inst.getInfo().is(InstructionInfo::Stores);
    if (isSlowLoad(inst) && (inst.isInvariantLoad() || !hasStored))
      words += inst->getNumResults();
  }
  return words;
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
  float latencyInLoops = 0;
  int demand = liveness.getMaxDemand()[RegisterFile::General], liftedWords = 0;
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
    int words = countLiftableWords(liveness, block);
    liftedWords = flow.isLoopHeader(block)
                      ? 0
                      : std::min(liftedWords + words, maxLiftedWords);
    for (BudgetEstimate &estimate : estimates) {
      if (schedule.isLimited)
        schedule = scheduleBlock(graph, getSchedulingLimits(estimate.capacity));
      int cycles = schedule.cycles;
      if (words && estimate.registers >= demand + std::max(words, liftedWords) +
                                             costs::comfortableRoom)
        cycles -= std::min<int>(liftedCycles, cycles - positions.size());
      estimate.latency += frequencies[block] * cycles;
      if (&estimate == estimates.begin() && flow.getLoop(block))
        latencyInLoops += frequencies[block] * cycles;
    }
  }
  float usualLatency = std::max(estimates.front().latency, 1.0f);
  for (BudgetEstimate &estimate : estimates) {
    estimate.occupation = loads.getBusiest() + estimate.addedInstructions;
    estimate.latency +=
        cyclesPerUnscheduledInstruction * estimate.addedInstructions;
    addOverlap(estimate, usualLatency, 2 * latencyInLoops > usualLatency,
               launch);
    if (estimate.capacity < demand + costs::comfortableRoom)
      estimate.time *= costs::crampedSlowdown;
  }
}

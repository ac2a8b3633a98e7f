//===- ScheduleAllocated.cpp - Order allocated code cycle by cycle --------===//
//
// Needs and leaves physical registers, with no copy or call left.
//
// A list scheduler over each block. The order that it is given already overlaps
// loads with other work, so it only looks a short window ahead. Of the
// instructions that can issue first, it takes the one on the longest path, and
// then the one that reuses the most operands. Accesses to the same kind of
// memory keep their order.
//
// Linear in the number of instructions, times the window.
//
//===----------------------------------------------------------------------===//

#include "Hazards.h"
#include "PtxOpt/Analysis/SASS/MemoryOrder.h"
#include "PtxOpt/Dialect/SASS/Stage.h"
#include "PtxOpt/Transforms/SASS/Finalize/Passes.h"

namespace ptxopt::sass {
#define GEN_PASS_DEF_SCHEDULEALLOCATED
#include "PtxOpt/Transforms/SASS/Finalize/Passes.h.inc"
} // namespace ptxopt::sass

using namespace ptxopt;
using namespace ptxopt::sass;

/// How far past the oldest waiting instruction another may be taken from.
static constexpr unsigned window = 32;

namespace {
struct Node {
  SmallVector<unsigned, 4> successors;
  unsigned numWaitingFor = 0;
  /// The cycles from its issue until all that depends on it has issued.
  int height = 0;
  int readyCycle = 0;
  bool isScheduled = false;
};

/// The dependences between the physical registers of one block.
class HazardGraph {
public:
  void build(ArrayRef<Step> steps);
  std::vector<Node> nodes;

private:
  struct Edge {
    unsigned from, to;
    int latency;
  };
  struct Users {
    unsigned generation = 0;
    std::optional<unsigned> writer;
    SmallVector<unsigned, 4> readers;
  };

  Users &getUsers(unsigned index);
  void addEdge(unsigned from, unsigned to, int latency);
  void addRegisterEdges(ArrayRef<Step> steps, unsigned node);

  std::array<Users, fenceIndex> users;
  std::vector<Edge> edges;
  unsigned generation = 0;
};

/// The two banks of the register file each give one operand a cycle, unless a
/// port still holds it from its last read of that bank.
class BankTracker {
public:
  using Reads = std::array<int, 2>;
  Reads countReads(const Step &step) const;
  /// The first cycle at which the banks can serve `reads` in time.
  int getFreeCycle(Reads reads) const;
  void issue(const Step &step, int cycle);

private:
  std::array<std::array<Step::Port, 2>, 3> cached = {};
  std::array<int, 2> freeCycles = {};
};

class Scheduler {
public:
  void warmUp(ArrayRef<Step> steps);
  void schedule(ArrayRef<Step> steps);

private:
  void admit(ArrayRef<Step> steps, unsigned node);
  unsigned takeBest(ArrayRef<Step> steps);

  HazardGraph graph;
  HazardTracker tracker;
  SmallVector<unsigned> ready;
  BankTracker banks;
  int clock = HazardTracker::firstCycle, mmasDoneCycle = 0;
};

struct ScheduleAllocated
    : sass::impl::ScheduleAllocatedBase<ScheduleAllocated> {
  void runOnOperation() override;
};
} // namespace

static bool isBoundary(const Step &step) {
  return step.drains || isFenceOnceAllocated(*step.instruction);
}

HazardGraph::Users &HazardGraph::getUsers(unsigned index) {
  Users &entry = users[index];
  if (std::exchange(entry.generation, generation) != generation) {
    entry.writer.reset();
    entry.readers.clear();
  }
  return entry;
}

void HazardGraph::addEdge(unsigned from, unsigned to, int latency) {
  if (from == to)
    return;
  edges.push_back({from, to, latency});
  auto &successors = nodes[from].successors;
  if (successors.empty() || successors.back() != to) {
    successors.push_back(to);
    ++nodes[to].numWaitingFor;
  }
}

void HazardGraph::addRegisterEdges(ArrayRef<Step> steps, unsigned node) {
  for (const Read &read : steps[node].reads) {
    if (read.index >= fenceIndex)
      continue;
    Users &entry = getUsers(read.index);
    if (entry.writer)
      addEdge(*entry.writer, node,
              getLatency(*steps[*entry.writer].instruction, read.file,
                         read.timing));
    entry.readers.push_back(node);
  }
  for (const Write &write : steps[node].writes) {
    if (write.index >= fenceIndex)
      continue;
    Users &entry = getUsers(write.index);
    if (entry.writer)
      addEdge(*entry.writer, node, 1);
    for (unsigned reader : entry.readers)
      addEdge(reader, node, 1);
    entry.readers.clear();
    entry.writer = node;
  }
}

void HazardGraph::build(ArrayRef<Step> steps) {
  ++generation;
  edges.clear();
  nodes.assign(steps.size(), {});
  // Memory is ordered as if each kind were one more register.
  std::array<std::optional<unsigned>, NumMemoryKinds> chainEnds;
  for (auto [node, step] : llvm::enumerate(steps)) {
    addRegisterEdges(steps, node);
    const InstructionInfo &info = step.instruction->getInfo();
    unsigned chains = getOrderedKinds(*step.instruction);
    for (unsigned chain = 0; chains >> chain; ++chain)
      if (chains >> chain & 1)
        if (auto last = std::exchange(chainEnds[chain], node))
          addEdge(*last, node, 1);
    // A result that the block does not use is needed soon after it.
    if (!info.dests.empty())
      nodes[node].height = getExpectedLatency(*step.instruction);
  }
  for (const Edge &edge : llvm::reverse(edges))
    nodes[edge.from].height =
        std::max(nodes[edge.from].height, nodes[edge.to].height + edge.latency);
}

BankTracker::Reads BankTracker::countReads(const Step &step) const {
  Reads reads = {};
  for (unsigned index = 0; index != step.ports.size(); ++index) {
    Step::Port port = step.ports[index], held = cached[index][port.getBank()];
    if (held.width && held.number == port.number)
      continue;
    reads[port.getBank()] += (port.width + 1) / 2;
    reads[1 - port.getBank()] += port.width / 2;
  }
  return reads;
}

int BankTracker::getFreeCycle(Reads reads) const {
  // An instruction has three cycles to collect its operands.
  return std::max(freeCycles[0] + reads[0], freeCycles[1] + reads[1]) - 3;
}

void BankTracker::issue(const Step &step, int cycle) {
  for (auto [free, count] : llvm::zip_equal(freeCycles, countReads(step)))
    free = std::max(free, cycle) + count;
  for (auto [held, port] : llvm::zip_equal(cached, step.ports))
    if (port.width)
      held[port.getBank()] = step.overwrites(port) ? Step::Port() : port;
}

/// Learns what is in flight at the end of a loop's body, to schedule its top.
void Scheduler::warmUp(ArrayRef<Step> steps) {
  for (const Step &step : steps)
    clock = tracker.issueAsExpected(step, clock) + 1;
}

void Scheduler::admit(ArrayRef<Step> steps, unsigned node) {
  graph.nodes[node].readyCycle = std::max(tracker.getOperandCycle(steps[node]),
                                          tracker.getReleaseCycle(steps[node]));
  if (awaitsMMAs(*steps[node].instruction))
    graph.nodes[node].readyCycle = mmasDoneCycle;
  ready.push_back(node);
}

unsigned Scheduler::takeBest(ArrayRef<Step> steps) {
  // Less is better.
  using Rank = std::tuple<int, int, int, unsigned>;
  Rank bestRank(INT_MAX, 0, 0, 0);
  unsigned *best = nullptr;
  for (unsigned &node : ready) {
    const Step &step = steps[node];
    int cycle = std::max({clock, graph.nodes[node].readyCycle,
                          tracker.getPipes().getFreeCycle(*step.instruction)});
    if (cycle > std::get<0>(bestRank))
      continue;
    BankTracker::Reads reads = banks.countReads(step);
    int numReused = -reads[0] - reads[1];
    for (Step::Port port : step.ports)
      numReused += port.width;
    Rank rank(std::max(cycle, banks.getFreeCycle(reads)),
              -graph.nodes[node].height, -numReused, node);
    if (rank < bestRank) {
      bestRank = rank;
      best = &node;
    }
  }
  clock = std::get<0>(bestRank);
  *best = ready.back();
  ready.pop_back();
  return std::get<3>(bestRank);
}

void Scheduler::schedule(ArrayRef<Step> steps) {
  graph.build(steps);
  std::vector<Node> &nodes = graph.nodes;
  unsigned oldest = 0, horizon = 0;
  while (oldest != steps.size()) {
    // A boundary enters the window alone.
    while (horizon != steps.size() && horizon < oldest + window &&
           (horizon == oldest ||
            (!isBoundary(steps[horizon]) && !isBoundary(steps[horizon - 1])))) {
      if (!nodes[horizon].numWaitingFor)
        admit(steps, horizon);
      ++horizon;
    }

    unsigned node = takeBest(steps);
    const Step &step = steps[node];
    tracker.issue(step, clock);
    banks.issue(step, clock);
    if (unsigned cycles = getWarpgroupCycles(*step.instruction))
      mmasDoneCycle = std::max(mmasDoneCycle, clock) + cycles;
    clock += getMinimumStall(*step.instruction);
    if (node != oldest)
      step.inst->moveBefore(steps[oldest].inst);

    nodes[node].isScheduled = true;
    while (oldest != steps.size() && nodes[oldest].isScheduled)
      ++oldest;
    for (unsigned successor : nodes[node].successors)
      if (!--nodes[successor].numWaitingFor && successor < horizon)
        admit(steps, successor);
  }
}

void ScheduleAllocated::runOnOperation() {
  if (failed(requireStage(getOperation(), Stage::LaidOut)))
    return signalPassFailure();
  FuncOp function = getOperation();
  if (function.isExternal())
    return;
  if (failed(verifyAllocated(function.getBody())))
    return signalPassFailure();
  ControlFlow flow(function.getBody());
  StepList steps(flow, /*keepPseudo=*/true);
  Scheduler scheduler;
  for (unsigned block = 0; block != flow.size(); ++block) {
    if (flow.isLoopHeader(block) && flow.getLoop(block)->isInnermost)
      for (unsigned member = block; member != flow.getLoop(block)->end;
           ++member)
        scheduler.warmUp(steps.getSteps(member));
    scheduler.schedule(steps.getSteps(block));
  }
}

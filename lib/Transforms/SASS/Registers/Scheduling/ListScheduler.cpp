//===- ListScheduler.cpp - Hiding latency within a budget -----------------===//
//
// A top-down list scheduler that cannot paint itself into a corner. The present
// order is known to fit, so its oldest waiting instruction may always go next.
// Another may overtake only if the rest of that order still fits with the new
// result alive, which a tree over the pressure at each position tells at once.
//
//===----------------------------------------------------------------------===//

#include "ListScheduler.h"
#include "PressureTracker.h"
#include "PtxOpt/Analysis/SASS/PressureProfile.h"
#include "PtxOpt/Analysis/SASS/UniformRegisters.h"

#include "PtxOpt/Analysis/Latency.h"
#include "PtxOpt/Dialect/SASS/BitTest.h"

#include <random>

using namespace ptxopt;
using namespace ptxopt::sass;

namespace {
class ListScheduler {
public:
  ListScheduler(const DependenceGraph &graph, const Pressure &limits,
                const SchedulingStyle &style);
  BlockSchedule run();

private:
  enum Urgency : uint8_t {
    /// A slow load, or a step towards its address.
    Immediate,
    /// Another result that comes late.
    Soon,
    Ordinary,
  };
  /// One for each urgency, and one for the ordinary ones of the FMA pipe, of
  /// which a long run would hide the others.
  static constexpr unsigned numLists = 4;
  struct State {
    const Instruction *instruction;
    unsigned waiting;
    int readyCycle = 0;
    /// The cycles from its issue to the end of the block, by latency alone.
    int height = 0;
    /// For a slow load and the steps to its address: the last barrier or other
    /// ordered instruction that the load follows.
    unsigned gate = 0;
    /// Of a global load.
    std::optional<AccessBase> base;
    Urgency urgency = Ordinary;
    Pipe pipe = Pipe::None;
    bool isSpill = false, staysByUse = false, isTaken = false;

    unsigned getList() const {
      return urgency + (urgency == Ordinary && pipe == Pipe::FMA);
    }
  };

  void classifyNodes();
  void findGates();
  void buildProfiles();
  void addTupleHoles(PressureProfile &profile) const;
  void makeReady(unsigned node);
  bool isPremature(unsigned node) const;
  bool continuesBurst(unsigned node) const;
  int getReserve(unsigned node) const;
  bool fits(unsigned node);
  int getIssueCycle(unsigned node) const;
  int getUsefulCycle(unsigned node) const;
  unsigned choose();
  void updateProfiles(unsigned node);
  void take(unsigned node);

  const DependenceGraph &graph;
  const Liveness &liveness;
  ArrayRef<DependenceGraph::Node> nodes;
  Pressure limits;
  SchedulingStyle style;
  PressureTracker tracker;
  PipeTracker pipes;
  SmallVector<State> states;
  /// Only for the files that could run short.
  std::array<PressureProfile, numRegisterFiles> profiles;
  /// By value: how many of its users remain once taken ones at the end go.
  SmallVector<unsigned> usersEnd;
  /// Sorted from the youngest to the oldest.
  std::array<SmallVector<unsigned>, numLists> ready;
  unsigned oldest = 0, numLateLeft = 0;
  int cycle = 0;
  /// That of the last global load.
  std::optional<AccessBase> lastBase;
  BlockSchedule schedule;
};
} // namespace

/// How many of the oldest ready nodes of each list are looked at.
static constexpr unsigned windows[] = {16, 6, 12, 10};
/// Registers that the allocator is left to arrange tuples in.
static constexpr int leastSlack = 1;
/// What starts no further ahead of its place holds its register only briefly.
static constexpr unsigned shortLead = 24;
/// With a higher limit, too few warps are resident to fill each other's stalls.
static constexpr int fewWarpsLimit = 80;

ListScheduler::ListScheduler(const DependenceGraph &graph,
                             const Pressure &limits,
                             const SchedulingStyle &style)
    : graph(graph), liveness(graph.getLiveness()), nodes(graph.getNodes()),
      limits(limits), style(style), tracker(graph) {
  for (const DependenceGraph::Node &node : nodes)
    states.push_back(
        {&node.getInst().getInstruction(), unsigned(node.predecessors.size())});
  for (const DependenceGraph::LocalValue &value : graph.getValues())
    usersEnd.push_back(value.users.size());
  classifyNodes();
  buildProfiles();
  if (!profiles[unsigned(RegisterFile::General)].empty())
    findGates();
}

void ListScheduler::classifyNodes() {
  std::minstd_rand random(style.seed);
  for (unsigned node = graph.size(); node--;) {
    State &state = states[node];
    const InstructionInfo &info = state.instruction->getInfo();
    state.pipe = info.pipe;
    if (info.is(InstructionInfo::WritesLate))
      state.urgency = Soon;
    if (isSlowLoad(nodes[node].getInst()))
      state.urgency = Immediate;
    if (state.instruction->opcode == Opcode::LDG)
      state.base = getBase(nodes[node].getInst());
    // The register that a spill frees may be the very one that a reload wants.
    state.isSpill = info.is(InstructionInfo::Stores) &&
                    nodes[node].getInst().getProperties().object == SpillObject;
    // A test that `r2p` may merge holds no predicate early, unless it guards a
    // slow load.
    state.staysByUse =
        state.instruction->opcode == Opcode::LOP3 &&
        BitTest::isMergeable(nodes[node].getInst()) &&
        llvm::none_of(nodes[node].successors, [&](DependenceGraph::Edge edge) {
          return isSlowLoad(nodes[edge.node].getInst());
        });
    numLateLeft += state.urgency != Ordinary;
    // Results that leave the block are taken to be needed right after it.
    if (nodes[node].point->numDefs)
      state.height = getExpectedLatency(*state.instruction);
    int jitter = style.seed % 2 ? random() % 8 : 0;
    for (auto [to, latency] : nodes[node].successors) {
      state.height =
          std::max(state.height, states[to].height + int(latency) + jitter);
      if (latency && states[to].urgency == Immediate)
        state.urgency = Immediate;
    }
  }
  for (auto [node, state] : llvm::zip(nodes, states))
    for (auto [to, latency] : node.successors)
      states[to].readyCycle =
          std::max(states[to].readyCycle, state.readyCycle + int(latency));
}

void ListScheduler::findGates() {
  for (unsigned node = graph.size(); node--;) {
    State &state = states[node];
    if (state.urgency != Immediate)
      continue;
    if (isSlowLoad(nodes[node].getInst())) {
      for (unsigned from : nodes[node].predecessors)
        if (states[from].instruction->getInfo().is(InstructionInfo::Ordered))
          state.gate = std::max(state.gate, from);
      continue;
    }
    state.gate = graph.size();
    for (auto [to, latency] : nodes[node].successors)
      if (latency && states[to].urgency == Immediate)
        state.gate = std::min(state.gate, states[to].gate);
  }
}

void ListScheduler::buildProfiles() {
  Pressure bound = graph.getEntryPressure();
  for (const DependenceGraph::Node &node : nodes)
    for (ValueId id : node.point->getDefs())
      ++bound[liveness.getFile(id)];
  std::array<SmallVector<int>, numRegisterFiles> demands;
  unsigned begin = liveness.getBegin(graph.getBlock());
  liveness.forEachDemand(
      graph.getBlock(), [&](unsigned position, auto &demand) {
        for (RegisterFile file : machineFiles)
          if (position != begin && bound[file] > limits[file])
            demands[unsigned(file)].push_back(demand[file]);
      });
  for (auto [profile, initial] : llvm::zip(profiles, demands))
    if (!initial.empty())
      profile = PressureProfile(initial);
  if (PressureProfile &general = profiles[unsigned(RegisterFile::General)];
      !general.empty())
    addTupleHoles(general);
}

/// The lanes of a tuple that die before the others leave holes, which are of no
/// use to the next tuple.
void ListScheduler::addTupleHoles(PressureProfile &profile) const {
  for (auto [index, node] : llvm::enumerate(nodes)) {
    if (!node.point->constrainsDests ||
        !states[index].instruction->getInfo().is(InstructionInfo::Loads))
      continue;
    SmallVector<unsigned, 4> ends;
    for (ValueId id : node.point->getDefs())
      if (const auto &value = graph.getValue(id);
          !value.isLiveOut && liveness.getFile(id) == RegisterFile::General)
        ends.push_back(value.users.empty() ? index : value.users.back());
    if (ends.size() == node.point->numDefs)
      for (unsigned end : ends)
        profile.add(end + 1, *llvm::max_element(ends) + 1, 1);
  }
}

void ListScheduler::makeReady(unsigned node) {
  if (node + 1 == graph.size())
    return;
  prefetch(nodes[node].getInst());
  auto &list = ready[states[node].getList()];
  list.insert(llvm::lower_bound(list, node, std::greater<>()), node);
}

/// Whether `node` is a quick step towards a load that cannot start for long.
bool ListScheduler::isPremature(unsigned node) const {
  const State &state = states[node];
  return std::min(node, state.gate) > oldest + shortLead &&
         !state.instruction->getInfo().is(InstructionInfo::WritesLate) &&
         !isSlowLoad(nodes[node].getInst());
}

/// Loads from one base mostly share their lines, which the cache may not keep
/// for long. So they go together.
bool ListScheduler::continuesBurst(unsigned node) const {
  return states[node].base && states[node].base == lastBase;
}

/// The registers that `node` must leave for the late results still to come.
int ListScheduler::getReserve(unsigned node) const {
  constexpr int longestBurst = 8;
  if (states[node].base && !continuesBurst(node))
    return std::min<int>(
               longestBurst,
               llvm::count_if(
                   ArrayRef(ready[Immediate]).take_back(2 * windows[Immediate]),
                   [&](unsigned other) {
                     return states[other].base == states[node].base;
                   })) -
           1;
  bool fillsOwnStalls = limits[RegisterFile::General] > fewWarpsLimit &&
                        node <= oldest + shortLead;
  return numLateLeft && states[node].urgency == Ordinary && !fillsOwnStalls
             ? style.loadReserve
             : 0;
}

bool ListScheduler::fits(unsigned node) {
  if (node == oldest || !nodes[node].point->numDefs)
    return true;
  if (states[node].staysByUse)
    return false;
  if (node - oldest > style.loadDistance && states[node].urgency != Ordinary)
    return false;
  Pressure change = tracker.getChange(node);
  for (RegisterFile file : machineFiles) {
    const PressureProfile &profile = profiles[unsigned(file)];
    if (profile.empty())
      continue;
    bool isGeneral = file == RegisterFile::General;
    int limit = limits[file], demand = tracker.getDemand(node, file);
    if (isGeneral && change[file] > 0 && isPremature(node))
      return false;
    if (isGeneral)
      limit -= getReserve(node);
    // A slow load is worth the slack, and a few copies with it.
    if (isGeneral && states[node].urgency == Immediate &&
        nodes[node].point->numDefs <= 2)
      limit += leastSlack;
    if ((demand > tracker.getLive()[file] &&
         demand > std::max(limit, limits[file])) ||
        (change[file] > 0 &&
         profile.getMax(oldest, node) + change[file] > limit)) {
      schedule.isLimited |= isGeneral;
      return false;
    }
  }
  return true;
}

int ListScheduler::getIssueCycle(unsigned node) const {
  return std::max({cycle, states[node].readyCycle,
                   pipes.getFreeCycle(*states[node].instruction)});
}

/// Before this cycle, `node` would only hold a register while its users wait
/// for something else.
int ListScheduler::getUsefulCycle(unsigned node) const {
  ArrayRef<DependenceGraph::Edge> successors = nodes[node].successors;
  if (node == oldest || states[node].urgency != Ordinary ||
      successors.empty() ||
      llvm::any_of(nodes[node].point->uses, [&](Liveness::Use use) {
        return tracker.hasOneUseLeft(use.id);
      }))
    return 0;
  int useful = std::numeric_limits<int>::max();
  for (auto [to, latency] : successors.take_front(4))
    useful = std::min(useful, states[to].readyCycle - int(latency));
  return useful - style.fillerLead;
}

unsigned ListScheduler::choose() {
  // Lower is better. The cycle is a lower bound, which most nodes already lose
  // by.
  auto getRank = [&](unsigned node) {
    const State &state = states[node];
    int numLeft = graph.size() - schedule.order.size();
    int tier = 3, order = node;
    if (state.urgency == Immediate || state.isSpill)
      // Chains of dependent loads go first, and otherwise the program's order
      // is best for the cache.
      std::tie(tier, order) = std::pair(continuesBurst(node) ? -1 : 0,
                                        -state.height / globalLatency);
    else if (state.urgency == Soon && node < oldest + style.lateLookahead)
      tier = 1;
    else if (state.height * style.criticalShare > numLeft)
      // The block may well end up waiting for its chain.
      std::tie(tier, order) = std::pair(2, -state.height);
    return std::tuple(std::max(cycle, state.readyCycle), tier, order, node);
  };
  auto best = getRank(oldest);
  std::get<0>(best) = getIssueCycle(oldest);
  for (auto [list, window] : llvm::zip(ready, windows))
    for (unsigned node : llvm::reverse(ArrayRef(list).take_back(window))) {
      auto rank = getRank(node);
      auto stillWinsAt = [&](int start) {
        std::get<0>(rank) = std::max(std::get<0>(rank), start);
        return rank < best;
      };
      if (rank < best && stillWinsAt(getIssueCycle(node)) &&
          stillWinsAt(getUsefulCycle(node)) && fits(node))
        best = rank;
    }
  return std::get<3>(best);
}

void ListScheduler::updateProfiles(unsigned node) {
  auto add = [&](ValueId id, unsigned begin, int amount) {
    PressureProfile &profile = profiles[unsigned(liveness.getFile(id))];
    if (!profile.empty())
      profile.add(begin, node, amount);
  };
  for (ValueId id : nodes[node].point->getDefs())
    if (!liveness.isDead(id))
      add(id, oldest, 1);
  for (Liveness::Use use : nodes[node].point->uses) {
    const DependenceGraph::LocalValue &value = graph.getValue(use.id);
    unsigned &end = usersEnd[graph.getIndex(use.id)];
    if (use.repeats || value.isLiveOut || value.users[end - 1] != node)
      continue;
    while (end && states[value.users[end - 1]].isTaken)
      --end;
    add(use.id, end ? value.users[end - 1] + 1 : oldest, -1);
  }
  for (PressureProfile &profile : profiles)
    if (!profile.empty())
      profile.remove(node);
}

void ListScheduler::take(unsigned node) {
  State &state = states[node];
  state.isTaken = true;
  if (state.base)
    lastBase = state.base;
  schedule.order.push_back(node);
  updateProfiles(node);
  tracker.take(node);
  while (oldest < graph.size() && states[oldest].isTaken)
    ++oldest;
  auto &list = ready[state.getList()];
  if (node + 1 < graph.size())
    list.erase(llvm::lower_bound(list, node, std::greater<>()));
  numLateLeft -= state.instruction->getInfo().is(InstructionInfo::WritesLate) ||
                 isSlowLoad(nodes[node].getInst());

  int issued = getIssueCycle(node);
  pipes.issue(*state.instruction, issued);
  cycle = issued + getMinimumStall(*state.instruction);
  for (auto [to, latency] : nodes[node].successors) {
    State &next = states[to];
    next.readyCycle = std::max(next.readyCycle, issued + int(latency));
    if (--next.waiting == 0)
      makeReady(to);
  }
}

BlockSchedule ListScheduler::run() {
  for (unsigned node = graph.size(); node--;)
    if (!states[node].waiting)
      makeReady(node);
  while (oldest < graph.size())
    take(choose());
  schedule.cycles = cycle;
  return std::move(schedule);
}

BlockSchedule sass::scheduleBlock(const DependenceGraph &graph,
                                  const Pressure &limits,
                                  const SchedulingStyle &style) {
  return ListScheduler(graph, limits, style).run();
}

SchedulingStyle SchedulingStyle::draw(unsigned seed) {
  if (!seed)
    return {};
  std::mt19937 random(seed);
  auto pick = [&](std::initializer_list<int> values) {
    return values.begin()[random() % values.size()];
  };
  return {.lateLookahead = unsigned(pick({12, 48, 200, 1000})),
          .loadReserve = pick({0, 4, 12}),
          .fillerLead = pick({10, 40, 400}),
          .criticalShare = pick({0, 3, 12, 1000}),
          .seed = seed};
}

Pressure sass::getSchedulingLimits(int capacity, bool isKernel) {
  Pressure limits;
  limits[RegisterFile::General] = capacity - leastSlack - capacity / 64;
  limits[RegisterFile::Predicate] = 7;
  limits[RegisterFile::Uniform] = uniform::forLatency.get(isKernel);
  limits[RegisterFile::UniformPredicate] = 4;
  return limits;
}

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
#include "Profile.h"

#include "PtxOpt/Analysis/Latency.h"

using namespace ptxopt;
using namespace ptxopt::sass;

namespace {
class ListScheduler {
public:
  ListScheduler(const DependenceGraph &graph, const Pressure &limits,
                unsigned loadDistance);
  BlockSchedule run();

private:
  enum Urgency : uint8_t {
    /// A slow load, or a step towards its address.
    Immediate,
    /// Another result that comes late.
    Soon,
    Ordinary,
    NumUrgencies
  };
  struct State {
    const Instruction *instruction;
    unsigned waiting;
    int readyCycle = 0;
    /// The cycles from its issue to the end of the block, by latency alone.
    int height = 0;
    Urgency urgency = Ordinary;
    bool isTaken = false;
  };

  void classifyNodes();
  void buildProfiles();
  void addTupleHoles(Profile &profile) const;
  void makeReady(unsigned node);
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
  unsigned loadDistance;
  PressureTracker tracker;
  PipeTracker pipes;
  SmallVector<State> states;
  /// Only for the files that could run short.
  std::array<Profile, numRegisterFiles> profiles;
  /// By value: how many of its users remain once taken ones at the end go.
  SmallVector<unsigned> usersEnd;
  /// Sorted from the youngest to the oldest.
  std::array<SmallVector<unsigned>, NumUrgencies> ready;
  unsigned oldest = 0, numLateLeft = 0;
  int cycle = 0;
  BlockSchedule schedule;
};
} // namespace

/// How many of the oldest ready nodes of each urgency are looked at.
static constexpr unsigned windows[] = {16, 6, 16};
/// How many instructions ahead of its place a late result is worth starting.
static constexpr unsigned lateLookahead = 48;
/// Registers that mere stall filling leaves for the loads still to come.
static constexpr int loadReserve = 4;
/// Registers that the allocator is left to arrange tuples in.
static constexpr int leastSlack = 1;
/// How many cycles before it is needed a cheap result may be made.
static constexpr int fillerLead = 40;
/// A chain is critical if the other work would not fill it this many times.
static constexpr int criticalShare = 3;

ListScheduler::ListScheduler(const DependenceGraph &graph,
                             const Pressure &limits, unsigned loadDistance)
    : graph(graph), liveness(graph.getLiveness()), nodes(graph.getNodes()),
      limits(limits), loadDistance(loadDistance), tracker(graph) {
  for (const DependenceGraph::Node &node : nodes)
    states.push_back(
        {&node.getInst().getInstruction(), unsigned(node.predecessors.size())});
  for (const DependenceGraph::LocalValue &value : graph.getValues())
    usersEnd.push_back(value.users.size());
  classifyNodes();
  buildProfiles();
}

void ListScheduler::classifyNodes() {
  for (unsigned node = graph.size(); node--;) {
    State &state = states[node];
    const InstructionInfo &info = state.instruction->getInfo();
    if (info.is(InstructionInfo::WritesLate))
      state.urgency = Soon;
    if (isSlowLoad(nodes[node].getInst()))
      state.urgency = Immediate;
    numLateLeft += state.urgency != Ordinary;
    // Results that leave the block are taken to be needed right after it.
    if (nodes[node].point->numDefs)
      state.height = getExpectedLatency(*state.instruction);
    for (auto [to, latency] : nodes[node].successors) {
      state.height = std::max(state.height, states[to].height + int(latency));
      if (latency && states[to].urgency == Immediate)
        state.urgency = Immediate;
    }
  }
  for (auto [node, state] : llvm::zip(nodes, states))
    for (auto [to, latency] : node.successors)
      states[to].readyCycle =
          std::max(states[to].readyCycle, state.readyCycle + int(latency));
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
      profile = Profile(initial);
  if (Profile &general = profiles[unsigned(RegisterFile::General)];
      !general.empty())
    addTupleHoles(general);
}

/// The lanes of a tuple that die before the others leave holes, which are of no
/// use to the next tuple.
void ListScheduler::addTupleHoles(Profile &profile) const {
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
  auto &list = ready[states[node].urgency];
  list.insert(llvm::lower_bound(list, node, std::greater<>()), node);
}

bool ListScheduler::fits(unsigned node) {
  if (node == oldest || !nodes[node].point->numDefs)
    return true;
  if (node - oldest > loadDistance && states[node].urgency != Ordinary)
    return false;
  Pressure change = tracker.getChange(node);
  for (RegisterFile file : machineFiles) {
    const Profile &profile = profiles[unsigned(file)];
    if (profile.empty())
      continue;
    bool isGeneral = file == RegisterFile::General;
    int limit = limits[file], demand = tracker.getDemand(node, file);
    if (isGeneral && numLateLeft && states[node].urgency == Ordinary)
      limit -= loadReserve;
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
  return useful - fillerLead;
}

unsigned ListScheduler::choose() {
  // Lower is better. The cycle is a lower bound, which most nodes already lose
  // by.
  auto getRank = [&](unsigned node) {
    const State &state = states[node];
    int numLeft = graph.size() - schedule.order.size();
    int tier = 3, order = node;
    if (state.urgency == Immediate)
      std::tie(tier, order) = std::pair(0, -state.height);
    else if (state.urgency == Soon && node < oldest + lateLookahead)
      tier = 1;
    else if (state.height * criticalShare > numLeft)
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
    Profile &profile = profiles[unsigned(liveness.getFile(id))];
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
  for (Profile &profile : profiles)
    if (!profile.empty())
      profile.remove(node);
}

void ListScheduler::take(unsigned node) {
  State &state = states[node];
  state.isTaken = true;
  schedule.order.push_back(node);
  updateProfiles(node);
  tracker.take(node);
  while (oldest < graph.size() && states[oldest].isTaken)
    ++oldest;
  auto &list = ready[state.urgency];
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
                                  unsigned loadDistance) {
  return ListScheduler(graph, limits, loadDistance).run();
}

Pressure sass::getSchedulingLimits(int capacity, bool isKernel) {
  Pressure limits;
  limits[RegisterFile::General] = capacity - leastSlack - capacity / 64;
  limits[RegisterFile::Predicate] = 7;
  limits[RegisterFile::Uniform] = isKernel ? 48 : 22;
  limits[RegisterFile::UniformPredicate] = 4;
  return limits;
}

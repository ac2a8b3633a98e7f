//===- RegisterPlan.cpp - A register for each value's whole life ----------===//
//
// Groups are coloured one at a time and never moved: first those that cannot
// give way, then those that span blocks, largest first, then the rest in the
// order of the code. Among the free registers a group takes the lowest that
// saves copies, balances the banks, and that no store or load may still be
// reading.
// It avoids those that a call, or the function itself, would have to save.
// If that leaves values without one, other orders are tried.
//
//===----------------------------------------------------------------------===//

#include "RegisterPlan.h"

#include "PtxOpt/Analysis/Latency.h"
#include "PtxOpt/Dialect/SASS/BitTest.h"

using namespace ptxopt;
using namespace ptxopt::sass;

//===----------------------------------------------------------------------===//
// RegisterTimeline
//===----------------------------------------------------------------------===//

/// Visits the nodes that make up `segment`, and then those above its ends.
template <typename Nodes, typename Inside, typename Above>
static void visitNodes(Nodes &nodes, Segment segment, Inside inside,
                       Above above) {
  unsigned first = segment.begin + nodes.size() / 2;
  unsigned end = segment.end + nodes.size() / 2;
  for (unsigned low = first, high = end; low < high; low /= 2, high /= 2) {
    if (low % 2)
      inside(nodes[low++]);
    if (high % 2)
      inside(nodes[--high]);
  }
  for (unsigned low = first / 2, high = (end - 1) / 2; high;
       low /= 2, high /= 2) {
    above(nodes[high]);
    if (low != high)
      above(nodes[low]);
  }
}

void RegisterTimeline::reserve(Segment segment, const RegisterSet &registers) {
  visitNodes(
      nodes, segment,
      [&](Node &node) {
        node.throughout |= registers;
        node.somewhere |= registers;
      },
      [&](Node &node) { node.somewhere |= registers; });
}

RegisterSet RegisterTimeline::getTaken(Segment segment) const {
  RegisterSet taken;
  visitNodes(
      nodes, segment, [&](const Node &node) { taken |= node.somewhere; },
      [&](const Node &node) { taken |= node.throughout; });
  return taken;
}

//===----------------------------------------------------------------------===//
// RegisterPlanner
//===----------------------------------------------------------------------===//

namespace ptxopt::sass {
class RegisterPlanner {
public:
  /// From the one that gives the best code to those that pack most tightly.
  enum class Strategy {
    Comfortable,
    TuplesFirst,
    InOrder,
    LargestFirst,
    Tight
  };

  RegisterPlanner(RegisterPlan &plan, const Liveness &liveness,
                  const RegisterLimits &limits, ArrayRef<float> frequencies,
                  const ValueGroups &groups, const RegisterSet &calleeSaved)
      : plan(plan), liveness(liveness), limits(limits),
        frequencies(frequencies), groups(groups), calleeSaved(calleeSaved),
        bankConflicts(liveness.getNumValues()),
        lastLateRead(liveness.getNumValues(), 0) {
    for (unsigned block = 0; block < liveness.getFlow().size(); ++block)
      studyReads(block);
    findAffinities();
    if (limits.calls)
      calls = findCallSites(liveness, frequencies);
  }

  /// Returns how often the values that it finds no register for are defined.
  float run(Strategy newStrategy, const llvm::BitVector &immobile);

private:
  using Group = ValueGroups::Group;
  /// The values that one instruction fetches from the banks beside another.
  struct BankConflict {
    ValueId first, second;
    float weight;
  };

  /// A value of another group that this one is copied to or from.
  struct Affinity {
    ValueId other;
    float weight;
  };

  void findAffinities();
  void spreadHints();
  void reserveUnavailable();
  void studyReads(unsigned block);
  SmallVector<unsigned> orderGroups(const llvm::BitVector &immobile);
  std::array<float, 2> getBankCosts(const Group &group);
  /// Adds the first registers at which a call would overwrite the group, and
  /// returns how often calls would.
  float findClobbered(const Group &group, RegisterSet &clobbered) const;
  bool place(const Group &group, bool isImmobile);
  bool spansLoop(const Group &group) const;

  RegisterPlan &plan;
  const Liveness &liveness;
  const RegisterLimits &limits;
  ArrayRef<float> frequencies;
  const ValueGroups &groups;
  SmallVector<CallSite, 0> calls;
  /// What the function keeps for its caller, and the part not yet in use.
  RegisterSet calleeSaved, unsaved;
  Strategy strategy = Strategy::Comfortable;
  /// By position: the general registers whose writer would have to wait for a
  /// scoreboard.
  std::vector<RegisterSet> lateReads;
  std::vector<SmallVector<BankConflict, 0>> bankConflicts;
  SmallVector<unsigned> lastLateRead;
  llvm::MapVector<ValueId, SmallVector<Affinity, 2>> affinities;
};
} // namespace ptxopt::sass

/// For how many instructions a late read is taken to go on.
static constexpr unsigned lateReadSpan = 48;

/// In cycles: a store and a load, and a move.
static constexpr float saveCost = 16, copyCost = 2;

/// The share of values that may go without a planned register.
static constexpr float toleratedFailures = 0.002f;
/// A value that has none and cannot move cannot be compiled.
static constexpr float immobileFailure = 1e30f;

void RegisterPlanner::findAffinities() {
  const ControlFlow &flow = liveness.getFlow();
  for (unsigned block = 0; block < flow.size(); ++block) {
    auto relate = [&](auto uses, auto defs) {
      for (auto [use, def] : llvm::zip(uses, defs))
        if (ValueId id = use.id;
            groups.getPlace(id).group != groups.getPlace(def).group &&
            liveness.getFile(id) == liveness.getFile(def)) {
          affinities[id].push_back({def, frequencies[block]});
          affinities[def].push_back({id, frequencies[block]});
        }
    };
    for (unsigned position : liveness.getPositions(block)) {
      const Liveness::Point &point = liveness.getPoint(position);
      Inst inst = point.inst;
      if (inst.is(Opcode::COPY) || inst.is(Opcode::PARALLEL_COPY))
        relate(point.uses, point.getDefs());
      else if (point.constrainsDests) {
        Constraints::Span tied = Constraints(inst).tied;
        relate(point.uses.slice(tied.first, tied.size), point.getDefs());
      }
    }
    if (!liveness.getPassed(block).empty())
      relate(liveness.getPassed(block),
             liveness.getArguments(flow.getSuccessors(block)[0]));
  }
}

/// A value with no register would like that of the next one along its copies.
void RegisterPlanner::spreadHints() {
  plan.hints = plan.registers;
  for (const auto &[id, others] : llvm::reverse(affinities))
    for (Affinity affinity : llvm::reverse(others))
      if (plan.hints[id] == RegisterPlan::none)
        plan.hints[id] = plan.hints[affinity.other];
}

void RegisterPlanner::reserveUnavailable() {
  unsigned numPoints = liveness.getNumPoints();
  Pressure numValues;
  for (ValueId id : llvm::seq(liveness.getNumValues()))
    ++numValues[liveness.getFile(id)];
  for (RegisterFile file : machineFiles) {
    if (!numValues[file])
      continue;
    RegisterTimeline &timeline = plan.timelines[unsigned(file)];
    timeline = RegisterTimeline(numPoints);
    auto reserveFrom = [&](unsigned end, Segment segment) {
      timeline.reserve(segment, RegisterSet().set() << end);
    };
    if (!limits.varies)
      reserveFrom(limits.getEnd(0, file), {0, numPoints});
    for (unsigned block = 0; limits.varies && block < liveness.getFlow().size();
         ++block)
      reserveFrom(limits.getEnd(block, file),
                  {liveness.getBegin(block), liveness.getEnd(block)});
    timeline.reserve({0, numPoints}, limits.getReserved(file));
    if (file == RegisterFile::Uniform)
      for (const CallSite &call : calls)
        timeline.reserve(
            {call.position, call.position + 1},
            ~(RegisterSet().set() << firstPreservedUniformRegister));
  }
}

void RegisterPlanner::studyReads(unsigned block) {
  constexpr ValueId none = RegisterPlan::none;
  std::array<ValueId, 3> previous = {none, none, none};
  for (unsigned position : liveness.getPositions(block)) {
    Liveness::Point point = liveness.visitPoint(position);
    const InstructionInfo &info = point.inst.getInfo();
    if (info.is(InstructionInfo::ReadsLate)) {
      for (Liveness::Use use : point.uses)
        if (use.kills)
          lastLateRead[use.id] = position;
      continue;
    }
    if (info.pipe == Pipe::None)
      continue;

    // What the instruction before read in the same slot is in the reuse cache.
    SmallVector<ValueId, 3> fetched;
    unsigned next = 0;
    for (auto [source, cached] :
         llvm::zip(point.inst.getInstruction().getSources(), previous)) {
      bool isWord =
          source.getNumRegisters() == 1 && source.file == RegisterFile::General;
      ValueId id = isWord ? ValueId(point.uses[next].id) : none;
      next += source.getNumRegisters();
      if (std::exchange(cached, id) != id && isWord &&
          !llvm::is_contained(fetched, id))
        fetched.push_back(id);
    }
    // Only the FMA pipe issues fast enough to feel two reads of one bank.
    if (fetched.size() < (info.pipe == Pipe::FMA ? 2 : 3))
      continue;
    fetched.resize(3, none);
    for (unsigned index = 0; index < 3 && fetched[index] != none; ++index)
      bankConflicts[fetched[index]].push_back({fetched[(index + 1) % 3],
                                               fetched[(index + 2) % 3],
                                               frequencies[block]});
  }
}

/// The cycles that banks would cost if the group began at an even register, and
/// at an odd one.
std::array<float, 2> RegisterPlanner::getBankCosts(const Group &group) {
  constexpr unsigned none = RegisterPlan::none;
  std::array<float, 2> costs = {};
  for (ValueId id : group.members)
    for (auto [first, second, weight] : bankConflicts[id]) {
      std::array<unsigned, 2> reads = {};
      for (ValueId other : {first, second})
        if (other != none && plan.registers[other] != none)
          ++reads[plan.registers[other] % 2];
      bool isPair = first == none || second == none;
      for (unsigned bank : {0, 1})
        costs[bank] += weight * (reads[bank] == 2 ? 1.0f
                                 : reads[bank]    ? (isPair ? 0.5f : 0.25f)
                                                  : 0.0f);
    }
  return costs;
}

bool RegisterPlanner::spansLoop(const Group &group) const {
  return llvm::any_of(group.members, [&](ValueId id) {
    unsigned block = liveness.getDefBlock(id);
    return liveness.getFlow().isLoopHeader(block) &&
           liveness.getDefPosition(id) == liveness.getBegin(block);
  });
}

float RegisterPlanner::findClobbered(const Group &group,
                                     RegisterSet &clobbered) const {
  float frequency = 0;
  for (auto [lane, range] : llvm::enumerate(group.lanes))
    for (Segment segment : range.getSegments())
      for (const CallSite *call =
               llvm::partition_point(calls,
                                     [&](const CallSite &each) {
                                       return each.position <= segment.begin;
                                     });
           call != calls.end() && call->position < segment.end; ++call)
        if (!call->isCold) {
          clobbered |= call->clobbered >> lane;
          frequency += frequencies[call->block];
        }
  return frequency;
}

bool RegisterPlanner::place(const Group &group, bool isImmobile) {
  RegisterFile file = liveness.getFile(group.members[0]);
  RegisterTimeline &timeline = plan.timelines[unsigned(file)];
  bool isGeneral = file == RegisterFile::General;
  // By first register.
  RegisterSet blocked, delayed;
  if (isImmobile && isGeneral)
    blocked = ~(RegisterSet().set() << firstTensorRegister);
  for (auto [lane, range] : llvm::enumerate(group.lanes))
    for (Segment segment : range.getSegments())
      blocked |= ~(~timeline.getTaken(segment) >> lane);
  auto getLateSpan = [&](ValueId id) {
    return Segment{lastLateRead[id], std::min(lastLateRead[id] + lateReadSpan,
                                              liveness.getNumPoints())};
  };
  for (ValueId id : group.members) {
    if (!isGeneral ||
        (strategy != Strategy::Comfortable && group.lanes.size() > 1) ||
        strategy == Strategy::Tight)
      break;
    unsigned def = liveness.getDefPosition(id), lane = groups.getPlace(id).lane;
    RegisterSet beingRead = lateReads[def] >> lane;
    // A load queues behind those reads. It can use their registers at no cost,
    // and so leave the others to instructions that would have to wait.
    Inst maker = liveness.getPoint(def).inst;
    delayed |=
        maker && readsInOrder(maker.getInstruction()) ? ~beingRead : beingRead;
    if (lastLateRead[id])
      delayed |= timeline.getTaken(getLateSpan(id)) >> lane;
  }

  unsigned alignment = getTupleAlignment(group.lanes.size());
  std::array<float, 2> bankCosts = {};
  if (alignment == 1 && isGeneral && strategy != Strategy::Tight)
    bankCosts = getBankCosts(group);
  float delayCost = frequencies[liveness.getDefBlock(group.members[0])];
  RegisterSet clobbered, needsSaving;
  float clobberCost = 0;
  if (isGeneral && !calls.empty())
    clobberCost = saveCost * findClobbered(group, clobbered);
  for (unsigned lane = 0;
       isGeneral && unsaved.any() && lane < group.lanes.size(); ++lane)
    needsSaving |= unsaved >> lane;
  unsigned best = RegisterPlan::none;
  float bestCost = 0, leastCost = std::min(bankCosts[0], bankCosts[1]);
  auto consider = [&](unsigned first, float saving) {
    if (first >= blocked.size() || first % alignment || blocked[first])
      return;
    float cost = bankCosts[first % 2] + delayed[first] * delayCost +
                 clobbered[first] * clobberCost +
                 needsSaving[first] * saveCost - saving;
    if (best == RegisterPlan::none || cost < bestCost)
      std::tie(best, bestCost) = std::pair(first, cost);
  };
  llvm::SmallMapVector<unsigned, float, 4> savings;
  for (ValueId id : group.members)
    if (auto *found = affinities.find(id); found != affinities.end())
      for (auto [other, weight] : found->second)
        if (plan.registers[other] != RegisterPlan::none &&
            plan.registers[other] >= groups.getPlace(id).lane)
          savings[plan.registers[other] - groups.getPlace(id).lane] +=
              copyCost * weight;
  if (file == RegisterFile::Predicate)
    if (Inst test = liveness.getValue(group.members[0]).getDefiningOp<Inst>();
        BitTest::isMergeable(test))
      savings[BitTest::match(test)->getPredicate()] += copyCost * delayCost;
  for (auto [first, saving] : savings)
    consider(first, saving);
  for (unsigned first = 0; first < blocked.size() &&
                           (best == RegisterPlan::none || bestCost > leastCost);
       first += alignment)
    consider(first, 0);
  if (best == RegisterPlan::none)
    return false;

  for (auto [lane, range] : llvm::enumerate(group.lanes))
    for (Segment segment : range.getSegments())
      timeline.reserve(segment, RegisterSet().set(best + lane));
  bool isBinding = group.lanes.size() > 1 || spansLoop(group);
  for (ValueId id : group.members) {
    unsigned number = plan.registers[id] = best + groups.getPlace(id).lane;
    plan.binding[id] = isBinding;
    if (isGeneral)
      unsaved.reset(number);
    if (isGeneral && lastLateRead[id])
      for (auto [position, end] = getLateSpan(id); position < end; ++position)
        lateReads[position].set(number);
  }
  return true;
}

SmallVector<unsigned>
RegisterPlanner::orderGroups(const llvm::BitVector &immobile) {
  enum Tier { Immobile, First, Second, Third, Last };
  SmallVector<std::tuple<Tier, int64_t, unsigned>> keys;
  for (auto [index, group] : llvm::enumerate(groups.getGroups())) {
    if (group.members.empty())
      continue;
    int64_t area = 0;
    Segment hull = {~0u, 0};
    for (const LiveRange &range : group.lanes)
      for (Segment segment : range.getSegments()) {
        area += segment.end - segment.begin;
        hull = {std::min(hull.begin, segment.begin),
                std::max(hull.end, segment.end)};
      }
    unsigned block = liveness.getDefBlock(group.members[0]);
    bool isGlobal = hull.begin <= liveness.getBegin(block) ||
                    hull.end >= liveness.getEnd(block);
    bool isTuple = group.lanes.size() > 1;
    bool isGeneral =
        liveness.getFile(group.members[0]) == RegisterFile::General;
    bool tuplesFirst = isGeneral && strategy != Strategy::Comfortable;
    if (llvm::any_of(group.members, [&](ValueId id) { return immobile[id]; }))
      keys.emplace_back(Immobile, -int64_t(group.lanes.size()), index);
    else if (isGeneral && strategy == Strategy::LargestFirst)
      keys.emplace_back(First, -area, index);
    else if (isGeneral && strategy == Strategy::InOrder && !spansLoop(group))
      keys.emplace_back(Last, hull.begin, index);
    else if (isGlobal)
      keys.emplace_back(isTuple || !tuplesFirst ? First : Third, -area, index);
    else
      keys.emplace_back(isTuple ? Second : Last, hull.begin, index);
  }
  llvm::sort(keys);
  return llvm::map_to_vector(keys, [](auto key) { return std::get<2>(key); });
}

float RegisterPlanner::run(Strategy newStrategy,
                           const llvm::BitVector &immobile) {
  strategy = newStrategy;
  unsaved = calleeSaved;
  plan.registers.assign(liveness.getNumValues(), RegisterPlan::none);
  plan.binding = llvm::BitVector(liveness.getNumValues());
  lateReads.assign(liveness.getNumPoints(), {});
  reserveUnavailable();
  float failures = 0;
  for (unsigned index : orderGroups(immobile))
    if (const Group &group = groups.getGroups()[index];
        !place(group, llvm::any_of(group.members,
                                   [&](ValueId id) { return immobile[id]; })))
      for (ValueId id : group.members)
        failures += immobile[id]
                        ? immobileFailure
                        : frequencies[liveness.getDefBlock(id)] + 1e-6f;
  spreadHints();
  return failures;
}

/// The registers that `function` saves only if it uses them.
static RegisterSet getCalleeSaved(FuncOp function,
                                  const RegisterLimits &limits) {
  RegisterSet saved;
  if (function->hasAttr(followsABIAttrName))
    for (unsigned number : llvm::seq(saved.size()))
      saved[number] = isPreservedByABI(number);
  for (unsigned number : {returnAddressRegister, returnAddressRegister + 1})
    saved[number] = !function.getKernel() && !limits.calls;
  return saved;
}

RegisterPlan::RegisterPlan(FuncOp function, const Liveness &liveness,
                           const RegisterLimits &limits,
                           ArrayRef<float> frequencies,
                           const llvm::BitVector &pinned,
                           const WaitingLanes &waiting) {
  llvm::BitVector immobile = pinned;
  immobile |= waiting.getHeld();
  float instructions = 0;
  for (auto [block, frequency] : llvm::enumerate(frequencies))
    instructions += frequency * liveness.getPositions(block).size();
  // A tighter plan has more bank conflicts and waits, so it must save copies.
  float margin = instructions * toleratedFailures;

  float fewest = std::numeric_limits<float>::infinity();
  auto tryStrategies = [&](bool secludesPinned) {
    std::vector<LiveRange> ranges = computeLiveRanges(liveness);
    waiting.extend(ranges);
    ValueGroups groups = coalesce(liveness, std::move(ranges), frequencies,
                                  pinned, secludesPinned);
    using enum RegisterPlanner::Strategy;
    RegisterPlan trial;
    RegisterPlanner planner(trial, liveness, limits, frequencies, groups,
                            getCalleeSaved(function, limits));
    for (auto strategy :
         {Comfortable, TuplesFirst, InOrder, LargestFirst, Tight}) {
      if (float failures = planner.run(strategy, immobile);
          failures + margin < fewest) {
        std::swap(*this, trial);
        fewest = failures;
      }
      if (fewest <= margin)
        break;
    }
  };
  tryStrategies(/*secludesPinned=*/false);
  if (fewest >= immobileFailure)
    tryStrategies(/*secludesPinned=*/true);
  unplannedShare = fewest / instructions;
}

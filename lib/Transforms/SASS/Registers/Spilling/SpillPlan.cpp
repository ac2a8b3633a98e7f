//===- SpillPlan.cpp - Which values leave their registers, and where ------===//
//
// Belady's rule over a whole function, after Braun and Hack: evict what is
// needed furthest away, where leaving a loop or taking an unlikely branch
// counts as far. A value that a loop evicts before using it is barred from the
// loop's header in the next round, which moves its store and reload outside.
//
//===----------------------------------------------------------------------===//

#include "SpillPlan.h"
#include "PtxOpt/Analysis/BlockFrequency.h"
#include "PtxOpt/Analysis/SASS/Mobility.h"

using namespace ptxopt;
using namespace ptxopt::sass;

/// Distances count instructions.
static constexpr unsigned farAway = 1 << 20, never = 1 << 30;
static constexpr unsigned maxRounds = 3;

namespace {
/// How far each value is from its next use.
class NextUses {
public:
  explicit NextUses(const Liveness &liveness);

  /// Prepares for a walk down `block`.
  void enter(unsigned block);
  /// Steps over an instruction.
  void pass(const Liveness::Point &point) {
    for (Liveness::Use use : point.uses)
      next[use.id] = upcoming.pop_back_val();
    for (ValueId id : point.getDefs())
      next[id] = upcoming.pop_back_val();
  }
  /// From the entry of the block.
  unsigned get(ValueId id) const { return next[id]; }

private:
  const Liveness &liveness;
  /// By block: for its live-in values, then for its arguments.
  std::vector<SmallVector<unsigned, 0>> atEntry;
  SmallVector<unsigned> next, upcoming;
};

class SpillPlanner {
public:
  SpillPlanner(const Liveness &liveness, RegisterFile file,
               ArrayRef<int> capacities, ArrayRef<float> frequencies,
               ArrayRef<CallSite> calls);
  FailureOr<SpillPlan> run();

private:
  bool isOurs(ValueId id) const { return liveness.getFile(id) == file; }
  float getEvictionScore(ValueId id) const;
  void admit(ValueId id);
  void drop(ValueId id);
  void evict(ValueId id);
  LogicalResult makeRoom(int count, bool sparesOperands = true);
  LogicalResult makeRoomForCall(const Liveness::Point &call);
  float getResidentShare(ValueId id);
  void enterBlock();
  LogicalResult visit(const Liveness::Point &point);
  void noteEdgeEvictions();

  const Liveness &liveness;
  const ControlFlow &flow;
  RegisterFile file;
  ArrayRef<int> capacities;
  ArrayRef<float> frequencies;
  ArrayRef<CallSite> calls;
  NextUses nextUses;
  llvm::BitVector pinned, isFree, isResident, isStored;
  /// What some edge brings to the present block in a register.
  llvm::BitVector mayArrive;
  /// Pairs of a loop's header and a value.
  DenseSet<std::pair<unsigned, ValueId>> barred;

  SpillPlan plan;
  SmallVector<ValueId, 0> residents;
  /// The last position so far that read each value.
  SmallVector<unsigned> lastRead;
  unsigned block = 0, position = 0;
};
} // namespace

NextUses::NextUses(const Liveness &liveness)
    : liveness(liveness), next(liveness.getNumValues()) {
  unsigned numBlocks = liveness.getFlow().size();
  for (unsigned block = 0; block < numBlocks; ++block)
    atEntry.emplace_back(liveness.getLiveIn(block).size() +
                             liveness.getArguments(block).size(),
                         never);
  // A round carries a use over one more back edge. Beyond two it is far anyway.
  for (unsigned round = liveness.getFlow().getLoops().empty() ? 1 : 3; round--;)
    for (unsigned block = numBlocks; block--;) {
      enter(block);
      unsigned *distance = atEntry[block].begin();
      for (ValueId id : liveness.getLiveIn(block))
        *distance++ = next[id];
      for (ValueId id : liveness.getArguments(block))
        *distance++ = next[id];
    }
}

void NextUses::enter(unsigned block) {
  const ControlFlow &flow = liveness.getFlow();
  unsigned begin = liveness.getBegin(block), end = liveness.getEnd(block);
  for (ValueId id : liveness.getLiveOut(block))
    next[id] = never;
  for (unsigned position = begin; position < end; ++position) {
    const Liveness::Point &point = liveness.getPoint(position);
    for (Liveness::Use use : point.uses)
      next[use.id] = never;
    for (ValueId id : point.getDefs())
      next[id] = never;
  }

  const Loop *loop = flow.getLoop(block);
  for (unsigned to : flow.getSuccessors(block)) {
    bool isFar =
        (loop && !loop->contains(to)) || isUnlikelyEdge(flow, block, to);
    const unsigned *distance = atEntry[to].begin();
    auto reach = [&](ValueId id) {
      next[id] =
          std::min(next[id], end - begin + isFar * farAway + *distance++);
    };
    llvm::for_each(liveness.getLiveIn(to), reach);
    for (Liveness::Use use : liveness.getPassed(block))
      reach(use.id);
  }

  upcoming.clear();
  for (unsigned position = end; --position > begin;) {
    const Liveness::Point &point = liveness.getPoint(position);
    for (ValueId id : llvm::reverse(point.getDefs()))
      upcoming.push_back(next[id]);
    for (Liveness::Use use : llvm::reverse(point.uses))
      upcoming.push_back(next[use.id]);
    for (Liveness::Use use :
         point.uses.take_front(Inst(point.inst).getReadOperands().size()))
      next[use.id] = position - begin;
  }
}

SpillPlanner::SpillPlanner(const Liveness &liveness, RegisterFile file,
                           ArrayRef<int> capacities,
                           ArrayRef<float> frequencies,
                           ArrayRef<CallSite> calls)
    : liveness(liveness), flow(liveness.getFlow()), file(file),
      capacities(capacities), frequencies(frequencies), calls(calls),
      nextUses(liveness), pinned(findPinnedValues(liveness)),
      isFree(liveness.getNumValues()), isResident(liveness.getNumValues()),
      mayArrive(liveness.getNumValues()) {
  for (ValueId id : llvm::seq(liveness.getNumValues()))
    isFree[id] = isOurs(id) && isFreeToRecompute(liveness.getValue(id));
}

/// The distance to the next use, for each instruction that eviction costs.
float SpillPlanner::getEvictionScore(ValueId id) const {
  float distance = nextUses.get(id) - (position - liveness.getBegin(block));
  if (isFree[id])
    return distance * 6;
  bool storeIsCheap = isStored[id] || frequencies[liveness.getDefBlock(id)] <
                                          frequencies[block];
  return distance * (storeIsCheap ? 2 : 1);
}

void SpillPlanner::admit(ValueId id) {
  isResident.set(id);
  residents.push_back(id);
}

void SpillPlanner::drop(ValueId id) {
  if (!isResident[id])
    return;
  isResident.reset(id);
  *llvm::find(llvm::reverse(residents), id) = residents.back();
  residents.pop_back();
}

void SpillPlanner::evict(ValueId id) {
  drop(id);
  isStored.set(id);
  plan.evictions.push_back({id, block});
  // An eviction in a rare block is no reason to pay in every iteration.
  constexpr float rareShare = 1.0f / 16;
  for (const Loop *loop = flow.getLoop(block); loop; loop = loop->parent) {
    unsigned entry = liveness.getBegin(loop->header);
    if (liveness.getDefPosition(id) > entry || lastRead[id] > entry ||
        frequencies[block] < frequencies[loop->header] * rareShare)
      break;
    barred.insert({loop->header, id});
  }
}

LogicalResult SpillPlanner::makeRoom(int count, bool sparesOperands) {
  while (int(residents.size()) + count > capacities[block]) {
    std::optional<ValueId> victim;
    float highest = -1;
    for (ValueId id : residents)
      if (!(sparesOperands && lastRead[id] == position) && !pinned[id])
        if (float score = getEvictionScore(id); score > highest)
          std::tie(victim, highest) = std::pair(id, score);
    if (!victim)
      return failure();
    // A wide accumulator leaves as a whole. Lanes that stayed would have to
    // move aside for the next one, and back.
    constexpr unsigned wideTuple = 64;
    SmallVector<ValueId> lanes;
    if (pinned.any() && nextUses.get(*victim) < farAway)
      llvm::copy_if(residents, std::back_inserter(lanes), [&](ValueId id) {
        return nextUses.get(id) == nextUses.get(*victim) && !pinned[id] &&
               lastRead[id] != position;
      });
    if (lanes.size() < wideTuple)
      lanes = {*victim};
    for (ValueId id : lanes)
      evict(id);
  }
  return success();
}

LogicalResult SpillPlanner::makeRoomForCall(const Liveness::Point &call) {
  const CallSite &site = *llvm::partition_point(
      calls, [&](const CallSite &each) { return each.position < position; });
  int taken = file == RegisterFile::General ? call.numDefs : 0;
  if (!site.isCold)
    taken =
        std::max(taken, capacities[block] -
                            (file == RegisterFile::General
                                 ? site.countPreserved(capacities[block] + 1)
                                 : 0));
  if (llvm::any_of(residents, [&](ValueId id) { return pinned[id]; }))
    return failure();
  return makeRoom(taken, /*sparesOperands=*/false);
}

/// How often `id` arrives at the present block in a register, loops aside.
float SpillPlanner::getResidentShare(ValueId id) {
  if (liveness.getDefBlock(id) != block && !mayArrive[id])
    return 0;
  float resident = 0, all = 0;
  for (unsigned from : flow.getPredecessors(block)) {
    if (from >= block)
      break;
    ValueId incoming = id;
    if (liveness.getDefBlock(id) == block)
      incoming =
          liveness.getPassed(from)[id - *liveness.getArguments(block).begin()]
              .id;
    float weight = std::max(frequencies[from], 1e-9f);
    all += weight;
    resident += weight * (plan.isResidentAtExit(from, incoming) ||
                          (incoming != id && isFree[incoming]));
  }
  return all ? resident / all : 1;
}

void SpillPlanner::enterBlock() {
  while (!residents.empty())
    drop(residents.back());
  bool isHeader = flow.isLoopHeader(block), spillsArgument = false;
  SmallVector<std::pair<float, ValueId>> candidates;
  auto consider = [&](ValueId id) {
    if (!isOurs(id))
      return;
    bool isArgument = liveness.getDefBlock(id) == block;
    if (pinned[id] || block == 0)
      return admit(id);
    bool isWanted = getResidentShare(id) >= 0.5f ||
                    (isHeader && nextUses.get(id) < farAway);
    if (isWanted && !barred.contains({block, id}))
      candidates.emplace_back(getEvictionScore(id) / (isArgument ? 2 : 1), id);
    else
      spillsArgument |= isArgument;
  };
  auto markArrivals = [&](bool mark) {
    for (unsigned from : flow.getPredecessors(block))
      for (ValueId id : plan.atExit[from])
        mayArrive[id] = mark;
  };
  markArrivals(true);
  // Deep in a nest of loops, most of them were evicted long ago.
  for (ValueId id : liveness.getLiveIn(block))
    if (mayArrive[id] || pinned[id] || (isHeader && nextUses.get(id) < farAway))
      consider(id);
  llvm::for_each(liveness.getArguments(block), consider);
  markArrivals(false);

  // An argument that is passed from slot to slot goes through a register.
  int room = capacities[block] - residents.size();
  for (unsigned from : flow.getPredecessors(block))
    if (flow.getSuccessors(from).size() == 1)
      room = std::min<int>(room, capacities[from] - residents.size());
  if (spillsArgument || int(candidates.size()) > room) {
    llvm::sort(candidates);
    room -= !liveness.getArguments(block).empty();
  }
  for (auto [score, id] : ArrayRef(candidates).take_front(std::max(room, 0)))
    admit(id);
  plan.atEntry[block] = residents;
  llvm::sort(plan.atEntry[block]);
}

LogicalResult SpillPlanner::visit(const Liveness::Point &point) {
  Inst inst = point.inst;
  auto reads = llvm::make_filter_range(
      point.uses.take_front(inst.getReadOperands().size()),
      [&](Liveness::Use use) { return isOurs(use.id) && !use.repeats; });
  for (Liveness::Use use : reads)
    lastRead[use.id] = position;
  for (Liveness::Use use : reads)
    if (!isResident[use.id]) {
      plan.reloads.push_back({use.id, position});
      admit(use.id);
    }
  // What a call reads may be evicted before its results arrive.
  bool isCall = inst.is(Opcode::INVOKE);
  auto dies = [&](const Liveness::Use &use) { return use.kills || isCall; };
  if (failed(makeRoom(liveness.getExtraDemand(point, file, dies))))
    return failure();
  if (inst.getInfo().is(InstructionInfo::Terminator))
    return success();

  nextUses.pass(point);
  for (Liveness::Use use : reads)
    if (use.kills)
      drop(use.id);
  if (isCall && failed(makeRoomForCall(point)))
    return failure();
  for (ValueId id : point.getDefs())
    if (isOurs(id) && !liveness.isDead(id))
      admit(id);
  return success();
}

void SpillPlanner::noteEdgeEvictions() {
  for (unsigned from = 0; from < flow.size(); ++from)
    for (unsigned to : flow.getSuccessors(from))
      for (ValueId id : plan.atExit[from])
        if (!plan.isResidentAtEntry(to, id) &&
            llvm::binary_search(liveness.getLiveIn(to), id))
          plan.evictions.push_back({id, from});
}

FailureOr<SpillPlan> SpillPlanner::run() {
  for (unsigned round = 1;; ++round) {
    size_t numBarred = barred.size();
    plan = {};
    plan.atEntry.resize(flow.size());
    plan.atExit.resize(flow.size());
    lastRead.assign(liveness.getNumValues(), 0);
    isStored = llvm::BitVector(liveness.getNumValues());
    for (block = 0; block < flow.size(); ++block) {
      position = liveness.getBegin(block);
      nextUses.enter(block);
      enterBlock();
      while (++position < liveness.getEnd(block))
        if (const auto &point = liveness.visitPoint(position);
            failed(visit(point)))
          return point.inst->emitError("Insufficient registers (")
                 << capacities[block] << " are left by the budget) for '"
                 << Inst(point.inst).getInfo().mnemonic << "'";
      plan.atExit[block] = residents;
      llvm::sort(plan.atExit[block]);
    }
    if (barred.size() == numBarred || round == maxRounds)
      break;
  }
  noteEdgeEvictions();
  return std::move(plan);
}

FailureOr<SpillPlan> sass::planSpills(const Liveness &liveness,
                                      RegisterFile file,
                                      ArrayRef<int> capacities,
                                      ArrayRef<float> frequencies,
                                      ArrayRef<CallSite> calls) {
  return SpillPlanner(liveness, file, capacities, frequencies, calls).run();
}

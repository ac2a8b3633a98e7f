//===- RematerializationPlan.cpp - Which values to compute again ----------===//
//
// A value is a candidate if a few cheap instructions lead to it from values
// that are live at its uses anyway, or from one that many candidates share,
// such as the index behind a row of addresses. Candidates are taken cheapest
// first, each only while it still relieves a place that is over capacity.
//
//===----------------------------------------------------------------------===//

#include "RematerializationPlan.h"
#include "DependenceGraph.h"
#include "LiveRanges.h"
#include "Profile.h"
#include "PtxOpt/Dialect/SASS/SASSOps.h"

using namespace ptxopt;
using namespace ptxopt::sass;

/// In instructions. More than this at each use and a reload is as good.
static constexpr int maxCost = 4;

static constexpr int maxUniformRegisters = 44;
static constexpr unsigned maxLoadGuards = 6;
/// A guard that outlives its load counts double throughout the block, so that
/// those that remain leave room for the others.
static constexpr unsigned loadGuardWeight = 2;

namespace {
class Planner {
public:
  Planner(const Liveness &liveness, RegisterFile file,
          ArrayRef<float> frequencies, const Profile &excess,
          ArrayRef<unsigned> loadGuards);
  /// A leaf that `newSharedLeafUsers` cheap instructions read may be kept
  /// alive.
  RematerializationPlan run(unsigned newSharedLeafUsers);

private:
  struct Candidate {
    unsigned position;
    /// Where it would be computed: the first use of each run of uses.
    SmallVector<unsigned, 2> sites;
    /// Where its results would no longer be live; once for each result.
    SmallVector<Segment, 2> relief;
    float runs = 0;
  };
  /// What computing a candidate at its sites takes.
  struct Tree {
    SmallVector<unsigned, 4> steps;
    SmallVector<ValueId, 4> leaves, extended;
    int cost = 0;
  };

  int getStepCost(unsigned position) const;
  void findUses();
  void reset();
  std::optional<Candidate> describe(unsigned position);
  int getExcess(const Candidate &candidate) const;
  bool isLiveAt(ValueId id, unsigned position) const;
  /// Whether so many need `id` that even arithmetic may keep it alive.
  bool isWidelyShared(ValueId id) const {
    constexpr unsigned factor = 4;
    return users[id].size() / factor >= sharedLeafUsers;
  }
  bool mayExtend(ValueId id) const;
  bool servesOnly(unsigned step, const Tree &tree) const;
  bool grow(Tree &tree, unsigned position, const Candidate &candidate);
  void extend(ValueId id, const Candidate &candidate);

  const Liveness &liveness;
  RegisterFile file;
  ArrayRef<float> frequencies;
  const Profile &initialExcess;
  /// By block: the guards of its loads, if they outnumber the predicates.
  ArrayRef<unsigned> loadGuards;
  /// By value: the positions that use it, and how many of those are cheap.
  std::vector<SmallVector<unsigned, 2>> users;
  SmallVector<unsigned> blockOf, numCheapUsers;
  /// By value: whether it loses its contents.
  llvm::BitVector isTied;
  SmallVector<Candidate, 0> candidates;
  /// Whether a caller or a callee has part of the uniform registers.
  bool sharesUniformFile;

  // What a run changes.
  unsigned sharedLeafUsers = 0;
  Profile excess;
  std::vector<LiveRange> ranges;
  /// The ranges as they were before each extension.
  SmallVector<std::pair<ValueId, LiveRange>> unextended;
  /// By value: whether it must keep its register.
  llvm::BitVector isLeaf;
  /// By position.
  llvm::BitVector isChosen;
  int spareUniformRegisters = 0;
};
} // namespace

/// Floating-point work seldom has the many users of one index that make an
/// address worth computing again, and its pipes are the busy ones.
static bool isArithmetic(Inst inst) {
  return llvm::is_contained({Pipe::FMA, Pipe::F64, Pipe::Half},
                            inst.getInfo().pipe);
}

Planner::Planner(const Liveness &liveness, RegisterFile file,
                 ArrayRef<float> frequencies, const Profile &excess,
                 ArrayRef<unsigned> loadGuards)
    : liveness(liveness), file(file), frequencies(frequencies),
      initialExcess(excess), loadGuards(loadGuards),
      users(liveness.getNumValues()), numCheapUsers(liveness.getNumValues()),
      isTied(liveness.getNumValues()), excess(excess),
      ranges(computeLiveRanges(liveness)), isLeaf(liveness.getNumValues()),
      isChosen(liveness.getNumPoints()) {
  sharesUniformFile =
      !cast<FuncOp>(liveness.getFlow().getBlock(0)->getParentOp()).getKernel();
  findUses();
  for (unsigned position : llvm::seq(liveness.getNumPoints()))
    if (getStepCost(position) <= maxCost)
      if (std::optional<Candidate> candidate = describe(position))
        candidates.push_back(std::move(*candidate));
}

/// More than `maxCost` if the instruction may not be repeated.
int Planner::getStepCost(unsigned position) const {
  constexpr int forbidden = maxCost + 1;
  const Liveness::Point &point = liveness.getPoint(position);
  Inst inst = point.inst;
  if (!inst || !point.numDefs || point.numDefs > 2 || inst.isGuarded() ||
      !(inst.isPure() || inst.isInvariantLoad()) || inst.is(Opcode::CS2R))
    return forbidden;
  for (ValueId id : point.getDefs())
    if (isTied[id] || isUniformFile(liveness.getFile(id)))
      return forbidden;
  if (inst.is(Opcode::S2R))
    return llvm::is_contained({Mod::SR_TID_X, Mod::SR_TID_Y, Mod::SR_TID_Z,
                               Mod::SR_CTAID_X, Mod::SR_CTAID_Y,
                               Mod::SR_CTAID_Z, Mod::SR_LANEID,
                               Mod::SR_CGACTAID},
                              inst.get(Field::SpecialRegister))
               ? 3
               : forbidden;
  switch (inst.getInfo().pipe) {
  case Pipe::ALU:
  case Pipe::FMA:
  case Pipe::FMAHeavy:
  case Pipe::Half:
    return 1;
  case Pipe::FMAWide:
  case Pipe::F64:
    return 2;
  case Pipe::Memory:
    return inst.getInfo().space == Space::Constant ? 3 : maxCost;
  default:
    return forbidden;
  }
}

void Planner::findUses() {
  for (unsigned block = 0; block < liveness.getFlow().size(); ++block)
    blockOf.resize(liveness.getEnd(block), block);
  for (unsigned position : llvm::seq(liveness.getNumPoints())) {
    const Liveness::Point &point = liveness.getPoint(position);
    sharesUniformFile |= point.inst && Inst(point.inst).is(Opcode::INVOKE);
    bool isCheap = getStepCost(position) <= 2 && !isArithmetic(point.inst);
    for (Liveness::Use use : point.uses)
      if (!use.repeats) {
        users[use.id].push_back(position);
        numCheapUsers[use.id] += isCheap;
      }
    if (point.constrainsDests) {
      Constraints::Span tied = Constraints(point.inst).tied;
      for (Liveness::Use use : point.uses.slice(tied.first, tied.size))
        isTied.set(use.id);
    }
  }
}

std::optional<Planner::Candidate> Planner::describe(unsigned position) {
  Candidate candidate = {position};
  SmallVector<unsigned> uses;
  for (ValueId id : liveness.getPoint(position).getDefs())
    llvm::append_range(uses, users[id]);
  llvm::sort(uses);

  auto guardsLoad = [&](unsigned use) {
    return file == RegisterFile::Predicate &&
           endsReach(liveness.getPoint(use).inst);
  };
  // The stretches in which a result is live even so.
  SmallVector<Segment> runs = {{position, position}};
  for (unsigned use : uses) {
    Segment &run = runs.back();
    if (blockOf[use] == blockOf[run.end] &&
        use - run.end <= rematerializationReach && !guardsLoad(run.end)) {
      run.end = use;
      continue;
    }
    if (blockOf[use] == blockOf[run.end] && guardsLoad(run.end) &&
        loadGuards[blockOf[use]])
      candidate.relief.append(loadGuardWeight, {liveness.getBegin(blockOf[use]),
                                                liveness.getEnd(blockOf[use])});
    runs.push_back({use, use});
    candidate.sites.push_back(use);
    candidate.runs += frequencies[blockOf[use]];
  }
  if (runs.front().end == position)
    candidate.runs -= frequencies[blockOf[position]];

  for (ValueId id : liveness.getPoint(position).getDefs()) {
    if (liveness.getFile(id) != file)
      continue;
    const Segment *run = runs.begin();
    for (Segment segment : ranges[id].getSegments()) {
      for (; run != runs.end() && run->begin < segment.end; ++run) {
        if (segment.begin < run->begin)
          candidate.relief.push_back(
              {std::min(segment.begin + 1, run->begin - 1), run->begin});
        segment.begin = std::max(segment.begin, run->end);
      }
      if (segment.begin + 1 < segment.end)
        candidate.relief.push_back({segment.begin + 1, segment.end});
    }
  }
  if (candidate.sites.empty() || getExcess(candidate) <= 0)
    return std::nullopt;
  return candidate;
}

int Planner::getExcess(const Candidate &candidate) const {
  int most = 0;
  for (Segment segment : candidate.relief)
    most = std::max(most, excess.getMax(segment.begin, segment.end));
  return most;
}

bool Planner::isLiveAt(ValueId id, unsigned position) const {
  LiveRange before;
  before.add({position - 1, position});
  return ranges[id].overlaps(before);
}

bool Planner::mayExtend(ValueId id) const {
  if (liveness.getFile(id) == RegisterFile::General)
    return numCheapUsers[id] >= sharedLeafUsers || isWidelyShared(id) ||
           isLeaf[id];
  // One that already leaves its block was made where the warp is whole.
  return liveness.getFile(id) == RegisterFile::Uniform && !sharesUniformFile &&
         (isLeaf[id] || spareUniformRegisters > 0) &&
         llvm::binary_search(liveness.getLiveOut(liveness.getDefBlock(id)), id);
}

/// Whether repeating `step` affects nothing but `tree` and the users of its
/// root.
bool Planner::servesOnly(unsigned step, const Tree &tree) const {
  auto isServed = [&](unsigned user) {
    return llvm::is_contained(tree.steps, user) ||
           llvm::any_of(liveness.getPoint(user).uses, [&](Liveness::Use use) {
             return liveness.getDefPosition(use.id) == tree.steps.front();
           });
  };
  const Liveness::Point &point = liveness.getPoint(step);
  return point.uses.empty() || llvm::all_of(point.getDefs(), [&](ValueId id) {
           return llvm::all_of(users[id], isServed);
         });
}

bool Planner::grow(Tree &tree, unsigned position, const Candidate &candidate) {
  if (llvm::is_contained(tree.steps, position))
    return true;
  Inst inst = liveness.getPoint(position).inst;
  // Such work is only moved, or repeated where one instruction does it.
  if (inst && isArithmetic(inst) && candidate.runs > 0 && !tree.steps.empty())
    return false;
  // A load of each lane's own address may touch 32 cache lines, and a reload
  // touches one.
  if (inst && isSlowLoad(inst) && candidate.runs > 0 &&
      llvm::any_of(liveness.getPoint(position).uses, [&](Liveness::Use use) {
        return liveness.getFile(use.id) == RegisterFile::General;
      }))
    return false;
  tree.cost += getStepCost(position);
  if (tree.cost > maxCost || (!tree.steps.empty() && !isChosen[position] &&
                              !servesOnly(position, tree)))
    return false;
  tree.steps.push_back(position);
  for (Liveness::Use use : liveness.getPoint(position).uses) {
    unsigned def = liveness.getDefPosition(use.id);
    if (isTied[use.id])
      return false;
    if (!isChosen[def] && llvm::all_of(candidate.sites, [&](unsigned site) {
          return isLiveAt(use.id, site);
        })) {
      tree.leaves.push_back(use.id);
    } else if (isArithmetic(inst) && candidate.runs > 0 &&
               !isWidelyShared(use.id)) {
      return false;
    } else if (!isChosen[def] && mayExtend(use.id)) {
      tree.leaves.push_back(use.id);
      tree.extended.push_back(use.id);
    } else if (Tree before = tree;
               isLeaf[use.id] || !grow(tree, def, candidate)) {
      // A spilled predicate would take a general register too.
      if (file != RegisterFile::Predicate || isChosen[def] ||
          !before.extended.empty() ||
          liveness.getFile(use.id) != RegisterFile::General)
        return false;
      tree = std::move(before);
      tree.leaves.push_back(use.id);
      tree.extended.push_back(use.id);
    }
  }
  return true;
}

/// Keeps a leaf alive wherever the candidate was.
void Planner::extend(ValueId id, const Candidate &candidate) {
  spareUniformRegisters -=
      liveness.getFile(id) == RegisterFile::Uniform && !isLeaf[id];
  auto count = [&](int amount) {
    for (Segment segment : ranges[id].getSegments())
      excess.add(segment.begin + 1, segment.end,
                 liveness.getFile(id) == file ? amount : 0);
  };
  unextended.emplace_back(id, ranges[id]);
  count(-1);
  ranges[id].add(ranges[liveness.getPoint(candidate.position).firstDef]);
  count(1);
}

static void assess(RematerializationPlan &plan, const Liveness &liveness,
                   ArrayRef<float> frequencies, const Profile &excess) {
  // A register that a block lacks costs a store and a load every so often.
  constexpr float instructionsPerSpill = 200;
  plan.excess = excess.getMax(0, liveness.getNumPoints());
  for (auto [block, frequency] : llvm::enumerate(frequencies)) {
    unsigned begin = liveness.getBegin(block), end = liveness.getEnd(block);
    plan.spillAccesses += frequency * std::max(0, excess.getMax(begin, end)) *
                          2 * std::min(1.0f, (end - begin) / 16.0f) *
                          (1 + (end - begin) / instructionsPerSpill);
  }
}

void Planner::reset() {
  excess = initialExcess;
  for (; !unextended.empty(); unextended.pop_back())
    ranges[unextended.back().first] = std::move(unextended.back().second);
  isLeaf.reset();
  isChosen.reset();
  spareUniformRegisters =
      maxUniformRegisters - liveness.getMaxDemand()[RegisterFile::Uniform];
}

RematerializationPlan Planner::run(unsigned newSharedLeafUsers) {
  reset();
  sharedLeafUsers = newSharedLeafUsers;
  // By the instructions added for each place relieved.
  SmallVector<std::pair<float, unsigned>> order;
  for (auto [index, candidate] : llvm::enumerate(candidates)) {
    Tree tree;
    float relieved = 0;
    for (Segment segment : candidate.relief)
      relieved += segment.end - segment.begin;
    if (grow(tree, candidate.position, candidate))
      order.emplace_back((std::max(candidate.runs, 0.0f) + 0.01f) *
                             (tree.cost + tree.extended.size()) / relieved,
                         index);
  }
  llvm::sort(order);

  RematerializationPlan plan;
  for (auto [score, index] : order) {
    const Candidate &candidate = candidates[index];
    auto defs = liveness.getPoint(candidate.position).getDefs();
    Tree tree;
    if (getExcess(candidate) <= 0 ||
        llvm::any_of(defs, [&](ValueId id) { return isLeaf[id]; }) ||
        !grow(tree, candidate.position, candidate))
      continue;
    for (ValueId id : tree.extended)
      extend(id, candidate);
    for (ValueId id : tree.leaves)
      isLeaf.set(id);
    for (unsigned step : tree.steps)
      isChosen.set(step);
    for (Segment segment : candidate.relief)
      excess.add(segment.begin, segment.end, -1);
    plan.cost += candidate.runs * tree.cost;
  }
  llvm::append_range(plan.chosen, isChosen.set_bits());
  assess(plan, liveness, frequencies, excess);
  return plan;
}

bool sass::endsReach(Inst inst) { return inst.isGuarded() && isSlowLoad(inst); }

/// The guards that outlive the loads of `block`, if they are too many for all
/// those loads to be in flight.
static unsigned countLoadGuards(const Liveness &liveness, unsigned block) {
  llvm::SmallDenseSet<ValueId> guards;
  for (unsigned position : liveness.getPositions(block))
    if (const Liveness::Point &point = liveness.getPoint(position);
        endsReach(point.inst))
      for (Liveness::Use use : point.uses)
        if (!use.kills && liveness.getFile(use.id) == RegisterFile::Predicate)
          guards.insert(use.id);
  return guards.size() > maxLoadGuards ? guards.size() : 0;
}

RematerializationPlan sass::planRematerialization(
    const Liveness &liveness, RegisterFile file, ArrayRef<float> frequencies,
    function_ref<int(unsigned block)> getCapacity, float spillCost) {
  SmallVector<unsigned> loadGuards;
  SmallVector<int> allowed;
  bool fits = true;
  for (unsigned block : llvm::seq(liveness.getFlow().size())) {
    loadGuards.push_back(
        file == RegisterFile::Predicate ? countLoadGuards(liveness, block) : 0);
    allowed.push_back(getCapacity(block) - loadGuardWeight * loadGuards[block]);
    fits &= liveness.getMaxDemand(block)[file] <= allowed[block];
  }
  if (fits)
    return {};

  Profile excess = getExcessProfile(
      liveness, file, [&](unsigned block) { return allowed[block]; });
  RematerializationPlan best;
  assess(best, liveness, frequencies, excess);
  auto getTotal = [&](const RematerializationPlan &plan) {
    return plan.cost + spillCost * plan.spillAccesses;
  };
  Planner planner(liveness, file, frequencies, excess, loadGuards);
  // Keeping a shared leaf alive is a bet that enough of its users follow.
  for (unsigned sharedLeafUsers : {~0u, 3u, 2u}) {
    RematerializationPlan plan = planner.run(sharedLeafUsers);
    if (getTotal(plan) < getTotal(best))
      best = std::move(plan);
    if (best.excess <= 0)
      break;
  }
  return best;
}

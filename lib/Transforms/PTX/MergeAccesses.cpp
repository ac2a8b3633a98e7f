//===- MergeAccesses.cpp - Fewer and wider loads and stores ---------------===//
//
// Takes a module with folded addresses, so that neighbours have the same base.
// Within each block, a load is dropped if an earlier load or store has its
// value, and accesses that fill an aligned 2 to 16 bytes become one vector:
// loads at the first of them, stores at the last.
//
// Nothing crosses an instruction that may touch its bytes or that orders
// memory. Only a bounded number of those are searched, so the time is linear.
//
//===----------------------------------------------------------------------===//

#include "PtxOpt/Analysis/PTX/Access.h"
#include "PtxOpt/Analysis/PTX/SharedVariables.h"
#include "PtxOpt/Transforms/PTX/Passes.h"
#include "Simplify.h"
#include "mlir/IR/Threading.h"
#include "llvm/ADT/MapVector.h"

namespace ptxopt::ptx {
#define GEN_PASS_DEF_MERGEACCESSES
#include "PtxOpt/Transforms/PTX/Passes.h.inc"
} // namespace ptxopt::ptx

using namespace ptxopt;
using namespace ptxopt::ptx;

namespace {
/// The instructions of a block that touch or order memory, numbered in order.
class Timeline {
public:
  Timeline(Block &block, AliasAnalysis &aliases);

  unsigned size() const { return events.size(); }
  /// Null once it has been removed.
  Inst operator[](unsigned time) const { return events[time]; }
  /// Whether `access` could move over everything between the two times.
  bool isClear(Inst access, unsigned from, unsigned to) const;
  void replace(unsigned time, Inst replacement) {
    std::exchange(events[time], replacement)->erase();
  }

private:
  AliasAnalysis &aliases;
  SmallVector<Inst> events;
  /// The times of all but the plain loads.
  SmallVector<unsigned> changes;
};

class Vectorizer {
public:
  Vectorizer(Timeline &timeline, AliasAnalysis &aliases)
      : timeline(timeline), aliases(aliases) {}
  void run();

private:
  void mergeRuns(ArrayRef<unsigned> group, unsigned size);
  void merge(ArrayRef<unsigned> run);
  bool isAligned(Inst access, unsigned size);

  Timeline &timeline;
  AliasAnalysis &aliases;
  /// By base: the offset and size of its widest access that always runs. That
  /// one would fault unless it were aligned.
  DenseMap<Value, std::pair<int64_t, unsigned>> widest;
};
} // namespace

Timeline::Timeline(Block &block, AliasAnalysis &aliases) : aliases(aliases) {
  for (Inst inst : getInsts(block)) {
    if (!(inst.getInfo().traits &
          (InstructionInfo::Reads | InstructionInfo::Writes |
           InstructionInfo::Orders)) ||
        (inst.is(Opcode::Ld) && (inst.has(Mod::Param) || inst.has(Mod::Const))))
      continue;
    if (!inst.isRemovable())
      changes.push_back(events.size());
    events.push_back(inst);
  }
}

bool Timeline::isClear(Inst access, unsigned from, unsigned to) const {
  constexpr unsigned maxSearched = 64;
  auto isHarmless = [&](unsigned time) {
    Inst other = events[time];
    if (!other)
      return true;
    uint16_t traits = other.getTraits();
    if (traits & InstructionInfo::Orders)
      return false;
    if (access.isInvariantLoad() || other.isInvariantLoad())
      return true;
    return !(traits & InstructionInfo::Volatile) &&
           !aliases.mayAlias(access, other);
  };
  if (access.is(Opcode::St))
    return to - from <= maxSearched &&
           llvm::all_of(llvm::seq(std::min(from + 1, to), to), isHarmless);
  const unsigned *first = llvm::upper_bound(changes, from);
  const unsigned *last = std::lower_bound(first, changes.end(), to);
  return last - first <= maxSearched && std::all_of(first, last, isHarmless);
}

static ValueRange getData(Inst access) {
  if (access.is(Opcode::Ld))
    return access->getResults();
  return access.getSources(1);
}

static bool removeRepeatedLoads(Timeline &timeline) {
  struct Element {
    unsigned time, lane;
  };
  DenseMap<std::pair<Value, int64_t>, Element> latest;
  bool changed = false;
  for (unsigned time = 0; time < timeline.size(); ++time) {
    Inst access = timeline[time];
    if (!isPlainAccess(access))
      continue;
    unsigned bits = getBitWidth(access.getType());
    auto getKey = [&](unsigned lane) {
      return std::pair(access.getSource(0),
                       access.getOffset() + int64_t(lane * bits / 8));
    };

    SmallVector<Value, 4> values;
    for (unsigned lane = 0; lane < access->getNumResults(); ++lane) {
      auto found = latest.find(getKey(lane));
      if (found == latest.end())
        break;
      Inst earlier = timeline[found->second.time];
      // A byte's value depends on how it is extended.
      bool isSameData = getBitWidth(earlier.getType()) == bits &&
                        (bits > 8 || (earlier.is(Opcode::Ld) &&
                                      earlier.getType() == access.getType()));
      if (isSameData && earlier.getSpace() == access.getSpace() &&
          (!earlier.getGuard() || earlier.getGuard() == access.getGuard()) &&
          timeline.isClear(access, found->second.time, time))
        values.push_back(getData(earlier)[found->second.lane]);
    }
    if (values.size() == access.getVectorSize()) {
      access->replaceAllUsesWith(values);
      timeline.replace(time, nullptr);
      changed = true;
      continue;
    }
    for (unsigned lane = 0; lane < access.getVectorSize(); ++lane)
      latest[getKey(lane)] = {time, lane};
  }
  return changed;
}

/// `run` holds the times of adjacent accesses, by rising address.
void Vectorizer::merge(ArrayRef<unsigned> run) {
  Inst lowest = timeline[run.front()];
  bool isLoad = lowest.is(Opcode::Ld);
  unsigned meeting = isLoad ? *llvm::min_element(run) : *llvm::max_element(run);
  SmallVector<Value, 4> data;
  for (unsigned time : run) {
    if (!timeline.isClear(timeline[time], std::min(time, meeting),
                          std::max(time, meeting)))
      return;
    llvm::append_range(data, getData(timeline[time]));
  }

  InstSpec spec = lowest.getSpec();
  spec.modifiers.replace(lowest.get(Field::Vector),
                         data.size() == 2 ? Mod::V2 : Mod::V4);
  spec.resultTypes.clear();
  if (!isLoad)
    spec.sources[1] = Source(ValueRange(data));
  Inst vector = InstBuilder(timeline[meeting]).inst(spec);
  for (auto [old, result] : llvm::zip(data, vector->getResults()))
    old.replaceAllUsesWith(result);
  for (unsigned time : run)
    timeline.replace(time, time == meeting ? vector : Inst());
}

bool Vectorizer::isAligned(Inst access, unsigned size) {
  if (auto [offset, alignment] = widest.lookup(access.getSource(0));
      alignment >= size)
    return (access.getOffset() - offset) % size == 0;
  llvm::KnownBits low = aliases.getFacts()
                            .get(access.getSource(0))
                            .getBits()
                            .trunc(llvm::Log2_32(size));
  return low.isConstant() &&
         (low.getConstant().getZExtValue() + access.getOffset()) % size == 0;
}

/// Makes vectors of `size` bytes from `group`, which is sorted by offset.
void Vectorizer::mergeRuns(ArrayRef<unsigned> group, unsigned size) {
  for (; !group.empty(); group = group.drop_front()) {
    Inst first = timeline[group.front()];
    if (!first || getAccessSize(first) >= size)
      continue;
    SmallVector<unsigned, 4> run;
    int64_t end = first.getOffset();
    for (unsigned time : group.take_front(4)) {
      if (!timeline[time] || timeline[time].getOffset() != end ||
          end - first.getOffset() >= size)
        break;
      run.push_back(time);
      end += getAccessSize(timeline[time]);
    }
    if (end - first.getOffset() != size)
      continue;
    unsigned numElements = 8 * size / getBitWidth(first.getType());
    if (numElements <= 4 && isAligned(first, size))
      merge(run);
  }
}

void Vectorizer::run() {
  // An access repeats in each tile or iteration; each repeat joins a new group.
  using Kind = std::tuple<Value, Value, uint64_t>;
  llvm::MapVector<std::pair<Kind, unsigned>, SmallVector<unsigned, 4>> groups;
  DenseMap<std::pair<Kind, int64_t>, unsigned> repeats;
  for (unsigned time = 0; time < timeline.size(); ++time) {
    Inst access = timeline[time];
    if (access && isPlainAccess(access) && !access.getGuard() &&
        (access.is(Opcode::St) || !access->use_empty()))
      if (auto &known = widest[access.getSource(0)];
          getAccessSize(access) > known.second)
        known = {access.getOffset(), getAccessSize(access)};
    if (!access || !isPlainAccess(access) || access.has(Mod::L2CacheHint) ||
        getBitWidth(access.getType()) < (access.is(Opcode::Ld) ? 8 : 16))
      continue;
    // What must agree, as digits; there are at most five such modifiers.
    uint64_t spelling =
        access.is(Opcode::Ld) + getBitWidth(access.getType()) +
        2 * (getBitWidth(access.getType()) == 8 && isSigned(access.getType()));
    for (Mod mod : access.getModifiers())
      if (!isIn(mod, Field::Type) && !isIn(mod, Field::Vector))
        spelling = spelling * numMods + unsigned(mod);
    Kind kind(access.getSource(0), access.getGuard(), spelling);
    groups[{kind, repeats[{kind, access.getOffset()}]++}].push_back(time);
  }

  for (auto &group : llvm::make_second_range(groups)) {
    llvm::sort(group, [&](unsigned a, unsigned b) {
      return timeline[a].getOffset() < timeline[b].getOffset();
    });
    for (unsigned size : {16, 8, 4, 2})
      mergeRuns(group, size);
  }
}

static void mergeAccesses(FuncOp function, const SymbolTable &symbols) {
  AliasAnalysis aliases(function, symbols);
  std::vector<Timeline> timelines;
  bool removedLoads = false;
  for (Block &block : function.getBody())
    removedLoads |= removeRepeatedLoads(timelines.emplace_back(block, aliases));

  // Loads are the only values freed from here on, and nothing is known of
  // those that can be merged.
  if (removedLoads)
    aliases.forgetFacts();
  for (Timeline &timeline : timelines)
    Vectorizer(timeline, aliases).run();
  if (removedLoads)
    simplifyFunction(function);
}

/// The variables that lie on a vector's boundary in every kernel anyway are
/// marked as aligned, so no kernel's shared memory grows.
static void raiseSharedAlignment(ModuleOp module, const SymbolTable &symbols) {
  constexpr uint64_t vectorSize = 16;
  static_assert(vectorSize <= dynamicSharedAlignment);
  SharedVariables shared(module, symbols);
  llvm::MapVector<GlobalOp, uint64_t> alignments;
  for (auto [node, function] : llvm::enumerate(shared.getCalls().functions)) {
    if (!FuncOp(function).getKernel())
      continue;
    uint64_t offset = 0;
    for (GlobalOp variable : shared.getReachable(node)) {
      offset = variable.isExternal() || variable.getScratch()
                   ? 0
                   : llvm::alignTo(offset, variable.getAlignment());
      uint64_t &alignment =
          alignments.try_emplace(variable, vectorSize).first->second;
      alignment = llvm::MinAlign(alignment, offset);
      offset += variable.getSize();
    }
  }
  for (auto [variable, alignment] : alignments)
    if (alignment > variable.getAlignment())
      variable.setAlignment(alignment);
}

namespace {
struct MergeAccessesPass : ptx::impl::MergeAccessesBase<MergeAccessesPass> {
  using Base::Base;
  void runOnOperation() override {
    SymbolTable symbols(getOperation());
    if (!relocatable)
      raiseSharedAlignment(getOperation(), symbols);
    parallelForEach(&getContext(), getOperation().getOps<FuncOp>(),
                    [&](FuncOp function) { mergeAccesses(function, symbols); });
  }
};
} // namespace

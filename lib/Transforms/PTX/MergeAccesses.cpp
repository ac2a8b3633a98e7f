//===- MergeAccesses.cpp - Fewer and wider loads and stores ---------------===//
//
// Takes a module with folded addresses, so that neighbours have the same base.
// Needless accesses go first; see RemoveAccesses.cpp. Then, within each block,
// accesses that fill an aligned 2 to 16 bytes become one vector: loads at the
// first of them, stores at the last.
//
// Nothing crosses an instruction that may touch its bytes or that orders
// memory. Only a bounded number of those are searched, so the time is linear.
//
//===----------------------------------------------------------------------===//

#include "PtxOpt/Analysis/PTX/SharedVariables.h"
#include "PtxOpt/Transforms/PTX/Passes.h"
#include "Simplify.h"
#include "Timeline.h"
#include "mlir/IR/Threading.h"
#include "llvm/ADT/MapVector.h"

namespace ptxopt::ptx {
#define GEN_PASS_DEF_MERGEACCESSES
#include "PtxOpt/Transforms/PTX/Passes.h.inc"
} // namespace ptxopt::ptx

using namespace ptxopt;
using namespace ptxopt::ptx;

namespace {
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

/// `run` holds the times of adjacent accesses, by rising address.
void Vectorizer::merge(ArrayRef<unsigned> run) {
  Inst lowest = timeline[run.front()];
  bool isLoad = lowest.is(Opcode::Ld);
  unsigned meeting = isLoad ? *llvm::min_element(run) : *llvm::max_element(run);
  SmallVector<Value, 4> data;
  for (unsigned time : run) {
    if (!timeline.isClear(timeline[time], std::min(time, meeting) + 1,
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
  if (auto [offset, alignment] = widest.lookup(getAddressBase(access));
      alignment >= size)
    return (access.getOffset() - offset) % size == 0;
  llvm::KnownBits low = aliases.getFacts()
                            .get(getAddressBase(access))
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
      if (auto &known = widest[getAddressBase(access)];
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
    Kind kind(getAddressBase(access), access.getGuard(), spelling);
    groups[{kind, repeats[{kind, access.getOffset()}]++}].push_back(time);
  }

  for (auto &group : llvm::make_second_range(groups)) {
    llvm::sort(group, [&](unsigned a, unsigned b) {
      return timeline[a].getOffset() < timeline[b].getOffset();
    });
    // A load from a constant bank gives at most two words.
    bool isConstant = timeline[group[0]].has(Mod::Const);
    for (unsigned size = isConstant ? 8 : 16; size > 1; size /= 2)
      mergeRuns(group, size);
  }
}

static void mergeAccesses(FuncOp function, const SymbolTable &symbols) {
  AliasAnalysis aliases(function, symbols);
  if (function.isExternal())
    return;
  ControlFlow flow(function.getBody());
  std::vector<Timeline> timelines;
  for (Block *block : flow.getBlocks())
    timelines.emplace_back(*block, aliases);
  bool removedAny = removeAccesses(flow, timelines);

  // Loads are the only values freed from here on, and nothing is known of
  // those that can be merged.
  if (removedAny)
    aliases.forgetFacts();
  for (Timeline &timeline : timelines)
    Vectorizer(timeline, aliases).run();
  if (removedAny)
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

/// The same for the constant variables that lie on a pair's boundary.
static void raiseConstantAlignment(ModuleOp module) {
  constexpr uint64_t pairSize = 8;
  uint64_t offset = 0;
  for (GlobalOp variable : module.getOps<GlobalOp>()) {
    if (variable.getStateSpace() != Mod::Const)
      continue;
    offset = llvm::alignTo(offset, variable.getAlignment());
    if (offset % pairSize == 0 && variable.getAlignment() < pairSize)
      variable.setAlignment(pairSize);
    offset += variable.getSize();
  }
}

namespace {
struct MergeAccessesPass : ptx::impl::MergeAccessesBase<MergeAccessesPass> {
  using Base::Base;
  void runOnOperation() override {
    SymbolTable symbols(getOperation());
    if (!relocatable) {
      raiseSharedAlignment(getOperation(), symbols);
      raiseConstantAlignment(getOperation());
    }
    parallelForEach(&getContext(), getOperation().getOps<FuncOp>(),
                    [&](FuncOp function) { mergeAccesses(function, symbols); });
  }
};
} // namespace

//===- AssignSpillSlots.cpp - Place spilled values in memory --------------===//
//
// Needs `spill` and `reload`, and leaves stores and loads.
//
// Slots that are never live together share a word. The busiest words go to
// shared memory, where a word is a column with one bank for each lane, as far
// as that costs no resident block. The rest go to the stack. Takes n log n time.
//
//===----------------------------------------------------------------------===//

#include "LiveRanges.h"
#include "PtxOpt/Analysis/BlockFrequency.h"
#include "PtxOpt/Dialect/SASS/Builder.h"
#include "PtxOpt/Transforms/SASS/Registers/Passes.h"
#include "PtxOpt/Transforms/SASS/Registers/Patterns.h"
#include "RegisterLimits.h"

#include <queue>

namespace ptxopt::sass {
#define GEN_PASS_DEF_ASSIGNSPILLSLOTS
#include "PtxOpt/Transforms/SASS/Registers/Passes.h.inc"
} // namespace ptxopt::sass

using namespace ptxopt;
using namespace ptxopt::sass;
using SM = Multiprocessor;

/// Tells accesses to slots from those to the user's variables.
static constexpr uint16_t spillObject = 0xffff;

namespace {
class LowerSlotAccess : public RewritePattern {
public:
  LowerSlotAccess(MLIRContext *context, Opcode root,
                  function_ref<SlotAddress(Value)> getAddress)
      : RewritePattern(getTableOpName(context, getInfo(root)).getStringRef(),
                       /*benefit=*/1, context),
        getAddress(getAddress) {}

  LogicalResult matchAndRewrite(Operation *op,
                                PatternRewriter &rewriter) const override {
    bool isStore = Inst(op).is(Opcode::SPILL);
    auto [base, offset] =
        getAddress(isStore ? op->getResult(0) : op->getOperand(0));
    bool isShared = base.operand.isRegister();
    InstSpec spec(isStore ? (isShared ? Opcode::STS : Opcode::STL)
                          : (isShared ? Opcode::LDS : Opcode::LDL),
                  {}, {base, Source(), Operand::immediate(offset)});
    spec.object = spillObject;
    if (!isStore) {
      rewriter.replaceOp(op, Inst::create(rewriter, op->getLoc(), spec));
      return success();
    }
    // The slot stays, for the loads and block arguments that still name it.
    spec.sources[3] = op->getOperand(0);
    Inst::create(rewriter, op->getLoc(), spec);
    return success();
  }

private:
  function_ref<SlotAddress(Value)> getAddress;
};

/// The word of memory that each slot takes.
class SlotColoring {
public:
  explicit SlotColoring(const Liveness &liveness);

  unsigned getWord(Value slot) const {
    return words[groups.getPlace(liveness.getId(slot)).group];
  }
  /// Whether `spill` stores what its slot already holds.
  bool isRedundant(Inst spill) const;

  SmallVector<Inst> spills, reloads;
  unsigned numWords = 0;

private:
  void joinSlots();
  void colorGroups();

  const Liveness &liveness;
  ValueGroups groups;
  SmallVector<unsigned> words;
};
} // namespace

void sass::populateSpillSlotPatterns(
    RewritePatternSet &patterns, function_ref<SlotAddress(Value)> getAddress) {
  for (Opcode root : {Opcode::SPILL, Opcode::RELOAD})
    patterns.add<LowerSlotAccess>(patterns.getContext(), root, getAddress);
}

SlotColoring::SlotColoring(const Liveness &liveness)
    : liveness(liveness), groups(computeLiveRanges(liveness)),
      words(liveness.getNumValues()) {
  for (Block *block : liveness.getFlow().getBlocks())
    for (Inst inst : getInsts(*block)) {
      if (inst.is(Opcode::SPILL))
        spills.push_back(inst);
      if (inst.is(Opcode::RELOAD))
        reloads.push_back(inst);
    }
  joinSlots();
  colorGroups();
}

void SlotColoring::joinSlots() {
  const ControlFlow &flow = liveness.getFlow();
  for (unsigned block = 0; block < flow.size(); ++block)
    if (!liveness.getPassed(block).empty())
      for (auto [use, argument] :
           llvm::zip(liveness.getPassed(block),
                     liveness.getArguments(flow.getSuccessors(block)[0])))
        if (liveness.getFile(argument) == RegisterFile::Spill &&
            !groups.join(use.id, argument))
          llvm::reportFatalInternalError("a passed spill slot is still live");
  for (Inst spill : spills)
    if (Inst reload = getDefiningInst(spill->getOperand(0), Opcode::RELOAD);
        reload && reload->getNextNode() == spill)
      groups.join(liveness.getId(reload->getOperand(0)),
                  liveness.getId(spill->getResult(0)));
}

void SlotColoring::colorGroups() {
  SmallVector<std::tuple<unsigned, unsigned, unsigned>> hulls;
  for (auto [index, group] : llvm::enumerate(groups.getGroups()))
    if (!group.members.empty() &&
        liveness.getFile(group.members[0]) == RegisterFile::Spill) {
      ArrayRef<Segment> segments = group.lanes[0].getSegments();
      hulls.emplace_back(segments.front().begin, segments.back().end, index);
    }
  llvm::sort(hulls);
  // Each word, by the position from which it is free.
  using Lease = std::pair<unsigned, unsigned>;
  std::priority_queue<Lease, SmallVector<Lease>, std::greater<>> leases;
  for (auto [begin, end, index] : hulls) {
    if (!leases.empty() && leases.top().first <= begin) {
      words[index] = leases.top().second;
      leases.pop();
    } else {
      words[index] = numWords++;
    }
    leases.emplace(end, words[index]);
  }
}

bool SlotColoring::isRedundant(Inst spill) const {
  Inst reload = getDefiningInst(spill->getOperand(0), Opcode::RELOAD);
  return reload && reload->getNextNode() == spill &&
         getWord(reload->getOperand(0)) == getWord(spill->getResult(0));
}

/// Computes the shared address of this thread's first slot at the function's
/// entry, behind the user's memory, and makes room for `bytes` there.
static Value createSharedBase(FuncOp function, unsigned bytes) {
  constexpr unsigned blockSizeOffset = 0, dynamicSizeOffset = 0x2c;
  sass::Builder builder(function.getContext());
  builder.setInsertionPointToStart(&function.getBody().front());
  builder.setLocation(function.getLoc());
  auto read = [&](Mod special) {
    return builder.compute(Opcode::S2R, special, {});
  };
  auto getBlockSize = [](unsigned axis) {
    return Source(Operand::constant(0, blockSizeOffset + 4 * axis));
  };
  Source row =
      builder.mul(read(Mod::SR_TID_Z), getBlockSize(1), read(Mod::SR_TID_Y));
  Source thread = builder.mul(row, getBlockSize(0), read(Mod::SR_TID_X));
  Source start = imm(SM::reservedSharedBytes + function.getSharedBytes() +
                     sharedSlotPadding - 1);
  if (function.getDynamicShared())
    start = builder.add(start, Operand::constant(0, dynamicSizeOffset));
  start = builder.bitAnd(start, imm(-sharedSlotPadding));
  Source window = builder.mul(read(Mod::SR_CGACTAID), imm(1 << 24), start);
  function.setSharedBytes(function.getSharedBytes() + sharedSlotPadding + bytes);
  return builder.toRegister(builder.mul(thread, imm(4), window));
}

static void eraseSlotArguments(const ControlFlow &flow) {
  auto isSlot = [](Value value) { return getFile(value) == RegisterFile::Spill; };
  for (Block *block : flow.getBlocks())
    if (block->getNumSuccessors() == 1) {
      Inst branch = getTerminator(block);
      auto kept = branch.getSpec().successors[0].arguments;
      llvm::erase_if(kept, isSlot);
      branch.setSuccessorArguments(0, kept);
    }
  for (Block *block : flow.getBlocks())
    block->eraseArguments(isSlot);
}

namespace {
struct AssignSpillSlotsPass
    : sass::impl::AssignSpillSlotsBase<AssignSpillSlotsPass> {
  using AssignSpillSlotsBase::AssignSpillSlotsBase;

  void runOnOperation() override {
    FuncOp function = getOperation();
    if (llvm::none_of(function.getBody().getOps<Inst>(),
                      [](Inst inst) { return inst.is(Opcode::SPILL); }))
      return markAllAnalysesPreserved();
    ControlFlow flow(function.getBody());
    if (failed(verifyEdgesAreSplit(function, flow)))
      return signalPassFailure();
    Liveness liveness(flow);
    SlotColoring coloring(liveness);

    SmallVector<Inst> accesses;
    llvm::SmallPtrSet<Operation *, 8> redundant;
    for (Inst spill : coloring.spills) {
      if (!coloring.isRedundant(spill))
        accesses.push_back(spill);
      else if (spill->getOperand(0).hasOneUse())
        redundant.insert(spill->getPrevNode());
    }
    llvm::copy_if(coloring.reloads, std::back_inserter(accesses),
                  [&](Inst reload) { return !redundant.contains(reload); });

    SmallVector<SlotAddress> addresses = placeWords(flow, coloring, accesses);
    auto getAddress = [&](Value slot) { return addresses[coloring.getWord(slot)]; };
    countLocalBytes(accesses, getAddress);
    RewritePatternSet patterns(&getContext());
    populateSpillSlotPatterns(patterns, getAddress);
    applyPatternsTo(std::move(patterns), accesses);

    for (Inst spill : coloring.spills)
      spill->dropAllReferences();
    for (Inst reload : coloring.reloads)
      if (redundant.contains(reload))
        reload.erase();
    eraseSlotArguments(flow);
    for (Inst spill : coloring.spills)
      spill.erase();
  }

  static Value getSlot(Inst access) {
    return access.is(Opcode::SPILL) ? access->getResult(0) : access->getOperand(0);
  }

  SmallVector<SlotAddress> placeWords(const ControlFlow &flow,
                                      const SlotColoring &coloring,
                                      ArrayRef<Inst> accesses) {
    FuncOp function = getOperation();
    SmallVector<float> frequencies = estimateBlockFrequencies(flow);
    SmallVector<float> traffic(coloring.numWords, 0);
    for (Inst access : accesses)
      traffic[coloring.getWord(getSlot(access))] +=
          frequencies[flow.getIndex(access->getBlock())];
    auto words = llvm::to_vector(llvm::seq(coloring.numWords));
    llvm::stable_sort(words,
                      [&](unsigned a, unsigned b) { return traffic[a] > traffic[b]; });

    unsigned numShared =
        shared ? std::min(getSharedSlotCapacity(function), coloring.numWords) : 0;
    unsigned stride =
        4 * SM::warpSize * LaunchLimits(function).resources.getNumWarps();
    Value base = numShared ? createSharedBase(function, numShared * stride) : Value();
    unsigned frame = llvm::alignTo(function.getFrameBytes(), 4);
    SmallVector<SlotAddress> addresses(coloring.numWords);
    for (auto [rank, word] : llvm::enumerate(words)) {
      if (rank < numShared) {
        addresses[word] = {base, unsigned(rank) * stride};
      } else {
        addresses[word] = {Operand::stackPointer(), frame};
        frame += 4;
      }
    }
    function.setFrameBytes(frame);
    return addresses;
  }

  void countLocalBytes(ArrayRef<Inst> accesses,
                       function_ref<SlotAddress(Value)> getAddress) {
    unsigned stored = 0, loaded = 0;
    for (Inst access : accesses)
      if (!getAddress(getSlot(access)).base.operand.isRegister())
        (access.is(Opcode::SPILL) ? stored : loaded) += 4;
    getOperation().setSpillStoreBytes(stored);
    getOperation().setSpillLoadBytes(loaded);
  }
};
} // namespace

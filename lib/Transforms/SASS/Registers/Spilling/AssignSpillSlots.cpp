//===- AssignSpillSlots.cpp - Place spilled values in memory --------------===//
//
// Needs `spill` and `reload`, and leaves stores and loads.
//
// The busiest slots go to shared memory, as columns in which no two lanes meet
// in a bank, as far as that costs no resident block. The rest go to the stack.
// The halves of a 64-bit value travel together. Takes n log n time.
//
//===----------------------------------------------------------------------===//

#include "PtxOpt/Analysis/Decisions.h"
#include "PtxOpt/Analysis/SASS/MemoryOrder.h"
#include "PtxOpt/Dialect/SASS/Scratch.h"
#include "PtxOpt/Dialect/SASS/Stage.h"
#include "PtxOpt/Dialect/SASS/Views.h"
#include "PtxOpt/Support/ModuleTarget.h"
#include "PtxOpt/Transforms/SASS/Registers/Passes.h"
#include "PtxOpt/Transforms/SASS/Registers/Patterns.h"
#include "PtxOpt/Transforms/SASS/Utils/Remarks.h"
#include "PtxOpt/Transforms/Utils/Edges.h"
#include "PtxOpt/Transforms/Utils/PatternDrivers.h"
#include "llvm/ADT/Statistic.h"
#include "llvm/Support/DebugLog.h"

namespace ptxopt::sass {
#define GEN_PASS_DEF_ASSIGNSPILLSLOTS
#include "PtxOpt/Transforms/SASS/Registers/Passes.h.inc"
} // namespace ptxopt::sass

using namespace ptxopt;
using namespace ptxopt::sass;
using SM = Multiprocessor;

#define DEBUG_TYPE "sass-assign-spill-slots"

STATISTIC(numSharedWords, "Spilled words in shared memory");
STATISTIC(numLocalWords, "Spilled words on the stack");

/// Computes the shared address of this thread's first slot at the function's
/// entry, behind the user's memory, and makes room to align it.
static Value createSharedBase(FuncOp function, unsigned bytesPerThread,
                              PatternRewriter &rewriter) {
  sass::Builder builder(function.getContext());
  builder.setListener(rewriter.getListener());
  builder.setInsertionPointToStart(&function.getBody().front());
  builder.setLocation(function.getLoc());
  auto read = [&](Mod special) {
    return builder.compute(Opcode::S2R, special, {});
  };
  auto getBlockSize = [](unsigned axis) {
    return Source(Operand::constant(0, DriverBank::blockSize + 4 * axis));
  };
  Source row =
      builder.mul(read(Mod::SR_TID_Z), getBlockSize(1), read(Mod::SR_TID_Y));
  Source thread = builder.mul(row, getBlockSize(0), read(Mod::SR_TID_X));
  const TargetInfo &target = getTarget(function);
  Source window = getScratchOffset(builder, target.firstSharedAddress +
                                                function.getSharedBytes() +
                                                scratchAlignment - 1);
  if (target.hasClusters)
    window = builder.mul(read(Mod::SR_CGACTAID), imm(1 << 24), window);
  function.setSharedBytes(function.getSharedBytes() + scratchAlignment);
  return builder.toRegister(builder.mul(thread, imm(bytesPerThread), window));
}

/// Takes `argument` out of its block and off the edges to it.
static void eraseArgument(BlockArgument argument, PatternRewriter &rewriter) {
  for (BlockOperand &edge : argument.getOwner()->getUses())
    rewriter.modifyOpInPlace(edge.getOwner(), [&] {
      getForwardedOperands(edge).erase(argument.getArgNumber());
    });
  // Other arguments that it is passed to go the same way.
  argument.dropAllUses();
  argument.getOwner()->eraseArgument(argument.getArgNumber());
}

namespace {
/// Slots that hand their contents to each other, by block arguments or by a
/// reload that is spilled again. They are one word, and are lowered together:
/// a spill whose reloads went first would look dead.
struct Web {
  Web(SpillOp start, const SpillFrame &frame);

  SmallVector<SpillOp> spills;
  SmallVector<ReloadOp> reloads;
  SmallVector<BlockArgument> arguments;
};

/// Decides where the cell of a spill lies, unless that is settled, and turns
/// the accesses of its web into stores and loads.
class AssignSlot : public OpRewritePattern<SpillOp> {
public:
  AssignSlot(MLIRContext *context, SpillFrame &frame)
      : Base(context), frame(frame) {}

  LogicalResult matchAndRewrite(SpillOp spill,
                                PatternRewriter &rewriter) const override {
    auto function = cast<FuncOp>(spill->getParentOp());
    auto [number, lane] = frame.getWord(spill);
    const SpillFrame::Cell &cell = frame.getCell(number);
    rewriter.startOpModification(function);
    if (!cell.space)
      place(function, number, rewriter);
    lower(function, Web(spill, frame), *cell.space,
          cell.offset + lane * cell.step, rewriter);
    rewriter.finalizeOpModification(function);
    return success();
  }

private:
  void place(FuncOp function, unsigned number, PatternRewriter &rewriter) const;
  void lower(FuncOp function, const Web &web, Space space, unsigned offset,
             PatternRewriter &rewriter) const;

  SpillFrame &frame;
};

/// Makes one access of two neighbours that touch both words of a cell.
class MergeHalves : public OpRewritePattern<Inst> {
public:
  MergeHalves(MLIRContext *context, const SpillFrame &frame)
      : Base(context), frame(frame) {}

  static bool isWordAccess(Operation *op) {
    return op && Inst(op).getProperties().object == SpillObject &&
           !Inst(op).has(Mod::B64);
  }

  LogicalResult matchAndRewrite(Inst first,
                                PatternRewriter &rewriter) const override {
    Inst low = first, high(first->getNextNode());
    if (!isWordAccess(low) || !isWordAccess(high) ||
        low.getOpcode() != high.getOpcode())
      return failure();
    if (getAccessOffset(low) > getAccessOffset(high))
      std::swap(low, high);
    if (getAccessOffset(high) != getAccessOffset(low) + 4 ||
        !frame.hasWideCell(low.getInfo().space, getAccessOffset(low)))
      return failure();
    InstSpec spec = low.getSpec();
    spec.instruction.set(Field::Size, Mod::B64);
    if (low->getNumResults())
      spec.addDest(0);
    else
      spec.sources[dataSlot].values.push_back(
          high.getSource(dataSlot).getValue());
    Inst wide = Inst::create(rewriter, first.getLoc(), spec);
    ResultRange words = wide->getResults();
    rewriter.replaceOp(low, words.take_front(words.size() / 2));
    rewriter.replaceOp(high, words.take_back(words.size() / 2));
    return success();
  }

private:
  /// Of `sts` and `stl` alike.
  static constexpr unsigned dataSlot = OffsetSlot + 1;

  const SpillFrame &frame;
};
} // namespace

Web::Web(SpillOp start, const SpillFrame &frame) {
  llvm::SmallSetVector<Value, 8> slots;
  slots.insert(getSlot(start));
  for (unsigned next = 0; next < slots.size(); ++next) {
    Value slot = slots[next];
    if (auto argument = dyn_cast<BlockArgument>(slot)) {
      arguments.push_back(argument);
      for (OpOperand *passed : getIncomingOperands(argument))
        slots.insert(passed->get());
    } else if (auto spill = slot.getDefiningOp<SpillOp>()) {
      spills.push_back(spill);
      if (frame.isRedundant(spill))
        slots.insert(getSlot(Inst(spill->getPrevNode())));
    }
    for (OpOperand &use : slot.getUses()) {
      if (BlockArgument argument = getReceivingArgument(use))
        slots.insert(argument);
      if (auto reload = dyn_cast<ReloadOp>(use.getOwner())) {
        reloads.push_back(reload);
        if (frame.isRedundant(reload->getNextNode()))
          slots.insert(getSlot(Inst(reload->getNextNode())));
      }
    }
  }
}

void AssignSlot::place(FuncOp function, unsigned number,
                       PatternRewriter &rewriter) const {
  const SpillFrame::Cell &cell = frame.getCell(number);
  bool isShared = cell.width >= frame.getColumnWidth() &&
                  frame.countBusierWords(number) + cell.width <=
                      frame.getSpareSharedWords();
  LDBG() << "a cell with traffic " << llvm::formatv("{0:f1}", cell.traffic)
         << " goes to " << (isShared ? "shared" : "local") << " memory";
  if (isShared) {
    if (!frame.getSharedBase())
      frame.setSharedBase(
          createSharedBase(function, 4 * frame.getColumnWidth(), rewriter));
    frame.placeInColumns(number);
    function.setSharedBytes(function.getSharedBytes() +
                            cell.width * frame.getColumnBytes());
    numSharedWords += cell.width;
    return;
  }
  unsigned bytes = 4 * cell.width;
  frame.placeOnStack(number, llvm::alignTo(function.getFrameBytes(), bytes));
  function.setFrameBytes(cell.offset + bytes);
  numLocalWords += cell.width;
}

void AssignSlot::lower(FuncOp function, const Web &web, Space space,
                       unsigned offset, PatternRewriter &rewriter) const {
  bool isShared = space == Space::Shared;
  Source base =
      isShared ? Source(frame.getSharedBase()) : Operand::stackPointer();
  auto createAccess = [&](Inst at, Opcode opcode, ArrayRef<Source> data) {
    SmallVector<Source, 4> sources = {base, Source(),
                                      Operand::immediate(offset)};
    llvm::append_range(sources, data);
    InstSpec spec(opcode, {}, sources);
    spec.object = SpillObject;
    rewriter.setInsertionPoint(at);
    return Inst::create(rewriter, at.getLoc(), spec);
  };

  unsigned numStores = 0, numLoads = 0;
  for (SpillOp spill : web.spills) {
    if (frame.isRedundant(spill)) {
      spill->dropAllReferences();
      continue;
    }
    createAccess(spill, isShared ? Opcode::STS : Opcode::STL, spill.getValue());
    ++numStores;
  }
  for (ReloadOp reload : web.reloads) {
    if (reload->use_empty() && frame.isRedundant(reload->getNextNode())) {
      rewriter.eraseOp(reload);
      continue;
    }
    rewriter.replaceOp(
        reload, createAccess(reload, isShared ? Opcode::LDS : Opcode::LDL, {}));
    ++numLoads;
  }
  for (BlockArgument argument : web.arguments)
    eraseArgument(argument, rewriter);
  for (SpillOp spill : web.spills)
    rewriter.eraseOp(spill);
  if (!isShared) {
    function.setSpillStoreBytes(function.getSpillStoreBytes() + 4 * numStores);
    function.setSpillLoadBytes(function.getSpillLoadBytes() + 4 * numLoads);
  }
}

void sass::populateSpillSlotPatterns(RewritePatternSet &patterns,
                                     SpillFrame &frame) {
  patterns.add<AssignSlot, MergeHalves>(patterns.getContext(), frame);
}

namespace {
struct AssignSpillSlotsPass
    : sass::impl::AssignSpillSlotsBase<AssignSpillSlotsPass> {
  using AssignSpillSlotsBase::AssignSpillSlotsBase;

  void runOnOperation() override {
    if (failed(advanceStage(getOperation(), Stage::SlotsAssigned)))
      return signalPassFailure();
    FuncOp function = getOperation();
    if (function.getOps<SpillOp>().empty())
      return markAllAnalysesPreserved();
    markAnalysesPreserved<ControlFlow>();
    if (failed(verifyEdgesAreSplit(function, getAnalysis<ControlFlow>())))
      return signalPassFailure();

    unsigned capacity = shared ? getSharedSlotCapacity(function) : 0;
    SpillFrame frame(function, getAnalysis<Liveness>(), capacity);
    if (greedy) {
      RewritePatternSet patterns(&getContext());
      populateSpillSlotPatterns(patterns, frame);
      if (failed(applyPatternsToFixpoint(std::move(patterns), function)))
        signalPassFailure();
    } else {
      applyBusiestFirst(frame);
    }
    report(frame, capacity);
  }

  void applyBusiestFirst(SpillFrame &frame) {
    MLIRContext *context = &getContext();
    applyPatternsInOrder(
        {context, std::make_unique<AssignSlot>(context, frame)},
        frame.getSpills());
    SmallVector<Operation *> accesses;
    llvm::copy_if(llvm::make_pointer_range(getOperation().getBody().getOps()),
                  std::back_inserter(accesses), MergeHalves::isWordAccess);
    applyPatternsInOrder(
        {context, std::make_unique<MergeHalves>(context, frame)}, accesses);
  }

  void report(const SpillFrame &frame, unsigned capacity) {
    FuncOp function = getOperation();
    if (auto *decisions = findDecisions(getAnalysisManager(), function)) {
      decisions->sharedSpillWords += frame.getNumSharedWords();
      decisions->localSpillWords += frame.getNumLocalWords();
    }
    auto options = getRemarkOptions("slots", getArgument(), function);
    if (unsigned words = frame.getNumSharedWords())
      remark::passed(function.getLoc(), options)
          << remark::metric("shared words", words);
    if (unsigned words = frame.getNumLocalWords())
      remark::missed(function.getLoc(), options)
          << remark::metric("local words", words)
          << remark::reason(
                 capacity ? "the shared memory to spare is taken"
                          : "no shared memory is known to be spare: that takes "
                            "--block-size and --dynamic-shared");
  }
};
} // namespace

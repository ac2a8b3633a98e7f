//===- AssignSpillSlots.cpp - Place spilled values in memory --------------===//
//
// Needs `spill` and `reload`, and leaves stores and loads.
//
// The busiest slots go to shared memory, as columns in which no two lanes meet
// in a bank, as far as that costs no resident block. The rest go to the stack.
// The halves of a 64-bit value travel together. Takes n log n time.
//
//===----------------------------------------------------------------------===//

#include "PtxOpt/Analysis/BlockFrequency.h"
#include "PtxOpt/Analysis/Decisions.h"
#include "PtxOpt/Dialect/SASS/Scratch.h"
#include "PtxOpt/Dialect/SASS/Stage.h"
#include "PtxOpt/Transforms/SASS/Registers/Passes.h"
#include "PtxOpt/Transforms/SASS/Registers/Patterns.h"
#include "RegisterLimits.h"
#include "Remarks.h"
#include "SlotColoring.h"

namespace ptxopt::sass {
#define GEN_PASS_DEF_ASSIGNSPILLSLOTS
#include "PtxOpt/Transforms/SASS/Registers/Passes.h.inc"
} // namespace ptxopt::sass

using namespace ptxopt;
using namespace ptxopt::sass;
using SM = Multiprocessor;

static constexpr unsigned offsetSlot = 2, dataSlot = 3;
/// Lone words may be left out of shared memory below this share of the traffic.
static constexpr float minorShare = 0.05f;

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
    spec.object = SpillObject;
    if (!isStore) {
      rewriter.replaceOp(op, Inst::create(rewriter, op->getLoc(), spec));
      return success();
    }
    // The slot stays, for the loads and block arguments that still name it.
    spec.sources[dataSlot] = op->getOperand(0);
    Inst::create(rewriter, op->getLoc(), spec);
    return success();
  }

private:
  function_ref<SlotAddress(Value)> getAddress;
};
} // namespace

void sass::populateSpillSlotPatterns(
    RewritePatternSet &patterns, function_ref<SlotAddress(Value)> getAddress) {
  for (Opcode root : {Opcode::SPILL, Opcode::RELOAD})
    patterns.add<LowerSlotAccess>(patterns.getContext(), root, getAddress);
}

/// Computes the shared address of this thread's first slot at the function's
/// entry, behind the user's memory, and makes room for `bytes` there.
static Value createSharedBase(FuncOp function, unsigned bytesPerThread,
                              unsigned bytes) {
  sass::Builder builder(function.getContext());
  builder.setInsertionPointToStart(&function.getBody().front());
  builder.setLocation(function.getLoc());
  auto read = [&](Mod special) {
    return builder.compute(Opcode::S2R, special, {});
  };
  auto getBlockSize = [](unsigned axis) {
    return Source(Operand::constant(0, bank0::blockSize + 4 * axis));
  };
  Source row =
      builder.mul(read(Mod::SR_TID_Z), getBlockSize(1), read(Mod::SR_TID_Y));
  Source thread = builder.mul(row, getBlockSize(0), read(Mod::SR_TID_X));
  Source start = getScratchOffset(builder, SM::reservedSharedBytes +
                                               function.getSharedBytes() +
                                               scratchAlignment - 1);
  Source window = builder.mul(read(Mod::SR_CGACTAID), imm(1 << 24), start);
  function.setSharedBytes(function.getSharedBytes() + scratchAlignment + bytes);
  return builder.toRegister(builder.mul(thread, imm(bytesPerThread), window));
}

static void eraseSlotArguments(const ControlFlow &flow) {
  auto isSlot = [](Value value) {
    return getFile(value) == RegisterFile::Spill;
  };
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

/// Where the cells lie whose two words are next to each other.
using WideCells = DenseSet<std::pair<Space, unsigned>>;

/// Makes one access of two neighbours that touch both words of a cell.
static void widenAccesses(Block &block, const WideCells &wideCells) {
  auto getOffset = [](Inst access) {
    return access.getInstruction().sources[offsetSlot].value;
  };
  for (Operation *op = &block.front(); op->getNextNode();
       op = op->getNextNode()) {
    Inst low(op), high(op->getNextNode());
    if (low.getProperties().object != SpillObject ||
        high.getProperties().object != SpillObject ||
        low.getOpcode() != high.getOpcode())
      continue;
    if (getOffset(low) > getOffset(high))
      std::swap(low, high);
    if (getOffset(high) != getOffset(low) + 4 ||
        !wideCells.contains({low.getInfo().space, getOffset(low)}))
      continue;
    InstSpec spec = low.getSpec();
    spec.instruction.set(Field::Size, Mod::B64);
    if (low->getNumResults())
      spec.addDest(0);
    else
      spec.sources[dataSlot].values.push_back(
          high.getSource(dataSlot).getValue());
    OpBuilder builder(op);
    op = Inst::create(builder, op->getLoc(), spec);
    for (auto [half, result] :
         llvm::zip(std::array{low, high}, op->getResults()))
      half->getResult(0).replaceAllUsesWith(result);
    low.erase();
    high.erase();
  }
}

namespace {
struct AssignSpillSlotsPass
    : sass::impl::AssignSpillSlotsBase<AssignSpillSlotsPass> {
  using AssignSpillSlotsBase::AssignSpillSlotsBase;

  void runOnOperation() override {
    if (failed(advanceStage(getOperation(), Stage::SlotsAssigned)))
      return signalPassFailure();
    FuncOp function = getOperation();
    if (llvm::none_of(function.getBody().getOps<Inst>(),
                      [](Inst inst) { return inst.is(Opcode::SPILL); }))
      return markAllAnalysesPreserved();
    const auto &flow = getAnalysis<ControlFlow>();
    markAnalysesPreserved<ControlFlow>();
    if (failed(verifyEdgesAreSplit(function, flow)))
      return signalPassFailure();
    SlotColoring coloring(getAnalysis<Liveness>());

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

    WideCells wideCells;
    auto addresses = placeCells(flow, coloring, accesses, wideCells);
    auto getAddress = [&](Value slot) {
      auto [cell, lane] = coloring.getWord(slot);
      return addresses[cell][lane];
    };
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
    for (Block *block : flow.getBlocks())
      widenAccesses(*block, wideCells);
  }

  SmallVector<std::array<SlotAddress, 2>>
  placeCells(const ControlFlow &flow, const SlotColoring &coloring,
             ArrayRef<Inst> accesses, WideCells &wideCells) {
    FuncOp function = getOperation();
    ArrayRef<unsigned> widths = coloring.widths;
    SmallVector<float> frequencies = estimateBlockFrequencies(flow);
    SmallVector<float> traffic(widths.size(), 0);
    std::array<float, 2> trafficByWidth = {};
    for (Inst access : accesses) {
      unsigned cell = coloring.getWord(getSlot(access)).cell;
      float frequency = frequencies[flow.getIndex(access->getBlock())];
      traffic[cell] += frequency / widths[cell];
      trafficByWidth[widths[cell] - 1] += frequency;
    }
    auto cells = llvm::to_vector(llvm::seq<unsigned>(widths.size()));
    llvm::stable_sort(
        cells, [&](unsigned a, unsigned b) { return traffic[a] > traffic[b]; });

    // One register addresses columns of one width. Lone words would meet in the
    // banks of a wide column, so with wide columns they stay on the stack.
    unsigned columnWidth =
        trafficByWidth[0] < minorShare * trafficByWidth[1] ? 2 : 1;
    unsigned capacity = shared ? getSharedSlotCapacity(function) : 0,
             numShared = 0;
    llvm::BitVector isShared(widths.size());
    for (unsigned cell : cells)
      if (widths[cell] >= columnWidth && numShared + widths[cell] <= capacity) {
        isShared.set(cell);
        numShared += widths[cell];
      }
    unsigned stride =
        4 * SM::warpSize * LaunchLimits(function).resources.getNumWarps();
    Value base = numShared ? createSharedBase(function, 4 * columnWidth,
                                              numShared * stride)
                           : Value();

    unsigned frame = function.getFrameBytes(), column = 0;
    SmallVector<std::array<SlotAddress, 2>> addresses(widths.size());
    for (unsigned cell : cells) {
      unsigned &next = isShared[cell] ? column : frame;
      next = llvm::alignTo(next, 4 * widths[cell]);
      Source from = isShared[cell] ? Source(base) : Operand::stackPointer();
      unsigned step = isShared[cell] && columnWidth == 1 ? stride : 4;
      addresses[cell] = {{{from, next}, {from, next + step}}};
      if (widths[cell] == 2 && step == 4)
        wideCells.insert({isShared[cell] ? Space::Shared : Space::Local, next});
      next += widths[cell] * (isShared[cell] ? stride : 4);
    }
    function.setFrameBytes(frame);
    report(numShared, llvm::sum_of(widths) - numShared, capacity);
    return addresses;
  }

  void report(unsigned numShared, unsigned numLocal, unsigned capacity) {
    FuncOp function = getOperation();
    if (auto *decisions = findDecisions(getAnalysisManager(), function)) {
      decisions->sharedSpillWords += numShared;
      decisions->localSpillWords += numLocal;
    }
    auto options = getRemarkOptions("slots", *this, function);
    if (numShared)
      remark::passed(function.getLoc(), options)
          << remark::metric("shared words", numShared);
    if (numLocal)
      remark::missed(function.getLoc(), options)
          << remark::metric("local words", numLocal)
          << remark::reason(
                 capacity ? "the shared memory to spare is taken"
                          : "no shared memory is known to be spare: that takes "
                            "--block-size and --dynamic-shared");
  }

  void countLocalBytes(ArrayRef<Inst> accesses,
                       function_ref<SlotAddress(Value)> getAddress) {
    unsigned stored = getOperation().getSpillStoreBytes(),
             loaded = getOperation().getSpillLoadBytes();
    for (Inst access : accesses)
      if (!getAddress(getSlot(access)).base.operand.isRegister())
        (access.is(Opcode::SPILL) ? stored : loaded) += 4;
    getOperation().setSpillStoreBytes(stored);
    getOperation().setSpillLoadBytes(loaded);
  }
};
} // namespace

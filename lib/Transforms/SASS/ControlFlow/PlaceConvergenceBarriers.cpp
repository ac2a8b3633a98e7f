//===- PlaceConvergenceBarriers.cpp - Bring a warp's lanes together -------===//
//
// Needs virtual registers and the `warpsync`s of selection. Leaves:
//
// - `bssy`, `bsync` and `break` around each region of `Joins` in which lanes
//   part, with the attribute `converges` where the warp is then surely whole;
// - `converges` on each quiet call that the whole warp makes;
// - one `return`, and before it the barriers of the caller as they were;
// - `yield` before each read that a loop may repeat until a lane that is not
//   running has made progress;
// - only the `warpsync`s that are needed (see WarpSyncs.cpp);
// - a new block after each instruction at which other lanes may run, so that
//   no later pass moves a uniform register's write or read across one.
//
// Time: linear, with a factor of 15 at most for the depth of the regions.
//
//===----------------------------------------------------------------------===//

#include "PtxOpt/Dialect/SASS/Calls.h"
#include "PtxOpt/Dialect/SASS/Stage.h"
#include "PtxOpt/Transforms/SASS/ControlFlow/Passes.h"
#include "PtxOpt/Transforms/Utils/Edges.h"
#include "WarpSyncs.h"

namespace ptxopt::sass {
#define GEN_PASS_DEF_PLACECONVERGENCEBARRIERSPASS
#include "PtxOpt/Transforms/SASS/ControlFlow/Passes.h.inc"
} // namespace ptxopt::sass

using namespace ptxopt;
using namespace ptxopt::sass;

namespace {
/// The convergence barriers that a function may use.
struct BarrierRange {
  explicit BarrierRange(FuncOp function);
  unsigned getMaxDepth() const { return spare - first; }

  unsigned first = 0;
  /// One past those for regions.
  unsigned spare = lastBarrier;
  bool survivesCalls = true;
};
} // namespace

BarrierRange::BarrierRange(FuncOp function) {
  if (!function.getKernel()) {
    spare = firstPreservedBarrier - 1;
    survivesCalls = false;
  } else if (llvm::any_of(function.getBody(), hasCall)) {
    first = firstPreservedBarrier;
  }
}

/// Leads `edges`, which all enter one block, through a new one.
static void funnel(ArrayRef<BlockOperand *> edges) {
  Block *target = edges.front()->get();
  Location location = edges.front()->getOwner()->getLoc();
  OpBuilder builder(location.getContext());
  Block *middle = builder.createBlock(
      target, target->getArgumentTypes(),
      SmallVector<Location>(target->getNumArguments(), location));
  createBranch(builder, location, target, middle->getArguments());
  for (BlockOperand *edge : edges)
    edge->set(middle);
}

/// Lanes can only meet on their way out if they all take the same one.
static void mergeReturns(Region &body) {
  SmallVector<Inst> returns;
  for (Block &block : body)
    if (Inst last = getTerminator(&block);
        last.is(Opcode::RETURN) && !last.isGuarded())
      returns.push_back(last);
  if (returns.size() < 2)
    return;
  Location location = returns.back().getLoc();
  OpBuilder builder(location.getContext());
  TypeRange types = returns.back()->getOperandTypes();
  Block *end = builder.createBlock(
      &body, body.end(), types, SmallVector<Location>(types.size(), location));
  Inst::create(builder, location,
               {Opcode::RETURN, {}, Source(ValueRange(end->getArguments()))});
  for (Inst each : returns) {
    builder.setInsertionPoint(each);
    createBranch(builder, each.getLoc(), end, each->getOperands());
    each.erase();
  }
}

/// Gives each reducible loop a preheader and a single back edge.
static void simplifyLoops(Region &body) {
  ControlFlow flow(body);
  for (const Loop &loop : flow.getLoops()) {
    if (!loop.isReducible)
      continue;
    SmallVector<BlockOperand *> entering, returning;
    for (BlockOperand &edge : flow.getBlock(loop.header)->getUses()) {
      unsigned from = flow.getIndex(edge.getOwner()->getBlock());
      (loop.contains(from) ? returning : entering).push_back(&edge);
    }
    if (returning.size() > 1)
      funnel(returning);
    Operation *entry = entering.front()->getOwner();
    if (entering.size() > 1)
      funnel(entering);
    else if (entry->getNumSuccessors() > 1)
      splitEdge(entry, entering.front()->getOperandNumber(), createBranch);
  }
}

/// The convergence barrier of each region, or an empty operand.
static SmallVector<Operand> numberBarriers(const Joins &joins,
                                           const Uniformity &uniformity,
                                           const BarrierRange &range) {
  size_t count = joins.getRegions().size();
  SmallVector<Operand> barriers(count);
  SmallVector<unsigned> nextInside(count);
  for (const JoinRegion &region : joins.getRegions()) {
    unsigned next =
        region.parent ? nextInside[region.parent->index] : range.first;
    if (uniformity.needsBarrier(region))
      barriers[region.index] = Operand::immediate(next++);
    nextInside[region.index] = next;
  }
  return barriers;
}

static uint32_t getBit(const Operand &barrier) {
  return barrier.isNone() ? 0 : 1u << barrier.value;
}

/// By block: the barriers that its lanes may have broken out of, and at which
/// other lanes may still be waiting.
static SmallVector<uint32_t> findAbandoned(const ControlFlow &flow,
                                           const Joins &joins,
                                           const Uniformity &uniformity,
                                           ArrayRef<Operand> barriers) {
  SmallVector<uint32_t> abandoned(flow.size());
  auto pending = llvm::to_vector(llvm::reverse(llvm::seq(flow.size())));
  while (!pending.empty()) {
    unsigned from = pending.pop_back_val();
    for (unsigned to : flow.getSuccessors(from)) {
      uint32_t mask = abandoned[from];
      for (const JoinRegion *region : joins.getRegionsLeft(from, to))
        mask |= getBit(barriers[region->index]);
      // Once lanes have met, none waits at a barrier further in.
      if (const JoinRegion *region = joins.getRegionEndingAt(to))
        mask &= 2 * getBit(barriers[region->index]) - 1;
      if (mask & ~abandoned[to] && !uniformity.isConvergedOnEntry(to)) {
        abandoned[to] |= mask;
        pending.push_back(to);
      }
    }
  }
  return abandoned;
}

/// ptxas never starts a barrier anew while lanes may wait at it, and on an H100
/// a kernel that did went on with part of a warp. The warp is diverged in such
/// a region anyway, so to do without costs only speed. Returns whether any
/// went.
static bool dropBusyBarriers(const ControlFlow &flow, const Joins &joins,
                             const Uniformity &uniformity,
                             MutableArrayRef<Operand> barriers) {
  SmallVector<uint32_t> abandoned =
      findAbandoned(flow, joins, uniformity, barriers);
  bool dropped = false;
  for (const JoinRegion &region : joins.getRegions())
    if (abandoned[region.begin] & getBit(barriers[region.index]) &&
        !uniformity.isConvergedOnEntry(region.end)) {
      barriers[region.index] = {};
      dropped = true;
    }
  return dropped;
}

/// In a device function, a region with a call needs a barrier that the callee
/// keeps. The function's own caller counts on those too, so they are saved.
static void usePreservedBarriers(const ControlFlow &flow, const Joins &joins,
                                 MutableArrayRef<Operand> barriers) {
  llvm::SmallSetVector<uint32_t, 4> used;
  for (auto [index, block] : llvm::enumerate(flow.getBlocks()))
    for (const JoinRegion *region =
             hasCall(*block) ? joins.getRegionAround(index) : nullptr;
         region; region = region->parent)
      if (Operand &barrier = barriers[region->index];
          !barrier.isNone() && barrier.value < firstPreservedBarrier)
        used.insert(barrier.value += firstPreservedBarrier);
  for (uint32_t barrier : used) {
    Value saved = getBuilderBefore(&flow.getBlock(0)->front())
                      .emit({Opcode::BMOV_SAVE, Mod::CLEAR,
                             Source(Operand::immediate(barrier))})
                      ->getResult(0);
    for (Block *block : flow.getBlocks())
      if (Inst last = getTerminator(block); last.is(Opcode::RETURN))
        getBuilderBefore(last).emit(
            {Opcode::BMOV_RESTORE, {}, {Operand::immediate(barrier), saved}});
  }
}

static void markConvergingCalls(const ControlFlow &flow,
                                const Uniformity &uniformity) {
  for (auto [index, block] : llvm::enumerate(flow.getBlocks())) {
    bool converged = uniformity.isConvergedOnEntry(index);
    for (Inst inst : getInsts(*block)) {
      converged = uniformity.isConvergedAfter(inst, converged);
      if (converged && inst.is(Opcode::INVOKE))
        inst->setAttr(convergesAttrName, UnitAttr::get(inst.getContext()));
    }
  }
}

static void insertBreaks(const ControlFlow &flow, const Joins &joins,
                         ArrayRef<Operand> barriers) {
  for (auto [from, block] : llvm::enumerate(flow.getBlocks()))
    for (auto [index, to] : llvm::enumerate(flow.getSuccessors(from))) {
      Operation *edge = &block->back();
      for (const JoinRegion *region : joins.getRegionsLeft(from, to)) {
        Operand barrier = barriers[region->index];
        if (barrier.isNone())
          continue;
        if (edge->getNumSuccessors() > 1)
          edge = &splitEdge(edge, index, createBranch)->back();
        getBuilderBefore(edge).emit(InstSpec(Opcode::BREAK, {}, {barrier}));
      }
    }
}

static void insertBarriers(const ControlFlow &flow, const Joins &joins,
                           const Uniformity &uniformity,
                           const BarrierRange &range, LabelSupply &labels) {
  SmallVector<Operand> barriers = numberBarriers(joins, uniformity, range);
  while (dropBusyBarriers(flow, joins, uniformity, barriers))
    ;
  if (!range.survivesCalls)
    usePreservedBarriers(flow, joins, barriers);
  for (const JoinRegion &region : joins.getRegions()) {
    Operand barrier = barriers[region.index];
    if (barrier.isNone())
      continue;
    Operand label = labels.take();
    getBuilderBefore(&flow.getBlock(region.begin)->back())
        .emit(InstSpec(Opcode::BSSY, {}, {barrier, label}));
    sass::Builder builder =
        getBuilderBefore(&flow.getBlock(region.end)->front());
    Inst wait = builder.emit(InstSpec(Opcode::BSYNC, {}, {barrier}));
    if (uniformity.isConvergedOnEntry(region.end))
      wait->setAttr(convergesAttrName, builder.getUnitAttr());
    builder.emit(InstSpec(Opcode::LABEL, {}, {label}));
  }
  insertBreaks(flow, joins, barriers);
}

/// The edge by which a loop that only waits for an mbarrier tries again.
static std::optional<unsigned> findRetry(Inst poll) {
  Block *block = poll->getBlock();
  Inst branch = getTerminator(block);
  if (!poll.is(Opcode::SYNCS_PHASECHK) || !poll->hasOneUse() ||
      !isPlainBranch(branch) ||
      branch.getGuard().getValue() != poll->getResult(0))
    return std::nullopt;
  unsigned failure = !branch.getGuard().operand.has(Operand::Not);
  Block *next = branch->getSuccessor(failure);
  if (llvm::hasSingleElement(*next) && isJump(getTerminator(next)))
    next = next->getSuccessor(0);
  return next == block ? std::optional(failure) : std::nullopt;
}

/// A yield breaks the warp up, so a wait that succeeds at once has none.
static void insertYields(const Uniformity &uniformity) {
  DenseSet<Block *> yielding;
  for (Operation *poll : uniformity.getStarvingPolls()) {
    Operation *place = poll;
    if (std::optional<unsigned> retry = findRetry(Inst(poll)))
      place =
          &splitEdge(&poll->getBlock()->back(), *retry, createBranch)->back();
    if (yielding.insert(place->getBlock()).second)
      getBuilderBefore(place).emit(InstSpec(Opcode::YIELD));
  }
}

static void endBlocksAtSwitches(Region &body) {
  SmallVector<Operation *> starts;
  for (Block &block : body)
    for (Inst inst : getInsts(block))
      if (maySwitchLanes(inst))
        // The label of a `bsync` stays right behind it.
        starts.push_back(inst.is(Opcode::BSYNC)
                             ? inst->getNextNode()->getNextNode()
                             : inst->getNextNode());
  for (Operation *start : llvm::reverse(starts))
    splitBefore(start);
}

namespace {
struct PlaceConvergenceBarriers
    : sass::impl::PlaceConvergenceBarriersPassBase<PlaceConvergenceBarriers> {
  void runOnOperation() override {
    if (failed(advanceStage(getOperation(), Stage::Converging)))
      return signalPassFailure();
    FuncOp function = getOperation();
    if (function.isExternal())
      return;
    Region &body = function.getBody();
    removeUnreachableBlocks(body);
    mergeReturns(body);
    simplifyLoops(body);

    BarrierRange range(function);
    LabelSupply labels(function);
    WarpSyncs syncs(function);
    ControlFlow flow(body);
    Joins joins(flow, range.getMaxDepth());
    std::optional<Uniformity> uniformity;
    do
      uniformity.emplace(function, flow, &joins);
    while (!syncs.plan(flow, *uniformity));

    if (range.first)
      markConvergingCalls(flow, *uniformity);
    insertBarriers(flow, joins, *uniformity, range, labels);
    insertYields(*uniformity);
    syncs.lower(labels, range.spare);
    endBlocksAtSwitches(body);
    localizeUniformValues(function);
  }
};
} // namespace

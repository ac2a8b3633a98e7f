//===- PrefetchLoads.cpp - Global loads an iteration early ----------------===//
//
// Takes a simplified function. In a loop with a CTA barrier, all warps of a
// block wait for their loads together, and nothing hides the latency. A load at
// the top of such a loop moves into the iteration before, to where the value it
// replaces has just been used, and travels round the back edge:
//
//   loop { v = ld p; use v; barrier; work }
//   v = ld p; loop { use v; barrier; v = ld p' if the loop goes on; work }
//
// It runs only if it would have run, and only if neither the loop nor a barrier
// can put a write before it. Loads under a branch of their own get a guard
// first. Each address is searched to a bounded depth, so the time is linear.
//
//===----------------------------------------------------------------------===//

#include "Loops.h"
#include "PtxOpt/Analysis/PTX/Match.h"
#include "PtxOpt/Dialect/PTX/Views.h"
#include "PtxOpt/Support/SettingAttr.h"
#include "PtxOpt/Transforms/PTX/Passes.h"
#include "PtxOpt/Transforms/PTX/Patterns.h"
#include "PtxOpt/Transforms/Utils/PatternDrivers.h"
#include "Remarks.h"
#include "Simplify.h"
#include "llvm/ADT/Statistic.h"
#include "llvm/Support/DebugLog.h"

namespace ptxopt::ptx {
#define GEN_PASS_DEF_PREFETCHLOADS
#include "PtxOpt/Transforms/PTX/Passes.h.inc"
} // namespace ptxopt::ptx

using namespace ptxopt;
using namespace ptxopt::ptx;

#define DEBUG_TYPE "ptx-prefetch-loads"

STATISTIC(numGuarded, "Branches around loads that become guards");
STATISTIC(numPrefetched, "Loads that start an iteration early");
STATISTIC(numStaying, "Exposed loads that stay");

static bool isGlobalLoad(Inst inst) {
  return inst.is(Opcode::Ld) && inst.has(Mod::Global) && isPlainAccess(inst);
}

/// If `block` branches around global loads, other accesses and arithmetic,
/// makes those its own, under a guard.
static bool guardLoads(Block *block, PatternRewriter &rewriter) {
  constexpr unsigned maxSize = 24;
  auto branch = dyn_cast<BraOp>(block->back());
  if (!branch || !branch.getCondition())
    return false;
  for (unsigned side : {0, 1}) {
    Block *arm = branch->getSuccessor(side),
          *join = branch->getSuccessor(!side);
    Inst jump = getTerminator(arm);
    if (!arm->hasOneUse() || arm->getNumArguments() ||
        arm->getNumSuccessors() != 1 || arm->getSuccessor(0) != join ||
        !jump.is(Opcode::Bra) || !llvm::hasNItemsOrLess(*arm, maxSize) ||
        llvm::none_of(getInsts(*arm), isGlobalLoad) ||
        !llvm::all_of(llvm::drop_end(getInsts(*arm)), [](Inst inst) {
          return inst.isPure() || (isPlainAccess(inst) && !inst.getGuard());
        }))
      continue;

    IntegerBuilder builder(branch.getLoc(), rewriter);
    builder.setInsertionPoint(branch);
    Value guard = side ? builder.complement(branch.getCondition())
                       : branch.getCondition();
    while (&arm->front() != jump) {
      if (Inst inst(&arm->front()); !inst.isPure())
        rewriter.modifyOpInPlace(inst, [&] { inst.setGuard(guard); });
      rewriter.moveOpBefore(&arm->front(), branch);
    }
    Successor merged{join, {}};
    for (auto [loaded, skipped] :
         llvm::zip(jump->getOperands(), branch.getSuccessorOperands(!side)))
      merged.arguments.push_back(builder.select(guard, loaded, skipped.get()));
    // The arm stays, empty, so that the blocks of the loop do not change.
    rewriter.modifyOpInPlace(
        jump, [&] { jump.setSuccessorArguments(0, merged.arguments); });
    builder.branch({arm, {}});
    rewriter.eraseOp(branch);
    ++numGuarded;
    return true;
  }
  return false;
}

namespace {
/// Recomputes values of a loop from other values of its header's arguments.
class Slicer {
public:
  Slicer(const ControlFlow &flow, const Loop &loop) : flow(flow), loop(loop) {}

  /// Whether `value` is a pure function of header arguments that `accepts`.
  bool isComputable(Value value, function_ref<bool(BlockArgument)> accepts) {
    unsigned budget = 64;
    return isComputable(value, accepts, budget);
  }
  Value compute(OpBuilder &builder, Value value,
                function_ref<Value(BlockArgument)> getArgument);

private:
  bool isComputable(Value value, function_ref<bool(BlockArgument)> accepts,
                    unsigned &budget);

  const ControlFlow &flow;
  const Loop &loop;
  IRMapping copies;
};

/// What can be computed early in one loop, and the rewrite.
class Prefetcher {
public:
  Prefetcher(const ControlFlow &flow, const Loop &loop, const SimpleLoop &shape)
      : shape(shape), first(flow, loop), current(flow, loop), next(flow, loop) {
  }

  SmallVector<Inst> findExposedLoads(Inst &place);
  bool isKnownNow(Value value) {
    return current.isComputable(value, [](BlockArgument) { return true; });
  }
  bool isKnownEarly(Value value) {
    return next.isComputable(value, [&](BlockArgument argument) {
      return isKnownNow(getPassedValue(*shape.backEdge, argument));
    });
  }
  void move(ArrayRef<Inst> loads, Inst place, PatternRewriter &rewriter);

private:
  SelpOp findMerge(Inst load, Value result);
  SmallVector<Value> repeat(IntegerBuilder &builder, Inst load, Value condition,
                            function_ref<Value(Value)> translate);

  SimpleLoop shape;
  /// For the first iteration, this one and the next.
  Slicer first, current, next;
};
} // namespace

bool Slicer::isComputable(Value value,
                          function_ref<bool(BlockArgument)> accepts,
                          unsigned &budget) {
  if (!isDefinedIn(value, flow, loop))
    return true;
  if (auto argument = dyn_cast<BlockArgument>(value))
    return argument.getOwner() == flow.getBlock(loop.header) &&
           accepts(argument);
  Inst inst(value.getDefiningOp());
  if (budget == 0 || !inst.isPure())
    return false;
  --budget;
  return llvm::all_of(inst->getOperands(), [&](Value operand) {
    return isComputable(operand, accepts, budget);
  });
}

Value Slicer::compute(OpBuilder &builder, Value value,
                      function_ref<Value(BlockArgument)> getArgument) {
  if (copies.contains(value) || !isDefinedIn(value, flow, loop))
    return copies.lookupOrDefault(value);
  if (auto argument = dyn_cast<BlockArgument>(value)) {
    copies.map(value, getArgument(argument));
  } else {
    for (Value operand : value.getDefiningOp()->getOperands())
      compute(builder, operand, getArgument);
    builder.clone(*value.getDefiningOp(), copies);
  }
  return copies.lookup(value);
}

/// The header's first loads whose values are soon needed; the author has
/// already placed the others well. Sets `place` to the barrier after them, or
/// else to the last of them.
SmallVector<Inst> Prefetcher::findExposedLoads(Inst &place) {
  constexpr unsigned hidingDistance = 64;
  SmallVector<Inst> loads;
  DenseMap<Operation *, unsigned> positions;
  for (Inst inst : getInsts(*shape.getHeader())) {
    positions.try_emplace(inst, positions.size());
    if (place && isCTABarrier(place))
      continue;
    if (isGlobalLoad(inst))
      loads.push_back(place = inst);
    else if (place && isCTABarrier(inst))
      place = inst;
  }
  unsigned horizon =
      loads.empty() ? 0 : positions[loads.back()] + hidingDistance;
  llvm::erase_if(loads, [&](Inst load) {
    auto isSoon = [&](Operation *user) {
      return user != shape.getLatchBranch() &&
             positions.lookup_or(user, positions.size()) < horizon;
    };
    return llvm::none_of(load->getUsers(), [&](Operation *user) {
      return Inst(user).is(Opcode::Selp)
                 ? llvm::any_of(user->getUsers(), isSoon)
                 : isSoon(user);
    });
  });
  return loads;
}

/// The `selp` that gives `result` a value where the guard is false, if it can
/// move with the load.
SelpOp Prefetcher::findMerge(Inst load, Value result) {
  auto user =
      result.hasOneUse() ? dyn_cast<SelpOp>(*result.user_begin()) : SelpOp();
  return user && user.getA() == result && user.getC() == load.getGuard() &&
                 getConstant(user.getB())
             ? user
             : SelpOp();
}

SmallVector<Value> Prefetcher::repeat(IntegerBuilder &builder, Inst load,
                                      Value condition,
                                      function_ref<Value(Value)> translate) {
  InstSpec spec = load.getSpec();
  for (Source &source : spec.sources)
    for (Value &value : source.values)
      value = translate(value);
  if (spec.guard)
    spec.guard = translate(spec.guard);
  if (condition)
    spec.guard = spec.guard ? builder.logic(Opcode::And, condition, spec.guard)
                            : condition;
  builder.setLoc(load.getLoc());
  SmallVector<Value> values = builder.inst(spec)->getResults();
  for (auto [value, old] : llvm::zip(values, load->getResults()))
    if (SelpOp merge = findMerge(load, old))
      value = builder.select(spec.guard, value, translate(merge.getB()));
  return values;
}

void Prefetcher::move(ArrayRef<Inst> loads, Inst place,
                      PatternRewriter &rewriter) {
  Operation *entering = shape.entry->getOwner();
  rewriter.startOpModification(entering);
  rewriter.startOpModification(shape.getLatchBranch());
  Inst entry = getJumpOn(*shape.entry);
  BraOp latch(shape.getLatchBranch());
  IntegerBuilder before(entry), within(Inst(place->getNextNode()));
  before.setListener(rewriter.getListener());
  within.setListener(rewriter.getListener());
  auto inFirst = [&](Value value) {
    return first.compute(before, value, [&](BlockArgument argument) {
      return entry->getOperand(argument.getArgNumber());
    });
  };
  auto inCurrent = [&](Value value) {
    return current.compute(within, value, [](Value same) { return same; });
  };
  auto inNext = [&](Value value) {
    return next.compute(within, value, [&](BlockArgument argument) {
      return inCurrent(getPassedValue(*shape.backEdge, argument));
    });
  };

  unsigned backEdge = shape.backEdge->getOperandNumber();
  Value goesOn = inCurrent(latch.getCondition());
  if (backEdge == 1)
    goesOn = within.complement(goesOn);
  for (Inst load : loads) {
    for (Value value : repeat(before, load, nullptr, inFirst))
      entry.addSuccessorArgument(0, value);
    for (Value value : repeat(within, load, goesOn, inNext))
      latch.addSuccessorArgument(backEdge, value);
    for (Value result : load->getResults()) {
      SelpOp merge = findMerge(load, result);
      rewriter.replaceAllUsesWith(
          merge ? merge.getD() : result,
          shape.getHeader()->addArgument(result.getType(), load.getLoc()));
    }
  }
  rewriter.finalizeOpModification(latch);
  rewriter.finalizeOpModification(entering);
}

/// Whether `loop` holds a CTA barrier outside its inner loops, or is long or
/// has inner loops, but not from unrolling under guards.
static bool waitsForLoads(const MemoryOrder &order, const Loop &loop) {
  constexpr unsigned longSize = 100;
  // Beside more work than this, one wait at the top counts for little.
  constexpr unsigned maxOuterBlocks = 128;
  Block &header = *order.getFlow().getBlock(loop.header);
  return order.getEffects(loop).hasCTABarrier ||
         ((loop.isInnermost ? llvm::hasNItemsOrMore(header, longSize)
                            : loop.end - loop.header <= maxOuterBlocks) &&
          llvm::none_of(getInsts(header), [](Inst inst) {
            return isGlobalLoad(inst) && inst.getGuard();
          }));
}

/// The shape of `loop`, if prefetching may pay there.
static std::optional<SimpleLoop> matchCandidate(const MemoryOrder &order,
                                                const Loop &loop) {
  if (order.getEffects(loop).mayStop || !waitsForLoads(order, loop))
    return std::nullopt;
  return SimpleLoop::match(order.getFlow(), loop);
}

namespace {
/// A pattern on the branch that closes a candidate loop.
///
/// These patterns add blocks only on the edge into a loop, and what such a
/// block computes goes nowhere but to that loop's header. So the control flow
/// that they were given still tells what any other loop computes.
class LoopPattern : public OpRewritePattern<BraOp> {
public:
  LoopPattern(MLIRContext *context, const MemoryOrder &order,
              PatternBenefit benefit)
      : OpRewritePattern(context, benefit), order(order),
        flow(order.getFlow()) {}

  LogicalResult matchAndRewrite(BraOp latch,
                                PatternRewriter &rewriter) const final {
    Block *block = latch->getBlock();
    const Loop *loop =
        flow.isReachable(block) ? flow.getLoop(flow.getIndex(block)) : nullptr;
    if (!loop || flow.getBlock(loop->end - 1) != block)
      return failure();
    std::optional<SimpleLoop> shape = matchCandidate(order, *loop);
    return success(shape && rewriteLoop(*loop, *shape, rewriter));
  }

protected:
  /// Returns whether it changed anything.
  virtual bool rewriteLoop(const Loop &loop, const SimpleLoop &shape,
                           PatternRewriter &rewriter) const = 0;

  const MemoryOrder &order;
  const ControlFlow &flow;
};

struct GuardLoads : LoopPattern {
  GuardLoads(MLIRContext *context, const MemoryOrder &order)
      : LoopPattern(context, order, /*benefit=*/2) {}

  bool rewriteLoop(const Loop &loop, const SimpleLoop &,
                   PatternRewriter &rewriter) const override {
    bool changed = false;
    for (unsigned block = loop.header; block < loop.end; ++block)
      changed |= flow.getLoop(block) == &loop &&
                 guardLoads(flow.getBlock(block), rewriter);
    return changed;
  }
};

/// A load that it has moved is needed only by the back edge, and so is exposed
/// no more.
struct PrefetchExposedLoads : LoopPattern {
  PrefetchExposedLoads(MLIRContext *context, const MemoryOrder &order,
                       unsigned maxWords)
      : LoopPattern(context, order, /*benefit=*/1), maxWords(maxWords) {}

  bool rewriteLoop(const Loop &loop, const SimpleLoop &shape,
                   PatternRewriter &rewriter) const override;

  unsigned maxWords;
};
} // namespace

static StringRef explain(MemoryOrder::Obstacle obstacle) {
  switch (obstacle) {
  case MemoryOrder::Obstacle::None:
    return "";
  case MemoryOrder::Obstacle::Stop:
    return "the loop may trap, call or wait for another grid";
  case MemoryOrder::Obstacle::Barrier:
    return "a barrier may order a store before it";
  case MemoryOrder::Obstacle::Store:
    return "the loop may store to its address";
  }
  llvm_unreachable("unknown obstacle");
}

bool PrefetchExposedLoads::rewriteLoop(const Loop &loop,
                                       const SimpleLoop &shape,
                                       PatternRewriter &rewriter) const {
  Prefetcher prefetcher(flow, loop, shape);
  Inst place;
  SmallVector<Inst> loads = prefetcher.findExposedLoads(place);
  unsigned words = 0;
  for (Inst load : loads)
    words += load->getNumResults() *
             llvm::divideCeil(getWidth(load.getResult()), 32);
  auto findObstacle = [&](Inst load) -> StringRef {
    // Without a barrier, other warps hide most of the wait.
    if (words > (isCTABarrier(place) ? maxWords : maxWords / 2))
      return "the loop's loads would take too many registers";
    if (StringRef why = explain(order.findObstacle(load, loop)); !why.empty())
      return why;
    if (!prefetcher.isKnownNow(BraOp(shape.getLatchBranch()).getCondition()))
      return "whether the loop goes on is not known early";
    if (!llvm::all_of(load->getOperands(), [&](Value operand) {
          return prefetcher.isKnownEarly(operand);
        }))
      return "its address is not known an iteration early";
    return "";
  };
  llvm::erase_if(loads, [&](Inst load) {
    StringRef obstacle = findObstacle(load);
    LDBG() << load.getSpelling() << ", among " << words
           << " words: " << (obstacle.empty() ? "prefetched" : obstacle);
    ++(obstacle.empty() ? numPrefetched : numStaying);
    if (obstacle.empty())
      remarkPassed(load, "prefetch") << "the load starts an iteration early";
    else
      remarkMissed(load, "prefetch") << "the load stays: " + obstacle.str();
    return !obstacle.empty();
  });
  if (!loads.empty())
    prefetcher.move(loads, place, rewriter);
  return !loads.empty();
}

void ptx::populateLoadMotionPatterns(RewritePatternSet &patterns,
                                     const MemoryOrder &order,
                                     unsigned maxWords) {
  patterns.add<GuardLoads>(patterns.getContext(), order);
  patterns.add<PrefetchExposedLoads>(patterns.getContext(), order, maxWords);
}

/// Applies `Pattern` to the candidate loops, outer ones first, and simplifies
/// what it made. Returns whether there was any.
template <typename Pattern, typename... Arguments>
static bool applyToLoops(FuncOp function, const MemoryOrder &order,
                         Arguments... arguments) {
  SmallVector<Operation *> latches;
  for (const Loop &loop : order.getFlow().getLoops())
    if (std::optional<SimpleLoop> shape = matchCandidate(order, loop))
      latches.push_back(shape->getLatchBranch());
  MLIRContext *context = function.getContext();
  if (latches.empty() ||
      !applyPatternsInOrder(
          {context, std::make_unique<Pattern>(context, order, arguments...)},
          latches))
    return false;
  simplifyFunction(function);
  return true;
}

namespace {
struct PrefetchLoadsPass : ptx::impl::PrefetchLoadsBase<PrefetchLoadsPass> {
  using Base::Base;
  void runOnOperation() override;
};
} // namespace

void PrefetchLoadsPass::runOnOperation() {
  FuncOp function = getOperation();
  unsigned words =
      getSetting(function, setting::prefetchRegisters).value_or(maxWords);
  if (function.isExternal() || words == 0)
    return;
  std::optional<ControlFlow> flow(function.getBody());
  std::optional<MemoryOrder> order(*flow);
  if (greedy) {
    RewritePatternSet patterns(&getContext());
    populateLoadMotionPatterns(patterns, *order, words);
    if (failed(applyPatternsToFixpoint(std::move(patterns), function)))
      return signalPassFailure();
    return simplifyFunction(function);
  }
  // Simplifying joins the blocks that guards have freed to the loop's header.
  if (applyToLoops<GuardLoads>(function, *order))
    order.emplace(flow.emplace(function.getBody()));
  applyToLoops<PrefetchExposedLoads>(function, *order, words);
}

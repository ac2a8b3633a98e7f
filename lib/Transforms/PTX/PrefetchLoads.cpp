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
#include "PtxOpt/Analysis/PTX/Access.h"
#include "PtxOpt/Analysis/PTX/Match.h"
#include "PtxOpt/Support/SettingAttr.h"
#include "PtxOpt/Transforms/PTX/Passes.h"
#include "Remarks.h"
#include "Simplify.h"

namespace ptxopt::ptx {
#define GEN_PASS_DEF_PREFETCHLOADS
#include "PtxOpt/Transforms/PTX/Passes.h.inc"
} // namespace ptxopt::ptx

using namespace ptxopt;
using namespace ptxopt::ptx;

static bool isCTABarrier(Inst inst) {
  return inst.is(Opcode::BarrierSync) || inst.is(Opcode::BarrierRed) ||
         inst.is(Opcode::BarrierArrive);
}

static bool isGlobalLoad(Inst inst) {
  return inst.is(Opcode::Ld) && inst.has(Mod::Global) && isPlainAccess(inst);
}

/// Whether a later global load may see something else because of `inst`.
static bool mayChangeLoads(Inst inst) {
  uint16_t traits = inst.getTraits();
  return !inst.isRemovable() &&
         traits & (InstructionInfo::Reads | InstructionInfo::Writes) &&
         (traits & InstructionInfo::Orders || mayTouch(inst, Mod::Global));
}

static bool isBarrier(Inst inst) {
  return isCTABarrier(inst) || inst.is(Opcode::BarWarpSync);
}

/// Whether no warp, on any path to any barrier, stores to global memory or
/// acquires what others have stored.
static bool barriersOrderNoWrites(FuncOp function, const ControlFlow &flow) {
  if (!function.getKernel())
    return false;
  BitVector leadsToBarrier(flow.size());
  SmallVector<unsigned> pending;
  for (auto [index, block] : llvm::enumerate(flow.getBlocks()))
    if (llvm::any_of(getInsts(*block), isBarrier))
      pending.push_back(index);
  while (!pending.empty())
    for (unsigned from : flow.getPredecessors(pending.pop_back_val()))
      if (!leadsToBarrier[from]) {
        leadsToBarrier.set(from);
        pending.push_back(from);
      }

  for (auto [index, block] : llvm::enumerate(flow.getBlocks())) {
    bool isBeforeBarrier = leadsToBarrier[index];
    for (Inst inst : llvm::reverse(getInsts(*block))) {
      if (isBarrier(inst))
        isBeforeBarrier = true;
      else if (inst.is(Opcode::Call) ||
               (isBeforeBarrier && mayChangeLoads(inst)))
        return false;
    }
  }
  return true;
}

/// If `block` branches around global loads, other accesses and arithmetic,
/// makes those its own, under a guard.
static bool guardLoads(Block *block) {
  constexpr unsigned maxSize = 24;
  Inst branch = getTerminator(block);
  if (!branch.is(Opcode::Bra) || !branch.getSource(0))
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

    IntegerBuilder builder(branch);
    Value guard =
        side ? builder.complement(branch.getSource(0)) : branch.getSource(0);
    while (&arm->front() != jump) {
      if (Inst inst(&arm->front()); !inst.isPure())
        inst.setGuard(guard);
      arm->front().moveBefore(branch);
    }
    Successor merged{join, {}};
    for (auto [loaded, skipped] :
         llvm::zip(jump->getOperands(), branch.getSuccessorOperands(!side)))
      merged.arguments.push_back(builder.select(guard, loaded, skipped.get()));
    // The arm stays, empty, so that the blocks of the loop do not change.
    jump.setSuccessorArguments(0, merged.arguments);
    builder.branch({arm, {}});
    branch->erase();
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

class Prefetcher {
public:
  Prefetcher(const ControlFlow &flow, const Loop &loop, const SimpleLoop &shape)
      : shape(shape), first(flow, loop), current(flow, loop), next(flow, loop) {
  }

  void run(unsigned maxWords, function_ref<bool()> mayCrossBarriers);

private:
  bool isKnownNow(Value value) {
    return current.isComputable(value, [](BlockArgument) { return true; });
  }
  bool isKnownEarly(Value value) {
    return next.isComputable(value, [&](BlockArgument argument) {
      return isKnownNow(getPassedValue(*shape.backEdge, argument));
    });
  }
  SmallVector<Inst> findExposedLoads(Inst &place);
  Inst findMerge(Inst load, Value result);
  SmallVector<Value> repeat(IntegerBuilder &builder, Inst load, Value condition,
                            function_ref<Value(Value)> translate);
  void move(ArrayRef<Inst> loads, Inst place);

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
Inst Prefetcher::findMerge(Inst load, Value result) {
  Inst user = result.hasOneUse() ? Inst(*result.user_begin()) : Inst();
  return user && user.is(Opcode::Selp) && user.getSource(0) == result &&
                 user.getSource(2) == load.getGuard() &&
                 getConstant(user.getSource(1))
             ? user
             : Inst();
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
    if (Inst merge = findMerge(load, old))
      value = builder.select(spec.guard, value, translate(merge.getSource(1)));
  return values;
}

void Prefetcher::move(ArrayRef<Inst> loads, Inst place) {
  Inst entry = getJumpOn(*shape.entry), latch = shape.getLatchBranch();
  IntegerBuilder before(entry), within(Inst(place->getNextNode()));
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
  Value goesOn = inCurrent(latch.getSource(0));
  if (backEdge == 1)
    goesOn = within.complement(goesOn);
  for (Inst load : loads) {
    for (Value value : repeat(before, load, nullptr, inFirst))
      entry.addSuccessorArgument(0, value);
    for (Value value : repeat(within, load, goesOn, inNext))
      latch.addSuccessorArgument(backEdge, value);
    for (Value result : load->getResults()) {
      Inst merge = findMerge(load, result);
      (merge ? merge.getResult() : result)
          .replaceAllUsesWith(
              shape.getHeader()->addArgument(result.getType(), load.getLoc()));
    }
  }
}

void Prefetcher::run(unsigned maxWords, function_ref<bool()> mayCrossBarriers) {
  Inst place;
  SmallVector<Inst> loads = findExposedLoads(place);
  unsigned words = 0;
  for (Inst load : loads)
    words += load->getNumResults() *
             llvm::divideCeil(getWidth(load.getResult()), 32);
  bool mayStore = llvm::any_of(shape.blocks, [](Block *block) {
    return llvm::any_of(getInsts(*block), [](Inst inst) {
      return !isBarrier(inst) && mayChangeLoads(inst);
    });
  });
  auto findObstacle = [&](Inst load) -> StringRef {
    // Without a barrier, other warps hide most of the wait.
    if (words > (isCTABarrier(place) ? maxWords : maxWords / 2))
      return "the loop's loads would take too many registers";
    if (!load.has(Mod::Nc) && !mayCrossBarriers())
      return "a barrier may order a store before it";
    if (!load.has(Mod::Nc) && mayStore)
      return "the loop may store to its address";
    if (!isKnownNow(shape.getLatchBranch().getSource(0)))
      return "whether the loop goes on is not known early";
    if (!llvm::all_of(load->getOperands(),
                      [&](Value operand) { return isKnownEarly(operand); }))
      return "its address is not known an iteration early";
    return "";
  };
  llvm::erase_if(loads, [&](Inst load) {
    StringRef obstacle = findObstacle(load);
    if (obstacle.empty())
      remarkPassed(load, "prefetch") << "the load starts an iteration early";
    else
      remarkMissed(load, "prefetch") << "the load stays: " + obstacle.str();
    return !obstacle.empty();
  });
  if (!loads.empty())
    move(loads, place);
}

/// The loops that hold a CTA barrier outside their inner loops, or are
/// long or have inner loops, but not from unrolling under guards; and that hold
/// nothing that could keep the next iteration's load from being due.
static SmallVector<const Loop *> findCandidates(const ControlFlow &flow) {
  constexpr unsigned longSize = 100;
  // Beside more work than this, one wait at the top counts for little.
  constexpr unsigned maxOuterBlocks = 128;
  SmallVector<const Loop *> loops;
  SmallVector<unsigned> obstaclesBefore = {0};
  for (auto [index, block] : llvm::enumerate(flow.getBlocks())) {
    obstaclesBefore.push_back(obstaclesBefore.back());
    const Loop *loop = flow.getLoop(index);
    if (!loop)
      continue;
    if (loop->header == index &&
        (loop->isInnermost ? llvm::hasNItemsOrMore(*block, longSize)
                           : loop->end - index <= maxOuterBlocks) &&
        llvm::none_of(getInsts(*block), [](Inst inst) {
          return isGlobalLoad(inst) && inst.getGuard();
        }))
      loops.push_back(loop);
    for (Inst inst : getInsts(*block)) {
      obstaclesBefore.back() += inst.is(Opcode::Trap) ||
                                inst.is(Opcode::Call) ||
                                inst.is(Opcode::Griddepcontrol);
      if (isCTABarrier(inst))
        loops.push_back(loop);
    }
  }
  llvm::sort(loops, [](const Loop *a, const Loop *b) {
    return a->header < b->header;
  });
  loops.erase(llvm::unique(loops), loops.end());
  llvm::erase_if(loops, [&](const Loop *loop) {
    return obstaclesBefore[loop->header] != obstaclesBefore[loop->end] ||
           !SimpleLoop::match(flow, *loop);
  });
  return loops;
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
  bool changed = false;
  for (const Loop *loop : findCandidates(*flow))
    for (unsigned block = loop->header; block < loop->end; ++block)
      changed |=
          flow->getLoop(block) == loop && guardLoads(flow->getBlock(block));
  if (changed) {
    simplifyFunction(function);
    flow.emplace(function.getBody());
  }

  std::optional<bool> isSafe;
  auto mayCrossBarriers = [&] {
    if (!isSafe)
      isSafe = barriersOrderNoWrites(function, *flow);
    return *isSafe;
  };
  changed = false;
  // Outer loops come first, while `flow` still knows all their blocks.
  for (const Loop *loop : findCandidates(*flow))
    if (std::optional<SimpleLoop> shape = SimpleLoop::match(*flow, *loop)) {
      unsigned numArguments = shape->getHeader()->getNumArguments();
      Prefetcher(*flow, *loop, *shape).run(words, mayCrossBarriers);
      changed |= shape->getHeader()->getNumArguments() != numArguments;
    }
  if (changed)
    simplifyFunction(function);
}

//===- UnrollLoops.cpp - Unroll counted loops -----------------------------===//
//
// Takes a simplified function, and unrolls innermost loops that leave only from
// their latch. With a small constant trip count the loop disappears, and the
// one around it gets its turn. Otherwise a short loop of one block is repeated
// a few times. If it waits for global memory, each copy is guarded by the tests
// before it, so that loads overlap to the very end, whatever the stride:
//
//   do { body; if (more) body; ...; if (more) body } while (more)
//
// Many such loops run once or twice, so the original is kept for those runs.
// Any other has no tests between its copies:
//
//   while (at least `factor` iterations remain)  { body; ...; body }
//   if (any remain)  the original loop
//
// Both change which threads run together, so a loop with a warp-wide
// instruction gets neither. Each loop grows by a bounded amount.
//
//===----------------------------------------------------------------------===//

#include "Loops.h"
#include "PtxOpt/Analysis/Costs.h"
#include "PtxOpt/Analysis/PTX/Induction.h"
#include "PtxOpt/Analysis/PTX/Match.h"
#include "PtxOpt/Analysis/PTX/MemoryOrder.h"
#include "PtxOpt/Dialect/PTX/Views.h"
#include "PtxOpt/Support/SettingAttr.h"
#include "PtxOpt/Transforms/PTX/Passes.h"
#include "Remarks.h"
#include "Simplify.h"
#include "mlir/IR/IRMapping.h"
#include "llvm/ADT/Statistic.h"
#include "llvm/Support/DebugLog.h"

namespace ptxopt::ptx {
#define GEN_PASS_DEF_UNROLLLOOPS
#include "PtxOpt/Transforms/PTX/Passes.h.inc"
} // namespace ptxopt::ptx

using namespace ptxopt;
using namespace ptxopt::ptx;

#define DEBUG_TYPE "ptx-unroll-loops"

STATISTIC(numFully, "Loops unrolled fully");
STATISTIC(numPartly, "Loops unrolled partly");

namespace {
struct Plan {
  enum Kind { Full, Exact, Guarded, WithRemainder } kind;
  unsigned factor;
  std::optional<Counter> counter = std::nullopt;
  /// If given, it decides at run time whether the copies are worth entering.
  std::optional<Induction> control = std::nullopt;
};

class Unroller {
public:
  explicit Unroller(const SimpleLoop &loop)
      : loop(loop), builder(loop.getLatchBranch().getLoc(),
                            loop.getHeader()->getParentOp()) {}

  void run(const Plan &plan);

private:
  void closeLoop();
  Block *createHeader();
  void appendIteration(ValueRange arguments);
  SmallVector<Value, 4> getPassed(BlockOperand &edge);

  Value getGoesOn();
  void appendGuardedIterations(Block *header, unsigned count);
  void keepForShortRuns(const Induction &control, Inst entry);
  void addRemainder(const Plan &plan, Inst entry, Block *header);

  SimpleLoop loop;
  IntegerBuilder builder;
  /// From the loop to its latest copy.
  IRMapping mapping;
};
} // namespace

/// Makes every value that is used after the loop leave as a block argument.
void Unroller::closeLoop() {
  Inst jump = getJumpOn(*loop.exit);
  Block *landing = jump->getBlock();
  llvm::SmallPtrSet<Block *, 8> inside(llvm::from_range, loop.blocks);
  auto close = [&](Value value) {
    auto isOutside = [&](OpOperand &use) {
      return !inside.contains(use.getOwner()->getBlock());
    };
    if (llvm::none_of(value.getUses(), isOutside))
      return;
    value.replaceUsesWithIf(
        landing->addArgument(value.getType(), value.getLoc()), isOutside);
    loop.getLatchBranch().addSuccessorArgument(loop.exit->getOperandNumber(),
                                               value);
  };
  for (Block *block : loop.blocks) {
    llvm::for_each(block->getArguments(), close);
    for (Operation &op : *block)
      llvm::for_each(op.getResults(), close);
  }
}

Block *Unroller::createHeader() {
  return createBlockLike(builder, loop.getHeader(), loop.getHeader());
}

/// Copies all but the latch's branch to the builder's place, and leaves the
/// builder where that branch would be.
void Unroller::appendIteration(ValueRange arguments) {
  Block *header = loop.getHeader();
  mapping.map(header, builder.getInsertionBlock());
  mapping.map(header->getArguments(), arguments);
  for (Block *block : loop.blocks.drop_front()) {
    Block *copy = createBlockLike(builder, block, header);
    mapping.map(block, copy);
    mapping.map(block->getArguments(), copy->getArguments());
  }
  for (Block *block : loop.blocks) {
    builder.setInsertionPointToEnd(mapping.lookup(block));
    for (Operation &op : *block)
      if (&op != loop.getLatchBranch())
        builder.clone(op, mapping);
  }
}

SmallVector<Value, 4> Unroller::getPassed(BlockOperand &edge) {
  SmallVector<Value, 4> values = getPassedValues(edge);
  for (Value &value : values)
    value = mapping.lookupOrDefault(value);
  return values;
}

/// Whether the latest copy would take the back edge.
Value Unroller::getGoesOn() {
  Value condition = mapping.lookup(BraOp(loop.getLatchBranch()).getCondition());
  return loop.backEdge->getOperandNumber() ? builder.complement(condition)
                                           : condition;
}

void Unroller::appendGuardedIterations(Block *header, unsigned count) {
  appendIteration(header->getArguments());
  Value runs = getGoesOn();
  SmallVector<Value, 4> results = getPassed(*loop.exit);
  for (unsigned copy = 1; copy < count; ++copy) {
    Block::iterator last = std::prev(header->end());
    appendIteration(getPassed(*loop.backEdge));
    for (Operation &op : llvm::make_range(std::next(last), header->end()))
      if (Inst inst(&op); !inst.isPure())
        inst.setGuard(inst.getGuard() ? IntegerBuilder(inst).logic(
                                            Opcode::And, runs, inst.getGuard())
                                      : runs);
    for (auto [result, newer] : llvm::zip(results, getPassed(*loop.exit)))
      result = builder.select(runs, newer, result);
    runs = builder.logic(Opcode::And, runs, getGoesOn());
  }

  // Where the loop goes on, a result is the last copy's, so one value serves.
  SmallVector<Value, 4> carried = getPassed(*loop.backEdge);
  for (auto [last, result] : llvm::zip(getPassed(*loop.exit), results))
    llvm::replace(carried, last, result);
  builder.branch(runs, {header, carried}, {loop.exit->get(), results});
}

/// Both loops are right for any count, so the test may be rough.
void Unroller::keepForShortRuns(const Induction &control, Inst entry) {
  ExitTest exit = *ExitTest::match(control);
  IntegerBuilder outside(entry);
  Value first = entry->getOperand(control.variable.getArgNumber());
  Value reach = outside.add(control.increment, control.increment);
  Value isLong =
      exit.compare == Mod::Ne
          ? outside.compare(
                Mod::Gt,
                outside.value(Opcode::Abs,
                              {getIntegerType(getWidth(first), true)},
                              {outside.subtract(exit.bound, first)}),
                outside.value(Opcode::Abs,
                              {getIntegerType(getWidth(first), true)}, {reach}))
          : outside.compare(exit.compare, outside.add(first, reach), exit.bound,
                            exit.isSigned);
  outside.branch(isLong, {entry->getSuccessor(0), entry->getOperands()},
                 {loop.getHeader(), entry->getOperands()});
  entry->erase();
  builder.setInsertionPointToStart(loop.getHeader());
  builder.inst(Opcode::Nounroll);
}

/// Whether `factor` iterations remain when the counter has `value`.
static Value isEnough(IntegerBuilder &builder, const Counter &counter,
                      unsigned factor, Value value, IntegerBuilder &outside) {
  bool isRising = counter.step > 0;
  // How far ahead the last test lies that the unrolled loop skips.
  int64_t reach = int64_t(factor - 2) * counter.step;
  // An unsigned counter may start below zero, with only the sum in range.
  if (counter.isSigned)
    reach += counter.lead;
  else
    value = builder.add(value, counter.lead);
  if (counter.compare == Mod::Ne) {
    Value distance = isRising ? builder.subtract(counter.bound, value)
                              : builder.subtract(value, counter.bound);
    return builder.compare(Mod::Gt, distance,
                           builder.like(value, std::abs(reach)));
  }

  if (reach != 0)
    reach += (counter.compare == Mod::Ge) - (counter.compare == Mod::Le);
  // The limit saturates, and nothing lies beyond the end of the type.
  Interval full = Interval::getFull(getWidth(value), counter.isSigned);
  Value clamped = outside.arithmetic(
      isRising ? Opcode::Max : Opcode::Min, counter.bound,
      outside.like(value, (isRising ? full.min : full.max) + reach),
      counter.isSigned);
  return builder.compare(isRising ? Mod::Lt : Mod::Gt, value,
                         outside.add(clamped, -reach), counter.isSigned);
}

/// Ends the unrolled loop at `header`, and makes the original its remainder.
void Unroller::addRemainder(const Plan &plan, Inst entry, Block *header) {
  unsigned position = plan.counter->variable.getArgNumber();
  IntegerBuilder outside(entry);
  SmallVector<Value, 4> initial = entry->getOperands();
  SmallVector<Value, 4> carried = getPassed(*loop.backEdge);
  auto test = [&](IntegerBuilder &where, ArrayRef<Value> values) {
    return isEnough(where, *plan.counter, plan.factor, values[position],
                    outside);
  };
  Block *original = loop.getHeader();
  Block *after = OpBuilder(entry).createBlock(original);
  // Once the last copy's own test has failed, the counter may have wrapped.
  Value goesOn = getGoesOn();
  builder.branch(builder.logic(Opcode::And, goesOn, test(builder, carried)),
                 {header, carried}, {after, {}});

  // All threads meet before the remainder, whether they need it or not.
  Block *meeting = createHeader();
  SmallVector<Value, 4> state(meeting->getArguments()), results;
  SmallVector<Value, 4> left = carried;
  auto addState = [&](Value skipped, Value unrolled) {
    initial.push_back(skipped);
    left.push_back(unrolled);
    return meeting->addArgument(unrolled.getType(), unrolled.getLoc());
  };
  for (Value result : getPassed(*loop.exit)) {
    size_t index = llvm::find(carried, result) - carried.begin();
    results.push_back(index < carried.size()
                          ? state[index]
                          : addState(outside.undef(getWidth(result)), result));
  }
  builder.branch(addState(outside.constant(1, true), goesOn), {original, state},
                 {loop.exit->get(), results});
  builder.setInsertionPointToEnd(after);
  builder.branch({meeting, left});
  builder.setInsertionPointToStart(original);
  builder.inst(Opcode::Nounroll);

  outside.branch(test(outside, initial), {header, entry->getOperands()},
                 {meeting, initial});
  entry->erase();
}

void Unroller::run(const Plan &plan) {
  closeLoop();
  Inst entry = getJumpOn(*loop.entry);
  Block *header = createHeader();
  entry->setSuccessor(header, 0);
  if (plan.kind == Plan::Guarded) {
    appendGuardedIterations(header, plan.factor);
    if (plan.control)
      keepForShortRuns(*plan.control, entry);
    return;
  }

  appendIteration(header->getArguments());
  for (unsigned copy = 1; copy < plan.factor; ++copy)
    appendIteration(getPassed(*loop.backEdge));
  if (plan.kind == Plan::WithRemainder)
    return addRemainder(plan, entry, header);
  if (plan.kind == Plan::Full) {
    builder.branch({loop.exit->get(), getPassed(*loop.exit)});
    return;
  }
  mapping.map(loop.getHeader(), header);
  builder.clone(*loop.getLatchBranch(), mapping);
}

namespace {
struct Body {
  /// In instructions, roughly as many as the machine needs.
  unsigned size = 0;
  bool isRolled = false, isConvergent = false, hasLoad = false,
       usesLocal = false;
  /// From global memory.
  unsigned loadedBytes = 0;
  bool loadsReadOnly = false;
  LoopEffects effects;

  /// Whether global loads can start before the previous iteration ends.
  bool canOverlap() const {
    return loadsReadOnly || (loadedBytes && !effects.writesGlobal);
  }

  explicit Body(const SimpleLoop &loop) {
    for (Block *block : loop.blocks)
      for (Inst inst : getInsts(*block)) {
        bool isExpanded = inst.is(Opcode::Rem) ||
                          ((inst.is(Opcode::Div) || inst.is(Opcode::Rcp) ||
                            inst.is(Opcode::Sqrt)) &&
                           !inst.has(Mod::Approx) && !inst.has(Mod::Full));
        size += isExpanded ? 16 : 1;
        isRolled |= inst.is(Opcode::Nounroll) || inst.is(Opcode::Call) ||
                    inst.is(Opcode::Brx);
        isConvergent |= inst.is(InstructionInfo::Convergent);
        hasLoad |= inst.is(InstructionInfo::Reads);
        usesLocal |= inst.has(Mod::Local);
        if (isPlainAccess(inst) && inst.is(Opcode::Ld) &&
            inst.has(Mod::Global)) {
          loadedBytes += std::max(getAccessSize(inst), 4u);
          loadsReadOnly |= inst.has(Mod::Nc);
        }
        effects.add(inst);
      }
  }
};

struct UnrollLoopsPass : ptx::impl::UnrollLoopsBase<UnrollLoopsPass> {
  using Base::Base;
  void runOnOperation() override;
  std::optional<Plan> planPartly(const Body &body, const Induction &control,
                                 const ValueFacts &facts);
  bool unrollInnermost(bool fully);

  std::optional<unsigned> wantedFactor;
};
} // namespace

std::optional<Plan> UnrollLoopsPass::planPartly(const Body &body,
                                                const Induction &control,
                                                const ValueFacts &facts) {
  std::optional<Counter> counter = Counter::match(control);
  unsigned factor =
      wantedFactor.value_or(4 * body.size <= maxPartialSize ? 4 : 2);
  constexpr unsigned maxWantedSize = 1024;
  bool isSmall = body.size <= (wantedFactor ? maxWantedSize / *wantedFactor
                                            : maxPartialSize / 2);
  if (counter) {
    std::optional<uint64_t> trips = counter->getTripCount(facts);
    // A loop that waits for memory gets as many loads in flight as is useful.
    if (trips && !wantedFactor && body.canOverlap())
      for (unsigned copies = std::min(costs::maxCountedBytes / body.loadedBytes,
                                      maxFullSize / body.size);
           copies >= factor && body.size <= maxPartialSize; --copies)
        if (*trips % copies == 0 && *trips >= 2 * copies)
          return Plan{Plan::Exact, copies};
    if (trips && *trips % factor == 0 && isSmall)
      return Plan{Plan::Exact, factor};
    if (std::optional<Interval> range = counter->getRange(facts);
        range &&
        range->max - range->min < Exact(std::abs(counter->step)) * (factor - 1))
      return std::nullopt;
  }
  // An unknown stride is most likely a block's size, which covers this at once.
  constexpr unsigned shortBound = 512;
  Value bound = ExitTest::match(control)->bound;
  if (!isSmall || body.isConvergent ||
      (!getConstant(control.increment) &&
       facts.get(bound).getRange(false).max <= shortBound))
    return std::nullopt;
  if (body.canOverlap() ||
      (!counter && body.loadedBytes && !body.effects.synchronizes)) {
    factor = wantedFactor.value_or(llvm::bit_floor(
        std::min({costs::maxGuardedCopies, maxPartialSize / body.size,
                  costs::maxGuardedBytes / body.loadedBytes})));
    if (factor < 2)
      return std::nullopt;
    bool mayBeShort = !(counter && counter->getTripCount(facts)) &&
                      getWidth(bound) == getWidth(control.variable) &&
                      Value(control.increment).getParentBlock() !=
                          Value(control.variable).getParentBlock();
    return Plan{Plan::Guarded, factor, std::nullopt,
                mayBeShort ? std::optional(control) : std::nullopt};
  }
  if (!counter || (factor == 2 && !body.hasLoad && !wantedFactor))
    return std::nullopt;
  // A few steps together must not wrap.
  unsigned bits = getWidth(counter->bound) - 4;
  if (!llvm::isIntN(bits, counter->step) || !llvm::isIntN(bits, counter->lead))
    return std::nullopt;
  return Plan{Plan::WithRemainder, factor, counter};
}

/// The induction whose comparison with an invariant ends the loop.
static std::optional<Induction> findControl(const SimpleLoop &loop) {
  for (BlockArgument argument : loop.getHeader()->getArguments())
    if (std::optional<Induction> induction = Induction::match(argument))
      if (std::optional<ExitTest> exit = ExitTest::match(*induction);
          exit &&
          !llvm::is_contained(loop.blocks, exit->bound.getParentBlock()))
        return induction;
  return std::nullopt;
}

bool UnrollLoopsPass::unrollInnermost(bool fully) {
  FuncOp function = getOperation();
  ControlFlow flow(function.getBody());
  std::optional<ValueFacts> facts;
  SmallVector<std::pair<SimpleLoop, Plan>> plans;
  unsigned growth = 0;
  for (const Loop &loop : flow.getLoops()) {
    auto simple =
        loop.isInnermost ? SimpleLoop::match(flow, loop) : std::nullopt;
    auto control = simple ? findControl(*simple) : std::nullopt;
    if (!control)
      continue;
    Body body(*simple);
    // Constant indices may take a whole array out of local memory. Loads gain
    // from what folds between them, but an outer loop would hold their
    // addresses.
    bool gainsMuch = body.usesLocal || (body.canOverlap() && !loop.parent);
    unsigned fullLimit = maxFullSize * (gainsMuch ? 4 : 1);
    if (body.isRolled || body.size > fullLimit)
      continue;
    if (!facts)
      facts.emplace(function).visit(flow);
    std::optional<Plan> plan;
    if (fully) {
      std::optional<Counter> counter = Counter::match(*control);
      auto trips = counter ? counter->getTripCount(*facts) : std::nullopt;
      if (trips && *trips * body.size <= fullLimit)
        plan = Plan{Plan::Full, unsigned(*trips)};
    } else if (simple->blocks.size() == 1) {
      plan = planPartly(body, *control, *facts);
    }
    LDBG() << "a loop of size " << body.size << " that loads "
           << body.loadedBytes << " bytes gets " << (plan ? plan->factor : 1)
           << " copies in the " << (fully ? "full" : "partial") << " round";
    if (!plan)
      continue;
    growth += plan->factor * body.size;
    if (growth > costs::maxUnrollGrowth) {
      remarkMissed(simple->getLatchBranch(), "unroll")
          << "no more loops are unrolled: the function would grow too much";
      break;
    }
    plans.emplace_back(*simple, *plan);
  }
  // A loop's bound and entry may come from an earlier loop, so that one must
  // not have changed yet.
  for (auto &[loop, plan] : llvm::reverse(plans)) {
    remarkPassed(loop.getLatchBranch(), "unroll")
        << (fully ? "unrolled all " : "unrolled ") +
               std::to_string(plan.factor) + " iterations";
    ++(fully ? numFully : numPartly);
    Unroller(loop).run(plan);
  }
  if (!plans.empty())
    simplifyFunction(function);
  return !plans.empty();
}

void UnrollLoopsPass::runOnOperation() {
  constexpr unsigned maxDepth = 4;
  if (getOperation().isExternal() || getOperation().getNounroll())
    return;
  for (unsigned depth = 0; depth < maxDepth; ++depth)
    if (!unrollInnermost(/*fully=*/true))
      break;
  wantedFactor = getSetting(getOperation(), setting::unrollFactor);
  if (wantedFactor != 1)
    unrollInnermost(/*fully=*/false);
}

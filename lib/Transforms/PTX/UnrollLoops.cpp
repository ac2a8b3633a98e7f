//===- UnrollLoops.cpp - Unroll counted loops -----------------------------===//
//
// Takes a simplified function, and unrolls innermost loops that leave only from
// their latch. With a small constant trip count the loop disappears, and the
// one around it gets its turn. Otherwise a short loop of one block is repeated
// a few times, so that its loads overlap:
//
//   while (at least `factor` iterations remain)  { body; ...; body }
//   if (any remain)  the original loop
//
// Threads with different trip counts part ways there, so a loop with a
// warp-wide instruction gets no remainder. Each loop grows by a bounded amount.
//
//===----------------------------------------------------------------------===//

#include "Loops.h"
#include "PtxOpt/Analysis/PTX/Induction.h"
#include "PtxOpt/Analysis/PTX/Match.h"
#include "PtxOpt/Transforms/PTX/Passes.h"
#include "Remarks.h"
#include "Simplify.h"
#include "mlir/IR/IRMapping.h"

namespace ptxopt::ptx {
#define GEN_PASS_DEF_UNROLLLOOPS
#include "PtxOpt/Transforms/PTX/Passes.h.inc"
} // namespace ptxopt::ptx

using namespace ptxopt;
using namespace ptxopt::ptx;

namespace {
struct Plan {
  Counter counter;
  unsigned factor;
  enum { Full, Exact, WithRemainder } kind;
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
  void branchLikeLatch(Block *header);
  std::function<Value(Value)> buildTest(const Plan &plan);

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

static Block *createBlockLike(OpBuilder &builder, Block *model, Block *before) {
  Block *block = builder.createBlock(before);
  for (BlockArgument argument : model->getArguments())
    block->addArgument(argument.getType(), argument.getLoc());
  return block;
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

void Unroller::branchLikeLatch(Block *header) {
  mapping.map(loop.getHeader(), header);
  builder.clone(*loop.getLatchBranch(), mapping);
}

/// Gives a way to ask whether `factor` iterations remain from a counter's
/// value.
std::function<Value(Value)> Unroller::buildTest(const Plan &plan) {
  const Counter &counter = plan.counter;
  Value bound = counter.bound;
  bool isRising = counter.step > 0, isSigned = counter.isSigned;
  // How far ahead the last test lies that the unrolled loop skips.
  int64_t reach = counter.lead + int64_t(plan.factor - 2) * counter.step;
  if (counter.compare == Mod::Ne)
    return [=, this](Value value) {
      Value distance = isRising ? builder.subtract(bound, value)
                                : builder.subtract(value, bound);
      return builder.compare(Mod::Gt, distance,
                             builder.like(value, std::abs(reach)));
    };

  if (counter.compare == Mod::Le || counter.compare == Mod::Ge)
    reach -= isRising ? 1 : -1;
  // The limit saturates, and nothing lies beyond the end of the type.
  Interval full = Interval::getFull(getWidth(bound), isSigned);
  Value clamped = builder.arithmetic(
      isRising ? Opcode::Max : Opcode::Min, bound,
      builder.like(bound, (isRising ? full.min : full.max) + reach), isSigned);
  Value limit = builder.add(clamped, -reach);
  return [=, this](Value value) {
    return builder.compare(isRising ? Mod::Lt : Mod::Gt, value, limit,
                           isSigned);
  };
}

void Unroller::run(const Plan &plan) {
  closeLoop();
  Inst entry = getJumpOn(*loop.entry);
  SmallVector<Value, 4> initial = entry->getOperands();
  Block *original = loop.getHeader(), *header = createHeader();
  SmallVector<Value, 4> carried(header->getArguments());
  for (unsigned copy = 0; copy < plan.factor; ++copy) {
    appendIteration(carried);
    carried = getPassed(*loop.backEdge);
  }

  if (plan.kind != Plan::WithRemainder) {
    entry->setSuccessor(header, 0);
    if (plan.kind == Plan::Full)
      builder.branch({loop.exit->get(), getPassed(*loop.exit)});
    else
      branchLikeLatch(header);
    return;
  }

  Block *latch = builder.getInsertionBlock();
  Block *after = builder.createBlock(original);
  // Both ways into the remainder meet first, so that it has one entry.
  Block *remainder = createHeader();
  builder.branch({original, ValueRange(remainder->getArguments())});
  builder.setInsertionPointToEnd(after);
  branchLikeLatch(remainder);
  builder.setInsertionPointToStart(original);
  builder.inst(Opcode::Nounroll);

  unsigned position = plan.counter.variable.getArgNumber();
  builder.setInsertionPoint(entry);
  std::function<Value(Value)> isEnough = buildTest(plan);
  builder.branch(isEnough(initial[position]), {header, initial},
                 {remainder, initial});
  entry->erase();
  builder.setInsertionPointToEnd(latch);
  builder.branch(isEnough(carried[position]), {header, carried}, {after, {}});
}

namespace {
struct Body {
  /// In instructions, roughly as many as the machine needs.
  unsigned size = 0;
  bool isRolled = false, isConvergent = false, hasLoad = false;

  explicit Body(const SimpleLoop &loop) {
    for (Block *block : loop.blocks)
      for (Inst inst : getInsts(*block)) {
        bool isExpanded = inst.is(Opcode::Rem) ||
                          ((inst.is(Opcode::Div) || inst.is(Opcode::Rcp) ||
                            inst.is(Opcode::Sqrt)) &&
                           !inst.has(Mod::Approx));
        size += isExpanded ? 16 : 1;
        isRolled |= inst.is(Opcode::Nounroll) || inst.is(Opcode::Call) ||
                    inst.is(Opcode::Brx);
        isConvergent |= inst.is(InstructionInfo::Convergent);
        hasLoad |= inst.is(InstructionInfo::Reads);
      }
  }
};

struct UnrollLoopsPass : ptx::impl::UnrollLoopsBase<UnrollLoopsPass> {
  using Base::Base;
  void runOnOperation() override;
  std::optional<Plan> choose(const SimpleLoop &loop, const Counter &counter,
                             const ValueFacts &facts, bool fully);
  bool unrollInnermost(bool fully);
};
} // namespace

std::optional<Plan> UnrollLoopsPass::choose(const SimpleLoop &loop,
                                            const Counter &counter,
                                            const ValueFacts &facts,
                                            bool fully) {
  Body body(loop);
  std::optional<uint64_t> trips = counter.getTripCount(facts);
  if (fully) {
    if (trips && (*trips == 1 || *trips * body.size <= maxFullSize))
      return Plan{counter, unsigned(*trips), Plan::Full};
    return std::nullopt;
  }

  unsigned factor = std::min(4u, llvm::bit_floor(maxPartialSize / body.size));
  if (factor < 2 || loop.blocks.size() > 1)
    return std::nullopt;
  if (trips && *trips % factor == 0)
    return Plan{counter, factor, Plan::Exact};
  // The test for a remainder needs a reach that is positive and cannot wrap.
  unsigned reachBits = getWidth(counter.bound) - 4;
  if (body.isConvergent || (factor == 2 && (!body.hasLoad || !counter.lead)) ||
      !llvm::isIntN(reachBits, counter.step) ||
      !llvm::isIntN(reachBits, counter.lead))
    return std::nullopt;
  if (std::optional<Interval> range = counter.getRange(facts);
      range && range->max - range->min < Exact(std::abs(counter.step)) * factor)
    return std::nullopt;
  return Plan{counter, factor, Plan::WithRemainder};
}

static std::optional<Counter> findCounter(const SimpleLoop &loop) {
  for (BlockArgument argument : loop.getHeader()->getArguments())
    if (std::optional<Induction> induction = Induction::match(argument))
      if (std::optional<Counter> counter = Counter::match(*induction))
        if (!llvm::is_contained(loop.blocks, counter->bound.getParentBlock()))
          return counter;
  return std::nullopt;
}

bool UnrollLoopsPass::unrollInnermost(bool fully) {
  FuncOp function = getOperation();
  ControlFlow flow(function.getBody());
  std::optional<ValueFacts> facts;
  SmallVector<std::pair<SimpleLoop, Plan>> plans;
  for (const Loop &loop : flow.getLoops()) {
    auto simple =
        loop.isInnermost ? SimpleLoop::match(flow, loop) : std::nullopt;
    std::optional<Counter> counter =
        simple ? findCounter(*simple) : std::nullopt;
    if (!counter || Body(*simple).isRolled)
      continue;
    if (!facts)
      facts.emplace(function).visit(flow);
    if (std::optional<Plan> plan = choose(*simple, *counter, *facts, fully))
      plans.emplace_back(*simple, *plan);
  }
  // A loop's bound and entry may come from an earlier loop, so that one must
  // not have changed yet.
  for (auto &[loop, plan] : llvm::reverse(plans)) {
    remarkPassed(loop.getLatchBranch(), "unroll")
        << (fully ? "unrolled all " : "unrolled ") +
               std::to_string(plan.factor) + " iterations";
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
  unrollInnermost(/*fully=*/false);
}

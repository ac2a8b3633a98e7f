//===- IfConvert.cpp - Replace short branches with guards -----------------===//
//
// Needs virtual registers, before convergence barriers are placed. Merges into
// a branch's block the short arms that only it enters:
//
// - one arm or two that lead to the same block;
// - an arm that branches on, to the other side or a third block, as for `&&`;
// - an arm that ends the thread, so that what is left is a guarded `exit`.
//
// Pure instructions run unguarded, so they need not wait for the condition.
// Where two values meet, the instruction that makes one is guarded and tied to
// the other, which costs nothing; failing that, a select chooses.
//
// Blocks are visited from the last, so inner branches go first. Time: linear,
// since an arm's size is bounded.
//
//===----------------------------------------------------------------------===//

#include "PtxOpt/Analysis/Costs.h"
#include "PtxOpt/Analysis/Uniformity.h"
#include "PtxOpt/Dialect/SASS/Stage.h"
#include "PtxOpt/Transforms/SASS/ControlFlow/Passes.h"
#include "PtxOpt/Transforms/SASS/Utils/Branches.h"
#include "PtxOpt/Transforms/Utils/Edges.h"
#include "llvm/ADT/Statistic.h"
#include "llvm/Support/DebugLog.h"

namespace ptxopt::sass {
#define GEN_PASS_DEF_IFCONVERTPASS
#include "PtxOpt/Transforms/SASS/ControlFlow/Passes.h.inc"
} // namespace ptxopt::sass

using namespace ptxopt;
using namespace ptxopt::sass;

#define DEBUG_TYPE "sass-if-convert"

STATISTIC(numConverted, "Branches replaced by guards and selects");

//===----------------------------------------------------------------------===//
// Cost
//===----------------------------------------------------------------------===//

static bool isSpeculable(Inst inst) {
  // An index out of a constant bank's range is an error.
  return inst.isPure() &&
         !(inst.getInfo().is(InstructionInfo::Loads) && inst->getNumOperands());
}

static bool canLeaveArm(Inst inst, const Source &guard) {
  const InstructionInfo &info = inst.getInfo();
  if (isSpeculable(inst))
    return true;
  // Fences and the like have no address, and are too dear to wait for idly.
  return info.pipe == Pipe::Memory && !info.sources.empty() &&
         !info.is(InstructionInfo::Convergent) && takesGuard(inst, guard);
}

/// The immediate or constant that `value` was moved from, else `value`.
static Source lookThroughMove(Value value) {
  Source constant = getMovedConstant(value);
  if (Inst logic = getDefiningInst(value, Opcode::PLOP3);
      logic && !logic->getNumOperands()) {
    InstSpec spec = logic.getSpec();
    constant = fold(spec);
  }
  return constant ? constant : Source(value);
}

static unsigned getIssueCost(Inst inst) {
  switch (inst.getInfo().pipe) {
  case Pipe::None:
    return 0;
  case Pipe::Special:
    return 3;
  case Pipe::F64:
  case Pipe::FMAWide:
    return 2;
  default:
    return inst.is(Opcode::MOV) ? 0 : 1;
  }
}

/// Whether a load from global memory stands near the start of `block`.
static bool startsLoading(Block *block) {
  constexpr unsigned reach = 16;
  unsigned seen = 0;
  for (Operation *op = &block->front(); op && ++seen <= reach;
       op = op->getNextNode())
    if (Inst inst(op); inst.is(Opcode::LDG) || inst.is(Opcode::LD))
      return true;
  return false;
}

/// Whether `arm` and the other side of its branch are two formulas for the same
/// values.
static bool isAlternative(Block *arm) {
  Block *join = arm->getNumSuccessors() == 1 ? arm->getSuccessor(0) : nullptr;
  return join &&
         llvm::all_of(arm->getSinglePredecessor()->getSuccessors(),
                      [&](Block *side) {
                        return side->getNumSuccessors() == 1 &&
                               side->getSuccessor(0) == join &&
                               llvm::all_of(llvm::drop_end(getInsts(*side)),
                                            isSpeculable);
                      });
}

static bool isWorthMerging(Block *arm, const Source &guard, bool diverges) {
  if (!arm->hasOneUse() || llvm::hasNItemsOrMore(*arm, costs::maxArmSize))
    return false;
  unsigned cost = 0, accesses = 0;
  bool loads = false;
  for (Operation &op : arm->without_terminator()) {
    auto inst = cast<Inst>(op);
    if (!canLeaveArm(inst, guard))
      return false;
    cost += getIssueCost(inst);
    // An access takes its turn in the memory pipe even with no lane active.
    if (inst.getInfo().pipe == Pipe::Memory)
      cost += ++accesses > costs::freeAccesses;
    loads |= inst.getInfo().is(InstructionInfo::Loads) && !inst.isPure();
  }
  // Nothing follows an exit that a load could overlap with. And a branch would
  // hold up the loads behind it, too.
  Block *next = arm->getNumSuccessors() == 1 ? arm->getSuccessor(0) : nullptr;
  bool exits = arm->hasNoSuccessors() || (next && isBareExit(next));
  bool overlaps = !exits && (loads || (next && startsLoading(next)));
  unsigned allowance =
      (diverges ? costs::divergentAllowance : costs::uniformAllowance) +
      std::max(overlaps ? costs::loadAllowance : 0,
               diverges && isAlternative(arm) ? costs::alternativeAllowance
                                              : 0);
  LDBG() << "an arm costs " << cost << " of " << allowance << " issue slots";
  return cost <= allowance;
}

//===----------------------------------------------------------------------===//
// Rewriting
//===----------------------------------------------------------------------===//

namespace {
/// One way out of a branch.
struct Side {
  Source guard;
  /// Where it leads: at first the branch's successor, and then past the arm.
  Successor edge;
  /// The instructions taken from the arm.
  SmallPtrSet<Operation *, 16> taken;
  /// The conjunctions of `guard` with the guards that those had.
  SmallVector<std::pair<Source, Source>> conjunctions;
};

class Conversion {
public:
  Conversion(Inst branch, bool diverges, bool isInLoop);
  /// False, with nothing changed, if no pattern fits.
  bool run();

private:
  bool convertJoiningArms();
  bool convertChainedTest(Side &side, Side &other);
  bool convertExitingArm(Side &side, Side &other);

  Block *takeArm(Side &side);
  void addGuard(Inst inst, Side &side);
  Source conjoin(const Source &outer, const Source &inner, const Side &side);
  bool tie(Value value, Value old, Side &side, const Side &other);
  SmallVector<Value, 4> merge(Side &first, Side &second);
  void finish(const InstSpec &terminator, ArrayRef<Block *> arms);

  Inst branch;
  bool diverges, isInLoop;
  sass::Builder builder;
  std::array<Side, 2> sides;
  /// The results that stand for a merge, and so cannot be tied to another.
  SmallPtrSet<Value, 8> settled;
};
} // namespace

Conversion::Conversion(Inst branch, bool diverges, bool isInLoop)
    : branch(branch), diverges(diverges), isInLoop(isInLoop),
      builder(getBuilderBefore(branch)) {
  InstSpec spec = branch.getSpec();
  for (auto [index, side] : llvm::enumerate(sides)) {
    side.guard = index ? ~spec.guard : spec.guard;
    side.edge = spec.successors[index];
  }
}

/// `outer && inner`, within the comparison that makes `inner` if nothing else
/// reads that.
Source Conversion::conjoin(const Source &outer, const Source &inner,
                           const Side &side) {
  Value value = inner.getValue();
  Inst compare = value ? value.getDefiningOp<Inst>() : Inst();
  if (!compare || !side.taken.contains(compare) || !compare->hasOneUse() ||
      compare.isGuarded() || compare.getDest(0).empty() ||
      !(compare.is(Opcode::ISETP) || compare.is(Opcode::FSETP)) ||
      compare.get(Field::Combine) != Mod::AND ||
      getTruth(compare.getSource(2)) != true)
    return builder.predicateLogic(lutA & lutB, outer, inner);
  bool isNegated = inner.operand.has(Operand::Not);
  compare.getInstruction().set(Field::Combine, isNegated ? Mod::OR : Mod::AND);
  compare.setSource(2, isNegated ? ~outer : outer);
  return inner;
}

void Conversion::addGuard(Inst inst, Side &side) {
  Source inner = inst.getGuard(), guard = side.guard;
  if (inner) {
    auto *known = llvm::find_if(side.conjunctions, [&](const auto &entry) {
      return entry.first == inner;
    });
    if (known != side.conjunctions.end()) {
      guard = known->second;
    } else {
      OpBuilder::InsertionGuard restore(builder);
      builder.setInsertionPoint(inst);
      guard = conjoin(side.guard, inner, side);
      side.conjunctions.emplace_back(inner, guard);
    }
  }
  inst.setGuard(guard, inst.getSpec().tied);
}

/// Moves the instructions of the block that `side` enters before the branch.
Block *Conversion::takeArm(Side &side) {
  Block *arm = side.edge.block;
  for (auto [argument, passed] :
       llvm::zip_equal(arm->getArguments(), side.edge.arguments))
    argument.replaceAllUsesWith(passed);
  for (Operation &op : llvm::make_early_inc_range(arm->without_terminator())) {
    op.moveBefore(branch);
    side.taken.insert(&op);
    if (!isSpeculable(cast<Inst>(op)))
      addGuard(cast<Inst>(op), side);
  }
  return arm;
}

/// Tries to make `value` equal `old` in the lanes that do not take `side`.
bool Conversion::tie(Value value, Value old, Side &side, const Side &other) {
  Inst inst = value.getDefiningOp<Inst>();
  if (!inst || !side.taken.contains(inst) || settled.contains(value) ||
      inst.is(Opcode::MOV) || !takesGuard(inst, side.guard))
    return false;
  // The second side's instructions come after those of the first.
  if (&side == &sides[0] && other.taken.contains(old.getDefiningOp()))
    return false;

  unsigned position = cast<OpResult>(value).getResultNumber();
  SmallVector<Value, 2> olds = inst.getSpec().tied;
  if (isSpeculable(inst)) {
    // A guard would put its latency on a carry, or undo an inner choice. A
    // constant needs no register of its own in a select.
    if (inst.isGuarded() || lookThroughMove(old).values.empty() ||
        inst->getNumResults() > 1 || getFile(value) != RegisterFile::General)
      return false;
    inst.setGuard(side.guard, old);
    return true;
  }
  if (olds.empty()) {
    OpBuilder::InsertionGuard restore(builder);
    builder.setInsertionPoint(inst);
    for (OpResult result : inst->getResults())
      olds.push_back(
          result == value ? old : builder.undef(getFile(result)).getValue());
  } else if (getDefiningInst(olds[position], Opcode::UNDEF)) {
    olds[position] = old;
  } else if (olds[position] != old) {
    return false;
  }
  inst.setGuard(inst.getGuard(), olds);
  return true;
}

/// The values to pass where the edges of both sides enter one block.
SmallVector<Value, 4> Conversion::merge(Side &first, Side &second) {
  SmallVector<Value, 4> merged;
  for (auto [a, b] :
       llvm::zip_equal(first.edge.arguments, second.edge.arguments)) {
    Value value;
    if (a == b || getDefiningInst(b, Opcode::UNDEF) || tie(a, b, first, second))
      value = a;
    else if (getDefiningInst(a, Opcode::UNDEF) || tie(b, a, second, first))
      value = b;
    else if (getFile(a) == RegisterFile::General)
      value = builder.toRegister(
          builder.select(first.guard, lookThroughMove(a), lookThroughMove(b)));
    else
      value = builder.toRegister(
          builder.predicateLogic((lutA & lutB) | (~lutA & lutC), first.guard,
                                 lookThroughMove(a), lookThroughMove(b)));
    settled.insert(value);
    merged.push_back(value);
  }
  return merged;
}

void Conversion::finish(const InstSpec &terminator, ArrayRef<Block *> arms) {
  replaceTerminator(branch, terminator);
  for (Block *arm : arms)
    arm->erase();
  // Selects have taken over the constants that were only passed on.
  llvm::SmallSetVector<Operation *, 4> unused;
  for (Side &side : sides)
    for (Value value : side.edge.arguments)
      if (Inst inst = value.getDefiningOp<Inst>();
          inst && inst->use_empty() && inst.isPure())
        unused.insert(inst);
  for (Operation *op : unused)
    op->erase();
}

static bool takesOnlyLaneValues(Block *block) {
  return llvm::all_of(block->getArguments(), [](Value argument) {
    return getFile(argument) <= RegisterFile::Predicate;
  });
}

bool Conversion::convertJoiningArms() {
  auto getBlockPast = [&](const Side &side) -> Block * {
    Block *arm = side.edge.block;
    return isJump(getTerminator(arm)) &&
                   isWorthMerging(arm, side.guard, diverges)
               ? arm->getSuccessor(0)
               : nullptr;
  };
  std::array past = {getBlockPast(sides[0]), getBlockPast(sides[1])};
  Block *join = sides[0].edge.block;
  if (join != sides[1].edge.block && join != past[1]) {
    join = past[0];
    if (!join || (join != sides[1].edge.block && join != past[1]))
      return false;
  }
  // Lanes with nothing left to do are better off exiting.
  bool skipsToExit =
      isBareExit(sides[0].edge.block) != isBareExit(sides[1].edge.block);
  if (skipsToExit || !takesOnlyLaneValues(join))
    return false;

  SmallVector<Block *, 2> arms;
  for (Side &side : sides)
    if (side.edge.block != join) {
      arms.push_back(takeArm(side));
      side.edge = getTerminator(arms.back()).getSpec().successors[0];
    }
  InstSpec jump(Opcode::BRA);
  jump.successors.push_back({join, merge(sides[1], sides[0])});
  finish(jump, arms);
  return true;
}

bool Conversion::convertChainedTest(Side &side, Side &other) {
  Block *arm = side.edge.block, *shared = other.edge.block;
  Inst test = getTerminator(arm);
  // The first test would have saved the lanes that fail it the arm's work.
  if (!isPlainBranch(test) || test.getProperties().unlikely ||
      getFile(test.getGuard().getValue()) != RegisterFile::Predicate ||
      llvm::count(arm->getSuccessors(), shared) != 1 ||
      !takesOnlyLaneValues(shared) ||
      !isWorthMerging(arm, side.guard, /*diverges=*/false))
    return false;

  takeArm(side);
  InstSpec spec = test.getSpec();
  if (spec.successors[0].block == shared)
    invertBranch(spec);
  spec.guard = conjoin(side.guard, spec.guard, side);
  side.edge = spec.successors[1];
  spec.successors[1].arguments = merge(side, other);
  finish(spec, arm);
  return true;
}

bool Conversion::convertExitingArm(Side &side, Side &other) {
  Block *arm = side.edge.block;
  Inst end = getTerminator(arm);
  bool exits =
      end.is(Opcode::EXIT) || (isJump(end) && isBareExit(end->getSuccessor(0)));
  if (!diverges || isInLoop || !exits || llvm::hasSingleElement(*arm) ||
      isBareExit(other.edge.block) ||
      !isWorthMerging(arm, side.guard, /*diverges=*/false))
    return false;
  takeArm(side);
  return true;
}

bool Conversion::run() {
  return convertJoiningArms() || convertChainedTest(sides[0], sides[1]) ||
         convertChainedTest(sides[1], sides[0]) ||
         convertExitingArm(sides[0], sides[1]) ||
         convertExitingArm(sides[1], sides[0]);
}

static bool isConvertible(Inst branch) {
  return isPlainBranch(branch) && !branch.getProperties().unlikely &&
         getFile(branch.getGuard().getValue()) == RegisterFile::Predicate;
}

namespace {
struct IfConvert : sass::impl::IfConvertPassBase<IfConvert> {
  void runOnOperation() override {
    if (failed(requireStage(getOperation(), Stage::Pinned, Stage::WaitsFound)))
      return signalPassFailure();
    FuncOp function = getOperation();
    if (function.isExternal() || function.getBody().hasOneBlock())
      return;
    removeUnreachableBlocks(function.getBody());
    ControlFlow flow(function.getBody());
    Uniformity uniformity(function, flow);
    // Only blocks that have been visited are ever erased.
    for (unsigned index : llvm::reverse(llvm::seq(flow.size()))) {
      Block *block = flow.getBlock(index);
      bool diverges = uniformity.isLikelyToDiverge(index);
      while (
          isConvertible(getTerminator(block)) &&
          Conversion(getTerminator(block), diverges, flow.getLoop(index)).run())
        ++numConverted;
      mergeWithSuccessor(block);
    }
  }
};
} // namespace

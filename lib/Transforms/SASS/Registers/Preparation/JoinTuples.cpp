//===- JoinTuples.cpp - Insert the copies that tuples and ties need -------===//
//
// Needs virtual registers. Leaves critical edges split, each tied operand dead
// after its instruction, and each value in at most one place of one tuple, so
// that register pressure tells the truth and any schedule can be allocated.
//
// Values that block arguments and ties connect form a web, and a web has at
// most one home: a lane of a tuple. Claims are settled from the deepest loop
// outwards, so that the copies land in the colder code. Near linear.
//
//===----------------------------------------------------------------------===//

#include "PtxOpt/Analysis/SASS/Mobility.h"
#include "PtxOpt/Analysis/SASS/RegisterLimits.h"
#include "PtxOpt/Dialect/SASS/Stage.h"
#include "PtxOpt/Transforms/Utils/Edges.h"
#include "mlir/Pass/Pass.h"
#include "llvm/ADT/IntEqClasses.h"

namespace ptxopt::sass {
#define GEN_PASS_DEF_JOINTUPLES
#include "PtxOpt/Transforms/SASS/Registers/Passes.h.inc"
} // namespace ptxopt::sass

using namespace ptxopt;
using namespace ptxopt::sass;

namespace {
class TupleJoiner {
public:
  explicit TupleJoiner(const Liveness &liveness)
      : liveness(liveness), pinned(findPinnedValues(liveness)),
        webs(liveness.getNumValues()), homes(liveness.getNumValues()),
        timesPassed(liveness.getNumValues()) {}

  void run();

private:
  /// Tuples are numbered from 1, and 0 is no home.
  struct Home {
    unsigned tuple = 0, lane = 0;
    bool operator==(const Home &) const = default;
  };

  /// A tuple that needed copies. They serve for a while.
  struct Gathered {
    SmallVector<ValueId, 4> members;
    MutableArrayRef<OpOperand> operands;
    unsigned position;
  };
  static constexpr unsigned reuseReach = 32;

  Home &getHome(ValueId id) { return homes[webs.findLeader(id)]; }
  bool joinWebs(ValueId a, ValueId b);
  void settleDests(const Liveness::Point &point);
  void settleTies(const Liveness::Point &point);
  void settleArguments(unsigned block);
  void settleTuples(const Liveness::Point &point);
  void settleTuple(const Liveness::Point &point, Constraints::Span tuple);
  void copyOperand(const Liveness::Point &point, unsigned index);

  const Liveness &liveness;
  llvm::BitVector pinned;
  llvm::IntEqClasses webs;
  SmallVector<Home> homes;
  SmallVector<unsigned> timesPassed;
  /// By first member.
  DenseMap<ValueId, Gathered> lastGathered;
  unsigned numTuples = 0;
};
} // namespace

void TupleJoiner::copyOperand(const Liveness::Point &point, unsigned index) {
  OpOperand &operand = point.inst->getOpOperand(index);
  if (operand.get() != liveness.getValue(point.uses[index].id))
    return;
  OpBuilder builder(point.inst);
  operand.set(duplicateValue(builder, point.inst->getLoc(), operand.get()));
}

bool TupleJoiner::joinWebs(ValueId a, ValueId b) {
  Home first = getHome(a), second = getHome(b);
  if (first.tuple && second.tuple && first != second)
    return false;
  homes[webs.join(a, b)] = first.tuple ? first : second;
  return true;
}

void TupleJoiner::settleDests(const Liveness::Point &point) {
  if (!point.constrainsDests)
    return;
  Constraints constraints(point.inst);
  // A tied dest lies wherever its old values do.
  if (constraints.tied.size)
    return;
  for (Constraints::Span dest : constraints.dests) {
    numTuples += dest.size > 1;
    for (unsigned lane = 0; dest.size > 1 && lane < dest.size; ++lane)
      getHome(point.firstDef + dest.first + lane) = {numTuples, lane};
  }
}

void TupleJoiner::settleTies(const Liveness::Point &point) {
  if (!point.constrainsDests)
    return;
  Constraints constraints(point.inst);
  auto [first, size, _] = constraints.tied;
  llvm::SmallDenseSet<ValueId, 8> taken;
  for (Constraints::Span tuple : constraints.sourceTuples)
    if (tuple.first < first || tuple.first >= first + size)
      for (Liveness::Use use : point.uses.slice(tuple.first, tuple.size))
        taken.insert(use.id);
  for (unsigned index = 0; index < size; ++index) {
    Liveness::Use use = point.uses[first + index];
    bool isUsable = use.kills && taken.insert(use.id).second;
    if (!isUsable ||
        (!joinWebs(use.id, point.firstDef + index) && !pinned[use.id]))
      copyOperand(point, first + index);
  }
}

void TupleJoiner::settleArguments(unsigned block) {
  ArrayRef<unsigned> successors = liveness.getFlow().getSuccessors(block);
  if (successors.size() != 1)
    return;
  auto arguments = liveness.getArguments(successors[0]);
  const Liveness::Point &branch = liveness.getPoint(liveness.getEnd(block) - 1);
  for (auto [index, use] : llvm::enumerate(branch.uses)) {
    ValueId argument = *arguments.begin() + index;
    bool isShared = !use.kills || timesPassed[use.id] > 1;
    if (isShared && isFreeToRecompute(liveness.getValue(use.id)))
      copyOperand(branch, index);
    else if (pinned[use.id] ||
             (!isShared && liveness.getDefPosition(use.id) !=
                               liveness.getDefPosition(argument)))
      joinWebs(use.id, argument);
  }
}

void TupleJoiner::settleTuple(const Liveness::Point &point,
                              Constraints::Span tuple) {
  // An operand that is a copy by now has the web of its tied result, if any.
  Constraints::Span tied = Constraints(point.inst).tied;
  SmallVector<ValueId, 4> members;
  for (unsigned index : llvm::seq(tuple.first, tuple.first + tuple.size))
    members.push_back(index - tied.first < tied.size
                          ? point.firstDef + index - tied.first
                          : point.uses[index].id);

  Home start = getHome(members[0]);
  bool isInPlace =
      start.tuple && start.lane % getTupleAlignment(tuple.size) == 0;
  for (auto [lane, id] : llvm::enumerate(members))
    isInPlace &= getHome(id) == Home{start.tuple, unsigned(start.lane + lane)};
  if (isInPlace)
    return;

  bool isTied = tuple.first - tied.first < tied.size;
  MutableArrayRef<OpOperand> operands =
      point.inst->getOpOperands().slice(tuple.first, tuple.size);
  unsigned position = &point - &liveness.getPoint(0);
  Gathered &gathered = lastGathered[members[0]];
  if (!isTied && gathered.members == members &&
      position - gathered.position <= reuseReach &&
      gathered.operands[0].getOwner()->getBlock() == point.inst->getBlock()) {
    for (auto [operand, earlier] : llvm::zip(operands, gathered.operands))
      operand.set(earlier.get());
    gathered.position = position;
    return;
  }
  if (!isTied)
    gathered = {members, operands, position};

  // There are few uniform quads, too few to give each long-lived value its own.
  auto isLocal = [&](ValueId id) {
    return liveness.getValue(id).getParentBlock() == point.inst->getBlock();
  };
  bool keepsLocal = tuple.size > 2 &&
                    liveness.getFile(members[0]) == RegisterFile::Uniform &&
                    llvm::any_of(members, isLocal);
  ++numTuples;
  for (auto [lane, id] : llvm::enumerate(members)) {
    if (Home &home = getHome(id); !home.tuple && (!keepsLocal || isLocal(id)))
      home = {numTuples, unsigned(lane)};
    else if (!pinned[point.uses[tuple.first + lane].id])
      copyOperand(point, tuple.first + lane);
  }
}

void TupleJoiner::settleTuples(const Liveness::Point &point) {
  if (point.uses.size() > 1)
    for (Constraints::Span tuple : Constraints(point.inst).sourceTuples)
      settleTuple(point, tuple);
}

void TupleJoiner::run() {
  const ControlFlow &flow = liveness.getFlow();
  auto forEachPoint = [&](ArrayRef<unsigned> blocks, auto settle) {
    for (unsigned block : blocks)
      for (unsigned position : liveness.getPositions(block))
        (this->*settle)(liveness.getPoint(position));
  };
  auto blocks = llvm::to_vector(llvm::seq(flow.size()));
  forEachPoint(blocks, &TupleJoiner::settleDests);
  for (unsigned block : blocks)
    for (Liveness::Use use : liveness.getPassed(block))
      ++timesPassed[use.id];

  llvm::stable_sort(blocks, [&](unsigned a, unsigned b) {
    return flow.getLoopDepth(a) > flow.getLoopDepth(b);
  });
  for (ArrayRef<unsigned> rest = blocks; !rest.empty();) {
    ArrayRef<unsigned> level = rest.take_while([&](unsigned block) {
      return flow.getLoopDepth(block) == flow.getLoopDepth(rest[0]);
    });
    rest = rest.drop_front(level.size());
    forEachPoint(level, &TupleJoiner::settleTies);
    for (unsigned block : level)
      settleArguments(block);
    forEachPoint(level, &TupleJoiner::settleTuples);
  }
}

/// A block has one register count, so each change gets a block of its own.
static void isolateCountChanges(FuncOp function) {
  SmallVector<Inst> changes;
  for (Block &block : function.getBody())
    llvm::copy_if(getInsts(block), std::back_inserter(changes),
                  [](Inst inst) { return bool(getNewRegisterCount(inst)); });
  for (Inst change : changes)
    for (Operation *first : {change.getOperation(), change->getNextNode()}) {
      Block *before = first->getBlock(), *after = before->splitBlock(first);
      OpBuilder builder = OpBuilder::atBlockEnd(before);
      createBranch(builder, change.getLoc(), after, {});
    }
}

/// An undefined value need not hold a register until it is used.
static void sinkUndefinedValues(FuncOp function) {
  SmallVector<Inst> undefined;
  for (Block &block : function.getBody())
    llvm::copy_if(getInsts(block), std::back_inserter(undefined),
                  [](Inst inst) { return inst.is(Opcode::UNDEF); });
  for (Inst inst : undefined) {
    for (OpOperand &use : llvm::make_early_inc_range(inst->getUses()))
      use.set(OpBuilder(use.getOwner()).clone(*inst)->getResult(0));
    inst.erase();
  }
}

namespace {
struct JoinTuplesPass : sass::impl::JoinTuplesBase<JoinTuplesPass> {
  void runOnOperation() override {
    if (failed(advanceStage(getOperation(), Stage::Joined)))
      return signalPassFailure();
    FuncOp function = getOperation();
    if (function.isExternal())
      return;
    removeUnreachableBlocks(function.getBody());
    splitCriticalEdges(function.getBody(), createBranch);
    isolateCountChanges(function);
    sinkUndefinedValues(function);
    const auto &liveness = getAnalysis<Liveness>();
    TupleJoiner(liveness).run();
    for (ValueId id : llvm::seq(liveness.getNumValues()))
      if (Value value = liveness.getValue(id);
          !liveness.isDead(id) && value.use_empty() && isFreeToRecompute(value))
        value.getDefiningOp()->erase();
    markAnalysesPreserved<ControlFlow>();
  }
};
} // namespace

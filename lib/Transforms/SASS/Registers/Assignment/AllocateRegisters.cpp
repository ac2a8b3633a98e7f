//===- AllocateRegisters.cpp - Give every value a register ----------------===//
//
// Needs joined tuples and pressure within the budget. Leaves SSA form with a
// register in every type, in which edges need no code.
//
// A plan colours whole live ranges, which gives the best code but can fail for
// some. A walk over the blocks then follows the plan where it can, and moves
// values aside with parallel copies where it cannot. Every value is one
// register wide, so there is always a way. Near linear.
//
//===----------------------------------------------------------------------===//

#include "PtxOpt/Analysis/BlockFrequency.h"
#include "PtxOpt/Analysis/SASS/Mobility.h"
#include "PtxOpt/Dialect/SASS/Stage.h"
#include "PtxOpt/Transforms/Utils/SSARepair.h"
#include "RegisterPlan.h"
#include "mlir/Pass/Pass.h"
#include "llvm/ADT/Statistic.h"

namespace ptxopt::sass {
#define GEN_PASS_DEF_ALLOCATEREGISTERS
#include "PtxOpt/Transforms/SASS/Registers/Passes.h.inc"
} // namespace ptxopt::sass

using namespace ptxopt;
using namespace ptxopt::sass;

#define DEBUG_TYPE "sass-allocate-registers"

STATISTIC(numRaised, "Budgets raised for MMAs in flight");

static constexpr unsigned none = RegisterPlan::none;

namespace {
class Allocator {
public:
  Allocator(FuncOp function, const Liveness &liveness)
      : context(function.getContext()), liveness(liveness),
        flow(liveness.getFlow()), limits(function, liveness),
        pinned(findPinnedValues(liveness)), waiting(function, liveness),
        frequencies(estimateBlockFrequencies(flow)),
        plan(function, liveness, limits, frequencies, pinned, waiting),
        repair(flow), registerOf(liveness.getNumValues(), none),
        atEntry(flow.size()), atExit(flow.size()) {}

  /// Whether the plan has room for all that the tensor core holds.
  bool fitsPinned() const {
    return llvm::all_of(pinned.set_bits(), [&](ValueId id) {
      return plan.getRegister(id) != none;
    });
  }
  LogicalResult run();

private:
  using Span = Constraints::Span;
  /// One register of a parallel copy. `argument` is the operand of a branch
  /// that takes the copy; without it, the value itself moves.
  struct Move {
    ValueId id;
    unsigned to;
    OpOperand *argument = nullptr;
  };
  struct File {
    std::array<ValueId, RegisterSet().size()> occupants;
    /// Free, and within the limit.
    RegisterSet free;
    /// Settled for the present instruction.
    RegisterSet fixed;
    RegisterSet available;
  };

  File &getFile(ValueId id) { return files[unsigned(liveness.getFile(id))]; }
  bool isImmobile(ValueId id) const {
    return pinned[id] || waiting.getHeld()[id];
  }
  /// Whether other lanes may need the value, even if these are done with it.
  bool isHeldHere(ValueId id) const {
    return waiting.getHeld()[id] &&
           llvm::binary_search(waiting.getHeld(block), id);
  }
  void occupy(ValueId id, unsigned number);
  void release(ValueId id);
  unsigned pickFree(ValueId id, RegisterSet candidates);
  void noteMove(ValueId id);
  void moveTo(ValueId id, unsigned number);

  LogicalResult enterBlock();
  LogicalResult allocate(const Liveness::Point &point);
  LogicalResult placeTuple(ArrayRef<Liveness::Use> tuple, unsigned wanted);
  LogicalResult placeDest(ValueId first, unsigned size,
                          const RegisterSet &dying);
  LogicalResult recordSaves(Inst invoke);
  LogicalResult connect(unsigned from, unsigned to);
  void emitMoves(Operation *before, ArrayRef<Move> moves);
  unsigned getEntryRegister(unsigned target, ValueId id);
  RegisterType getType(ValueId id, unsigned number);

  MLIRContext *context;
  const Liveness &liveness;
  const ControlFlow &flow;
  RegisterLimits limits;
  llvm::BitVector pinned;
  WaitingLanes waiting;
  SmallVector<float> frequencies;
  RegisterPlan plan;
  SSARepair repair;

  unsigned block = 0, position = 0;
  std::array<File, std::size(machineFiles)> files;
  SmallVector<unsigned> registerOf;
  /// The values that have moved for the present instruction, and from where.
  llvm::SmallMapVector<ValueId, unsigned, 8> moved;
  /// The registers of each block's live-in and live-out values, in their order;
  /// at the exit, followed by those of the values passed.
  std::vector<SmallVector<uint8_t, 0>> atEntry, atExit;
  std::array<std::array<RegisterType, RegisterSet().size()>,
             std::size(machineFiles)>
      types = {};
};
} // namespace

RegisterType Allocator::getType(ValueId id, unsigned number) {
  RegisterFile file = liveness.getFile(id);
  RegisterType &type = types[unsigned(file)][number];
  return type ? type : type = RegisterType::get(context, file, number);
}

void Allocator::occupy(ValueId id, unsigned number) {
  File &file = getFile(id);
  file.occupants[number] = id;
  file.free.reset(number);
  registerOf[id] = number;
}

void Allocator::release(ValueId id) { getFile(id).free.set(registerOf[id]); }

static const RegisterSet &getEvenRegisters() {
  static const RegisterSet even = [] {
    RegisterSet set;
    for (unsigned number = 0; number < set.size(); number += 2)
      set.set(number);
    return set;
  }();
  return even;
}

/// The candidate that upsets the plan least, or none.
unsigned Allocator::pickFree(ValueId id, RegisterSet candidates) {
  unsigned planned = plan.getHint(id);
  if (planned != none && candidates[planned])
    return planned;
  // The last whole pairs are left to the tuples that will need them.
  constexpr unsigned scarcePairs = 3;
  RegisterSet pairs = candidates & candidates >> 1 & getEvenRegisters();
  if (RegisterSet lone = candidates & ~(pairs | pairs << 1);
      lone.any() && pairs.count() <= scarcePairs)
    candidates = lone;
  for (unsigned reach = 1;; reach *= 2) {
    unsigned end = std::min(position + reach, liveness.getNumPoints());
    RegisterSet unplanned =
        candidates & ~plan.getTaken(liveness.getFile(id), {position, end});
    if (unplanned.any())
      candidates = unplanned;
    if (unplanned.none() || end == liveness.getNumPoints())
      break;
  }
  for (unsigned number = candidates.size(); number--;)
    if (candidates[number])
      return number;
  return none;
}

void Allocator::noteMove(ValueId id) { moved.try_emplace(id, registerOf[id]); }

/// Moves a live value, and whatever is in its way.
void Allocator::moveTo(ValueId id, unsigned number) {
  if (registerOf[id] == number)
    return;
  File &file = getFile(id);
  noteMove(id);
  release(id);
  if (!file.free[number]) {
    ValueId displaced = file.occupants[number];
    noteMove(displaced);
    RegisterSet outside = file.free & ~file.fixed;
    occupy(displaced, pickFree(displaced, outside.any() ? outside : file.free));
  }
  occupy(id, number);
}

/// Brings a tuple together, at `wanted` if that is given.
LogicalResult Allocator::placeTuple(ArrayRef<Liveness::Use> tuple,
                                    unsigned wanted) {
  File &file = getFile(tuple[0].id);
  unsigned alignment = getTupleAlignment(tuple.size());
  auto getCost = [&](unsigned first) -> unsigned {
    unsigned cost = 0;
    for (auto [lane, use] : llvm::enumerate(tuple)) {
      unsigned number = first + lane;
      if (registerOf[use.id] == number)
        continue;
      if (number >= file.free.size() || !file.available[number] ||
          file.fixed[number] || file.fixed[registerOf[use.id]] ||
          isImmobile(use.id) ||
          (!file.free[number] && isImmobile(file.occupants[number])))
        return none;
      cost +=
          (file.free[number] ? 2 : 4) + (plan.getRegister(use.id) != number);
    }
    return cost;
  };

  unsigned best =
      wanted != none ? wanted : registerOf[tuple[0].id] / alignment * alignment;
  unsigned bestCost = getCost(best);
  for (unsigned first = 0;
       wanted == none && bestCost && first < file.free.size();
       first += alignment)
    if (unsigned cost = getCost(first); cost < bestCost)
      std::tie(best, bestCost) = std::pair(first, cost);
  if (bestCost == none)
    return failure();
  for (unsigned lane = 0; lane < tuple.size(); ++lane)
    file.fixed.set(best + lane);
  for (auto [lane, use] : llvm::enumerate(tuple))
    moveTo(use.id, best + lane);
  return success();
}

/// Finds registers for a dest. Those in `dying` hold sources that it may
/// overwrite; they are still occupied.
LogicalResult Allocator::placeDest(ValueId first, unsigned size,
                                   const RegisterSet &dying) {
  File &file = getFile(first);
  for (ValueId id : llvm::seq(first, first + size))
    if (isHeldHere(id))
      release(id);
  RegisterSet open = (file.free | dying) & ~file.fixed;
  unsigned planned = plan.getRegister(first),
           alignment = getTupleAlignment(size);
  if (planned % alignment)
    planned = none;
  // The values to move aside, if they can be.
  auto countObstacles = [&](unsigned start) -> unsigned {
    unsigned obstacles = 0, freeInside = 0;
    for (unsigned number = start; number < start + size; ++number) {
      if (number >= open.size() || !file.available[number] ||
          file.fixed[number] ||
          (!open[number] && isImmobile(file.occupants[number])))
        return none;
      obstacles += !open[number];
      freeInside += file.free[number];
    }
    return obstacles &&
                   obstacles > (file.free & ~file.fixed).count() - freeInside
               ? none
               : obstacles;
  };

  unsigned best = planned,
           fewest = planned == none ? none : countObstacles(planned);
  bool mustKeepPlan = llvm::any_of(llvm::seq(first, first + size),
                                   [&](ValueId id) { return isImmobile(id); });
  bool keepsPlan = fewest == 0 ||
                   (fewest != none && (mustKeepPlan || plan.isBinding(first)));
  if (!keepsPlan && size == 1) {
    best = pickFree(first, open);
    fewest = best == none ? none : 0;
  }
  for (unsigned start = 0; !keepsPlan && fewest && start < open.size();
       start += alignment)
    if (unsigned obstacles = countObstacles(start); obstacles < fewest)
      std::tie(best, fewest) = std::pair(start, obstacles);
  if (fewest == none || (mustKeepPlan && best != planned))
    return failure();

  for (unsigned lane = 0; lane < size; ++lane)
    file.fixed.set(best + lane);
  for (unsigned lane = 0; lane < size; ++lane) {
    unsigned number = registerOf[first + lane] = best + lane;
    if (open[number])
      continue;
    ValueId obstacle = file.occupants[number];
    moveTo(obstacle, pickFree(obstacle, file.free & ~file.fixed));
  }
  return success();
}

LogicalResult Allocator::allocate(const Liveness::Point &point) {
  Constraints constraints(point.inst);
  Span tied = constraints.tied;
  for (File &file : files)
    file.fixed.reset();

  // What is about to be pinned must first be where it is planned to stay.
  for (unsigned index = 0; index < tied.size; ++index) {
    ArrayRef<Liveness::Use> old = point.uses.slice(tied.first + index, 1);
    unsigned planned = plan.getRegister(point.firstDef + index);
    if (!old[0].kills ||
        (isImmobile(point.firstDef + index) &&
         (planned == none || failed(placeTuple(old, planned)))))
      return failure();
  }
  llvm::stable_sort(constraints.sourceTuples,
                    [](Span a, Span b) { return a.size > b.size; });
  for (Span tuple : constraints.sourceTuples)
    if (failed(placeTuple(point.uses.slice(tuple.first, tuple.size), none)))
      return failure();
  for (Liveness::Use old : point.uses.slice(tied.first, tied.size))
    getFile(old.id).fixed.set(registerOf[old.id]);

  std::array<RegisterSet, std::size(machineFiles)> dying;
  auto setDying = [&](Liveness::Use use, bool isDying) {
    dying[unsigned(liveness.getFile(use.id))][registerOf[use.id]] = isDying;
    getFile(use.id).fixed[registerOf[use.id]] = !isDying;
  };
  for (Liveness::Use use : point.uses)
    if (use.kills && !isHeldHere(use.id))
      setDying(use, true);
  constraints.sourceTuples.push_back({tied.first, tied.size, false});
  for (Span tuple : constraints.sourceTuples)
    if (!tuple.isReusable)
      for (Liveness::Use use : point.uses.slice(tuple.first, tuple.size))
        setDying(use, false);

  for (unsigned index = 0; index < tied.size; ++index)
    registerOf[point.firstDef + index] =
        registerOf[point.uses[tied.first + index].id];
  for (Span dest : constraints.dests) {
    ValueId first = point.firstDef + dest.first;
    if (dest.first >= tied.size &&
        failed(placeDest(first, dest.size,
                         dying[unsigned(liveness.getFile(first))])))
      return failure();
  }

  SmallVector<Move> moves;
  for (auto [id, from] : moved)
    if (registerOf[id] != from)
      moves.push_back({id, registerOf[id]});
  moved.clear();
  emitMoves(point.inst, moves);
  return success();
}

void Allocator::emitMoves(Operation *before, ArrayRef<Move> moves) {
  for (RegisterFile file : machineFiles) {
    auto inFile = llvm::make_filter_range(
        moves, [&](Move move) { return liveness.getFile(move.id) == file; });
    if (inFile.empty())
      continue;
    SmallVector<Value> sources;
    SmallVector<Type, 2> resultTypes;
    for (Move move : inFile) {
      sources.push_back(liveness.getValue(move.id));
      resultTypes.push_back(getType(move.id, move.to));
    }
    InstSpec spec(Opcode::PARALLEL_COPY, {}, Source(sources));
    spec.resultTypes = resultTypes;
    OpBuilder builder(before);
    Inst copy = Inst::create(builder, before->getLoc(), spec);
    for (auto [move, result] : llvm::zip(inFile, copy->getResults())) {
      if (move.argument)
        move.argument->set(result);
      else
        repair.addDefinition(liveness.getValue(move.id), result);
    }
  }
}

static unsigned findIndex(ArrayRef<ValueId> sorted, ValueId id) {
  return llvm::lower_bound(sorted, id) - sorted.begin();
}

unsigned Allocator::getEntryRegister(unsigned target, ValueId id) {
  return atEntry[target][findIndex(liveness.getLiveIn(target), id)];
}

LogicalResult Allocator::enterBlock() {
  for (RegisterFile kind : machineFiles) {
    File &file = files[unsigned(kind)];
    file.available = ~(RegisterSet().set() << limits.getEnd(block, kind));
    file.available &= ~RegisterSet(limits.getReserved(kind));
    file.free = file.available;
  }
  ArrayRef<ValueId> liveIn = liveness.getLiveIn(block);
  unsigned from = none;
  for (unsigned predecessor : flow.getPredecessors(block))
    if (predecessor < block &&
        (from == none || frequencies[predecessor] > frequencies[from]))
      from = predecessor;
  auto getInherited = [&](ValueId id) -> unsigned {
    return atExit[from][findIndex(liveness.getLiveOut(from), id)];
  };

  // Values stay where the busiest edge brings them. At the head of a loop they
  // return to the plan, which is what the loop's body is laid out for.
  bool takesCopies = !block || flow.getSuccessors(from).size() == 1;
  bool resets =
      takesCopies && (flow.isLoopHeader(block) || limits.varies ||
                      llvm::any_of(liveness.getArguments(block),
                                   [&](ValueId id) { return pinned[id]; }));
  for (ValueId id : llvm::concat<const ValueId>(waiting.getHeld(block), liveIn))
    if (waiting.getHeld()[id])
      occupy(id, plan.getRegister(id));
  for (ValueId id : liveness.getArguments(block))
    if (waiting.getHeld()[id])
      occupy(id, plan.getRegister(id));
  SmallVector<ValueId> unplanned;
  auto enter = [&](ValueId id) {
    if (waiting.getHeld()[id])
      return;
    bool inherits = !resets && liveness.getDefBlock(id) != block;
    unsigned number = inherits ? getInherited(id) : plan.getRegister(id);
    if (number == none || !getFile(id).free[number])
      unplanned.push_back(id);
    else
      occupy(id, number);
  };
  llvm::for_each(liveIn, enter);
  llvm::for_each(liveness.getArguments(block), enter);
  for (ValueId id : unplanned) {
    const RegisterSet &free = getFile(id).free;
    unsigned number = none;
    if (liveness.getDefBlock(id) != block)
      number = getInherited(id);
    else if (block)
      number = atExit[from][liveIn.size() + id -
                            *liveness.getArguments(block).begin()];
    if (number == none || !free[number])
      number = pickFree(id, free);
    if (number == none)
      return failure();
    occupy(id, number);
  }
  for (ValueId id : liveIn)
    atEntry[block].push_back(registerOf[id]);
  return success();
}

/// Needs the operands that die to be released, and the results not yet placed.
LogicalResult Allocator::recordSaves(Inst invoke) {
  SmallVector<Type> saves;
  RegisterSet clobbered = getClobberedRegisters(invoke);
  for (RegisterFile kind : machineFiles) {
    const File &file = files[unsigned(kind)];
    RegisterSet lost = file.available & ~file.free;
    if (kind == RegisterFile::General)
      lost &= clobbered;
    else if (kind == RegisterFile::Uniform)
      lost &= ~(RegisterSet().set() << firstPreservedUniformRegister);
    else if (invoke->hasAttr(noReturnAttrName))
      continue;
    if (isUniformFile(kind) && lost.any())
      return failure();
    for (unsigned number : llvm::seq(lost.size()))
      if (lost[number])
        saves.push_back(RegisterType::get(context, kind, number));
  }
  if (!saves.empty())
    invoke->setAttr(savesAttrName,
                    mlir::Builder(context).getTypeArrayAttr(saves));
  return success();
}

LogicalResult Allocator::connect(unsigned from, unsigned to) {
  SmallVector<Move> moves;
  ArrayRef<uint8_t> leaving = atExit[from];
  // With one successor, the same values are live at both ends of the edge.
  for (auto [id, source, dest] :
       llvm::zip(liveness.getLiveIn(to), leaving, atEntry[to]))
    if (source != dest)
      moves.push_back({id, dest});
  llvm::SmallDenseSet<unsigned> moved(
      llvm::from_range, llvm::map_range(moves, std::mem_fn(&Move::id)));
  Inst branch = getTerminator(flow.getBlock(from));
  for (auto [use, source, operand, argument] : llvm::zip(
           liveness.getPassed(from), leaving.drop_front(atEntry[to].size()),
           branch.getSuccessorOperands(0), flow.getBlock(to)->getArguments()))
    // A value that also moves on its own must still be passed from here.
    if (unsigned dest = getRegisterType(argument).getNumber();
        source != dest || moved.contains(use.id))
      moves.push_back({use.id, dest, &operand});
  emitMoves(branch, moves);
  return success(
      llvm::none_of(moves, [&](Move move) { return pinned[move.id]; }));
}

LogicalResult Allocator::run() {
  auto fail = [&](unsigned where) {
    Inst inst = liveness.getPoint(where).inst;
    return (inst ? inst.getOperation() : &flow.getBlock(block)->front())
               ->emitError("Register allocation failed: no registers are left ")
           << (inst ? "for '" + inst.getInfo().mnemonic + "'"
                    : Twine("on entry to a block"));
  };
  for (ValueId id : waiting.getHeld().set_bits())
    if (block = liveness.getDefBlock(id); plan.getRegister(id) == none)
      return fail(liveness.getDefPosition(id));
  for (block = 0; block < flow.size(); ++block) {
    for (position = liveness.getBegin(block); position < liveness.getEnd(block);
         ++position) {
      const Liveness::Point &point = liveness.visitPoint(position);
      if (failed(point.inst ? allocate(point) : enterBlock()))
        return fail(position);
      for (Liveness::Use use : point.uses)
        if (use.kills && !isHeldHere(use.id))
          release(use.id);
      if (Inst inst = point.inst;
          inst && inst.is(Opcode::INVOKE) && failed(recordSaves(inst)))
        return fail(position);
      for (ValueId id : point.getDefs()) {
        liveness.getValue(id).setType(getType(id, registerOf[id]));
        occupy(id, registerOf[id]);
        if (liveness.isDead(id))
          release(id);
      }
    }
    for (ValueId id : liveness.getLiveOut(block))
      atExit[block].push_back(registerOf[id]);
    for (Liveness::Use use : liveness.getPassed(block))
      atExit[block].push_back(registerOf[use.id]);
  }

  for (block = 0; block < flow.size(); ++block)
    if (ArrayRef<unsigned> successors = flow.getSuccessors(block);
        successors.size() == 1 && failed(connect(block, successors[0])))
      return fail(liveness.getEnd(block) - 1);
  repair.run([&](Value value, unsigned target) -> Type {
    ValueId id = liveness.getId(value);
    return getType(id, getEntryRegister(target, id));
  });
  return success();
}

/// Takes the next step up, if the user's limits leave one.
static bool raiseBudget(FuncOp function) {
  LaunchLimits launch(function);
  unsigned budget = function.getRegisterBudget().value_or(launch.maxRegisters);
  unsigned raised = budget + Multiprocessor::registerUnit;
  // Callers count on the budget of a function that saves nothing for them.
  if (!function.getKernel() && !function->hasAttr(followsABIAttrName))
    return false;
  if (launch.wantedBudget || raised > launch.maxRegisters)
    return false;
  function.setRegisterBudget(raised);
  ++numRaised;
  return true;
}

namespace {
struct AllocateRegistersPass
    : sass::impl::AllocateRegistersBase<AllocateRegistersPass> {
  void runOnOperation() override {
    if (failed(advanceStage(getOperation(), Stage::Allocated)))
      return signalPassFailure();
    FuncOp function = getOperation();
    if (function.isExternal())
      return;
    const auto &liveness = getAnalysis<Liveness>();
    if (failed(verifyReadyForAllocation(function, liveness)))
      return signalPassFailure();
    std::optional<Allocator> allocator(std::in_place, function, liveness);
    // MMAs in flight at a join must be in the same registers on each way
    // there, which can take more than are ever held at once.
    while (!allocator->fitsPinned() && raiseBudget(function))
      allocator.emplace(function, liveness);
    if (failed(allocator->run()))
      signalPassFailure();
  }
};
} // namespace

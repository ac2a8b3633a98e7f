//===- Spill.cpp - Bring register pressure within the budget --------------===//
//
// Needs virtual registers, joined tuples and a budget. Leaves no instruction
// that needs more registers than there are, and no frequent call with more
// values across it than its callee keeps.
//
// Predicates spill to general registers, in a run of their own; those spill to
// slots, which are SSA values too. A value is stored once, at the coldest place
// that precedes all its evictions, and a constant is simply made again.
// `SpillPlan` decides; this file rewrites. Linear, times the number of
// registers.
//
//===----------------------------------------------------------------------===//

#include "PtxOpt/Analysis/BlockFrequency.h"
#include "PtxOpt/Analysis/SASS/Mobility.h"
#include "PtxOpt/Analysis/SASS/PressureProfile.h"
#include "PtxOpt/Analysis/SASS/RegisterLimits.h"
#include "PtxOpt/Dialect/SASS/Stage.h"
#include "PtxOpt/Transforms/SASS/Registers/Passes.h"
#include "PtxOpt/Transforms/Utils/SSARepair.h"
#include "SpillPlan.h"
#include "llvm/ADT/Statistic.h"
#include "llvm/Support/DebugLog.h"

namespace ptxopt::sass {
#define GEN_PASS_DEF_SPILL
#include "PtxOpt/Transforms/SASS/Registers/Passes.h.inc"
} // namespace ptxopt::sass

using namespace ptxopt;
using namespace ptxopt::sass;

#define DEBUG_TYPE "sass-spill"

STATISTIC(numEvictions, "Times that a value leaves its register");

namespace {
class SpillRewriter {
public:
  SpillRewriter(const Liveness &liveness, RegisterFile file,
                const SpillPlan &plan, ArrayRef<float> frequencies)
      : liveness(liveness), flow(liveness.getFlow()), file(file), plan(plan),
        frequencies(frequencies), repair(flow),
        builder(flow.getBlock(0)->getParent()->getContext()),
        slots(liveness.getNumValues()), storeBlocks(liveness.getNumValues()) {}

  void run();

private:
  Value transfer(Value value, bool isStore);
  Value getVariable(ValueId id);
  Value getSlot(ValueId id);
  Value fetch(ValueId id);
  void reload(ValueId id) { repair.addDefinition(getVariable(id), fetch(id)); }
  void spillArguments(unsigned block);
  void connect(unsigned from, unsigned to);

  const Liveness &liveness;
  const ControlFlow &flow;
  RegisterFile file;
  const SpillPlan &plan;
  ArrayRef<float> frequencies;
  SSARepair repair;
  OpBuilder builder;
  SmallVector<Value> slots;
  /// The common dominator of each value's evictions.
  SmallVector<std::optional<unsigned>> storeBlocks;
  /// What the uses of a spilled argument name until they are repaired.
  llvm::MapVector<ValueId, Value> standIns;
};
} // namespace

static RegisterFile getBackingFile(RegisterFile file) {
  return file == RegisterFile::General ? RegisterFile::Spill
                                       : RegisterFile::General;
}

Value SpillRewriter::transfer(Value value, bool isStore) {
  Opcode opcode = file != RegisterFile::General ? Opcode::COPY
                  : isStore                     ? Opcode::SPILL
                                                : Opcode::RELOAD;
  InstSpec spec(opcode, {}, Source(value));
  spec.addDest(0, isStore ? getBackingFile(file) : file);
  return Inst::create(builder, value.getLoc(), spec)->getResult(0);
}

Value SpillRewriter::getVariable(ValueId id) {
  Value standIn = standIns.lookup(id);
  return standIn ? standIn : liveness.getValue(id);
}

Value SpillRewriter::getSlot(ValueId id) {
  if (slots[id])
    return slots[id];
  unsigned defBlock = liveness.getDefBlock(id), best = defBlock;
  for (unsigned block = storeBlocks[id].value_or(defBlock); block > defBlock;
       block = flow.getImmediateDominator(block))
    if (frequencies[block] * 1.5f < frequencies[best] &&
        plan.isResidentAtEntry(block, id))
      best = block;

  OpBuilder::InsertionGuard guard(builder);
  Value value = liveness.getValue(id);
  if (best == defBlock)
    builder.setInsertionPointAfterValue(value);
  else
    builder.setInsertionPointToStart(flow.getBlock(best));
  return slots[id] = transfer(value, /*isStore=*/true);
}

/// A new value, at the insertion point, that equals an evicted one.
Value SpillRewriter::fetch(ValueId id) {
  Value value = liveness.getValue(id);
  if (isFreeToRecompute(value))
    return duplicateValue(builder, value.getLoc(), value);
  return transfer(getSlot(id), /*isStore=*/false);
}

void SpillRewriter::spillArguments(unsigned block) {
  for (ValueId id : liveness.getArguments(block)) {
    if (liveness.getFile(id) != file || plan.isResidentAtEntry(block, id))
      continue;
    Value argument = slots[id] = liveness.getValue(id);
    builder.setInsertionPointToStart(flow.getBlock(block));
    Value standIn = standIns[id] =
        Inst::create(builder, argument.getLoc(),
                     InstSpec(Opcode::UNDEF).addDest(0, file))
            ->getResult(0);
    argument.replaceAllUsesWith(standIn);
    argument.setType(
        RegisterType::get(builder.getContext(), getBackingFile(file)));
  }
}

/// Stores come first, since they free the registers that reloads then take.
void SpillRewriter::connect(unsigned from, unsigned to) {
  Inst branch = getTerminator(flow.getBlock(from));
  builder.setInsertionPoint(branch);
  auto edges = llvm::zip(liveness.getPassed(from), liveness.getArguments(to),
                         branch.getSuccessorOperands(0));
  for (bool fromRegisters : {true, false})
    for (auto [use, argument, operand] : edges) {
      if (!standIns.contains(argument) ||
          plan.isResidentAtExit(from, use.id) != fromRegisters)
        continue;
      if (use.id == argument)
        operand.set(slots[argument]);
      else
        operand.set(
            transfer(fromRegisters ? getVariable(use.id) : fetch(use.id),
                     /*isStore=*/true));
    }

  llvm::SmallSetVector<ValueId, 8> missing;
  for (ValueId id : plan.atEntry[to])
    if (liveness.getDefBlock(id) != to && !plan.isResidentAtExit(from, id))
      missing.insert(id);
  for (auto [use, argument, operand] : edges)
    if (plan.isResidentAtEntry(to, argument) &&
        !plan.isResidentAtExit(from, use.id))
      missing.insert(use.id);
  for (ValueId id : missing)
    reload(id);
}

void SpillRewriter::run() {
  for (auto [id, block] : plan.evictions)
    storeBlocks[id] =
        flow.getCommonDominator(storeBlocks[id].value_or(block), block);
  for (unsigned block = 1; block < flow.size(); ++block)
    spillArguments(block);
  for (auto [id, position] : plan.reloads) {
    builder.setInsertionPoint(liveness.getPoint(position).inst);
    reload(id);
  }
  for (unsigned from = 0; from < flow.size(); ++from) {
    ArrayRef<unsigned> successors = flow.getSuccessors(from);
    if (successors.size() == 1)
      connect(from, successors[0]);
  }
  repair.run();

  for (auto [id, standIn] : standIns)
    standIn.getDefiningOp()->erase();
  for (auto [id, evicted] : llvm::enumerate(storeBlocks))
    if (Value value = liveness.getValue(id);
        evicted && value.use_empty() && isFreeToRecompute(value))
      value.getDefiningOp()->erase();
}

/// A slot that is passed round a loop is overwritten at the back edge, so what
/// it held must not be wanted for another argument there. Returns whether
/// it made a copy.
static bool copyRotatedArguments(const ControlFlow &flow, RegisterFile file) {
  bool copied = false;
  for (Block *block : flow.getBlocks()) {
    if (block->getNumSuccessors() != 1)
      continue;
    Inst branch = getTerminator(block);
    for (auto [index, operand] :
         llvm::enumerate(branch.getSuccessorOperands(0))) {
      auto argument = dyn_cast<BlockArgument>(operand.get());
      if (!argument || argument.getOwner() != block->getSuccessor(0) ||
          argument.getArgNumber() == index || getFile(argument) != file)
        continue;
      OpBuilder builder(branch);
      operand.set(duplicateValue(builder, branch.getLoc(), argument));
      copied = true;
    }
  }
  return copied;
}

/// The registers to keep clear once a function spills anyway: a few for the
/// allocator to arrange tuples in, and some for loads to be in flight.
static int getSpillRoom(const Liveness &liveness, unsigned block,
                        int capacity) {
  constexpr int scarce = 28;
  if (capacity < scarce)
    return 0;
  int forTuples = 0;
  for (unsigned position : liveness.getPositions(block))
    forTuples = std::max<int>(
        forTuples, std::min(liveness.getPoint(position).numDefs / 2, 2u));
  return forTuples * (1 + capacity / 128) +
         std::min(getLoadRoom(liveness, block), capacity / 32);
}

namespace {
struct SpillPass : sass::impl::SpillBase<SpillPass> {
  using SpillBase::SpillBase;

  void runOnOperation() override {
    if (failed(advanceStage(getOperation(), predicates ? Stage::PredicatesFit
                                                       : Stage::Spilled)))
      return signalPassFailure();
    FuncOp function = getOperation();
    if (function.isExternal())
      return;
    const auto &flow = getAnalysis<ControlFlow>();
    if (failed(verifyEdgesAreSplit(function, flow)))
      return signalPassFailure();
    RegisterLimits limits(function, getAnalysis<Liveness>());
    markAnalysesPreserved<ControlFlow>();
    bool isChanged = false;
    auto noteChange = [&] {
      AnalysisManager::PreservedAnalyses preserved;
      preserved.preserve<ControlFlow>();
      getAnalysisManager().invalidate(preserved);
      isChanged = true;
    };
    // Rematerialization may have made more predicates live since their own run.
    for (RegisterFile file : {RegisterFile::Predicate, RegisterFile::General}) {
      if (predicates && file == RegisterFile::General)
        break;
      if (fits(getAnalysis<Liveness>(), limits, file))
        continue;
      if (copyRotatedArguments(flow, file))
        noteChange();
      if (failed(spill(getAnalysis<Liveness>(), limits, file)))
        return signalPassFailure();
      noteChange();
    }
    if (!isChanged)
      markAllAnalysesPreserved();
  }

  static bool fits(const Liveness &liveness, const RegisterLimits &limits,
                   RegisterFile file) {
    if (limits.calls)
      for (const CallSite &site : findCallSites(
               liveness, estimateBlockFrequencies(liveness.getFlow())))
        if (!site.isCold &&
            site.crossing[file] >
                (file == RegisterFile::General
                     ? site.countPreserved(limits.getEnd(site.block, file))
                     : 0))
          return false;
    return llvm::all_of(llvm::seq(liveness.getFlow().size()),
                        [&](unsigned block) {
                          return liveness.getMaxDemand(block)[file] <=
                                 limits.getCapacity(block, file);
                        });
  }

  LogicalResult spill(const Liveness &liveness, const RegisterLimits &limits,
                      RegisterFile file) {
    const ControlFlow &flow = liveness.getFlow();
    SmallVector<float> frequencies = estimateBlockFrequencies(flow);
    SmallVector<CallSite, 0> calls = findCallSites(liveness, frequencies);
    auto makePlan = [&](int reserved) {
      auto capacities =
          llvm::map_to_vector(llvm::seq(flow.size()), [&](unsigned block) {
            int capacity = limits.getCapacity(block, file) - reserved;
            return capacity - getSpillRoom(liveness, block, capacity);
          });
      return planSpills(liveness, file, capacities, frequencies, calls);
    };
    FailureOr<SpillPlan> plan = makePlan(0);
    if (succeeded(plan) && file == RegisterFile::General &&
        needsSlots(liveness, *plan)) {
      // Slots need registers to address them.
      int reserved = !limits.needsStackPointer +
                     (getSharedSlotCapacity(getOperation()) > 0);
      if (reserved)
        plan = makePlan(reserved);
    }
    if (failed(plan))
      return failure();
    numEvictions += plan->evictions.size();
    LDBG() << getOperation().getName() << " demands "
           << liveness.getMaxDemand()[file]
           << (file == RegisterFile::General ? " registers: " : " predicates: ")
           << plan->evictions.size() << " evictions";
    SpillRewriter(liveness, file, *plan, frequencies).run();
    return success();
  }

  static bool needsSlots(const Liveness &liveness, const SpillPlan &plan) {
    for (unsigned block = 0; block < liveness.getFlow().size(); ++block)
      for (ValueId id : liveness.getArguments(block))
        if (liveness.getFile(id) == RegisterFile::General &&
            !plan.isResidentAtEntry(block, id))
          return true;
    return llvm::any_of(plan.evictions, [&](SpillPlan::Event eviction) {
      return !isFreeToRecompute(liveness.getValue(eviction.id));
    });
  }
};
} // namespace

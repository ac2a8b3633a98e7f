//===- SSARepair.cpp - SSA form after a value gains definitions -----------===//
//
// For each variable, finds the blocks that it is live into, then gives each the
// one definition that all its predecessors agree on, or else an argument. The
// rounds are optimistic, so a loop that leaves the variable alone gets none.
// The cost is the size of the live ranges, in blocks.
//
//===----------------------------------------------------------------------===//

#include "PtxOpt/Transforms/Utils/SSARepair.h"
#include "mlir/Interfaces/ControlFlowInterfaces.h"
#include "llvm/ADT/TinyPtrVector.h"

using namespace ptxopt;

namespace {
class VariableRepair {
public:
  VariableRepair(const ControlFlow &flow, SSARepair::TypeAtEntry getType)
      : flow(flow), getType(getType), states(flow.size()) {}

  void run(Value variable, ArrayRef<Value> definitions);

private:
  struct BlockState {
    /// In the order of the block.
    llvm::TinyPtrVector<Value> definitions;
    Value atEntry;
    bool isLiveIn = false, needsArgument = false;
  };

  Value findDefinitionBefore(Operation *user, unsigned block);
  Value getAtExit(unsigned block) {
    BlockState &state = states[block];
    return state.definitions.empty() ? state.atEntry : state.definitions.back();
  }
  void markLiveIn(unsigned block);
  void orderLiveInBlocks();
  void resolveEntries(Value variable);
  void passArguments(unsigned block);

  const ControlFlow &flow;
  SSARepair::TypeAtEntry getType;
  std::vector<BlockState> states;
  SmallVector<unsigned> liveInBlocks;
};
} // namespace

static bool isDefinedBefore(Value value, Operation *op) {
  Operation *definition = value.getDefiningOp();
  return !definition || definition->isBeforeInBlock(op);
}

Value VariableRepair::findDefinitionBefore(Operation *user, unsigned block) {
  auto &definitions = states[block].definitions;
  auto after = llvm::partition_point(
      definitions, [&](Value value) { return isDefinedBefore(value, user); });
  return after == definitions.begin() ? Value() : after[-1];
}

void VariableRepair::markLiveIn(unsigned block) {
  auto mark = [&](unsigned block) {
    if (!std::exchange(states[block].isLiveIn, true))
      liveInBlocks.push_back(block);
  };
  size_t next = liveInBlocks.size();
  for (mark(block); next < liveInBlocks.size(); ++next)
    for (unsigned from : flow.getPredecessors(liveInBlocks[next]))
      if (states[from].definitions.empty())
        mark(from);
}

/// Most long ranges have few holes, and reading those off beats sorting them.
void VariableRepair::orderLiveInBlocks() {
  if (liveInBlocks.empty())
    return;
  auto [first, last] = std::ranges::minmax(liveInBlocks);
  if (last - first > 8 * liveInBlocks.size())
    return llvm::sort(liveInBlocks);
  liveInBlocks.clear();
  for (unsigned block = first; block <= last; ++block)
    if (states[block].isLiveIn)
      liveInBlocks.push_back(block);
}

void VariableRepair::resolveEntries(Value variable) {
  auto disagrees = [&](unsigned block) {
    BlockState &state = states[block];
    return !state.needsArgument &&
           llvm::any_of(flow.getPredecessors(block), [&](unsigned from) {
             Value incoming = getAtExit(from);
             if (!state.atEntry)
               state.atEntry = incoming;
             return incoming && incoming != state.atEntry;
           });
  };
  auto addArgument = [&](unsigned block) {
    Type type = getType ? getType(variable, block) : variable.getType();
    states[block].atEntry =
        flow.getBlock(block)->addArgument(type, variable.getLoc());
    states[block].needsArgument = true;
  };
  // A value that changed upstream must not be taken for a disagreement, so all
  // are worked out afresh whenever a back edge forces a new argument.
  SmallVector<unsigned> forced;
  do {
    for (unsigned block : liveInBlocks)
      if (!states[block].needsArgument)
        states[block].atEntry = nullptr;
    for (unsigned block : liveInBlocks)
      if (disagrees(block))
        addArgument(block);
    forced = llvm::filter_to_vector(liveInBlocks, disagrees);
    llvm::for_each(forced, addArgument);
  } while (!forced.empty());
}

void VariableRepair::passArguments(unsigned block) {
  for (BlockOperand &edge : flow.getBlock(block)->getUses()) {
    Operation *branch = edge.getOwner();
    cast<BranchOpInterface>(branch)
        .getSuccessorOperands(edge.getOperandNumber())
        .append(getAtExit(flow.getIndex(branch->getBlock())));
  }
}

void VariableRepair::run(Value variable, ArrayRef<Value> definitions) {
  SmallVector<unsigned> definingBlocks;
  auto define = [&](Value value) {
    unsigned block = flow.getIndex(value.getParentBlock());
    if (states[block].definitions.empty())
      definingBlocks.push_back(block);
    states[block].definitions.push_back(value);
  };
  define(variable);
  llvm::for_each(definitions, define);
  for (unsigned block : definingBlocks)
    llvm::stable_sort(states[block].definitions, [](Value a, Value b) {
      return b.getDefiningOp() && isDefinedBefore(a, b.getDefiningOp());
    });

  SmallVector<std::pair<OpOperand *, unsigned>> exposedUses;
  for (OpOperand &use : llvm::make_early_inc_range(variable.getUses())) {
    unsigned block = flow.getIndex(use.getOwner()->getBlock());
    if (Value local = findDefinitionBefore(use.getOwner(), block)) {
      if (local != variable)
        use.set(local);
      continue;
    }
    exposedUses.emplace_back(&use, block);
    markLiveIn(block);
  }
  orderLiveInBlocks();
  resolveEntries(variable);
  for (auto [use, block] : exposedUses) {
    assert(states[block].atEntry && "no definition reaches a use");
    use->set(states[block].atEntry);
  }
  for (unsigned block : liveInBlocks)
    if (states[block].needsArgument)
      passArguments(block);

  for (unsigned block : llvm::concat<unsigned>(definingBlocks, liveInBlocks))
    states[block] = {};
  liveInBlocks.clear();
}

void SSARepair::run(TypeAtEntry getType) {
  if (definitions.empty())
    return;
  VariableRepair repair(flow, getType);
  for (auto &[variable, values] : definitions)
    repair.run(variable, values);
  definitions.clear();
}

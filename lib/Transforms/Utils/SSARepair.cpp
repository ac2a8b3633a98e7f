//===- SSARepair.cpp - SSA form after a value gains definitions -----------===//
//
// For each variable, finds the blocks that it is live into, then gives each the
// one definition that all its predecessors agree on, or else an argument. The
// rounds are optimistic, so a loop that leaves the variable alone gets none.
// Stretches of the dominator tree that hold no definition are crossed in one
// step, so the cost follows the definitions and not the length of the ranges.
//
//===----------------------------------------------------------------------===//

#include "PtxOpt/Transforms/Utils/SSARepair.h"
#include "mlir/Interfaces/ControlFlowInterfaces.h"

using namespace ptxopt;

namespace {
class VariableRepair {
public:
  VariableRepair(const ControlFlow &flow, SSARepair::TypeAtEntry getType);

  void run(Value variable, ArrayRef<Value> definitions);

private:
  struct BlockState {
    /// In the order of the block.
    SmallVector<Value, 1> definitions;
    Value atEntry;
    /// The block whose `atEntry` is this one's too; maybe itself.
    unsigned sameAs = 0;
    bool isLiveIn = false, needsArgument = false;
  };

  Value findDefinitionBefore(Operation *user, unsigned block);
  Value getAtExit(unsigned block) {
    BlockState &state = states[block];
    return state.definitions.empty() ? state.atEntry : state.definitions.back();
  }
  unsigned findHighestWithSameEntry(unsigned block);
  void markLiveIn(unsigned block);
  void resolveEntries(Value variable);
  void passArguments(unsigned block);

  const ControlFlow &flow;
  SSARepair::TypeAtEntry getType;
  std::vector<BlockState> states;
  /// A further dominator of each block, spaced as in a skew-binary list.
  std::vector<unsigned> skips;
  SmallVector<unsigned> definingBlocks, liveInBlocks;
};
} // namespace

VariableRepair::VariableRepair(const ControlFlow &flow,
                               SSARepair::TypeAtEntry getType)
    : flow(flow), getType(getType), states(flow.size()), skips(flow.size()) {
  std::vector<unsigned> depths(flow.size());
  for (unsigned block = 1; block < flow.size(); ++block) {
    unsigned parent = flow.getImmediateDominator(block), skip = skips[parent];
    depths[block] = depths[parent] + 1;
    bool areEven = depths[parent] + depths[skips[skip]] == 2 * depths[skip];
    skips[block] = areEven ? skips[skip] : parent;
  }
}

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

/// A path from a dominator to `block` stays between the two, or in a loop that
/// holds `block` and not the dominator.
unsigned VariableRepair::findHighestWithSameEntry(unsigned block) {
  auto *next = llvm::lower_bound(definingBlocks, block);
  unsigned first = next == definingBlocks.begin() ? 0 : next[-1] + 1;
  if (next != definingBlocks.end())
    for (const Loop *loop = flow.getLoop(block); loop && loop->header > first;
         loop = loop->parent)
      if (loop->contains(*next))
        first = loop->header;
  while (block && flow.getImmediateDominator(block) >= first)
    block = skips[block] >= first ? skips[block]
                                  : flow.getImmediateDominator(block);
  return block;
}

void VariableRepair::markLiveIn(unsigned block) {
  auto mark = [&](unsigned block) {
    if (!std::exchange(states[block].isLiveIn, true))
      liveInBlocks.push_back(block);
  };
  size_t next = liveInBlocks.size();
  for (mark(block); next < liveInBlocks.size(); ++next) {
    block = liveInBlocks[next];
    states[block].sameAs = findHighestWithSameEntry(block);
    if (states[block].sameAs != block) {
      mark(states[block].sameAs);
      continue;
    }
    for (unsigned from : flow.getPredecessors(block))
      if (states[from].definitions.empty())
        mark(from);
  }
}

void VariableRepair::resolveEntries(Value variable) {
  llvm::sort(liveInBlocks);
  auto disagrees = [&](unsigned block) {
    BlockState &state = states[block];
    if (state.sameAs != block) {
      state.atEntry = states[state.sameAs].atEntry;
      return false;
    }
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
  auto define = [&](Value value) {
    unsigned block = flow.getIndex(value.getParentBlock());
    if (states[block].definitions.empty())
      definingBlocks.push_back(block);
    states[block].definitions.push_back(value);
  };
  define(variable);
  llvm::for_each(definitions, define);
  llvm::sort(definingBlocks);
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
  definingBlocks.clear();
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

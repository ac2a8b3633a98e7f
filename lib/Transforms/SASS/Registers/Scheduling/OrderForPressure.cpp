//===- OrderForPressure.cpp - Order each block to need few registers ------===//
//
// Needs and leaves virtual registers with joined tuples. The order that it
// leaves is what the budget and the spiller see; latency is hidden afterwards,
// with the registers that are left.
//
// The best order is hard to find, so it tries a few that take n log n time and
// keeps the one with the lowest peak: the author's, a depth-first one, a
// breadth-first one, and one that finishes with each shared value in turn. In
// each, an instruction then moves where that plainly helps.
//
//===----------------------------------------------------------------------===//

#include "PressureTracker.h"
#include "PtxOpt/Analysis/SASS/PressureProfile.h"
#include "PtxOpt/Analysis/SASS/UniformRegisters.h"
#include "PtxOpt/Dialect/SASS/SASSOps.h"
#include "PtxOpt/Dialect/SASS/Stage.h"
#include "PtxOpt/Support/SettingAttr.h"
#include "mlir/Pass/Pass.h"

namespace ptxopt::sass {
#define GEN_PASS_DEF_ORDERFORPRESSURE
#include "PtxOpt/Transforms/SASS/Registers/Passes.h.inc"
} // namespace ptxopt::sass

using namespace ptxopt;
using namespace ptxopt::sass;

using Order = SmallVector<unsigned>;

/// Predicates are scarce, and one that spills takes a register besides.
static int weigh(RegisterFile file) {
  return file == RegisterFile::General || file == RegisterFile::Uniform ? 1 : 3;
}

/// Moves each instruction down to its first user, unless that would keep more
/// alive than it saves.
static Order sinkToUses(const DependenceGraph &graph,
                        ArrayRef<unsigned> order) {
  const Liveness &liveness = graph.getLiveness();
  ArrayRef<DependenceGraph::Node> nodes = graph.getNodes();
  auto isLive = llvm::map_to_vector(
      graph.getValues(), [](auto &value) { return value.isLiveOut; });
  auto waiting = llvm::map_to_vector(
      nodes, [](auto &node) -> unsigned { return node.successors.size(); });
  auto helps = [&](unsigned node) {
    int saved = 0;
    for (ValueId id : nodes[node].point->getDefs())
      saved += isLive[graph.getIndex(id)] * weigh(liveness.getFile(id));
    for (Liveness::Use use : nodes[node].point->uses)
      if (!use.repeats && !isLive[graph.getIndex(use.id)])
        saved -= weigh(liveness.getFile(use.id));
    // An even trade pays if what it reads can then follow it down.
    return nodes[node].point->numDefs && saved >= 0;
  };

  Order result, eager;
  llvm::BitVector isTaken(graph.size());
  auto take = [&](unsigned node) {
    isTaken.set(node);
    result.push_back(node);
    for (Liveness::Use use : nodes[node].point->uses)
      isLive[graph.getIndex(use.id)] = true;
    for (unsigned from : nodes[node].predecessors)
      if (--waiting[from] == 0)
        eager.push_back(from);
  };
  for (unsigned node : llvm::reverse(order)) {
    if (!isTaken[node])
      take(node);
    while (!eager.empty())
      if (unsigned next = eager.pop_back_val(); helps(next))
        take(next);
  }
  std::reverse(result.begin(), result.end());
  return result;
}

/// Moves each instruction up as far as it adds at most `mostAdded` registers.
/// An even trade pays where it finishes with a value that several share.
static Order hoistLastUses(const DependenceGraph &graph,
                           ArrayRef<unsigned> order, int mostAdded) {
  ArrayRef<DependenceGraph::Node> nodes = graph.getNodes();
  PressureTracker tracker(graph);
  auto waiting = llvm::map_to_vector(
      nodes, [](auto &node) -> unsigned { return node.predecessors.size(); });
  auto helps = [&](unsigned node) {
    Pressure change = tracker.getChange(node);
    int added = 0;
    for (RegisterFile file : machineFiles)
      added += change[file] * weigh(file);
    return added <= mostAdded && !nodes[node].point->uses.empty();
  };

  Order result, eager;
  llvm::BitVector isTaken(graph.size());
  auto take = [&](unsigned node) {
    isTaken.set(node);
    result.push_back(node);
    tracker.take(node);
    for (DependenceGraph::Edge edge : nodes[node].successors)
      if (--waiting[edge.node] == 0)
        eager.push_back(edge.node);
    for (Liveness::Use use : nodes[node].point->uses)
      if (tracker.hasOneUseLeft(use.id) && !use.repeats)
        llvm::append_range(eager, graph.getValue(use.id).users);
  };
  for (unsigned node : order) {
    if (!isTaken[node])
      take(node);
    while (!eager.empty())
      if (unsigned next = eager.pop_back_val();
          !isTaken[next] && !waiting[next] && next + 1 < graph.size() &&
          helps(next))
        take(next);
  }
  return result;
}

/// Finishes each result before starting the next, deepest operands first.
static Order orderDepthFirst(const DependenceGraph &graph) {
  ArrayRef<DependenceGraph::Node> nodes = graph.getNodes();
  SmallVector<unsigned> depths(graph.size(), 0);
  for (auto [index, node] : llvm::enumerate(nodes))
    for (unsigned from : node.predecessors)
      depths[index] = std::max(depths[index], depths[from] + 1);

  Order result;
  llvm::BitVector isOpened(graph.size()), isTaken(graph.size());
  for (unsigned root = 0; root < graph.size(); ++root) {
    if (root + 1 < graph.size() &&
        llvm::any_of(nodes[root].successors,
                     [&](auto edge) { return edge.node + 1 < graph.size(); }))
      continue;
    for (Order stack = {root}; !stack.empty();) {
      unsigned node = stack.back();
      if (isOpened[node]) {
        if (!isTaken[node])
          result.push_back(node);
        isTaken.set(stack.pop_back_val());
        continue;
      }
      isOpened.set(node);
      size_t first = stack.size();
      llvm::copy_if(nodes[node].predecessors, std::back_inserter(stack),
                    [&](unsigned from) { return !isOpened[from]; });
      std::sort(stack.begin() + first, stack.end(),
                [&](unsigned a, unsigned b) {
                  return std::pair(depths[a], b) < std::pair(depths[b], a);
                });
    }
  }
  return result;
}

/// Runs all chains in step, which suits those that read the same values.
static Order orderBreadthFirst(const DependenceGraph &graph) {
  ArrayRef<DependenceGraph::Node> nodes = graph.getNodes();
  SmallVector<unsigned> heights(graph.size(), 0);
  for (unsigned node = graph.size(); node--;)
    for (unsigned from : nodes[node].predecessors)
      heights[from] = std::max(heights[from], heights[node] + 1);
  Order result = llvm::to_vector(llvm::seq(graph.size()));
  std::stable_sort(
      result.begin(), result.end() - 1,
      [&](unsigned a, unsigned b) { return heights[a] > heights[b]; });
  return result;
}

/// Runs the users of each shared value, oldest value first, as far as each
/// needs little else. The rest keeps its order.
static Order orderBySharedValues(const DependenceGraph &graph) {
  constexpr unsigned maxNeeded = 12;
  ArrayRef<DependenceGraph::Node> nodes = graph.getNodes();
  Order result;
  llvm::BitVector isTaken(graph.size());
  SmallVector<ValueId> shared;
  auto takeIfCheap = [&](unsigned root) {
    llvm::SmallSetVector<unsigned, maxNeeded + 1> needed;
    needed.insert(root);
    for (unsigned next = 0; next < needed.size(); ++next)
      for (unsigned from : nodes[needed[next]].predecessors)
        if (!isTaken[from] && needed.insert(from) && needed.size() > maxNeeded)
          return;
    auto sorted = needed.takeVector();
    llvm::sort(sorted);
    for (unsigned node : sorted) {
      isTaken.set(node);
      result.push_back(node);
      llvm::copy_if(nodes[node].point->getDefs(), std::back_inserter(shared),
                    [&](ValueId id) {
                      return graph.getValue(id).users.size() > 1 &&
                             !graph.getValue(id).isLiveOut;
                    });
    }
  };
  for (unsigned node = 0, oldest = 0; node < graph.size(); ++node) {
    if (!isTaken[node])
      takeIfCheap(node);
    for (; oldest < shared.size(); ++oldest)
      for (unsigned user : graph.getValue(shared[oldest]).users)
        if (!isTaken[user] && user + 1 < graph.size())
          takeIfCheap(user);
  }
  return result;
}

/// The peak of the registers needed, with spilled predicates among them.
static int getPeak(const DependenceGraph &graph, ArrayRef<unsigned> order,
                   int numUniformRegisters) {
  constexpr int numPredicates = 7, ruinous = 1000;
  PressureTracker tracker(graph);
  int peak = 0;
  for (unsigned node : order) {
    int demand = tracker.getDemand(node, RegisterFile::General);
    tracker.take(node);
    const Pressure &live = tracker.getLive();
    demand += 2 * std::max(0, live[RegisterFile::Predicate] - numPredicates);
    if (live[RegisterFile::Uniform] > numUniformRegisters ||
        live[RegisterFile::UniformPredicate] >= numPredicates)
      demand += ruinous;
    peak = std::max(peak, demand);
  }
  return peak;
}

namespace {
struct OrderForPressurePass
    : sass::impl::OrderForPressureBase<OrderForPressurePass> {
  void runOnOperation() override {
    if (failed(requireStage(getOperation(), Stage::Joined)))
      return signalPassFailure();
    if (getOperation().isExternal() ||
        getSetting(getOperation(), setting::keepOrder) == 1)
      return;
    const auto &liveness = getAnalysis<Liveness>();
    const ControlFlow &flow = liveness.getFlow();
    DependenceGraph graph(liveness);
    bool isChanged = false;
    int uniformRoom = uniform::forOrdering.get(getOperation().getKernel());
    for (unsigned block = 0; block < flow.size(); ++block) {
      if (liveness.getPositions(block).size() < 3)
        continue;
      graph.build(block);
      Order best = llvm::to_vector(llvm::seq(graph.size()));
      int lowest = getPeak(graph, best, uniformRoom);
      // The author's order is usually good for latency too, so another must win
      // by a margin.
      auto consider = [&](Order order, int margin) {
        if (int peak = getPeak(graph, order, uniformRoom);
            peak + margin <= lowest)
          std::tie(best, lowest) = std::pair(std::move(order), peak);
      };
      Order sunk = sinkToUses(graph, best);
      consider(hoistLastUses(graph, sunk, -1), 1);
      if (lowest > plentifulRegisters) {
        consider(hoistLastUses(graph, sunk, 0), 2);
        sunk = sinkToUses(graph, orderDepthFirst(graph));
        for (int mostAdded : {-1, 0})
          consider(hoistLastUses(graph, sunk, mostAdded), 3);
      }
      // The last two tend to put global loads one after another, each waited
      // for.
      bool loads = getLoadRoom(liveness, block) > 0;
      for (auto *reorder : {orderBreadthFirst, orderBySharedValues})
        if (lowest > 2 * plentifulRegisters) {
          sunk = sinkToUses(graph, reorder(graph));
          for (int mostAdded : {-1, 0})
            consider(hoistLastUses(graph, sunk, mostAdded),
                     loads ? lowest / 4 : 4);
        }
      isChanged |= graph.reorder(best);
    }
    markAnalysesPreserved<ControlFlow>();
    if (!isChanged)
      markAllAnalysesPreserved();
  }

  /// Every budget has room for this many and more.
  static constexpr int plentifulRegisters = 24;
};
} // namespace

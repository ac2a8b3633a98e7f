//===- ControlFlow.cpp - Block order, dominators and loops ----------------===//
//
// Loops are found by Havlak's method: headers are taken innermost first, and a
// loop is the blocks below its header in the depth-first tree that reach it.
// The order is a topological sort of the forward edges that finishes each loop
// before it leaves it. Dominators are Cooper, Harvey and Kennedy's.
//
//===----------------------------------------------------------------------===//

#include "PtxOpt/Analysis/ControlFlow.h"

#include <numeric>

using namespace ptxopt;

namespace {
constexpr unsigned none = ~0u;

/// The graph numbered in depth-first pre-order, with its loop nest.
struct DepthFirstGraph {
  struct Node {
    Block *block;
    SmallVector<unsigned, 2> predecessors, successors;
    /// One past its last descendant, and its place in reverse post-order.
    unsigned end = 0, rank = 0;
    /// The header of the loop around it; for a header, around its loop.
    unsigned enclosing = none;
    bool isHeader = false, isReducible = true;
  };

  explicit DepthFirstGraph(Region &region);
  void findLoops();
  bool isAncestor(unsigned a, unsigned b) const {
    return a <= b && b < nodes[a].end;
  }

  std::vector<Node> nodes;
  Numbering numbers;
};
} // namespace

DepthFirstGraph::DepthFirstGraph(Region &region) {
  nodes.reserve(region.getBlocks().size());
  // Each node on the path, with the successors that it has yet to visit.
  SmallVector<std::pair<unsigned, SuccessorRange>> stack;
  auto discover = [&](Block *block) {
    unsigned &number = numbers[block];
    if (number == Numbering::none) {
      number = nodes.size();
      stack.emplace_back(nodes.size(), block->getSuccessors());
      nodes.push_back({block});
    }
    return number;
  };
  discover(&region.front());
  for (unsigned rank = none; !stack.empty();) {
    auto [node, rest] = stack.back();
    if (rest.empty()) {
      nodes[node].end = nodes.size();
      nodes[node].rank = --rank;
      stack.pop_back();
      continue;
    }
    stack.back().second = rest.drop_front();
    unsigned successor = discover(rest.front());
    nodes[node].successors.push_back(successor);
    nodes[successor].predecessors.push_back(node);
  }
}

void DepthFirstGraph::findLoops() {
  // Each finished loop collapses into its header, which inherits its entries.
  SmallVector<unsigned> leaders(nodes.size());
  std::iota(leaders.begin(), leaders.end(), 0);
  auto find = [&](unsigned node) {
    while (leaders[node] != node)
      node = leaders[node] = leaders[leaders[node]];
    return node;
  };
  std::vector<SmallVector<unsigned, 0>> sideEntries(nodes.size());

  for (unsigned header = nodes.size(); header--;) {
    SmallVector<unsigned> pending;
    auto add = [&](unsigned node) {
      node = find(node);
      if (node == header)
        return;
      leaders[node] = nodes[node].enclosing = header;
      pending.push_back(node);
    };
    for (unsigned predecessor : nodes[header].predecessors)
      if (isAncestor(header, predecessor)) {
        nodes[header].isHeader = true;
        add(predecessor);
      }
    while (!pending.empty()) {
      unsigned node = pending.pop_back_val();
      for (unsigned from : llvm::concat<unsigned>(nodes[node].predecessors,
                                                  sideEntries[node])) {
        if (isAncestor(header, from)) {
          add(from);
        } else {
          nodes[header].isReducible = false;
          sideEntries[header].push_back(from);
        }
      }
    }
  }
}

ControlFlow::ControlFlow(Region &region) {
  orderBlocks(region);
  predecessors.resize(size());
  for (auto [index, targets] : llvm::enumerate(successors))
    for (unsigned target : targets)
      predecessors[target].push_back(index);
  findDominators();
}

ControlFlow::ControlFlow(Operation *function)
    : ControlFlow(function->getRegion(0)) {}

void ControlFlow::orderBlocks(Region &region) {
  DepthFirstGraph graph(region);
  graph.findLoops();
  auto &nodes = graph.nodes;

  // A header outranks its loop, and whatever enters the loop from the side
  // outranks the header. So each loop can stand whole where its header does.
  SmallVector<unsigned> ranked(nodes.size());
  for (auto [index, node] : llvm::enumerate(nodes))
    ranked[node.rank - nodes[0].rank] = index;
  SmallVector<unsigned> sizes(nodes.size(), 1);
  for (unsigned node = nodes.size(); node--;)
    if (nodes[node].enclosing != none)
      sizes[nodes[node].enclosing] += sizes[node];

  blocks.resize(nodes.size());
  innermost.resize(nodes.size());
  SmallVector<unsigned> positions(nodes.size()), nextInside(nodes.size());
  SmallVector<unsigned> headers;
  unsigned nextOutside = 0;
  for (unsigned node : ranked) {
    unsigned enclosing = nodes[node].enclosing;
    unsigned &next = enclosing == none ? nextOutside : nextInside[enclosing];
    positions[node] = next;
    nextInside[node] = next + 1;
    next += sizes[node];
    blocks[positions[node]] = nodes[node].block;
    if (nodes[node].isHeader)
      headers.push_back(node);
  }

  indices = std::move(graph.numbers);
  for (auto [index, block] : llvm::enumerate(blocks))
    indices[block] = index;
  successors.resize(size());
  for (auto [node, position] : llvm::zip(nodes, positions))
    for (unsigned target : node.successors)
      successors[position].push_back(positions[target]);

  llvm::sort(headers, [&](unsigned a, unsigned b) {
    return positions[a] < positions[b];
  });
  loops.reserve(headers.size());
  auto getEnclosingLoop = [&](unsigned node) -> const Loop * {
    unsigned enclosing = nodes[node].enclosing;
    return enclosing == none ? nullptr : innermost[positions[enclosing]];
  };
  for (unsigned node : headers) {
    const Loop *parent = getEnclosingLoop(node);
    if (parent)
      loops[parent - loops.data()].isInnermost = false;
    loops.push_back({positions[node], positions[node] + sizes[node], parent,
                     parent ? parent->depth + 1 : 1, /*isInnermost=*/true,
                     nodes[node].isReducible});
    innermost[positions[node]] = &loops.back();
  }
  for (unsigned node = 0; node < nodes.size(); ++node)
    if (!nodes[node].isHeader)
      innermost[positions[node]] = getEnclosingLoop(node);
}

unsigned ControlFlow::getCommonDominator(unsigned a, unsigned b) const {
  while (a != b) {
    if (a > b)
      a = dominators[a];
    else
      b = dominators[b];
  }
  return a;
}

void ControlFlow::findDominators() {
  dominators.assign(size(), none);
  dominators[0] = 0;
  // Only an irreducible graph needs more than one round.
  bool isReducible = llvm::all_of(loops, [](auto &l) { return l.isReducible; });
  for (bool changed = true; changed; changed &= !isReducible) {
    changed = false;
    for (unsigned block = 1; block < size(); ++block) {
      unsigned dominator = none;
      for (unsigned from : llvm::reverse(predecessors[block]))
        if (dominators[from] != none)
          dominator =
              dominator == none ? from : getCommonDominator(dominator, from);
      changed |= std::exchange(dominators[block], dominator) != dominator;
    }
  }

  SmallVector<unsigned> sizes(size(), 1), next(size(), 1);
  for (unsigned block = size(); --block;)
    sizes[dominators[block]] += sizes[block];
  treeSpans.assign(size(), {0, size()});
  for (unsigned block = 1; block < size(); ++block) {
    unsigned begin = next[dominators[block]];
    next[dominators[block]] += sizes[block];
    next[block] = begin + 1;
    treeSpans[block] = {begin, begin + sizes[block]};
  }
}

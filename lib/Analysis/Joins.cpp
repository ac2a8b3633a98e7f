//===- Joins.cpp - Where the lanes of a warp should meet again ------------===//
//
// Lanes can wait for each other at a block that several edges enter, and at the
// exit of a loop. The wait is set up in the block's immediate dominator, or for
// a loop's exit in the loop's preheader. These parents form a tree. With each
// block's children in topological order, the region of a child is the subtrees
// of the children before it, so regions nest and have a single entry in any
// graph. This finds more than post-dominators do: a `break` in a conditional
// does not keep the other lanes from meeting in each iteration.
//
// Time: O(n log n) for n blocks, plus their loop depths and instructions.
//
//===----------------------------------------------------------------------===//

#include "PtxOpt/Analysis/Joins.h"
#include "PtxOpt/Dialect/SASS/Inst.h"

using namespace ptxopt;
using namespace ptxopt::sass;

/// Less work than this is done more cheaply by each group of lanes on its own.
static constexpr uint64_t minWorkToJoin = 8;
/// Stands for work that goes on for an unknown time.
static constexpr uint64_t unboundedWork = 1000;

bool sass::isBareExit(Block *block) {
  // The bound keeps long chains and empty loops from costing time.
  constexpr unsigned maxJumps = 8;
  for (unsigned jumps = 0; jumps <= maxJumps; ++jumps) {
    auto first = cast<Inst>(block->front());
    if (first.isGuarded() || !first.is(Opcode::BRA))
      return !first.isGuarded() && first.is(Opcode::EXIT);
    block = block->getSuccessor(0);
  }
  return false;
}

/// What it costs to run `block` once more because lanes did not meet.
static uint64_t estimateWork(const ControlFlow &flow, unsigned block) {
  uint64_t work = 0;
  for (Inst inst : getInsts(*flow.getBlock(block))) {
    const InstructionInfo &info = inst.getInfo();
    if (inst.is(Opcode::RETURN) || info.is(InstructionInfo::Convergent))
      work += unboundedWork;
    else if (info.pipe == Pipe::Memory)
      work += minWorkToJoin;
    else if (!info.is(InstructionInfo::Terminator))
      ++work;
  }
  for (unsigned successor : flow.getSuccessors(block))
    if (successor <= block)
      work += unboundedWork;
  return work;
}

namespace {
struct TreeNode {
  /// The order of a block's children.
  enum Kind : uint8_t { Arm, LoopExit, Merge };

  Kind kind = Arm;
  bool canJoin = false;
  /// Of the whole subtree.
  uint64_t work = 0;
  SmallVector<unsigned, 2> children;
};
} // namespace

static std::vector<TreeNode> buildTree(const ControlFlow &flow) {
  BitVector inIrreducibleLoop(flow.size());
  for (const Loop &loop : flow.getLoops())
    if (!loop.isReducible)
      inIrreducibleLoop.set(loop.header, loop.end);

  std::vector<TreeNode> tree(flow.size());
  for (unsigned block = flow.size() - 1; block > 0; --block) {
    unsigned dominator = flow.getImmediateDominator(block);
    unsigned parent = dominator;
    for (const Loop *loop = flow.getLoop(parent);
         loop && !loop->contains(block); loop = flow.getLoop(parent))
      parent = flow.getImmediateDominator(loop->header);

    TreeNode &node = tree[block];
    auto isForward = [&](unsigned from) { return from < block; };
    if (llvm::count_if(flow.getPredecessors(block), isForward) > 1 ||
        inIrreducibleLoop[block] || inIrreducibleLoop[dominator])
      node.kind = TreeNode::Merge;
    else if (parent != dominator)
      node.kind = TreeNode::LoopExit;
    node.canJoin = node.kind != TreeNode::Arm && !inIrreducibleLoop[block];
    node.work += estimateWork(flow, block);
    tree[parent].work += node.work;
    tree[parent].children.push_back(block);
  }

  // No loop exit leads to another, so the heaviest can come last. Its region
  // then holds the others, which often end the thread, and has no side exit.
  auto getRank = [&](unsigned block) {
    const TreeNode &node = tree[block];
    return std::tuple(node.kind,
                      node.kind == TreeNode::LoopExit ? node.work : 0, block);
  };
  for (TreeNode &node : tree)
    llvm::sort(node.children,
               [&](unsigned a, unsigned b) { return getRank(a) < getRank(b); });
  return tree;
}

Joins::Joins(const ControlFlow &flow, unsigned maxDepth)
    : flow(flow), blocks(flow.size()) {
  std::vector<TreeNode> tree = buildTree(flow);
  for (unsigned block = 0; block < flow.size(); ++block) {
    const JoinRegion *open = blocks[block].around;
    for (unsigned child : llvm::reverse(tree[block].children)) {
      blocks[child].around = open;
      unsigned depth = open ? open->depth + 1 : 1;
      if (!tree[child].canJoin || tree[child].work < minWorkToJoin ||
          depth > maxDepth)
        continue;
      regions.push_back({.index = unsigned(regions.size()),
                         .begin = block,
                         .end = child,
                         .parent = open,
                         .depth = depth});
      open = blocks[child].ending = &regions.back();
    }
    blocks[block].after = open;
  }

  for (unsigned block = 0; block < flow.size(); ++block)
    for (unsigned successor : flow.getSuccessors(block))
      for (const JoinRegion *region : getRegionsLeft(block, successor))
        regions[region->index].hasSideExit = true;
}

SmallVector<const JoinRegion *> Joins::getRegionsLeft(unsigned from,
                                                      unsigned to) const {
  // The hardware takes a thread that exits out of every convergence barrier.
  if (isBareExit(flow.getBlock(to)))
    return {};
  const JoinRegion *target =
      blocks[to].ending ? blocks[to].ending : blocks[to].around;
  SmallVector<const JoinRegion *> left;
  for (const JoinRegion *region = blocks[from].after; region != target;
       region = region->parent) {
    assert(region && "an edge enters a region from the side");
    left.push_back(region);
  }
  return left;
}

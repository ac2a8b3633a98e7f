//===- ControlFlow.h - Block order, dominators and loops --------*- C++ -*-===//
//
// The shape of a function of either dialect, in dense arrays. Blocks are known
// by their index in a reverse post-order that keeps each loop contiguous.
//
//===----------------------------------------------------------------------===//

#ifndef PTXOPT_ANALYSIS_CONTROLFLOW_H
#define PTXOPT_ANALYSIS_CONTROLFLOW_H

#include "PtxOpt/Support/Numbering.h"
#include "mlir/IR/Region.h"
#include "llvm/ADT/DenseMap.h"

namespace ptxopt {

/// A cycle of the control-flow graph: the blocks from `header` up to `end`.
struct Loop {
  unsigned header, end;
  /// The loop around it, or null.
  const Loop *parent;
  /// 1 for an outermost loop.
  unsigned depth;
  bool isInnermost;
  /// False if it can be entered other than through its header.
  bool isReducible;

  bool contains(unsigned block) const { return header <= block && block < end; }
};

/// Stale after any change to the edges. Unreachable blocks are left out.
class ControlFlow {
public:
  explicit ControlFlow(Region &region);
  /// For `getAnalysis`.
  explicit ControlFlow(Operation *function);
  ControlFlow(const ControlFlow &) = delete;

  unsigned size() const { return blocks.size(); }
  ArrayRef<Block *> getBlocks() const { return blocks; }
  Block *getBlock(unsigned index) const { return blocks[index]; }
  bool isReachable(Block *block) const {
    return indices.lookup(block) != Numbering::none;
  }
  unsigned getIndex(Block *block) const { return indices.at(block); }

  /// One entry for each edge. Predecessors are sorted, so back edges come last.
  ArrayRef<unsigned> getPredecessors(unsigned block) const {
    return predecessors[block];
  }
  ArrayRef<unsigned> getSuccessors(unsigned block) const {
    return successors[block];
  }

  /// The entry block is its own.
  unsigned getImmediateDominator(unsigned block) const {
    return dominators[block];
  }
  bool dominates(unsigned a, unsigned b) const {
    return treeSpans[a].first <= treeSpans[b].first &&
           treeSpans[b].first < treeSpans[a].second;
  }
  unsigned getCommonDominator(unsigned a, unsigned b) const;

  /// Sorted by header, so a loop comes before those inside it.
  ArrayRef<Loop> getLoops() const { return loops; }
  /// The innermost loop that holds `block`, or null.
  const Loop *getLoop(unsigned block) const { return innermost[block]; }
  unsigned getLoopDepth(unsigned block) const {
    return innermost[block] ? innermost[block]->depth : 0;
  }
  bool isLoopHeader(unsigned block) const {
    return innermost[block] && innermost[block]->header == block;
  }

private:
  void orderBlocks(Region &region);
  void findDominators();

  SmallVector<Block *> blocks;
  Numbering indices;
  std::vector<SmallVector<unsigned, 2>> predecessors, successors;
  SmallVector<unsigned> dominators;
  SmallVector<std::pair<unsigned, unsigned>> treeSpans;
  std::vector<Loop> loops;
  SmallVector<const Loop *> innermost;
};

} // namespace ptxopt

#endif // PTXOPT_ANALYSIS_CONTROLFLOW_H

//===- DependenceGraph.h - What must precede what in a block ----*- C++ -*-===//

#ifndef PTXOPT_LIB_TRANSFORMS_SASS_REGISTERS_SCHEDULING_DEPENDENCEGRAPH_H
#define PTXOPT_LIB_TRANSFORMS_SASS_REGISTERS_SCHEDULING_DEPENDENCEGRAPH_H

#include "PtxOpt/Analysis/Liveness.h"

namespace ptxopt::sass {

/// What a global access adds its offset to: a register and a uniform one, of
/// which either may be null.
using AccessBase = std::pair<Value, Value>;
AccessBase getBase(Inst access);

/// The instructions of one block at a time, numbered from 0 in their present
/// order, which every edge follows. The terminator is last and stays so.
class DependenceGraph {
public:
  struct Edge {
    unsigned node, latency;
  };
  struct Node {
    const Liveness::Point *point;
    SmallVector<Edge, 4> successors;
    SmallVector<unsigned, 4> predecessors;

    Inst getInst() const { return point->inst; }
  };
  /// A value as this block sees it.
  struct LocalValue {
    /// In order, each once.
    SmallVector<unsigned, 2> users;
    bool isLiveOut = false;
  };

  explicit DependenceGraph(const Liveness &liveness)
      : liveness(liveness), localIndices(liveness.getNumValues(), none) {}

  void build(unsigned block);
  /// Shortens the latency of loads that follow another into the same cache
  /// line. That suits a prediction; a schedule should not count on it.
  void assumeCacheHits();

  const Liveness &getLiveness() const { return liveness; }
  unsigned getBlock() const { return block; }
  ArrayRef<Node> getNodes() const { return nodes; }
  /// As `Liveness::visitPoint`.
  const Liveness::Point &visit(unsigned node) const {
    return liveness.visitPoint(liveness.getBegin(block) + 1 + node);
  }
  unsigned size() const { return nodes.size(); }
  /// Of the values that the block uses or defines.
  unsigned getNumValues() const { return values.size(); }
  unsigned getIndex(ValueId id) const { return localIndices[id]; }
  const LocalValue &getValue(ValueId id) const { return values[getIndex(id)]; }
  ArrayRef<LocalValue> getValues() const { return values; }
  /// The registers in use after the block's arguments are defined.
  const Pressure &getEntryPressure() const { return entryPressure; }

  /// Puts the block's instructions in this order. Returns whether any moved.
  bool reorder(ArrayRef<unsigned> order) const;

private:
  static constexpr unsigned none = ~0u;

  LocalValue &addValue(ValueId id);
  /// The node that defines `id`, or none.
  unsigned getDefiningNode(ValueId id) const;
  void addEdge(unsigned from, unsigned to, unsigned latency = 0);
  void addDataEdges(unsigned node);
  void addEffectEdges();
  void addOverwriteEdges();

  const Liveness &liveness;
  unsigned block = 0;
  std::vector<Node> nodes;
  std::vector<LocalValue> values;
  SmallVector<ValueId> ids;
  SmallVector<unsigned> localIndices;
  Pressure entryPressure;
};

} // namespace ptxopt::sass

#endif // PTXOPT_LIB_TRANSFORMS_SASS_REGISTERS_SCHEDULING_DEPENDENCEGRAPH_H

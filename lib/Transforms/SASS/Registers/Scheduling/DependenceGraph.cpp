//===- DependenceGraph.cpp - What must precede what in a block ------------===//

#include "DependenceGraph.h"
#include "PtxOpt/Analysis/Latency.h"
#include "PtxOpt/Analysis/SASS/MemoryOrder.h"
#include "PtxOpt/Dialect/SASS/BitTest.h"

using namespace ptxopt;
using namespace ptxopt::sass;
using Info = InstructionInfo;

AccessBase sass::getBase(Inst access) {
  auto getFirst = [&](unsigned slot) {
    auto operands = access.getSourceOperands(slot);
    return operands.empty() ? Value() : operands[0].get();
  };
  return {getFirst(0), getFirst(1)};
}

DependenceGraph::LocalValue &DependenceGraph::addValue(ValueId id) {
  if (localIndices[id] == none) {
    localIndices[id] = values.size();
    values.emplace_back();
    ids.push_back(id);
  }
  return values[localIndices[id]];
}

unsigned DependenceGraph::getDefiningNode(ValueId id) const {
  unsigned node = liveness.getDefPosition(id) - liveness.getBegin(block) - 1;
  return node < size() ? node : none;
}

void DependenceGraph::addEdge(unsigned from, unsigned to, unsigned latency) {
  if (from == none || from == to)
    return;
  auto &successors = nodes[from].successors;
  if (!successors.empty() && successors.back().node == to) {
    successors.back().latency = std::max(successors.back().latency, latency);
    return;
  }
  successors.push_back({to, latency});
  nodes[to].predecessors.push_back(from);
}

void DependenceGraph::addDataEdges(unsigned node) {
  const Liveness::Point &point = visit(node);
  Inst inst = point.inst;
  const Instruction &instruction = inst.getInstruction();
  const Liveness::Use *use = point.uses.begin();
  auto read = [&](unsigned count, auto getTiming) {
    for (unsigned word = 0; word < count; ++word, ++use) {
      if (!use->repeats)
        addValue(use->id).users.push_back(node);
      unsigned from = getDefiningNode(use->id);
      if (from == none)
        continue;
      std::optional<ReadTiming> timing = getTiming(word);
      // Such tests stay by their uses, which leaves every predicate to `r2p`.
      if (liveness.getFile(use->id) == RegisterFile::Predicate &&
          BitTest::isMergeable(nodes[from].getInst()))
        timing.reset();
      addEdge(from, node,
              timing ? getLatency(nodes[from].getInst().getInstruction(),
                                  liveness.getFile(use->id), *timing)
                     : 0);
    }
  };
  for (auto [slot, source] : llvm::enumerate(instruction.getSources()))
    read(source.getNumRegisters(), [&, slot = slot](unsigned word) {
      return getReadTiming(instruction, slot, word);
    });
  read(instruction.guard.getNumRegisters(),
       [](unsigned) { return ReadTiming::Dispatch; });
  read(inst.getProperties().numTied, [](unsigned) { return ReadTiming::ALU; });
  read(point.uses.end() - use, [](unsigned) { return std::nullopt; });
  for (ValueId id : point.getDefs())
    addValue(id);
}

void DependenceGraph::addEffectEdges() {
  // Past this many, the oldest accesses are ordered without a look.
  constexpr unsigned maxPending = 64;
  struct Access {
    unsigned node;
    Footprint footprint;
  };
  struct Accesses {
    SmallVector<Access, 0> loads, stores;
    /// So many loads have been ordered before `anchor`, a store that all later
    /// ones follow.
    unsigned numForgotten = 0, anchor = none;
  };
  // Thread-private accesses are kept apart: only fences order them.
  Accesses shared, local;
  SmallVector<unsigned> sinceOrdered;
  unsigned lastFence = none, lastOrdered = none, lastImpassable = none;
  unsigned lastMMA = none, mmaCycles = 0;

  auto getPending = [&](ArrayRef<Access> list) {
    return list.take_back(maxPending);
  };
  auto orderAgainst = [&](Accesses &earlier, unsigned node, bool stores) {
    Footprint footprint(nodes[node].getInst());
    for (auto [index, other] : llvm::enumerate(getPending(earlier.stores)))
      if ((index == 0 && earlier.stores.size() >= maxPending) ||
          other.footprint.mayOverlap(footprint))
        addEdge(other.node, node);
    if (!stores)
      return;
    addEdge(earlier.anchor, node);
    for (; earlier.numForgotten + maxPending < earlier.loads.size();
         earlier.anchor = node)
      addEdge(earlier.loads[earlier.numForgotten++].node, node);
    for (const Access &other : getPending(earlier.loads))
      if (other.footprint.mayOverlap(footprint))
        addEdge(other.node, node);
  };
  auto remember = [&](Accesses &accesses, unsigned node, bool stores) {
    auto &list = stores ? accesses.stores : accesses.loads;
    // The oldest store of a full list stands for all those forgotten before it.
    if (ArrayRef<Access> pending = getPending(list);
        stores && pending.size() == maxPending)
      addEdge(pending[0].node, pending[1].node);
    list.push_back({node, Footprint(nodes[node].getInst())});
  };

  for (unsigned node = 0; node + 1 < size(); ++node) {
    Inst inst = visit(node).inst;
    const Info &info = inst.getInfo();
    if (nodes[node].predecessors.empty() ||
        llvm::all_of(nodes[node].predecessors,
                     [&](unsigned from) { return from < lastFence; }))
      addEdge(lastFence, node);
    if (isFence(inst)) {
      for (unsigned before = lastFence + 1; before < node; ++before)
        addEdge(before, node);
      shared = local = {};
      sinceOrdered.clear();
      lastFence = lastOrdered = node;
      continue;
    }

    bool stores = info.is(Info::Stores);
    bool accesses = (stores || info.is(Info::Loads)) && !inst.isPure();
    bool isOrdered = info.is(Info::Ordered) || (accesses && inst.isVolatile());
    if (accesses &&
        (info.space == Space::Local || info.space == Space::Generic)) {
      orderAgainst(local, node, stores);
      // Of the ordered ones, only a volatile load or store can reach the stack.
      if (!isOrdered || inst.is(Opcode::LD) || inst.is(Opcode::ST))
        remember(local, node, stores);
      if (info.space == Space::Local)
        continue;
    }
    if (isOrdered) {
      addEdge(lastOrdered, node);
      if (unsigned cycles = getWarpgroupCycles(inst.getInstruction())) {
        mmaCycles += cycles;
        lastMMA = node;
      } else if (awaitsMMAs(inst.getInstruction())) {
        addEdge(lastMMA, node, std::exchange(mmaCycles, 0));
      }
      for (unsigned before : sinceOrdered)
        addEdge(before, node);
      shared = {};
      sinceOrdered.clear();
      lastOrdered = node;
      if (!mayInvariantLoadPass(inst))
        lastImpassable = node;
    } else if (accesses ||
               (info.is(Info::Convergent) && !inst.is(Opcode::SHFL))) {
      // An invariant load may rise, but one placed early must not sink.
      sinceOrdered.push_back(node);
      addEdge(inst.isInvariantLoad() ? lastImpassable : lastOrdered, node);
      if (accesses && !inst.isInvariantLoad()) {
        orderAgainst(shared, node, stores);
        remember(shared, node, stores);
      }
    }
  }
}

/// A value that is to be overwritten in place must have been read by then.
void DependenceGraph::addOverwriteEdges() {
  auto readBefore = [&](ValueId old, unsigned writer) {
    if (writer == none || getIndex(old) == none)
      return;
    ArrayRef<unsigned> users = getValue(old).users;
    if (!users.empty() && users.back() <= writer)
      for (unsigned user : users)
        addEdge(user, writer);
  };
  for (auto [index, node] : llvm::enumerate(nodes))
    if (node.point->constrainsDests) {
      Constraints::Span tied = Constraints(node.getInst()).tied;
      for (Liveness::Use use : node.point->uses.slice(tied.first, tied.size))
        readBefore(use.id, index);
    }

  // So must a loop's variable, or the back edge would need a copy.
  const ControlFlow &flow = liveness.getFlow();
  auto protectArguments = [&](unsigned latch) {
    if (flow.getSuccessors(latch).size() != 1 ||
        flow.getSuccessors(latch)[0] > block)
      return;
    for (auto [use, argument] :
         llvm::zip(liveness.getPassed(latch),
                   liveness.getArguments(flow.getSuccessors(latch)[0])))
      readBefore(argument, getDefiningNode(use.id));
  };
  const Loop *loop = flow.getLoop(block);
  if (loop && size() > 2)
    for (unsigned latch : flow.getPredecessors(loop->header).take_back(4))
      protectArguments(latch);
}

void DependenceGraph::build(unsigned newBlock) {
  block = newBlock;
  for (ValueId id : ids)
    localIndices[id] = none;
  ids.clear();
  values.clear();
  nodes.clear();
  nodes.reserve(liveness.getPositions(block).size());
  for (unsigned position : liveness.getPositions(block))
    nodes.push_back({&liveness.getPoint(position)});
  for (unsigned node = 0; node < size(); ++node)
    addDataEdges(node);
  for (ValueId id : liveness.getLiveOut(block))
    if (localIndices[id] != none)
      values[localIndices[id]].isLiveOut = true;
  addEffectEdges();
  addOverwriteEdges();

  entryPressure = {};
  for (ValueId id : liveness.getLiveIn(block))
    ++entryPressure[liveness.getFile(id)];
  for (ValueId id : liveness.getArguments(block))
    entryPressure[liveness.getFile(id)] += !liveness.isDead(id);
}

void DependenceGraph::assumeCacheHits() {
  constexpr unsigned lineSize = 128, hitLatency = 60;
  DenseSet<std::pair<AccessBase, unsigned>> lines;
  for (Node &node : nodes) {
    Inst inst = node.getInst();
    if (!inst.is(Opcode::LDG))
      continue;
    if (!lines.insert({getBase(inst), getAccessOffset(inst) / lineSize}).second)
      for (Edge &edge : node.successors)
        edge.latency = std::min(edge.latency, hitLatency);
  }
}

bool DependenceGraph::reorder(ArrayRef<unsigned> order) const {
  auto follows = [&](unsigned a, unsigned b) {
    return nodes[a].getInst()->getNextNode() == nodes[b].getInst();
  };
  if (llvm::all_of(llvm::zip(order, order.drop_front()),
                   [&](auto pair) { return std::apply(follows, pair); }))
    return false;
  Operation *terminator = nodes.back().getInst();
  for (unsigned node : order.drop_back())
    nodes[node].getInst()->moveBefore(terminator);
  return true;
}

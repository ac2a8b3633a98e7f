//===- Coalesce.cpp - Which values should share registers -----------------===//
//
// What the tensor core holds comes first, since it cannot be moved. Then what
// an instruction demands, then what saves a copy, hottest first. Last come the
// steps by which a loop updates a variable: left to themselves they would
// scatter, and block each other's way home.
//
//===----------------------------------------------------------------------===//

#include "RegisterPlan.h"

using namespace ptxopt;
using namespace ptxopt::sass;

namespace {
class Coalescer {
public:
  Coalescer(const Liveness &liveness, ValueGroups &groups)
      : liveness(liveness), groups(groups) {}

  void joinMMAs(unsigned block);
  void joinConstraints(unsigned block);
  void joinArguments(unsigned block, const llvm::BitVector *only = nullptr);
  void joinCopies(unsigned block);
  void joinUpdates();

private:
  void joinConstraints(const Liveness::Point &point);

  const Liveness &liveness;
  ValueGroups &groups;
};
} // namespace

void Coalescer::joinConstraints(const Liveness::Point &point) {
  Constraints constraints(point.inst);
  for (auto [first, size, _] : constraints.dests)
    if (size > 1)
      groups.joinTuple(llvm::to_vector(
          llvm::seq(point.firstDef + first, point.firstDef + first + size)));
  for (unsigned index = 0; index < constraints.tied.size; ++index)
    groups.join(point.uses[constraints.tied.first + index].id,
                point.firstDef + index);
  for (auto [first, size, _] : constraints.sourceTuples)
    groups.joinTuple(
        llvm::map_to_vector(point.uses.slice(first, size),
                            [](auto use) -> ValueId { return use.id; }));
}

void Coalescer::joinMMAs(unsigned block) {
  for (unsigned position : liveness.getPositions(block))
    if (Liveness::Point point = liveness.getPoint(position);
        point.inst.getInfo().pipe == Pipe::Warpgroup)
      joinConstraints(point);
}

void Coalescer::joinConstraints(unsigned block) {
  for (unsigned position : liveness.getPositions(block))
    joinConstraints(liveness.visitPoint(position));
}

void Coalescer::joinArguments(unsigned block, const llvm::BitVector *only) {
  ArrayRef<Liveness::Use> passed = liveness.getPassed(block);
  if (passed.empty())
    return;
  unsigned target = liveness.getFlow().getSuccessors(block)[0];
  for (auto [use, argument] : llvm::zip(passed, liveness.getArguments(target)))
    if (!only || only->test(use.id))
      groups.join(use.id, argument);
}

void Coalescer::joinCopies(unsigned block) {
  for (unsigned position : liveness.getPositions(block)) {
    Liveness::Point point = liveness.visitPoint(position);
    if (!point.inst.is(Opcode::COPY) && !point.inst.is(Opcode::PARALLEL_COPY))
      continue;
    for (auto [use, def] : llvm::zip(point.uses, point.getDefs()))
      if (liveness.getFile(use.id) == liveness.getFile(def))
        groups.join(use.id, def);
  }
}

void Coalescer::joinUpdates() {
  // The block arguments from which each value descends through operands that
  // die where it is born; a bit each, folded into 64.
  SmallVector<uint64_t> ancestors(liveness.getNumValues());
  auto getBit = [](ValueId argument) { return uint64_t(1) << argument % 64; };
  for (ValueId id : llvm::seq(liveness.getNumValues())) {
    const Liveness::Point &point =
        liveness.getPoint(liveness.getDefPosition(id));
    ancestors[id] = point.inst ? 0 : getBit(id);
    for (Liveness::Use use : point.uses)
      if (use.kills && liveness.getFile(use.id) == liveness.getFile(id))
        ancestors[id] |= ancestors[use.id];
  }

  const ControlFlow &flow = liveness.getFlow();
  for (unsigned block = flow.size(); block--;) {
    ArrayRef<Liveness::Use> passed = liveness.getPassed(block);
    if (passed.empty() || flow.getSuccessors(block)[0] > block)
      continue;
    unsigned header = flow.getSuccessors(block)[0];
    for (auto [use, argument] :
         llvm::zip(passed, liveness.getArguments(header))) {
      for (ValueId id = use.id, next = id; id > argument; id = next) {
        // Accumulators are last among the sources.
        for (Liveness::Use from :
             llvm::reverse(liveness.getPoint(liveness.getDefPosition(id)).uses))
          if (from.kills && ancestors[from.id] & getBit(argument) &&
              liveness.getFile(from.id) == liveness.getFile(id) &&
              groups.join(from.id, id)) {
            next = from.id;
            break;
          }
        if (next == id)
          break;
      }
    }
  }
}

ValueGroups sass::coalesce(const Liveness &liveness,
                           std::vector<LiveRange> ranges,
                           ArrayRef<float> frequencies,
                           const llvm::BitVector &pinned, bool secludesPinned) {
  ValueGroups groups(std::move(ranges));
  Coalescer coalescer(liveness, groups);
  const ControlFlow &flow = liveness.getFlow();
  auto blocks = llvm::to_vector(llvm::seq(flow.size()));
  llvm::stable_sort(blocks, [&](unsigned a, unsigned b) {
    return std::pair(flow.getLoopDepth(a), frequencies[a]) >
           std::pair(flow.getLoopDepth(b), frequencies[b]);
  });
  if (pinned.any()) {
    for (unsigned block : blocks)
      coalescer.joinArguments(block, &pinned);
    for (unsigned block : blocks)
      coalescer.joinMMAs(block);
    if (secludesPinned)
      groups.close(pinned);
  }
  for (unsigned block : blocks)
    coalescer.joinConstraints(block);
  for (unsigned block : blocks) {
    coalescer.joinArguments(block);
    coalescer.joinCopies(block);
  }
  coalescer.joinUpdates();
  return groups;
}

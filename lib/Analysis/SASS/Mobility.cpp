//===- Mobility.cpp - Which values can move, and how cheaply --------------===//

#include "PtxOpt/Analysis/SASS/Mobility.h"
#include "PtxOpt/Analysis/LaunchLimits.h"

using namespace ptxopt;
using namespace ptxopt::sass;

llvm::BitVector sass::findPinnedValues(const Liveness &liveness) {
  llvm::BitVector pinned(liveness.getNumValues());
  SmallVector<ValueId> pending;
  auto pin = [&](ValueId id) {
    if (!pinned[id])
      pending.push_back(id);
    pinned.set(id);
  };
  for (unsigned position : llvm::seq(liveness.getNumPoints())) {
    Liveness::Point point = liveness.getPoint(position);
    if (point.constrainsDests && (point.inst.is(Opcode::PIN) ||
                                  point.inst.getInfo().pipe == Pipe::Warpgroup))
      llvm::for_each(point.getDefs(), pin);
  }
  while (!pending.empty())
    for (OpOperand &use : liveness.getValue(pending.pop_back_val()).getUses()) {
      Inst branch(use.getOwner());
      if (branch->getNumSuccessors() == 1 && !branch.isGuarded())
        pin(liveness.getId(
            branch->getSuccessor(0)->getArgument(use.getOperandNumber())));
    }
  return pinned;
}

unsigned sass::countPinnedRegisters(const Liveness &liveness) {
  llvm::BitVector pinned = findPinnedValues(liveness);
  if (pinned.none())
    return 0;
  // The first word of a tuple stands for all of it.
  SmallVector<unsigned> widths(liveness.getNumValues());
  const ControlFlow &flow = liveness.getFlow();
  unsigned most = 0;
  for (unsigned block = 0; block < flow.size(); ++block) {
    unsigned live = 0;
    for (ValueId id : liveness.getLiveIn(block))
      live += widths[id];
    for (ValueId id : liveness.getArguments(block))
      live += widths[id];
    for (unsigned position : liveness.getPositions(block)) {
      const Liveness::Point &point = liveness.getPoint(position);
      most = std::max(most, live);
      for (Liveness::Use use : point.uses)
        if (use.kills && !use.repeats)
          live -= widths[use.id];
      if (point.numDefs && pinned[point.firstDef])
        live += widths[point.firstDef] = getPaddedWidth(point.numDefs);
    }
    if (ArrayRef<unsigned> to = flow.getSuccessors(block); to.size() == 1)
      for (auto [use, argument] :
           llvm::zip(liveness.getPassed(block), liveness.getArguments(to[0])))
        widths[argument] = std::max(widths[argument], widths[use.id]);
  }
  return most;
}

bool sass::isFreeToRecompute(Value value) {
  auto inst = value.getDefiningOp<Inst>();
  return inst && inst->getNumOperands() == 0 && inst->getNumResults() == 1 &&
         inst.isPure() && !inst.is(Opcode::CS2R) && !inst.is(Opcode::S2R);
}

Value sass::duplicateValue(OpBuilder &builder, Location location, Value value) {
  if (isFreeToRecompute(value))
    return builder.clone(*value.getDefiningOp())->getResult(0);
  return Inst::create(builder, location,
                      InstSpec(Opcode::COPY, {}, Source(value)))
      ->getResult(0);
}

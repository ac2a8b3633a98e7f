//===- Mobility.cpp - Which values can move, and how cheaply --------------===//

#include "Mobility.h"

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

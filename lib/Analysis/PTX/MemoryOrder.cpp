//===- MemoryOrder.cpp - Whether a ptx access may move --------------------===//

#include "PtxOpt/Analysis/PTX/MemoryOrder.h"

using namespace ptxopt;
using namespace ptxopt::ptx;

bool ptx::isCTABarrier(Inst inst) {
  return inst.is(Opcode::BarrierSync) || inst.is(Opcode::BarrierRed) ||
         inst.is(Opcode::BarrierArrive);
}

bool ptx::mayReorder(Inst access, Inst other, AliasAnalysis &aliases) {
  uint16_t traits = other.getTraits();
  if (traits & InstructionInfo::Orders)
    return false;
  if (access.isInvariantLoad() || other.isInvariantLoad())
    return true;
  return !(traits & InstructionInfo::Volatile) &&
         !aliases.mayAlias(access, other);
}

/// Whether a later global load may see something else because of `inst`.
static bool mayChangeLoads(Inst inst) {
  uint16_t traits = inst.getTraits();
  return !inst.isRemovable() &&
         traits & (InstructionInfo::Reads | InstructionInfo::Writes) &&
         (traits & InstructionInfo::Orders || mayTouch(inst, Mod::Global));
}

static bool isBarrier(Inst inst) {
  return isCTABarrier(inst) || inst.is(Opcode::BarWarpSync);
}

static bool mayWriteBeforeBarrier(const ControlFlow &flow) {
  if (!cast<FuncOp>(flow.getBlock(0)->getParentOp()).getKernel())
    return true;
  BitVector leadsToBarrier(flow.size());
  SmallVector<unsigned> pending;
  for (auto [index, block] : llvm::enumerate(flow.getBlocks()))
    if (llvm::any_of(getInsts(*block), isBarrier))
      pending.push_back(index);
  while (!pending.empty())
    for (unsigned from : flow.getPredecessors(pending.pop_back_val()))
      if (!leadsToBarrier[from]) {
        leadsToBarrier.set(from);
        pending.push_back(from);
      }

  for (auto [index, block] : llvm::enumerate(flow.getBlocks())) {
    bool isBeforeBarrier = leadsToBarrier[index];
    for (Inst inst : llvm::reverse(getInsts(*block))) {
      if (isBarrier(inst))
        isBeforeBarrier = true;
      else if (inst.is(Opcode::Call) ||
               (isBeforeBarrier && mayChangeLoads(inst)))
        return true;
    }
  }
  return false;
}

void LoopEffects::add(Inst inst) {
  if (inst.isRemovable())
    return;
  uint16_t traits = inst.getTraits();
  if (traits & InstructionInfo::Writes) {
    writesGlobal |= mayTouch(inst, Mod::Global);
    writesShared |= mayTouch(inst, Mod::Shared);
  }
  synchronizes |=
      traits & InstructionInfo::Orders ||
      (traits & InstructionInfo::Volatile && traits & InstructionInfo::Reads);
  changesGlobalLoads |= !isBarrier(inst) && mayChangeLoads(inst);
  mayStop |= inst.is(Opcode::Trap) || inst.is(Opcode::Call) ||
             inst.is(Opcode::Griddepcontrol);
  hasCTABarrier |= isCTABarrier(inst);
}

void LoopEffects::addInner(const LoopEffects &inner) {
  writesGlobal |= inner.writesGlobal;
  writesShared |= inner.writesShared;
  synchronizes |= inner.synchronizes;
  changesGlobalLoads |= inner.changesGlobalLoads;
  mayStop |= inner.mayStop;
}

bool LoopEffects::keeps(Inst load) const {
  if (load.has(Mod::Const) || load.has(Mod::Param))
    return true;
  return !synchronizes &&
         (load.has(Mod::Nc) || (load.has(Mod::Global) && !writesGlobal) ||
          (load.has(Mod::Shared) && !writesShared));
}

MemoryOrder::MemoryOrder(const ControlFlow &flow)
    : flow(flow), effects(flow.getLoops().size()) {
  auto getOwn = [&](const Loop *loop) -> LoopEffects & {
    return effects[loop - flow.getLoops().data()];
  };
  for (auto [index, block] : llvm::enumerate(flow.getBlocks()))
    if (const Loop *loop = flow.getLoop(index))
      for (Inst inst : getInsts(*block))
        getOwn(loop).add(inst);
  for (const Loop &loop : llvm::reverse(flow.getLoops()))
    if (loop.parent)
      getOwn(loop.parent).addInner(getOwn(&loop));
}

bool MemoryOrder::barriersOrderNoWrites() const {
  if (!areBarriersHarmless)
    areBarriersHarmless = !mayWriteBeforeBarrier(flow);
  return *areBarriersHarmless;
}

MemoryOrder::Obstacle MemoryOrder::findObstacle(Inst load,
                                                const Loop &loop) const {
  if (getEffects(loop).mayStop)
    return Obstacle::Stop;
  if (load.has(Mod::Nc))
    return Obstacle::None;
  if (!barriersOrderNoWrites())
    return Obstacle::Barrier;
  return getEffects(loop).changesGlobalLoads ? Obstacle::Store : Obstacle::None;
}

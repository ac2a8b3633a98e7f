//===- Barrier.cpp - Selection of CTA and cluster barriers, and of fences -===//

#include "Collective.h"
#include "Memory.h"

using namespace ptxopt;
using namespace ptxopt::sass;

static constexpr unsigned numBarriers = 16, maxThreads = 1024, warpSize = 32;

static void emitMeeting(Selector &s, ptx::Inst inst) {
  s.emit(
      {Opcode::WARPSYNC, modIf(!inst.has(ptx::Mod::Aligned), Mod::COLLECTIVE)});
}

static Words selectCTABarrier(Selector &s, ptx::Inst inst) {
  auto operand = [&](unsigned slot) -> Source {
    Source word =
        inst.getSource(slot) ? s.getWord(inst.getSource(slot)) : imm(0);
    if (std::optional<uint32_t> bits = getImmediate(word))
      return Operand::immediate(*bits);
    return s.toRegister(word);
  };
  Source id = operand(0), count = operand(1);
  // There is room for one register, which can hold both.
  if (id.getValue() && count.getValue())
    id = s.toRegister(s.permute(id, std::exchange(count, {}), 0x5410));

  emitMeeting(s, inst);
  if (!inst.is(ptx::Opcode::BarrierRed)) {
    s.emit({Opcode::BAR,
            inst.is(ptx::Opcode::BarrierSync) ? Mod::SYNC : Mod::ARV,
            {id, count}});
    return {};
  }
  s.emit({Opcode::BAR_RED,
          carry(inst, ptx::Field::Reduction),
          {id, count, s.getWord(inst.getSource(2))}});
  InstSpec result(Opcode::B2R);
  if (!inst.has(ptx::Mod::Popc))
    result.dropDest(0).addDest(1);
  return getWords(s.emit(result)->getResults());
}

/// A block that is not launched in a cluster is a cluster of its own, but has
/// no cluster barrier: its threads meet at the wait.
static Words selectClusterBarrier(Selector &s, ptx::Inst inst) {
  bool isWait = inst.is(ptx::Opcode::BarrierClusterWait);
  auto inCluster = [&] {
    if (!isWait && !inst.has(ptx::Mod::Relaxed))
      emitRelease(s, ptx::Mod::Cluster);
    emitMeeting(s, inst);
    s.emit(isWait ? Opcode::UCGABAR_WAIT : Opcode::UCGABAR_ARV);
    if (isWait)
      emitAcquire(s, ptx::Mod::Cluster);
    return Words();
  };
  FuncOp function = s.getFunction();
  if (function.getExplicitcluster() || function.getReqnctapercluster())
    return inCluster();
  Source hasCluster = s.compare(
      Mod::EQ, Operand::constant(0, s.getTarget().bank0.isClusterLaunch),
      imm(1), false);
  s.emitIf(hasCluster, {}, inCluster);
  if (isWait)
    s.emitIf(~hasCluster, {}, [&] {
      emitMeeting(s, inst);
      Source zero = Operand::immediate(0);
      s.emit({Opcode::BAR, Mod::SYNC, {zero, zero}});
      return Words();
    });
  return {};
}

/// Orders accesses to shared memory within `scope`, the asynchronous ones too.
static void emitSharedProxyFence(Selector &s, Mod scope) {
  s.emitGuarded({Opcode::MEMBAR, {Mod::ALL, scope}});
  s.emitGuarded({Opcode::FENCE, Mod::S});
}

static void selectFence(Selector &s, ptx::Inst inst) {
  // `mbarrier.init` is waited for anyway.
  if (inst.has(ptx::Mod::MbarrierInit))
    return;
  // Shared memory has no cache to invalidate, and a block has only one L1.
  if (inst.has(ptx::Mod::SyncRestrictSharedCluster) ||
      (inst.is(ptx::Opcode::Fence) && inst.has(ptx::Mod::Acquire) &&
       inst.has(ptx::Mod::Cta)))
    return emitWaitForLoads(s);
  if (inst.has(ptx::Mod::SyncRestrictSharedCta))
    return emitSharedProxyFence(s, Mod::CTA);
  if (inst.has(ptx::Mod::Async)) {
    if (inst.getSpace() == ptx::Mod::Global)
      s.emitGuarded({Opcode::FENCE, Mod::G});
    else
      emitSharedProxyFence(s, inst.getSpace() == ptx::Mod::Shared ? Mod::CTA
                                                                  : Mod::GPU);
    return;
  }
  bool isAlias = inst.has(ptx::Mod::Alias);
  ptx::Mod scope = isAlias ? ptx::Mod::Sys : inst.get(ptx::Field::Scope);
  if (inst.has(ptx::Mod::TensormapGeneric)) {
    // The copy unit reads tensor maps through L2 and a cache of its own.
    if (inst.has(ptx::Mod::Release))
      return emitRelease(s, scope == ptx::Mod::Sys ? scope : ptx::Mod::Gpu);
    if (!inst.getSource(0))
      return s.fail("the address of the tensor map is missing");
    return selectUnguarded(s, inst, [&] {
      s.emit({Opcode::UTMACCTL, Mod::IV,
              s.tuple(getPointer(s, inst, 0), RegisterFile::Uniform)});
      return Words();
    });
  }
  if (!inst.has(ptx::Mod::Acquire))
    emitRelease(s, scope, isAlias || inst.has(ptx::Mod::Sc));
  if (!inst.has(ptx::Mod::Release))
    emitAcquire(s, scope);
}

bool sass::selectBarrier(Selector &s, ptx::Inst inst) {
  switch (inst.getOpcode()) {
  case ptx::Opcode::BarrierSync:
  case ptx::Opcode::BarrierArrive:
  case ptx::Opcode::BarrierRed: {
    uint64_t count = ptx::getConstant(inst.getSource(1)).value_or(0);
    if (ptx::getConstant(inst.getSource(0)) >= numBarriers)
      s.fail("the barrier's number must be below 16");
    else if (count > maxThreads || count % warpSize)
      s.fail("the number of threads must be a multiple of 32, up to 1024");
    else
      selectUnguarded(s, inst, [&] { return selectCTABarrier(s, inst); });
    return true;
  }
  case ptx::Opcode::BarrierClusterArrive:
  case ptx::Opcode::BarrierClusterWait:
    selectUnguarded(s, inst, [&] { return selectClusterBarrier(s, inst); });
    return true;
  case ptx::Opcode::Fence:
  case ptx::Opcode::FenceProxy:
    selectFence(s, inst);
    return true;
  case ptx::Opcode::Griddepcontrol:
    s.emitGuarded(inst.has(ptx::Mod::Wait) ? Opcode::ACQBULK : Opcode::PREEXIT);
    return true;
  default:
    return false;
  }
}

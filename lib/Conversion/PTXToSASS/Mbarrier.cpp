//===- Mbarrier.cpp - Selection of operations on mbarriers ----------------===//
//
// As read from ptxas's output, an mbarrier counts up to 2^20: bits 1 to 20 hold
// 2^20 less the arrivals of a phase, bits 43 to 62 the same for those still
// pending, and bit 63 is the phase.
//
//===----------------------------------------------------------------------===//

#include "Collective.h"
#include "Memory.h"

using namespace ptxopt;
using namespace ptxopt::sass;

static constexpr uint32_t countLimit = 1 << 20;
static constexpr unsigned pendingShift = 11;

/// `opcode` on the mbarrier of `inst`.
static InstSpec getAccess(Selector &s, ptx::Inst inst, Opcode opcode,
                          ArrayRef<Mod> modifiers, const Source &data = {}) {
  Address address = getSharedAddress(s, inst, 0);
  InstSpec spec(opcode, modifiers,
                {address.base, Operand::zero(RegisterFile::Uniform),
                 Operand::immediate(address.offset)});
  if (data)
    spec.sources[3] = data;
  return spec;
}

/// The same for an instruction that takes the address in a uniform register.
static InstSpec getUniformAccess(Selector &s, ptx::Inst inst, Opcode opcode,
                                 ArrayRef<Mod> modifiers = {}) {
  InstSpec spec(opcode, modifiers);
  Address address = getSharedAddress(s, inst, 0);
  spec.sources[1] = s.toRegister(address.base, RegisterFile::Uniform);
  spec.sources[2] = Operand::immediate(address.offset);
  return spec;
}

static Words selectInit(Selector &s, ptx::Inst inst) {
  Source start = s.sub(imm(countLimit), s.getWord(inst.getSource(1)));
  Words bits = {
      s.bitOr(s.shiftLeft(start, imm(1)), imm(inst.has(ptx::Mod::LayoutV1))),
      s.shiftLeft(start, imm(pendingShift))};
  s.emit({Opcode::FENCE, Mod::S});
  InstSpec spec = getUniformAccess(s, inst, Opcode::SYNCS_EXCH);
  spec.sources[3] = s.tuple(bits, RegisterFile::Uniform);
  s.emit(spec.dropDest(0));
  return {};
}

static Words selectArrival(Selector &s, ptx::Inst inst) {
  if (inst.has(ptx::Mod::Cluster) && !inst.has(ptx::Mod::Relaxed))
    emitRelease(s, ptx::Mod::Cluster);
  Value count = inst.getSource(1);
  Mod mode = inst.has(ptx::Mod::ExpectTx) ? Mod::A1TR
             : count                      ? Mod::ART0
                                          : Mod::A1T0;
  // Only the form without a result reaches other blocks.
  bool givesState = !inst.getResult().use_empty();
  bool mayBeRemote = inst.getSpace() != ptx::Mod::Shared && !givesState;
  InstSpec spec =
      getAccess(s, inst, Opcode::SYNCS_ARRIVE,
                {mode, modIf(mayBeRemote, Mod::RED),
                 modIf(inst.is(ptx::Opcode::MbarrierArriveDrop), Mod::OPTOUT)},
                count ? s.getWord(count) : imm(0));
  if (!givesState) {
    s.emitGuarded(spec.dropDest(0));
    return imm64(0);
  }
  if (!inst.has(ptx::Mod::NoComplete))
    return getWords(s.emitGuarded(spec)->getResults());

  // This state's pending count may be read. Lanes that arrive together all get
  // the one from before them, and with `.tmask` the low word says who they are.
  spec.instruction.set(Field::Result, Mod::TMASK);
  Words state = getWords(s.emitGuarded(spec)->getResults());
  Source earlier =
      s.compute(Opcode::POPC, {},
                s.bitAnd(state[0], s.getSpecialRegister(Mod::SR_LTMASK)));
  state[1] = s.mul(s.shiftLeft(earlier, imm(pendingShift)),
                   count ? s.getWord(count) : imm(1), state[1]);
  return state;
}

static Words selectWait(Selector &s, ptx::Inst inst) {
  Source phase = s.get(inst.getSource(1)).back();
  if (inst.has(ptx::Mod::Parity))
    phase = s.shiftLeft(phase, imm(31));
  // The time is a hint, and the machine's own limit serves.
  Inst test = s.emitGuarded(getAccess(
      s, inst, Opcode::SYNCS_PHASECHK,
      modIf(inst.is(ptx::Opcode::MbarrierTryWait), Mod::TRYWAIT), phase));
  if (inst.has(ptx::Mod::Cluster) && !inst.has(ptx::Mod::Relaxed))
    emitAcquire(s, ptx::Mod::Cluster);
  return getWords(test->getResults());
}

static Words selectArrivalOfCopies(Selector &s, ptx::Inst inst) {
  // Without `.noinc` the copies count as one transaction, expected first.
  bool isArrival = inst.has(ptx::Mod::Noinc);
  if (!isArrival)
    s.emit(
        getAccess(s, inst, Opcode::SYNCS_ARRIVE, {Mod::RED, Mod::A0T1}, imm(0))
            .dropDest(0));
  s.emit(getUniformAccess(s, inst, Opcode::ARRIVES,
                          isArrival ? Mod::ARVCNT : Mod::TRANSCNT));
  return {};
}

bool sass::selectMbarrier(Selector &s, ptx::Inst inst) {
  switch (inst.getOpcode()) {
  case ptx::Opcode::MbarrierInit:
    selectUnguarded(s, inst, [&] { return selectInit(s, inst); });
    return true;
  case ptx::Opcode::CpAsyncMbarrierArrive:
    selectUnguarded(s, inst, [&] { return selectArrivalOfCopies(s, inst); });
    return true;
  case ptx::Opcode::MbarrierCheckLayout: {
    Value low =
        s.emitGuarded(getAccess(s, inst, Opcode::SYNCS_LD, {}))->getResult(0);
    s.set(inst.getResult(),
          s.compare(Mod::EQ, s.bitAnd(low, imm(1)),
                    imm(inst.has(ptx::Mod::LayoutV1)), /*isSigned=*/false));
    return true;
  }
  case ptx::Opcode::MbarrierInval:
    s.emitGuarded(getAccess(s, inst, Opcode::SYNCS_CCTL, {}));
    return true;
  case ptx::Opcode::MbarrierExpectTx:
  case ptx::Opcode::MbarrierCompleteTx:
    s.emitGuarded(getAccess(s, inst, Opcode::SYNCS_ARRIVE,
                            {Mod::RED, inst.is(ptx::Opcode::MbarrierExpectTx)
                                           ? Mod::A0TR
                                           : Mod::A0TX},
                            s.getWord(inst.getSource(1)))
                      .dropDest(0));
    return true;
  case ptx::Opcode::MbarrierArrive:
  case ptx::Opcode::MbarrierArriveDrop:
    s.set(inst.getResult(), selectArrival(s, inst));
    return true;
  case ptx::Opcode::MbarrierTestWait:
  case ptx::Opcode::MbarrierTryWait:
    s.set(inst.getResult(), selectWait(s, inst));
    return true;
  case ptx::Opcode::MbarrierPendingCount: {
    Source counted =
        s.shiftRight(s.get(inst.getSource(0))[1], imm(pendingShift), false);
    s.set(inst.getResult(),
          s.sub(imm(countLimit), s.bitAnd(counted, imm(countLimit - 1))));
    return true;
  }
  default:
    return false;
  }
}

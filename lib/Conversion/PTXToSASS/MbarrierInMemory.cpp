//===- MbarrierInMemory.cpp - mbarriers on a GPU with no unit for them ----===//
//
// An mbarrier is two words of shared memory, as read from ptxas's output. The
// low one is 2^30 less the arrivals of a phase. The high one counts up to 2^31,
// and its top bit is the phase. A state holds, as its own high word, the one
// from before an arrival.
//
//===----------------------------------------------------------------------===//

#include "Collective.h"
#include "Memory.h"

using namespace ptxopt;
using namespace ptxopt::sass;

static constexpr uint32_t expectedLimit = 1u << 30, phaseBit = 1u << 31;

namespace {
class MbarrierSelector {
public:
  MbarrierSelector(Selector &s, ptx::Inst inst)
      : s(s), inst(inst), expected(getSharedAddress(s, inst, 0)),
        pending(expected) {
    pending.offset += 4;
  }

  Words selectInit();
  Words selectArrival();
  Words selectTest();
  Words selectArrivalOfCopies();

private:
  /// Gives the old word.
  Source add(const Address &word, const Source &amount);
  Inst emitAt(InstSpec spec) {
    setAddress(spec, expected);
    return s.emit(spec);
  }

  Selector &s;
  ptx::Inst inst;
  Address expected, pending;
};
} // namespace

Source MbarrierSelector::add(const Address &word, const Source &amount) {
  InstSpec spec(Opcode::ATOMS, Mod::ADD);
  setAddress(spec, word);
  spec.sources.back() = amount;
  return s.emit(spec)->getResult(0);
}

Words MbarrierSelector::selectInit() {
  Source count = s.getWord(inst.getSource(1));
  InstSpec store(Opcode::STS, {Mod::B64, Mod::VOLATILE});
  store.sources.back() = toTuple(
      s, {s.sub(imm(expectedLimit), count), s.sub(imm(phaseBit), count)});
  emitAt(store);
  return {};
}

Words MbarrierSelector::selectArrival() {
  Source count = inst.getSource(1) ? s.getWord(inst.getSource(1)) : imm(1);
  s.emit({Opcode::MEMBAR, {Mod::ALL, Mod::CTA}});
  if (inst.is(ptx::Opcode::MbarrierArriveDrop))
    add(expected, count);
  if (!inst.has(ptx::Mod::NoComplete))
    return getWords(emitAt(Opcode::ATOMS_ARRIVE)->getResults());
  return Words(2, add(pending, count));
}

Words MbarrierSelector::selectTest() {
  Source phase = s.get(inst.getSource(1)).back();
  if (inst.has(ptx::Mod::Parity))
    phase = s.shiftLeft(phase, imm(31));
  InstSpec load = getPlainAccess(pending, 4, /*stores=*/false);
  load.instruction.set(Field::Order, Mod::VOLATILE);
  Source present = s.emit(load)->getResult(0);
  emitWaitForLoads(s);
  return {s.compare(Mod::LT, s.bitXor(present, phase), imm(0), true)};
}

Words MbarrierSelector::selectArrivalOfCopies() {
  if (!inst.has(ptx::Mod::Noinc))
    add(pending, imm(-1));
  // ptxas gives it no other address than a uniform one.
  s.emit({Opcode::ARRIVES,
          {},
          {imm(0), s.toRegister(expected.base, RegisterFile::Uniform),
           Operand::immediate(expected.offset)}});
  return {};
}

/// Whether it is a form of an mbarrier operation that needs the unit.
static bool needsMbarrierUnit(ptx::Inst inst) {
  bool arrives = inst.is(ptx::Opcode::MbarrierArrive) ||
                 inst.is(ptx::Opcode::MbarrierArriveDrop);
  return inst.has(ptx::Mod::Cluster) || inst.has(ptx::Mod::LayoutV1) ||
         (arrives && inst.getSource(1) && !inst.has(ptx::Mod::NoComplete));
}

bool sass::selectMbarrierInMemory(Selector &s, ptx::Inst inst) {
  auto select = [&](Words (MbarrierSelector::*member)()) {
    if (needsMbarrierUnit(inst))
      return false;
    selectUnguarded(s, inst,
                    [&] { return (MbarrierSelector(s, inst).*member)(); });
    return true;
  };
  switch (inst.getOpcode()) {
  case ptx::Opcode::MbarrierInit:
    return select(&MbarrierSelector::selectInit);
  case ptx::Opcode::MbarrierArrive:
  case ptx::Opcode::MbarrierArriveDrop:
    return select(&MbarrierSelector::selectArrival);
  case ptx::Opcode::MbarrierTestWait:
    return select(&MbarrierSelector::selectTest);
  case ptx::Opcode::CpAsyncMbarrierArrive:
    return select(&MbarrierSelector::selectArrivalOfCopies);
  case ptx::Opcode::MbarrierInval:
    return true;
  case ptx::Opcode::MbarrierPendingCount:
    return s.setResults(s.sub(
        imm(phaseBit), s.bitAnd(s.get(inst.getSource(0))[1], imm(~phaseBit))));
  default:
    return false;
  }
}

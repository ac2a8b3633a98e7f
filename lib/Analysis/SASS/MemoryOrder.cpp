//===- MemoryOrder.cpp - Whether a sass access may move -------------------===//

#include "PtxOpt/Analysis/SASS/MemoryOrder.h"
#include "PtxOpt/Analysis/Uniformity.h"

using namespace ptxopt;
using namespace ptxopt::sass;
using Info = InstructionInfo;

/// The bytes that a plain load or store touches; 0 for any other access.
static unsigned getAccessSize(Inst inst) {
  if (inst.getInfo().is(Info::Ordered) || inst.is(Opcode::LDGSTS))
    return 0;
  switch (inst.get(Field::Size)) {
  case Mod::U8:
  case Mod::S8:
    return 1;
  case Mod::U16:
  case Mod::S16:
    return 2;
  case Mod::B32:
    return 4;
  case Mod::B64:
    return 8;
  case Mod::B128:
    return 16;
  default:
    return 0;
  }
}

Footprint::Footprint(Inst inst)
    : space(inst.getInfo().space), object(inst.getProperties().object),
      size(object == AllLanesObject ? 0 : getAccessSize(inst)) {
  if (!size)
    return;
  const auto &sources = inst.getInstruction().sources;
  base = {inst.get(Field::Stride), {sources[AddressSlot], sources[BaseSlot]}};
  offset = int32_t(getAccessOffset(inst));
  llvm::copy(
      inst->getOperands().take_front(sources[AddressSlot].getNumRegisters() +
                                     sources[BaseSlot].getNumRegisters()),
      base.values.begin());
}

static bool readsClock(const Instruction &instruction) {
  return instruction.opcode == Opcode::CS2R && !instruction.has(Mod::SRZ);
}

bool sass::isFence(Inst inst) {
  const Info &info = inst.getInfo();
  if (llvm::is_contained(
          {Opcode::BAR, Opcode::BAR_RED, Opcode::BSSY, Opcode::DEPBAR},
          info.opcode))
    return false;
  return info.pipe == Pipe::Branch || maySwitchLanes(inst) ||
         inst.is(Opcode::LABEL) || inst.is(Opcode::USETMAXREG) ||
         readsClock(inst.getInstruction());
}

bool sass::mayInvariantLoadPass(Inst ordered) {
  return !isFence(ordered) && !ordered.is(Opcode::ACQBULK);
}

bool sass::mayLoadPass(Inst load, Inst other) {
  // Reconvergence orders no memory.
  if (llvm::is_contained({Opcode::BSSY, Opcode::BSYNC, Opcode::BREAK,
                          Opcode::LABEL, Opcode::BRA},
                         other.getOpcode()))
    return true;
  if (other.getInfo().is(Info::Ordered) || other.isVolatile())
    return load.isInvariantLoad() && mayInvariantLoadPass(other);
  return !other.getInfo().is(Info::Stores) || load.isInvariantLoad() ||
         !Footprint(load).mayOverlap(Footprint(other));
}

unsigned sass::getOrderedKinds(const Instruction &instruction) {
  constexpr unsigned all = (1 << NumMemoryKinds) - 1;
  const Info &info = instruction.getInfo();
  if (info.is(Info::Ordered) || instruction.isVolatile())
    return all;
  if (!info.is(Info::Loads | Info::Stores))
    return 0;
  switch (info.space) {
  case Space::Constant:
    return 0;
  case Space::Shared:
    return 1 << SharedKind;
  case Space::Local:
    return 1 << LocalKind;
  case Space::Global:
    return 1 << GlobalKind;
  default:
    return all;
  }
}

bool sass::isFenceOnceAllocated(const Instruction &instruction) {
  const Info &info = instruction.getInfo();
  if (info.is(Info::Terminator) || info.opcode == Opcode::LABEL ||
      info.opcode == Opcode::UNDEF || readsClock(instruction))
    return true;
  if (llvm::is_contained({Opcode::BAR, Opcode::BSSY, Opcode::DEPBAR},
                         info.opcode))
    return false;
  return info.pipe == Pipe::Branch ||
         (info.is(Info::Ordered) && !info.is(Info::Pseudo) &&
          info.pipe != Pipe::Memory && info.pipe != Pipe::Warpgroup);
}

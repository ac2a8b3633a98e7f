//===- KnownBits.cpp - Bits that a word is known not to have --------------===//
//
// Each question looks a few instructions back, so it takes constant time and
// never goes stale.
//
//===----------------------------------------------------------------------===//

#include "PtxOpt/Dialect/SASS/Fold.h"

using namespace ptxopt;
using namespace ptxopt::sass;

static constexpr unsigned searchDepth = 4;
static constexpr uint32_t anyBits = ~0u;

/// The bits of any number up to `bound` that is a multiple of 2^`zeros`.
static uint32_t getBitsUpTo(uint64_t bound, unsigned zeros = 0) {
  return llvm::maskTrailingOnes<uint64_t>(llvm::bit_width(bound)) &
         llvm::maskTrailingZeros<uint64_t>(zeros);
}

/// The instruction whose first result `source` is. Where a guard is false the
/// result can be anything, and a mask must still cut it down.
static Inst getWriter(const Source &source) {
  auto result = dyn_cast_if_present<OpResult>(source.getPlainValue());
  if (!result || result.getResultNumber() != 0)
    return {};
  Inst inst(result.getOwner());
  return inst.isGuarded() || inst.has(Mod::X) ? Inst() : inst;
}

/// The limits of a launch, from the CUDA programming guide.
static uint32_t getSpecialRegisterBits(Mod name) {
  switch (name) {
  case Mod::SR_LANEID:
    return 31;
  case Mod::SR_TID_Z:
    return 63;
  case Mod::SR_TID_X:
  case Mod::SR_TID_Y:
    return 1023;
  case Mod::SR_CTAID_Y:
  case Mod::SR_CTAID_Z:
    return 0xffff;
  case Mod::SR_CTAID_X:
    return INT32_MAX;
  default:
    return anyBits;
  }
}

static uint32_t findPossibleBits(const Source &source, unsigned depth) {
  if (std::optional<uint32_t> bits = getImmediate(source))
    return *bits;
  Inst inst = depth ? getWriter(source) : Inst();
  if (!inst)
    return anyBits;
  auto find = [&](const Source &input) -> uint64_t {
    return findPossibleBits(input, depth - 1);
  };
  auto input = [&](unsigned slot) {
    return inst.getInstruction().sources[slot] == Operand::zero()
               ? 0
               : find(inst.getSource(slot));
  };

  switch (inst.getOpcode()) {
  case Opcode::MOV:
    return input(0);
  case Opcode::SEL:
    return input(0) | input(1);
  case Opcode::S2R:
    return getSpecialRegisterBits(inst.get(Field::SpecialRegister));
  case Opcode::POPC:
    return 63;
  case Opcode::IADD3: {
    uint64_t bound = 0, all = 0;
    for (unsigned slot = 0; slot < 3 && all != anyBits; ++slot) {
      uint64_t term = input(slot);
      bound += term;
      all |= term;
    }
    return getBitsUpTo(bound, llvm::countr_zero(all));
  }
  case Opcode::IMAD: {
    uint64_t product = input(0) * input(1), c = input(2);
    return getBitsUpTo(product + c, llvm::countr_zero(product | c));
  }
  case Opcode::LOP3: {
    // A register can only add to what is possible, so each is looked at only
    // while something is left to rule out.
    const Operand *sources = inst.getInstruction().sources.data();
    uint32_t mayBeClear[3], mayBeSet[3];
    for (unsigned slot = 0; slot < 3; ++slot) {
      mayBeSet[slot] = sources[slot].isImmediate() ? sources[slot].value : 0;
      mayBeClear[slot] = ~mayBeSet[slot];
    }
    uint32_t possible = 0;
    for (unsigned slot = 0; slot < 3 && possible != anyBits; ++slot) {
      mayBeSet[slot] = input(slot);
      for (unsigned row = 0; row < 8; ++row)
        if (sources[3].value >> row & 1)
          possible |= (row & 4 ? mayBeSet : mayBeClear)[0] &
                      (row & 2 ? mayBeSet : mayBeClear)[1] &
                      (row & 1 ? mayBeSet : mayBeClear)[2];
    }
    return possible;
  }
  case Opcode::SHF: {
    std::optional<Funnel> funnel = getFunnel(source);
    if (!funnel)
      return anyBits;
    uint64_t low = find(funnel->low);
    return funnel->isSigned
               ? int32_t(low) >> funnel->amount
               : (find(funnel->high) << 32 | low) >> funnel->amount;
  }
  case Opcode::PRMT: {
    // Picking bytes of the masks gives the mask of the picked bytes.
    InstSpec spec = inst.getSpec();
    spec.sources[0] = imm(input(0));
    spec.sources[2] = imm(input(2));
    return getImmediate(fold(spec)).value_or(anyBits);
  }
  default:
    if (!inst.getInfo().is(InstructionInfo::Loads))
      return anyBits;
    Mod size = inst.get(Field::Size);
    return size == Mod::U8 ? 0xff : size == Mod::U16 ? 0xffff : anyBits;
  }
}

uint32_t sass::getPossibleBits(const Source &source) {
  return findPossibleBits(source, searchDepth);
}

/// The fewest low bits of which `source` is known to be the sign extension.
static unsigned findSignedWidth(const Source &source, unsigned depth) {
  if (std::optional<uint32_t> bits = getImmediate(source))
    return APInt(32, *bits).getSignificantBits();
  Inst inst = depth ? getWriter(source) : Inst();
  if (!inst)
    return 32;
  auto input = [&](unsigned slot) {
    return findSignedWidth(inst.getSource(slot), depth - 1);
  };

  switch (inst.getOpcode()) {
  case Opcode::MOV:
    return input(0);
  case Opcode::SEL:
    return std::max(input(0), input(1));
  case Opcode::SHF: {
    std::optional<Funnel> funnel = getFunnel(source);
    if (!funnel || !funnel->isSigned)
      return 32;
    return std::max(input(2), funnel->amount + 1) - funnel->amount;
  }
  case Opcode::PRMT: {
    uint32_t selector = getImmediate(inst.getSource(1)).value_or(0);
    if (inst.get(Field::Mode) != Mod::None)
      return 32;
    if (selector >> 4 == (selector % 16 | 8) * 0x111)
      return 8;
    return selector >> 8 == (selector / 16 % 16 | 8) * 0x11 ? 16 : 32;
  }
  default:
    if (!inst.getInfo().is(InstructionInfo::Loads))
      return 32;
    Mod size = inst.get(Field::Size);
    return size == Mod::S8 ? 8 : size == Mod::S16 ? 16 : 32;
  }
}

bool sass::isExtended(const Source &source, unsigned bits, bool isSigned) {
  if (bits >= 32 || (isSigned && findSignedWidth(source, searchDepth) <= bits))
    return true;
  return getPossibleBits(source) >> (bits - isSigned) == 0;
}

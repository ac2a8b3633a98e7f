//===- Instruction.h - One machine instruction as plain data ----*- C++ -*-===//
//
// The encoder takes an `Instruction`, the decoder gives one and the simulator
// runs one. It is also the property of every `sass` op. It needs no MLIR.
//
//===----------------------------------------------------------------------===//

#ifndef PTXOPT_DIALECT_SASS_INSTRUCTION_H
#define PTXOPT_DIALECT_SASS_INSTRUCTION_H

#include "PtxOpt/Dialect/SASS/InstructionTable.h"

#include <array>
#include <string>

namespace ptxopt {
struct TargetInfo;
} // namespace ptxopt

namespace ptxopt::sass {

/// The part of a 32-bit register that an operand reads.
enum class Swizzle : uint8_t { None, H0H0, H1H1, H0NH1, F32, B0, B1, B2, B3 };

/// What stands in one slot of an instruction.
struct Operand {
  enum class Kind : uint8_t {
    /// The slot is not used: no guard, no uniform offset.
    None,
    /// `width` consecutive registers of `file`, from number `value`. In an op,
    /// `value` is unused and the registers are SSA values.
    Register,
    /// RZ, URZ, PT or UPT, after `file`.
    Zero,
    /// R1 where it holds the stack pointer. Only in ops: it is no SSA value.
    StackPointer,
    /// The bits in `value`. An f64 immediate is its high word.
    Immediate,
    /// `c[bank][value]`.
    Constant,
    /// A place in the code. In an op, the id of a `sass.label`; when encoding
    /// and decoding, a byte offset from the start of the function.
    Label,
  };
  /// `Negate` is the minus sign; `Not` is `~` on data and `!` on a predicate.
  enum Flag : uint8_t { Negate = 1, Absolute = 2, Not = 4, Reuse = 8 };

  Kind kind = Kind::None;
  RegisterFile file = RegisterFile::General;
  uint16_t width = 0;
  uint8_t flags = 0;
  Swizzle swizzle = Swizzle::None;
  uint8_t bank = 0;
  uint8_t reserved = 0;
  uint32_t value = 0;

  static constexpr Operand reg(RegisterFile file, unsigned number,
                               unsigned width = 1) {
    return {.kind = Kind::Register,
            .file = file,
            .width = uint16_t(width),
            .value = number};
  }
  static constexpr Operand zero(RegisterFile file = RegisterFile::General) {
    return {.kind = Kind::Zero, .file = file};
  }
  /// PT or !PT.
  static constexpr Operand truth(bool value,
                                 RegisterFile file = RegisterFile::Predicate) {
    return {
        .kind = Kind::Zero, .file = file, .flags = uint8_t(value ? 0 : Not)};
  }
  static constexpr Operand stackPointer() {
    return {.kind = Kind::StackPointer};
  }
  static constexpr Operand immediate(uint32_t bits) {
    return {.kind = Kind::Immediate, .value = bits};
  }
  static constexpr Operand constant(unsigned bank, uint32_t offset) {
    return {.kind = Kind::Constant, .bank = uint8_t(bank), .value = offset};
  }
  static constexpr Operand label(uint32_t id) {
    return {.kind = Kind::Label, .value = id};
  }

  bool isNone() const { return kind == Kind::None; }
  bool isRegister() const { return kind == Kind::Register; }
  bool isZero() const { return kind == Kind::Zero; }
  bool isImmediate() const { return kind == Kind::Immediate; }
  bool isConstant() const { return kind == Kind::Constant; }
  bool has(Flag flag) const { return flags & flag; }
  unsigned getNumRegisters() const { return isRegister() ? width : 0; }
  bool operator==(const Operand &) const = default;
};

/// When an instruction issues and what it waits for.
struct Control {
  static constexpr uint8_t numScoreboards = 6;
  static constexpr uint8_t noScoreboard = 7;
  static constexpr uint8_t maxStall = 15;

  /// Cycles until this warp's next instruction.
  uint8_t stall = 0;
  bool yield = false;
  /// Released when the result is written, and when the sources have been read.
  uint8_t writeScoreboard = noScoreboard;
  uint8_t readScoreboard = noScoreboard;
  /// The scoreboards to wait for before issue, a bit each.
  uint8_t waitMask = 0;

  bool operator==(const Control &) const = default;
};

struct Instruction {
  static constexpr unsigned maxDests = 3;
  static constexpr unsigned maxSources = 7;
  static constexpr unsigned maxFields = 10;

  Opcode opcode = {};
  /// The choice for each of the row's fields, in the row's order.
  std::array<Mod, maxFields> modifiers = {};
  Control control;
  /// `None` where the instruction always runs.
  Operand guard;
  std::array<Operand, maxDests> dests;
  std::array<Operand, maxSources> sources;

  /// `opcode` with every field and slot at its default.
  static Instruction get(Opcode opcode);

  const InstructionInfo &getInfo() const { return sass::getInfo(opcode); }
  llvm::ArrayRef<Operand> getDests() const {
    return {dests.data(), getInfo().dests.size()};
  }
  llvm::ArrayRef<Operand> getSources() const {
    return {sources.data(), getInfo().sources.size()};
  }

  bool has(Mod modifier) const {
    for (Mod chosen : modifiers)
      if (chosen == modifier)
        return true;
    return false;
  }
  /// The choice for `field`; `Mod::None` if the row has no such field.
  Mod get(Field field) const;
  void set(Field field, Mod modifier);
  /// Gives each modifier to the first field that offers it and that no earlier
  /// one took, skipping `Mod::None`. False if one finds no field.
  bool setModifiers(llvm::ArrayRef<Mod> chosen);

  /// Whether its modifiers forbid dropping, repeating or merging it: a strong
  /// or volatile access, or the reading of a clock.
  bool isVolatile() const;

  /// How many registers a slot takes under the present modifiers; 0 for a slot
  /// of a pseudo-instruction that takes any number.
  unsigned getDestWidth(unsigned slot) const;
  unsigned getSourceWidth(unsigned slot) const;

  bool operator==(const Instruction &) const = default;
};

/// Whether some instruction word has these modifiers, operand kinds, flags and
/// immediates together. Register numbers and labels are not looked at.
bool isEncodable(const Instruction &instruction);
/// Whether `target` has such a word. Each has every pseudo-instruction.
bool isAvailable(const Instruction &instruction, const TargetInfo &target);
/// Whether `target` has the row at all; or it with this modifier.
bool isAvailable(Opcode opcode, const TargetInfo &target,
                 Mod modifier = Mod::None);

/// One line in the manner of nvdisasm, with every modifier and operand.
std::string toString(const Instruction &instruction);

/// Whether it goes to one of any number of successors.
inline bool isIndirectBranch(Opcode opcode) {
  return opcode == Opcode::BRX || opcode == Opcode::BRXU;
}

/// The multiple at which `width` consecutive registers must start.
inline unsigned getTupleAlignment(unsigned width) {
  return width <= 2 ? width : width <= 4 ? 4 : 8;
}

} // namespace ptxopt::sass

#endif // PTXOPT_DIALECT_SASS_INSTRUCTION_H

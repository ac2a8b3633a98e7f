//===- InstructionTable.h - The facts about each instruction ----*- C++ -*-===//
//
// The rows are generated from the records in `Instructions/*.td`.
//
//===----------------------------------------------------------------------===//

#ifndef PTXOPT_DIALECT_SASS_INSTRUCTIONTABLE_H
#define PTXOPT_DIALECT_SASS_INSTRUCTIONTABLE_H

#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/StringRef.h"

#include <cstdint>
#include <optional>

namespace ptxopt::sass {

// `Opcode`: a row. `Mod`: a keyword after the mnemonic, from `Mod::None` = 0.
// `Field`: a group of keywords of which an instruction has one.
#include "PtxOpt/Dialect/SASS/InstructionEnums.h.inc"

enum class RegisterFile : uint8_t {
  General,
  Predicate,
  Uniform,
  UniformPredicate,
  /// Where a spilled 32-bit value waits; only pseudo-instructions name it.
  Spill,
};
inline constexpr unsigned numRegisterFiles = 5;

constexpr bool isPredicateFile(RegisterFile file) {
  return file == RegisterFile::Predicate ||
         file == RegisterFile::UniformPredicate;
}
constexpr bool isUniformFile(RegisterFile file) {
  return file == RegisterFile::Uniform ||
         file == RegisterFile::UniformPredicate;
}

/// The unit that runs an instruction. Latency and issue rate follow from it.
enum class Pipe : uint8_t {
  None, ///< Pseudo-instructions and NOP.
  ALU,
  FMA,      ///< FFMA, FADD, FMUL: either half of the FMA unit.
  FMAHeavy, ///< IMAD, IDP, VIADD: only its heavy half.
  FMAWide,  ///< IMAD.WIDE and IMAD.HI.
  Half,
  F64,
  Tensor,    ///< HMMA, IMMA, BMMA, DMMA.
  Warpgroup, ///< HGMMA and its kin.
  Uniform,
  UniformMove, ///< ULDC, UMOV, VOTEU.
  ToUniform,   ///< R2UR.
  Special,     ///< MUFU, conversions, POPC, FLO, BREV.
  Memory,      ///< Loads, stores, atomics, SHFL, S2R, textures, bulk copies.
  Branch,
};

/// The memory that an instruction touches.
enum class Space : uint8_t { None, Generic, Global, Shared, Local, Constant };

struct SlotInfo {
  /// The kinds of operand that a slot takes. The first four follow
  /// `RegisterFile`, and include that file's zero register.
  enum Accepts : uint16_t {
    General = 1 << 0,
    Predicate = 1 << 1,
    Uniform = 1 << 2,
    UniformPredicate = 1 << 3,
    Spill = 1 << 4,
    Immediate = 1 << 5,
    Constant = 1 << 6,
    Label = 1 << 7,
  };
  llvm::StringLiteral name;
  uint16_t accepts;
  /// The `Operand::Flag`s that the slot has bits for.
  uint8_t flags;
  /// Whether the slot is part of a memory address.
  bool isAddress;
  /// The operand collector (0 to 2) that its reuse flag belongs to, or -1.
  int8_t reusePort;

  bool takes(RegisterFile file) const { return accepts >> unsigned(file) & 1; }
};

struct FieldInfo {
  Field field;
  Mod defaultChoice;
  llvm::ArrayRef<Mod> choices;
};

struct alignas(8) InstructionInfo {
  enum Flag : uint32_t {
    /// Has no encoding.
    Pseudo = 1 << 0,
    Terminator = 1 << 1,
    Loads = 1 << 2,
    Stores = 1 << 3,
    /// Has an effect other than its results and one plain memory access, so it
    /// is never removed, and keeps its order with accesses and with its like.
    Ordered = 1 << 4,
    /// Its result or effect depends on which lanes run it together.
    Convergent = 1 << 5,
    /// Its results arrive at an unknown time, behind a scoreboard.
    WritesLate = 1 << 6,
    /// It reads its sources at an unknown time after issue.
    ReadsLate = 1 << 7,
    /// Sources 0 and 1 may be swapped, with their flags.
    Commutative = 1 << 8,
    /// Its results differ between lanes even if its sources do not.
    Divergent = 1 << 9,
    /// Its word can neither wait for a scoreboard nor set one.
    NoScoreboards = 1 << 10,
  };

  /// As in the dialect: "iadd3", "imad.wide".
  llvm::StringLiteral mnemonic;
  Opcode opcode;
  Pipe pipe;
  Space space;
  uint32_t flags;
  /// The main result comes first.
  llvm::ArrayRef<SlotInfo> dests;
  /// In the order of the assembly.
  llvm::ArrayRef<SlotInfo> sources;
  llvm::ArrayRef<FieldInfo> fields;
  /// The same operation, slots and fields on the uniform pipe.
  std::optional<Opcode> uniformTwin;
  /// The source that shares its registers with dest 0, or -1.
  int8_t tiedSource;

  bool is(uint32_t anyOf) const { return flags & anyOf; }
  /// The number of the source that the row's record calls `name`.
  std::optional<unsigned> findSource(llvm::StringRef name) const;
};

/// Every row, indexed by `Opcode`.
extern const llvm::ArrayRef<InstructionInfo> instructionTable;

inline const InstructionInfo &getInfo(Opcode opcode) {
  return instructionTable.data()[unsigned(opcode)];
}

/// The keyword in lower case, as the dialect spells it: "ftz", "128".
llvm::StringRef stringifyMod(Mod modifier);
std::optional<Mod> symbolizeMod(llvm::StringRef keyword);

} // namespace ptxopt::sass

#endif // PTXOPT_DIALECT_SASS_INSTRUCTIONTABLE_H

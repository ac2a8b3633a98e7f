//===- InstructionTable.h - The facts about PTX's instructions --*- C++ -*-===//
//
// The tables are made from Instructions.td. An enumerator is its keyword in
// CamelCase: `Mod::Ftz`, `Mod::F16x2`, `Mod::SharedCluster`,
// `Mod::L2CacheHint`, and `Mod::N2d` for one that starts with a digit.
//
//===----------------------------------------------------------------------===//

#ifndef PTXOPT_DIALECT_PTX_INSTRUCTIONTABLE_H
#define PTXOPT_DIALECT_PTX_INSTRUCTIONTABLE_H

#include "PtxOpt/Support/MLIR.h"
#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/StringRef.h"
#include <array>
#include <optional>

namespace ptxopt::ptx {

// Opcode, Mod and Field.
#include "PtxOpt/Dialect/PTX/Enums.h.inc"

enum class TypeKind : uint8_t {
  None,
  Predicate,
  Bits,
  Unsigned,
  Signed,
  Float
};

struct ModInfo {
  StringLiteral keyword;
  /// A bit for each `Field` that holds it.
  uint32_t fields;
  TypeKind kind;
  uint16_t laneBits;
  uint8_t lanes;
};

extern const std::array<ModInfo, numMods> modTable;
inline const ModInfo &getInfo(Mod mod) { return modTable[unsigned(mod)]; }
inline StringRef getKeyword(Mod mod) { return getInfo(mod).keyword; }
inline bool isIn(Mod mod, Field field) {
  return getInfo(mod).fields >> unsigned(field) & 1;
}

/// The size of a type, all its lanes together.
inline unsigned getBitWidth(Mod type) {
  return getInfo(type).laneBits * getInfo(type).lanes;
}
/// The width of the values that hold a type: 8-bit data travel in 16 bits.
inline unsigned getValueWidth(Mod type) {
  return type == Mod::Pred ? 1 : std::max(16u, getBitWidth(type));
}
inline bool isFloat(Mod type) { return getInfo(type).kind == TypeKind::Float; }
inline bool isSigned(Mod type) {
  return getInfo(type).kind == TypeKind::Signed;
}
inline bool isPacked(Mod type) { return getInfo(type).lanes > 1; }
/// The scalar type of that kind and width, or `Mod::Pred` for one bit.
Mod getScalarType(TypeKind kind, unsigned width);

struct MatrixShape {
  unsigned m, n, k;
};

/// An instruction's modifiers, in the order in which its form lists them.
class Modifiers {
public:
  static constexpr unsigned capacity = 12;

  Modifiers() = default;
  Modifiers(std::initializer_list<Mod> list) : Modifiers(ArrayRef(list)) {}
  /// `Mod::None` is skipped.
  Modifiers(ArrayRef<Mod> list) {
    for (Mod mod : list)
      add(mod);
  }

  const Mod *begin() const { return mods.data(); }
  const Mod *end() const { return begin() + count; }
  unsigned size() const { return count; }
  bool has(Mod mod) const { return llvm::is_contained(*this, mod); }
  /// The `index`-th member of `field`, or `Mod::None`.
  Mod get(Field field, unsigned index = 0) const {
    for (Mod mod : *this)
      if (isIn(mod, field) && index-- == 0)
        return mod;
    return Mod::None;
  }
  /// 1 without `.v2`, `.v4` or `.v8`.
  unsigned getVectorSize() const;
  MatrixShape getShape() const;

  void add(Mod mod) {
    assert(count < capacity);
    if (mod != Mod::None)
      mods[count++] = mod;
  }
  /// Adds `to` if `from` is `Mod::None`, and only removes `from` if `to` is.
  void replace(Mod from, Mod to);
  void remove(Mod mod) { replace(mod, Mod::None); }
  bool operator==(const Modifiers &) const = default;

private:
  std::array<Mod, capacity> mods = {};
  uint16_t count = 0;
};

/// How wide the values in a slot are.
enum class Width : uint8_t {
  FirstType,
  /// The first type, if there is only one.
  SecondType,
  /// The first type, doubled by `.wide`.
  Wide,
  Predicate,
  Bits16,
  Bits32,
  Bits64,
  Float32,
  /// 64 bits, or 32 outside global memory.
  Pointer,
  /// An equal share of the first type.
  Part,
  /// 64 bits for f64, else 32.
  Fragment,
  /// One 64-bit descriptor, or four 32-bit values.
  MatrixA,
  /// 32 bits with `.parity`, else 64.
  Phase,
  Any,
};

struct SlotInfo {
  enum Flag : uint16_t {
    /// It may hold no value.
    Optional = 1 << 0,
    /// As many values as the vector modifier says.
    Vector = 1 << 1,
    /// Any number of values.
    List = 1 << 2,
    /// A base, with a constant offset.
    Address = 1 << 3,
    /// PTX writes it within the brackets of the address before it.
    Coordinates = 1 << 4,
    /// Always the result of a `ptx.const`.
    Constant = 1 << 5,
    /// PTX does not write it as an operand.
    Implicit = 1 << 6,
    /// PTX allows a register wider than the type.
    Relaxed = 1 << 7,
  };

  StringLiteral name;
  Width width;
  uint16_t flags;
  /// If not empty, the slot is filled exactly when one of these is present.
  ArrayRef<Mod> condition;

  bool is(Flag flag) const { return flags & flag; }
  bool isEnabled(const Modifiers &modifiers) const;
  /// The width of each of `count` values; 0 if the modifiers leave it open.
  unsigned getWidth(const Modifiers &modifiers, unsigned count) const;
};

/// Alternative modifiers, sorted.
struct ModifierGroup {
  ArrayRef<Mod> choices;
  bool isOptional;
};
using Form = ArrayRef<ModifierGroup>;

struct alignas(8) InstructionInfo {
  enum Trait : uint16_t {
    Reads = 1 << 0,
    Writes = 1 << 1,
    /// Other accesses may not cross it: a fence, a barrier, a wait or a call.
    Orders = 1 << 2,
    /// It is never dropped, repeated, or swapped with another of its kind.
    Volatile = 1 << 3,
    /// Threads run it together, so the branches that lead to it must not
    /// change.
    Convergent = 1 << 4,
    /// Its first two sources may be swapped.
    Commutative = 1 << 5,
    Terminator = 1 << 6,
    /// PTX has no instruction of this name.
    Pseudo = 1 << 7,
    NeedsSm90a = 1 << 8,
  };

  StringLiteral mnemonic;
  uint16_t traits;
  ArrayRef<Form> forms;
  ArrayRef<SlotInfo> dests, sources;

  bool is(Trait trait) const { return traits & trait; }
  /// `modifiers` in the order of the first form that they fit, if any.
  std::optional<Modifiers> match(const Modifiers &modifiers) const;
};

extern const std::array<InstructionInfo, numOpcodes> instructionTable;
inline const InstructionInfo &getInfo(Opcode opcode) {
  return instructionTable[unsigned(opcode)];
}

/// `Mod::None` for an unknown keyword. `_` may stand for `::`.
Mod lookUpMod(StringRef keyword);

struct Mnemonic {
  Opcode opcode;
  Modifiers modifiers;
};
/// The instruction that `keywords`, such as {"ld", "global", "f32"}, spell.
/// Otherwise, `error` says why there is none.
std::optional<Mnemonic> lookUpMnemonic(ArrayRef<StringRef> keywords,
                                       std::string &error);

enum class SpecialRegister : uint8_t {
#define PTX_SPECIAL_REGISTER(name, spelling, width, changes) name,
#include "PtxOpt/Dialect/PTX/SpecialRegisters.def"
};

struct SpecialRegisterInfo {
  StringLiteral spelling;
  uint8_t width;
  bool changes;
};
const SpecialRegisterInfo &getInfo(SpecialRegister reg);
/// `spelling` has no `%`.
std::optional<SpecialRegister> lookUpSpecialRegister(StringRef spelling);

/// The part of a register that a scalar video instruction reads or writes.
enum class VideoSelector : uint8_t { B0, B1, B2, B3, H0, H1, Word };

/// Whether `mod` is the kind of a texture, sampler or surface reference.
inline bool isReference(Mod mod) {
  return mod == Mod::Texref || mod == Mod::Samplerref || mod == Mod::Surfref;
}

} // namespace ptxopt::ptx

#endif // PTXOPT_DIALECT_PTX_INSTRUCTIONTABLE_H

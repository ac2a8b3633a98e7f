//===- EncodingTable.h - Where each row's parts lie in a word ---*- C++ -*-===//
//
// The generated side of `Instructions/Schema.td`, which explains the terms.
// Passes need none of this; they ask `isEncodable`.
//
//===----------------------------------------------------------------------===//

#ifndef PTXOPT_DIALECT_SASS_ENCODINGTABLE_H
#define PTXOPT_DIALECT_SASS_ENCODINGTABLE_H

#include "PtxOpt/Dialect/SASS/Instruction.h"
#include "PtxOpt/Support/TargetInfo.h"

namespace ptxopt::sass {

/// The 128 bits of an instruction.
struct Word {
  uint64_t low = 0;
  uint64_t high = 0;

  bool operator==(const Word &) const = default;
};

namespace encoding {

struct Condition {
  /// The field's position in its row.
  uint8_t field;
  llvm::ArrayRef<Mod> anyOf;
};
using Conditions = llvm::ArrayRef<Condition>;

/// Whether the modifiers of `instruction` meet all of `conditions`.
bool meets(const Instruction &instruction, Conditions conditions);

struct Place {
  /// `None` if the slot is absent, and `Register` also for a zero register.
  Operand::Kind kind;
  RegisterFile file;
  uint8_t start, size, highStart, highSize, shift;
  bool isSigned, isComplemented, rejectsZero;
  /// The `Operand::Flag`s that it has, and their bits. `Not` is in `negateBit`.
  uint8_t flags, negateBit, absoluteBit, reuseBit;
  uint8_t swizzleBit, swizzleSize;

  /// Whether `number` is in range and a multiple of `1 << shift`.
  bool holds(int64_t number) const;
};

struct WidthRule {
  Conditions when;
  uint8_t width;
};

struct SwizzleRule {
  Conditions when;
  /// `None` past code 0 is a gap.
  llvm::ArrayRef<Swizzle> byCode;
};

struct SlotEncoding {
  Operand defaultOperand;
  Conditions onlyIf, readOnlyIf;
  llvm::ArrayRef<WidthRule> widths;
  llvm::ArrayRef<SwizzleRule> swizzles;

  unsigned getWidth(const Instruction &instruction) const;
  llvm::ArrayRef<Swizzle> getSwizzles(const Instruction &instruction) const;
};

struct FieldEncoding {
  /// For a choice that the generation lacks.
  static constexpr uint16_t noCode = 0x100;

  llvm::ArrayRef<uint8_t> positions;
  /// One for each of `FieldInfo::choices`.
  llvm::ArrayRef<uint16_t> codes;
};

struct Availability {
  /// The versions of the targets that have what meets the conditions.
  uint8_t first, last;
  Conditions when;

  bool includes(const TargetInfo &target) const {
    return first <= target.oldestVersion && target.version <= last;
  }
};

struct Variant {
  Word ones;
  Conditions when;
};

struct Form {
  Word ones;
  Conditions when;
  Place guard;
  llvm::ArrayRef<Place> dests, sources;
};

struct RowEncoding {
  llvm::ArrayRef<SlotEncoding> dests, sources;
  llvm::ArrayRef<FieldEncoding> fields;
  llvm::ArrayRef<Variant> variants;
  llvm::ArrayRef<Form> forms;
  llvm::ArrayRef<Availability> availability;
  bool negatesOneOfTwo;
};

/// The rows as they are written, which is what passes go by.
const RowEncoding &getEncoding(Opcode opcode);
const RowEncoding &getEncoding(Opcode opcode, const TargetInfo &target);

/// One way to encode a row.
struct Layout {
  Opcode opcode;
  uint8_t variant, form;
};

/// The layout in which `target` takes `instruction`, if it has one.
std::optional<Layout> findLayout(const Instruction &instruction,
                                 const TargetInfo &target);
/// The layouts whose low 12 bits are those of `word`.
llvm::ArrayRef<Layout> getCandidateLayouts(Word word, const TargetInfo &target);

} // namespace encoding
} // namespace ptxopt::sass

#endif // PTXOPT_DIALECT_SASS_ENCODINGTABLE_H

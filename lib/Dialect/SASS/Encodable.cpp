//===- Encodable.cpp - Which layout takes an instruction ------------------===//

#include "PtxOpt/Dialect/SASS/EncodingTable.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/Support/MathExtras.h"

namespace ptxopt::sass {

using namespace encoding;
using Kind = Operand::Kind;

static constexpr unsigned numConstantBanks = 18;

bool encoding::meets(const Instruction &instruction, Conditions conditions) {
  for (const Condition &condition : conditions)
    if (!llvm::is_contained(condition.anyOf,
                            instruction.modifiers[condition.field]))
      return false;
  return true;
}

bool Place::holds(int64_t number) const {
  unsigned bits = size + highSize + shift;
  return !(number & llvm::maskTrailingOnes<uint64_t>(shift)) &&
         (isSigned ? llvm::isIntN(bits, number) : llvm::isUIntN(bits, number));
}

unsigned SlotEncoding::getWidth(const Instruction &instruction) const {
  for (const WidthRule &rule : widths)
    if (meets(instruction, rule.when))
      return rule.width;
  return 1;
}

llvm::ArrayRef<Swizzle>
SlotEncoding::getSwizzles(const Instruction &instruction) const {
  for (const SwizzleRule &rule : swizzles)
    if (meets(instruction, rule.when))
      return rule.byCode;
  return {};
}

static bool fits(const Operand &operand, const Place &place) {
  if (operand.flags & ~place.flags ||
      (operand.swizzle != Swizzle::None && !place.swizzleSize))
    return false;
  switch (operand.kind) {
  case Kind::None:
    return place.kind == Kind::None || place.kind == Kind::Label;
  case Kind::Register:
  case Kind::Zero:
  case Kind::StackPointer:
    return place.kind == Kind::Register && place.file == operand.file &&
           !(operand.isZero() && place.rejectsZero);
  case Kind::Immediate:
    return place.kind == Kind::Immediate &&
           place.holds(place.isSigned ? int64_t(int32_t(operand.value))
                                      : int64_t(operand.value));
  case Kind::Constant:
    return place.kind == Kind::Constant && operand.bank < numConstantBanks &&
           place.holds(operand.value);
  case Kind::Label:
    return place.kind == Kind::Label;
  }
  llvm_unreachable("unknown kind of operand");
}

static bool allFit(const Operand *operands, llvm::ArrayRef<Place> places) {
  for (const Place &place : places)
    if (!fits(*operands++, place))
      return false;
  return true;
}

/// The rules of a slot that hold in every form.
static bool suits(const Instruction &instruction, const Operand &operand,
                  const SlotInfo &info, const SlotEncoding &slot) {
  if (!slot.onlyIf.empty() && !meets(instruction, slot.onlyIf))
    return operand == slot.defaultOperand;
  if (operand.flags & (Operand::Absolute | Operand::Reuse) &&
      !meets(instruction, slot.readOnlyIf))
    return false;
  if (operand.isRegister()) {
    unsigned width = slot.getWidth(instruction);
    if (width && operand.width != width)
      return false;
  } else if (operand.isConstant() &&
             operand.value %
                 (info.isAddress ? 1 : 4 * slot.getWidth(instruction))) {
    return false;
  }
  // One bit is the minus sign without `.X` and the complement with it.
  constexpr uint8_t signs = Operand::Negate | Operand::Not;
  if (operand.flags & signs && (info.flags & signs) == signs &&
      operand.has(instruction.has(Mod::X) ? Operand::Negate : Operand::Not))
    return false;
  return operand.swizzle == Swizzle::None ||
         llvm::is_contained(slot.getSwizzles(instruction), operand.swizzle);
}

static bool hasCode(const FieldInfo &info, const FieldEncoding &field,
                    Mod modifier) {
  size_t index = llvm::find(info.choices, modifier) - info.choices.begin();
  return index < field.codes.size() &&
         field.codes[index] != FieldEncoding::noCode;
}

static bool allSuit(const Instruction &instruction, const RowEncoding &row) {
  const InstructionInfo &info = instruction.getInfo();
  for (size_t i = 0; i != row.dests.size(); ++i)
    if (!suits(instruction, instruction.dests[i], info.dests[i], row.dests[i]))
      return false;
  for (size_t i = 0; i != row.sources.size(); ++i)
    if (!suits(instruction, instruction.sources[i], info.sources[i],
               row.sources[i]))
      return false;
  for (size_t i = 0; i != info.fields.size(); ++i)
    if (!hasCode(info.fields[i], row.fields[i], instruction.modifiers[i]))
      return false;
  return !row.negatesOneOfTwo ||
         !(instruction.sources[0].flags & instruction.sources[1].flags &
           (Operand::Negate | Operand::Not));
}

static std::optional<Layout> findLayoutIn(const RowEncoding &row,
                                          const Instruction &instruction) {
  const Form *form = llvm::find_if(row.forms, [&](const Form &candidate) {
    return allFit(instruction.sources.data(), candidate.sources) &&
           allFit(instruction.dests.data(), candidate.dests) &&
           (instruction.guard.isNone() ||
            fits(instruction.guard, candidate.guard)) &&
           meets(instruction, candidate.when);
  });
  const Variant *variant =
      llvm::find_if(row.variants, [&](const Variant &candidate) {
        return meets(instruction, candidate.when);
      });
  if (form == row.forms.end() || variant == row.variants.end() ||
      !allSuit(instruction, row))
    return std::nullopt;
  return Layout{instruction.opcode, uint8_t(variant - row.variants.begin()),
                uint8_t(form - row.forms.begin())};
}

static bool isInRange(const RowEncoding &row, const Instruction &instruction,
                      const TargetInfo &target) {
  return llvm::all_of(row.availability, [&](const Availability &range) {
    return range.includes(target) || !meets(instruction, range.when);
  });
}

std::optional<Layout> encoding::findLayout(const Instruction &instruction,
                                           const TargetInfo &target) {
  const RowEncoding &row = getEncoding(instruction.opcode, target);
  if (!isInRange(row, instruction, target))
    return std::nullopt;
  return findLayoutIn(row, instruction);
}

static bool isAcceptedByPseudo(const Operand &operand, const SlotInfo &slot) {
  switch (operand.kind) {
  case Kind::None:
    return true;
  case Kind::Immediate:
    return slot.accepts & SlotInfo::Immediate;
  case Kind::Constant:
    return false;
  case Kind::Label:
    return slot.accepts & SlotInfo::Label;
  default:
    // `!PT` is the only way to write a false predicate.
    return slot.takes(operand.file) && (operand.isZero() || !operand.flags);
  }
}

/// To the texture unit RZ means that an operand is absent. An H100 reports an
/// illegal instruction if one that it needs is.
static bool lacksTextureOperand(const Instruction &instruction) {
  using enum Opcode;
  if (!llvm::is_contained({TEX, TLD, TLD4, TXD, TXQ, SULD, SUST, SURED},
                          instruction.opcode) ||
      instruction.has(Mod::SCR))
    return false;
  bool needsSecond = instruction.opcode == TXD || instruction.opcode == SUST ||
                     instruction.opcode == SURED || instruction.has(Mod::LL) ||
                     instruction.has(Mod::AOFFI) || instruction.has(Mod::DC) ||
                     instruction.has(Mod::MS);
  return instruction.sources[0].isZero() ||
         (needsSecond && instruction.sources[1].isZero());
}

bool isEncodable(const Instruction &instruction) {
  const InstructionInfo &info = instruction.getInfo();
  if (!info.is(InstructionInfo::Pseudo))
    return findLayoutIn(getEncoding(instruction.opcode), instruction) &&
           !lacksTextureOperand(instruction);
  return llvm::equal(instruction.getDests(), info.dests, isAcceptedByPseudo) &&
         llvm::equal(instruction.getSources(), info.sources,
                     isAcceptedByPseudo) &&
         allSuit(instruction, getEncoding(instruction.opcode));
}

bool isAvailable(const Instruction &instruction, const TargetInfo &target) {
  return instruction.getInfo().is(InstructionInfo::Pseudo) ||
         findLayout(instruction, target);
}

bool isAvailable(Opcode opcode, const TargetInfo &target, Mod modifier) {
  const RowEncoding &row = getEncoding(opcode, target);
  Instruction instruction = Instruction::get(opcode);
  if (!instruction.setModifiers(modifier))
    return false;
  for (auto [info, field, chosen] :
       llvm::zip(getInfo(opcode).fields, row.fields, instruction.modifiers))
    if (chosen == modifier && chosen != Mod::None &&
        !hasCode(info, field, chosen))
      return false;
  return isInRange(row, instruction, target);
}

} // namespace ptxopt::sass

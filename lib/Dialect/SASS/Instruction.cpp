//===- Instruction.cpp - One machine instruction as plain data ------------===//

#include "PtxOpt/Dialect/SASS/EncodingTable.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/StringExtras.h"

namespace ptxopt::sass {

using namespace encoding;

Instruction Instruction::get(Opcode opcode) {
  Instruction instruction{.opcode = opcode};
  const RowEncoding &row = getEncoding(opcode);
  for (auto [modifier, field] :
       llvm::zip(instruction.modifiers, instruction.getInfo().fields))
    modifier = field.defaultChoice;
  for (auto [operand, slot] : llvm::zip(instruction.dests, row.dests))
    operand = slot.defaultOperand;
  for (auto [operand, slot] : llvm::zip(instruction.sources, row.sources))
    operand = slot.defaultOperand;
  return instruction;
}

Mod Instruction::get(Field field) const {
  for (auto [modifier, info] : llvm::zip(modifiers, getInfo().fields))
    if (info.field == field)
      return modifier;
  return Mod::None;
}

void Instruction::set(Field field, Mod modifier) {
  for (auto [chosen, info] : llvm::zip(modifiers, getInfo().fields))
    if (info.field == field) {
      chosen = modifier;
      return;
    }
  assert(modifier == Mod::None && "the row has no such field");
}

bool Instruction::setModifiers(llvm::ArrayRef<Mod> chosen) {
  llvm::ArrayRef<FieldInfo> fields = getInfo().fields;
  unsigned taken = 0;
  for (Mod modifier : chosen) {
    if (modifier == Mod::None)
      continue;
    unsigned index = 0;
    while (index != fields.size() &&
           (taken >> index & 1 ||
            !llvm::is_contained(fields[index].choices, modifier)))
      ++index;
    if (index == fields.size())
      return false;
    modifiers[index] = modifier;
    taken |= 1u << index;
  }
  return true;
}

bool Instruction::isVolatile() const {
  llvm::ArrayRef<Mod> chosen(modifiers.data(), getInfo().fields.size());
  return llvm::any_of(chosen, [](Mod modifier) {
    switch (modifier) {
    case Mod::VOLATILE:
    case Mod::STRONG_SM:
    case Mod::STRONG_GPU:
    case Mod::STRONG_SYS:
    case Mod::MMIO_GPU:
    case Mod::MMIO_SYS:
    case Mod::SR_CLOCKLO:
    case Mod::SR_CLOCKHI:
    case Mod::SR_GLOBALTIMERLO:
    case Mod::SR_GLOBALTIMERHI:
      return true;
    default:
      return false;
    }
  });
}

unsigned Instruction::getDestWidth(unsigned slot) const {
  return getEncoding(opcode).dests[slot].getWidth(*this);
}

unsigned Instruction::getSourceWidth(unsigned slot) const {
  return getEncoding(opcode).sources[slot].getWidth(*this);
}

static std::string getPlainText(const Operand &operand) {
  static constexpr const char *files[] = {"R", "P", "UR", "UP", "slot"};
  static constexpr const char *zeros[] = {"RZ", "PT", "URZ", "UPT", "?"};
  std::string hex = "0x" + llvm::utohexstr(operand.value, /*LowerCase=*/true);
  switch (operand.kind) {
  case Operand::Kind::None:
    return "_";
  case Operand::Kind::Register:
    return files[unsigned(operand.file)] + llvm::utostr(operand.value);
  case Operand::Kind::Zero:
    return zeros[unsigned(operand.file)];
  case Operand::Kind::StackPointer:
    return "SP";
  case Operand::Kind::Constant:
    return "c[0x" + llvm::utohexstr(operand.bank, true) + "][" + hex + "]";
  case Operand::Kind::Immediate:
  case Operand::Kind::Label:
    return hex;
  }
  llvm_unreachable("unknown kind of operand");
}

static std::string toString(const Operand &operand) {
  static constexpr const char *swizzles[] = {
      "", ".H0_H0", ".H1_H1", ".H0_NH1", ".F32", ".B0", ".B1", ".B2", ".B3"};
  std::string text = getPlainText(operand);
  if (operand.has(Operand::Absolute))
    text = "|" + text + "|";
  if (operand.has(Operand::Negate))
    text = "-" + text;
  if (operand.has(Operand::Not))
    text = (isPredicateFile(operand.file) ? "!" : "~") + text;
  if (operand.has(Operand::Reuse))
    text += ".reuse";
  return text + swizzles[unsigned(operand.swizzle)];
}

std::string toString(const Instruction &instruction) {
  std::string text;
  if (!instruction.guard.isNone())
    text = "@" + toString(instruction.guard) + " ";
  text += instruction.getInfo().mnemonic.upper();
  for (Mod modifier : instruction.modifiers)
    if (modifier != Mod::None)
      text += "." + stringifyMod(modifier).upper();
  const char *separator = " ";
  for (auto operands : {instruction.getDests(), instruction.getSources()})
    for (const Operand &operand : operands)
      if (!operand.isNone())
        text += std::exchange(separator, ", ") + toString(operand);
  return text;
}

} // namespace ptxopt::sass

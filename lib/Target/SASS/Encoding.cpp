//===- Encoding.cpp - Instructions to words and back ----------------------===//
//
// The decoder reads the fields and slots of each candidate layout, and accepts
// the result only if it encodes to the same word. So it drops no bit silently.
//
//===----------------------------------------------------------------------===//

#include "PtxOpt/Target/SASS/Encoding.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/Support/Endian.h"
#include "llvm/Support/MathExtras.h"

namespace ptxopt::sass {
namespace {

using namespace encoding;
using Kind = Operand::Kind;

struct BitRange {
  unsigned start, size;
};
constexpr BitRange bankBits{54, 5};
constexpr BitRange stallBits{105, 4};
constexpr BitRange keepWarpBit{109, 1};
constexpr BitRange writeScoreboardBits{110, 3};
constexpr BitRange readScoreboardBits{113, 3};
constexpr BitRange waitBits{116, 6};

class Bits {
public:
  explicit Bits(Word word) { add(word); }
  Word getWord() const { return {uint64_t(bits), uint64_t(bits >> 64)}; }

  void add(Word word) { bits |= __uint128_t(word.high) << 64 | word.low; }
  void put(BitRange range, uint64_t value) {
    bits |= __uint128_t(value & llvm::maskTrailingOnes<uint64_t>(range.size))
            << range.start;
  }
  uint64_t get(BitRange range) const {
    return bits >> range.start & llvm::maskTrailingOnes<uint64_t>(range.size);
  }

  void putNumber(const Place &place, int64_t number) {
    number = (place.isComplemented ? ~number : number) >> place.shift;
    put({place.start, place.size}, number);
    put({place.highStart, place.highSize}, number >> place.size);
  }
  int64_t getNumber(const Place &place) const {
    unsigned size = place.size + place.highSize;
    uint64_t number = get({place.start, place.size}) |
                      get({place.highStart, place.highSize}) << place.size;
    if (place.isComplemented)
      number ^= llvm::maskTrailingOnes<uint64_t>(size);
    if (place.isSigned)
      number = llvm::SignExtend64(number, size);
    return number << place.shift;
  }

private:
  __uint128_t bits = 0;
};

/// Each file's last number is its zero register.
unsigned getZeroNumber(const Place &place) { return (1u << place.size) - 1; }

//===----------------------------------------------------------------------===//
// Encoding
//===----------------------------------------------------------------------===//

/// Returns what is wrong with `operand`, if anything.
const char *putOperand(Bits &bits, const Operand &operand, const Place &place,
                       uint32_t address) {
  int64_t number = operand.value;
  switch (place.kind) {
  case Kind::Register:
    if (operand.kind == Kind::StackPointer)
      number = 1;
    else if (!operand.isRegister())
      number = getZeroNumber(place);
    else if (number + operand.width > getZeroNumber(place))
      return "a register number is out of range";
    else if (number % getTupleAlignment(operand.width))
      return "a tuple is misaligned";
    break;
  case Kind::Label:
    number = int64_t(int32_t(operand.value)) - address - wordBytes;
    if (!place.holds(number))
      return "a label is out of reach";
    break;
  case Kind::Constant:
    bits.put(bankBits, operand.bank);
    break;
  default:
    number = int32_t(operand.value);
  }
  bits.putNumber(place, number);
  bits.put({place.negateBit, 1},
           operand.has(Operand::Negate) || operand.has(Operand::Not));
  bits.put({place.absoluteBit, 1}, operand.has(Operand::Absolute));
  bits.put({place.reuseBit, 1}, operand.has(Operand::Reuse));
  return nullptr;
}

void putModifiers(Bits &bits, const Instruction &instruction,
                  const RowEncoding &row) {
  for (auto [info, field, modifier] : llvm::zip(
           instruction.getInfo().fields, row.fields, instruction.modifiers)) {
    unsigned code =
        field.codes[llvm::find(info.choices, modifier) - info.choices.begin()];
    for (auto [index, position] : llvm::enumerate(field.positions))
      bits.put({position, 1}, code >> index);
  }
}

const char *putControl(Bits &bits, Control control) {
  auto isScoreboard = [](uint8_t number) {
    return number < Control::numScoreboards || number == Control::noScoreboard;
  };
  if (control.stall > Control::maxStall ||
      control.waitMask >> Control::numScoreboards ||
      !isScoreboard(control.writeScoreboard) ||
      !isScoreboard(control.readScoreboard))
    return "its stall or a scoreboard is out of range";
  // No word has these stalls without yielding.
  bool yield = control.yield || control.stall == 0 || control.stall >= 12;
  bits.put(stallBits, control.stall);
  bits.put(keepWarpBit, !yield);
  bits.put(writeScoreboardBits, control.writeScoreboard);
  bits.put(readScoreboardBits, control.readScoreboard);
  bits.put(waitBits, control.waitMask);
  return nullptr;
}

const char *putInstruction(Bits &bits, const Instruction &instruction,
                           uint32_t address, const TargetInfo &target) {
  std::optional<Layout> layout = findLayout(instruction, target);
  if (!layout)
    return isEncodable(instruction)
               ? "the target has no such instruction"
               : "no instruction word has these modifiers and operands";
  const RowEncoding &row = getEncoding(instruction.opcode, target);
  const Form &form = row.forms[layout->form];
  bits.add(row.variants[layout->variant].ones);
  bits.add(form.ones);
  putModifiers(bits, instruction, row);

  for (auto [operand, place] : llvm::zip(instruction.dests, form.dests))
    if (const char *fault = putOperand(bits, operand, place, address))
      return fault;
  for (auto [operand, place, slot] :
       llvm::zip(instruction.sources, form.sources, row.sources)) {
    if (const char *fault = putOperand(bits, operand, place, address))
      return fault;
    if (operand.swizzle != Swizzle::None) {
      llvm::ArrayRef<Swizzle> swizzles = slot.getSwizzles(instruction);
      bits.put({place.swizzleBit, place.swizzleSize},
               llvm::find(swizzles, operand.swizzle) - swizzles.begin());
    }
  }
  if (const char *fault =
          putOperand(bits, instruction.guard, form.guard, address))
    return fault;
  if (const Control &control = instruction.control;
      instruction.getInfo().is(InstructionInfo::NoScoreboards) &&
      control != Control{control.stall, control.yield})
    return "it cannot use scoreboards";
  return putControl(bits, instruction.control);
}

//===----------------------------------------------------------------------===//
// Decoding
//===----------------------------------------------------------------------===//

/// Where choices share a code, the layout's conditions tell them apart.
Mod getModifier(const Bits &bits, const RowEncoding &row, Layout layout,
                unsigned index) {
  const FieldEncoding &field = row.fields[index];
  unsigned code = 0;
  for (auto [bit, position] : llvm::enumerate(field.positions))
    code |= bits.get({position, 1}) << bit;
  for (auto [choice, choiceCode] :
       llvm::zip(getInfo(layout.opcode).fields[index].choices, field.codes)) {
    auto excludes = [&](const Condition &condition) {
      return condition.field == index &&
             !llvm::is_contained(condition.anyOf, choice);
    };
    if (choiceCode == code &&
        llvm::none_of(row.variants[layout.variant].when, excludes) &&
        llvm::none_of(row.forms[layout.form].when, excludes))
      return choice;
  }
  return Mod::None;
}

Operand getOperand(const Bits &bits, const Instruction &instruction,
                   const Place &place, const SlotEncoding &slot,
                   uint32_t address) {
  int64_t number = bits.getNumber(place);
  Operand operand;
  switch (place.kind) {
  case Kind::Register:
    operand =
        number == getZeroNumber(place)
            ? Operand::zero(place.file)
            : Operand::reg(place.file, number, slot.getWidth(instruction));
    break;
  case Kind::Immediate:
    return Operand::immediate(number);
  case Kind::Constant:
    operand = Operand::constant(bits.get(bankBits), number);
    break;
  case Kind::Label:
    return Operand::label(number + address + wordBytes);
  default:
    return operand;
  }
  if (bits.get({place.negateBit, 1}))
    operand.flags |= place.flags & Operand::Negate && !instruction.has(Mod::X)
                         ? Operand::Negate
                         : Operand::Not;
  if (bits.get({place.absoluteBit, 1}))
    operand.flags |= Operand::Absolute;
  if (bits.get({place.reuseBit, 1}))
    operand.flags |= Operand::Reuse;
  operand.flags &= place.flags;
  llvm::ArrayRef<Swizzle> swizzles = slot.getSwizzles(instruction);
  if (size_t code = bits.get({place.swizzleBit, place.swizzleSize});
      code < swizzles.size())
    operand.swizzle = swizzles[code];
  return operand;
}

Instruction getInstruction(const Bits &bits, const RowEncoding &row,
                           Layout layout, uint32_t address) {
  const Form &form = row.forms[layout.form];
  Instruction instruction{.opcode = layout.opcode};
  for (unsigned index = 0; index != row.fields.size(); ++index)
    instruction.modifiers[index] = getModifier(bits, row, layout, index);
  for (auto [operand, place, slot] :
       llvm::zip(instruction.dests, form.dests, row.dests))
    operand = getOperand(bits, instruction, place, slot, address);
  for (auto [operand, place, slot] :
       llvm::zip(instruction.sources, form.sources, row.sources))
    operand = getOperand(bits, instruction, place, slot, address);
  Operand guard = getOperand(bits, instruction, form.guard, {}, address);
  if (!guard.isZero() || guard.flags)
    instruction.guard = guard;
  instruction.control = {
      .stall = uint8_t(bits.get(stallBits)),
      .yield = !bits.get(keepWarpBit),
      .writeScoreboard = uint8_t(bits.get(writeScoreboardBits)),
      .readScoreboard = uint8_t(bits.get(readScoreboardBits)),
      .waitMask = uint8_t(bits.get(waitBits))};
  return instruction;
}

} // namespace

llvm::Expected<Word> encode(const Instruction &instruction, uint32_t address,
                            const TargetInfo &target) {
  Bits bits(Word{});
  if (const char *fault = putInstruction(bits, instruction, address, target))
    return llvm::createStringError("cannot encode '" + toString(instruction) +
                                   "': " + fault);
  return bits.getWord();
}

std::optional<Instruction> decode(Word word, uint32_t address,
                                  const TargetInfo &target) {
  for (Layout layout : getCandidateLayouts(word, target)) {
    Instruction instruction = getInstruction(
        Bits(word), getEncoding(layout.opcode, target), layout, address);
    Bits again(Word{});
    if (!putInstruction(again, instruction, address, target) &&
        again.getWord() == word)
      return instruction;
  }
  return std::nullopt;
}

Word readWord(llvm::ArrayRef<uint8_t> text, uint32_t address) {
  const uint8_t *bytes = text.slice(address, wordBytes).data();
  return {llvm::support::endian::read64le(bytes),
          llvm::support::endian::read64le(bytes + 8)};
}

void appendWord(std::vector<uint8_t> &text, Word word) {
  uint8_t bytes[wordBytes];
  llvm::support::endian::write64le(bytes, word.low);
  llvm::support::endian::write64le(bytes + 8, word.high);
  llvm::append_range(text, bytes);
}

} // namespace ptxopt::sass

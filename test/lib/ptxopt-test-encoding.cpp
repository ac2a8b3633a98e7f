//===- ptxopt-test-encoding.cpp - Drives the encoder and the reader -------===//

#include "PtxOpt/Report/Disassembly.h"
#include "PtxOpt/Target/Cubin/Cubin.h"
#include "PtxOpt/Target/SASS/Encoding.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/Sequence.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/CommandLine.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/MemoryBuffer.h"

#include <random>
#include <set>

using namespace llvm;
using namespace ptxopt;
using namespace ptxopt::sass;
using namespace ptxopt::sass::encoding;

namespace {

/// Draws instructions from a row's own forms. Many break some other rule.
class Generator {
public:
  explicit Generator(const TargetInfo &target) : target(target) {}

  /// One that the target has.
  std::optional<Instruction> draw(Opcode opcode) {
    Instruction instruction = Instruction::get(opcode);
    const RowEncoding &row = getEncoding(opcode, target);
    for (auto [modifier, field] :
         zip(instruction.modifiers, getInfo(opcode).fields))
      do
        modifier = pick(field.choices);
      while (is_contained({Mod::VOLATILE, Mod::FIRST, Mod::LAST}, modifier) ||
             !isAvailable(opcode, target, modifier));
    const Form &form = pick(row.forms);
    if (!meets(instruction, form.when))
      return std::nullopt;
    for (auto [operand, place, slot] :
         zip(instruction.dests, form.dests, row.dests))
      operand = drawOperand(instruction, place, slot);
    for (auto [operand, place, slot] :
         zip(instruction.sources, form.sources, row.sources))
      operand = drawOperand(instruction, place, slot);
    avoidWhatIsShownOddly(instruction, form);
    if (below(2))
      instruction.guard = Operand::reg(form.guard.file, below(7));
    drawControl(instruction);
    // What the row as written takes is held to its further rules too.
    if (!isAvailable(instruction, target) ||
        (findLayout(instruction, defaultTarget) && !isEncodable(instruction)))
      return std::nullopt;
    return instruction;
  }

private:
  uint32_t below(uint64_t limit) { return random() % limit; }
  template <typename T>
  const T &pick(ArrayRef<T> items) {
    return items[below(items.size())];
  }

  /// nvdisasm shows the other parts of an address differently after RZ, and
  /// some operands only in part of their range.
  static void avoidWhatIsShownOddly(Instruction &instruction,
                                    const Form &form) {
    for (auto [operand, slot, place] :
         zip(instruction.sources, instruction.getInfo().sources, form.sources))
      if (operand.isZero() &&
          (slot.name.ends_with_insensitive("address") || slot.name == "handle"))
        operand = Operand::reg(
            place.file, 0,
            instruction.getSourceWidth(&operand - instruction.sources.data()));
    if (instruction.opcode == Opcode::DEPBAR)
      instruction.sources[0].value %= Control::numScoreboards;
    if (instruction.has(Mod::TNSP_A) &&
        instruction.sources[0].kind != Operand::Kind::None)
      instruction.set(Field::TNSP_A, Mod::None);
  }

  void drawControl(Instruction &instruction) {
    const InstructionInfo &info = instruction.getInfo();
    Control &control = instruction.control;
    control.stall = 1 + below(11);
    if (!info.is(InstructionInfo::NoScoreboards))
      control.waitMask = below(1 << Control::numScoreboards);
    if (info.is(InstructionInfo::WritesLate))
      control.writeScoreboard = below(Control::numScoreboards);
    if (info.is(InstructionInfo::ReadsLate))
      control.readScoreboard = below(Control::numScoreboards);
  }

  Operand drawOperand(const Instruction &instruction, const Place &place,
                      const SlotEncoding &slot) {
    if (!meets(instruction, slot.onlyIf))
      return slot.defaultOperand;
    Operand operand;
    unsigned bits = std::min(place.size + place.highSize + place.shift, 32);
    unsigned width = slot.getWidth(instruction);
    switch (place.kind) {
    case Operand::Kind::Register: {
      unsigned first = alignDown(below((1u << place.size) - width),
                                 getTupleAlignment(width));
      operand = below(8) ? Operand::reg(place.file, first, width)
                         : Operand::zero(place.file);
      break;
    }
    case Operand::Kind::Immediate: {
      uint32_t value = below(uint64_t(1) << bits) >> place.shift << place.shift;
      return Operand::immediate(place.isSigned ? SignExtend32(value, bits)
                                               : value);
    }
    case Operand::Kind::Constant:
      operand = Operand::constant(below(18), below(1 << 12) * 8);
      break;
    case Operand::Kind::Label:
      return Operand::label(below(64) * wordBytes);
    default:
      return operand;
    }
    operand.flags = place.flags & random() & random();
    if (ArrayRef<Swizzle> swizzles = slot.getSwizzles(instruction);
        !swizzles.empty())
      operand.swizzle = pick(swizzles);
    return operand;
  }

  const TargetInfo &target;
  std::mt19937_64 random{1};
};

bool hasWords(const InstructionInfo &info, const TargetInfo &target) {
  return !info.is(InstructionInfo::Pseudo) && isAvailable(info.opcode, target);
}

Expected<std::vector<uint8_t>>
checkRandomInstructions(unsigned countPerRow, const TargetInfo &target) {
  Generator generator(target);
  std::vector<uint8_t> text;
  for (const InstructionInfo &info : instructionTable) {
    if (!hasWords(info, target))
      continue;
    for (unsigned found = 0, tries = 0; found != countPerRow; ++tries) {
      if (tries > 1000 * countPerRow)
        return createStringError(info.mnemonic + " is hardly ever encodable");
      std::optional<Instruction> drawn = generator.draw(info.opcode);
      if (!drawn)
        continue;
      const Instruction &instruction = *drawn;
      Expected<Word> word = encode(instruction, text.size(), target);
      if (!word)
        return word.takeError();
      if (decode(*word, text.size(), target) != instruction)
        return createStringError("'" + toString(instruction) +
                                 "' decodes differently");
      appendWord(text, *word);
      ++found;
    }
  }
  return text;
}

/// A row, a kind of feature, and which one of that kind.
using Feature = std::tuple<Opcode, char, unsigned, unsigned>;

/// What of the encoding table an instruction exercises.
SmallVector<Feature> getFeatures(const Instruction &instruction,
                                 const TargetInfo &target) {
  Layout layout = *findLayout(instruction, target);
  SmallVector<Feature> features = {{layout.opcode, 'v', layout.variant, 0}};
  auto add = [&](char kind, unsigned a, unsigned b) {
    features.emplace_back(layout.opcode, kind, a, b);
  };
  add('f', layout.form, !instruction.guard.isNone());
  for (unsigned field : seq(instruction.getInfo().fields.size()))
    add('m', field, unsigned(instruction.modifiers[field]));
  for (auto [slot, source] : enumerate(instruction.getSources())) {
    add('s', slot, unsigned(source.swizzle));
    for (unsigned flag : {Operand::Negate, Operand::Absolute, Operand::Not})
      add('o', layout.form << 8 | slot, source.flags & flag);
  }
  return features;
}

/// Prints the stored words with their assembly, and then new ones for the
/// features that those leave out.
Error completeWords(StringRef stored, const TargetInfo &target) {
  constexpr unsigned drawsPerRow = 3000;
  std::set<Feature> covered;
  auto cover = [&](const Instruction &instruction) {
    size_t before = covered.size();
    for (const Feature &feature : getFeatures(instruction, target))
      covered.insert(feature);
    return covered.size() > before;
  };
  auto print = [&](const Instruction &instruction) {
    Word word = cantFail(encode(instruction, 0, target));
    outs() << formatv("{0:x-16}{1:x-16} {2}\n", word.high, word.low,
                      toString(instruction));
  };
  for (StringRef line : split(stored.rtrim(), '\n')) {
    Word word = {};
    if (line.empty())
      continue;
    std::optional<Instruction> instruction;
    if (line.take_front(16).getAsInteger(16, word.high) ||
        line.substr(16, 16).getAsInteger(16, word.low) ||
        !(instruction = decode(word, 0, target)))
      return createStringError("'" + line + "' no longer decodes");
    cover(*instruction);
    print(*instruction);
  }
  for (const InstructionInfo &info : instructionTable) {
    Generator generator(target);
    for (unsigned draws = 0; draws < drawsPerRow && hasWords(info, target);
         ++draws)
      if (std::optional<Instruction> drawn = generator.draw(info.opcode);
          drawn && cover(*drawn))
        print(*drawn);
  }
  return Error::success();
}

void list(StringRef name, ArrayRef<uint8_t> text, const TargetInfo &target,
          bool asNvdisasm) {
  for (uint32_t address = 0; address + wordBytes <= text.size();
       address += wordBytes) {
    Word word = readWord(text, address);
    std::optional<Instruction> instruction = decode(word, address, target);
    outs() << formatv("{0} {1:x-4} {2:x-16}{3:x-16} {4}\n", name, address,
                      word.high, word.low,
                      !instruction ? "?"
                      : asNvdisasm
                          ? report::disassemble(*instruction, address, target)
                          : toString(*instruction));
  }
}

void describe(const cubin::Function &function) {
  outs() << formatv(
      "{0}: registers {1}, stack {2}, barriers {3}, externs [{4}]\n",
      function.name, function.numRegisters, function.stackBytes,
      function.numBarriers, join(function.externs, ", "));
}

/// Reads the file with each byte in turn set to each of a few values.
void damage(std::vector<uint8_t> file) {
  unsigned numRefused = 0, numRead = 0;
  for (uint8_t &byte : file)
    for (uint8_t value : {0x00, 0x01, 0x7f, 0xff}) {
      uint8_t original = std::exchange(byte, value);
      ++(errorToBool(cubin::read(file).takeError()) ? numRefused : numRead);
      byte = original;
    }
  outs() << numRefused << " refused, " << numRead << " read\n";
}

enum class Action : uint8_t {
  Random,
  Complete,
  List,
  Describe,
  Rewrite,
  Damage
};

} // namespace

int main(int argc, char **argv) {
  cl::opt<Action> action(
      cl::Required,
      cl::values(
          clEnumValN(Action::Random, "random",
                     "Check and write INPUT random instructions of every row"),
          clEnumValN(Action::Complete, "complete",
                     "Print a list of words again, with one for each form that "
                     "it lacks"),
          clEnumValN(Action::List, "list", "Print each word of a cubin"),
          clEnumValN(Action::Describe, "describe",
                     "Print what each function declares"),
          clEnumValN(Action::Rewrite, "rewrite",
                     "Read a cubin and write it again"),
          clEnumValN(Action::Damage, "damage",
                     "Read damaged copies of a cubin")));
  cl::opt<bool> isRaw("raw", cl::desc("List bare instruction words"));
  cl::opt<std::string> targetName("target", cl::desc("What bare words are for"),
                                  cl::init(defaultTarget.name.str()));
  cl::opt<bool> asNvdisasm("nvdisasm-syntax",
                           cl::desc("List as the report does"));
  cl::opt<std::string> input(cl::Positional, cl::Required, cl::desc("INPUT"));
  cl::ParseCommandLineOptions(argc, argv);
  ExitOnError orExit("error: ");
  const TargetInfo *target = findTarget(targetName);
  if (!target)
    orExit(createStringError("no such target"));
  if (action == Action::Random) {
    outs() << toStringRef(
        orExit(checkRandomInstructions(std::stoi(input), *target)));
    return 0;
  }

  auto buffer = orExit(errorOrToExpected(MemoryBuffer::getFile(input)));
  ArrayRef<uint8_t> bytes = arrayRefFromStringRef(buffer->getBuffer());
  if (action == Action::Complete) {
    orExit(completeWords(buffer->getBuffer(), *target));
    return 0;
  }
  if (isRaw) {
    list("raw", bytes, *target, asNvdisasm);
    return 0;
  }
  cubin::Cubin cubin = orExit(cubin::read(bytes));
  if (action == Action::Rewrite)
    outs() << toStringRef(cubin::write(cubin));
  if (action == Action::Damage)
    damage(bytes);
  for (const cubin::Function &function : cubin.functions)
    if (action == Action::List)
      list(function.name, function.text, *cubin.target, asNvdisasm);
    else if (action == Action::Describe)
      describe(function);
}

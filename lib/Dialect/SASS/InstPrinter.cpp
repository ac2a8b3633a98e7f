//===- InstPrinter.cpp - Prints an instruction ----------------------------===//

#include "InstSyntax.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/Format.h"

using namespace ptxopt;
using namespace ptxopt::sass;

namespace {
class InstPrinter {
public:
  InstPrinter(Inst inst, OpAsmPrinter &printer)
      : inst(inst), instruction(inst.getInstruction()), info(inst.getInfo()),
        defaults(Instruction::get(inst.getOpcode())), printer(printer) {}

  void print();

private:
  void printModifiers();
  void printField(unsigned index);
  void printSources();
  void printDests();
  void printControl();
  void printSource(const Source &source, RegisterFile usualFile);
  void printOperand(const Operand &operand);
  void printValues(ValueRange values, RegisterFile usualFile);

  Inst inst;
  const Instruction &instruction;
  const InstructionInfo &info;
  Instruction defaults;
  OpAsmPrinter &printer;
  unsigned printedFields = 0;
};
} // namespace

void InstPrinter::printField(unsigned index) {
  if (printedFields >> index & 1)
    return;
  Mod modifier = instruction.modifiers[index];
  for (unsigned earlier = 0; earlier < index; ++earlier)
    if (offers(info.fields[earlier], modifier))
      printField(earlier);
  printer << (printedFields ? ", " : "<");
  printedFields |= 1 << index;
  StringRef keyword =
      modifier == Mod::None ? noModifierName : stringifyMod(modifier);
  if (llvm::all_of(keyword, llvm::isDigit) && keyword[0] != '0')
    printer << keyword;
  else
    printer.printKeywordOrString(keyword);
}

void InstPrinter::printModifiers() {
  for (unsigned index = 0; index < info.fields.size(); ++index)
    if (instruction.modifiers[index] != defaults.modifiers[index])
      printField(index);
  if (printedFields)
    printer << '>';
}

void InstPrinter::printValues(ValueRange values, RegisterFile usualFile) {
  llvm::interleaveComma(values, printer, [&](Value value) {
    printer << value;
    RegisterType type = getRegisterType(value);
    if (type.isAssigned() || type.getFile() != usualFile)
      printer << ':' << type.getKeyword();
  });
}

void InstPrinter::printOperand(const Operand &operand) {
  auto hex = llvm::format_hex(operand.value, 0);
  switch (operand.kind) {
  case Operand::Kind::None:
  case Operand::Kind::Register:
    printer << '_';
    break;
  case Operand::Kind::Zero:
    printer << zeroNames[unsigned(operand.file)];
    break;
  case Operand::Kind::StackPointer:
    printer << "SP";
    break;
  case Operand::Kind::Immediate:
    if (llvm::isInt<17>(int32_t(operand.value)))
      printer << int32_t(operand.value);
    else
      printer.getStream() << hex;
    break;
  case Operand::Kind::Constant:
    printer.getStream() << "c[" << unsigned(operand.bank) << "][" << hex << ']';
    break;
  case Operand::Kind::Label:
    printer << "label " << operand.value;
    break;
  }
}

void InstPrinter::printSource(const Source &source, RegisterFile usualFile) {
  const Operand &operand = source.operand;
  StringRef bar = operand.has(Operand::Absolute) ? "|" : "";
  bool isTuple = source.values.size() > 1;
  printer << (operand.has(Operand::Not) ? "not " : "")
          << (operand.has(Operand::Negate) ? "-" : "") << bar
          << (isTuple ? "{" : "");
  if (operand.isRegister())
    printValues(source.values, usualFile);
  else
    printOperand(operand);
  printer << (isTuple ? "}" : "") << bar;
  if (operand.swizzle != Swizzle::None)
    printer << ' ' << swizzleNames[unsigned(operand.swizzle) - 1];
  if (operand.has(Operand::Reuse))
    printer << " reuse";
}

void InstPrinter::printSources() {
  // One source always stands, or the next op's result would be taken for it.
  unsigned count = info.sources.size();
  while (count > 1 &&
         instruction.sources[count - 1] == defaults.sources[count - 1])
    --count;
  if (count == 1 && inst.is(Opcode::BRA))
    return;
  auto isAddress = [&](unsigned slot) {
    return slot < count && info.sources[slot].isAddress;
  };
  for (unsigned slot = 0; slot < count; ++slot) {
    printer << (slot ? ", " : " ");
    if (isAddress(slot) && !isAddress(slot - 1))
      printer << '[';
    unsigned end = slot + 1;
    while (isAddress(slot) && isAddress(end) &&
           instruction.sources[end] == defaults.sources[end])
      ++end;
    printSource(inst.getSource(slot), getDefaultFile(info.sources[slot]));
    if (isAddress(slot) && !isAddress(end)) {
      printer << ']';
      slot = end - 1;
    }
  }
}

void InstPrinter::printDests() {
  if (!inst.isAllocated() && instruction.dests == getImpliedDests(instruction))
    return;
  unsigned count = info.dests.size();
  while (count > 1 && instruction.dests[count - 1] == defaults.dests[count - 1])
    --count;
  for (unsigned slot = 0; slot < count; ++slot) {
    printer << (slot ? ", " : " -> ");
    ResultRange results = inst.getDest(slot);
    if (results.empty())
      printOperand(instruction.dests[slot]);
    printer << (results.size() > 1 ? "{" : "");
    llvm::interleaveComma(results, printer, [&](Value result) {
      printer << getRegisterType(result).getKeyword();
    });
    printer << (results.size() > 1 ? "}" : "");
  }
}

void InstPrinter::printControl() {
  const Control &control = instruction.control;
  if (control.waitMask) {
    llvm::ListSeparator comma;
    printer << " wait [";
    for (unsigned index = 0; index < Control::numScoreboards; ++index)
      if (control.waitMask >> index & 1)
        printer << StringRef(comma) << index;
    printer << ']';
  }
  if (control.readScoreboard != Control::noScoreboard)
    printer << " read " << unsigned(control.readScoreboard);
  if (control.writeScoreboard != Control::noScoreboard)
    printer << " write " << unsigned(control.writeScoreboard);
  if (control.stall)
    printer << " stall " << unsigned(control.stall);
  if (control.yield)
    printer << " yield";
}

void InstPrinter::print() {
  InstSpec spec = inst.getSpec();
  printModifiers();
  printSources();
  printDests();
  if (spec.guard) {
    printer << " if ";
    printSource(spec.guard, RegisterFile::Predicate);
  }
  if (!spec.tied.empty()) {
    printer << " else ";
    printValues(spec.tied, RegisterFile::General);
  }
  if (spec.unlikely)
    printer << " unlikely";
  for (auto [index, successor] : llvm::enumerate(spec.successors)) {
    printer << (index ? ", " : " ") << successor.block;
    if (successor.arguments.empty())
      continue;
    printer << '(';
    printValues(successor.arguments, RegisterFile::General);
    printer << ')';
  }
  if (spec.object)
    printer << " object " << spec.object;
  printControl();
  printer.printOptionalAttrDictWithKeyword(inst->getAttrs());
}

void Inst::print(OpAsmPrinter &printer) { InstPrinter(*this, printer).print(); }

//===- InstSyntax.cpp - Printing and parsing instructions -----------------===//
//
//   %c = ptx.const -4 : i32
//   %t = ptx.sreg tid.x
//   %v:2 = ptx.ld.global.L2_128B.v2.f32 [%a + 8] if %p
//   ptx.st.shared.v2.b32 [%s:i32 + -4], {%v#0, %v#1}
//   %r = ptx.call @f(%t:i32, %a:i64) -> i32
//   ptx.bra %p, ^bb1(%r : i32), ^bb2
//
// A type is written only where the modifiers leave it open, and an address is
// an i64 unless it says otherwise. `_` is an empty slot before a filled one.
//
//===----------------------------------------------------------------------===//

#include "InstImpl.h"
#include "llvm/ADT/StringExtras.h"

using namespace ptxopt;
using namespace ptxopt::ptx;

static bool hasSymbol(Opcode opcode) {
  return opcode == Opcode::Address || opcode == Opcode::Call;
}

namespace {
class Printer {
public:
  Printer(OpAsmPrinter &printer, Inst inst) : printer(printer), inst(inst) {}
  void print();

private:
  void printImmediate();
  void printValues(unsigned index);
  void printSlot(unsigned index);
  void printSources();
  void printResultTypes();
  void separate() { printer << std::exchange(separator, ", "); }

  OpAsmPrinter &printer;
  Inst inst;
  StringRef separator = " ";
};
} // namespace

void Printer::printImmediate() {
  switch (inst.getOpcode()) {
  case Opcode::Const: {
    unsigned width = getWidth(inst.getResult());
    int64_t number = width == 1
                         ? inst.getImmediate()
                         : llvm::SignExtend64(inst.getImmediate(), width);
    if (llvm::isInt<21>(number))
      printer << ' ' << number;
    else
      printer << " 0x" << llvm::utohexstr(inst.getImmediate());
    break;
  }
  case Opcode::Param:
    printer << ' ' << inst.getImmediate();
    break;
  case Opcode::Local:
    printer << ' ' << inst.getLocalSize() << " align "
            << inst.getLocalAlignment();
    break;
  case Opcode::Sreg:
  case Opcode::Sample:
    printer << ' ' << getInfo(inst.getSpecialRegister()).spelling;
    break;
  default:
    if (inst.getSymbol())
      printer << ' ' << inst.getSymbol();
  }
}

void Printer::printValues(unsigned index) {
  OperandRange values = inst.getSources(index);
  Type usual = getDefaultType(inst.getContext(), inst.getInfo().sources[index],
                              inst.getModifiers(), values.size());
  llvm::interleaveComma(values, printer, [&](Value value) {
    printer << value;
    if (value.getType() != usual)
      printer << ':' << value.getType();
  });
}

void Printer::printSlot(unsigned index) {
  const SlotInfo &slot = inst.getInfo().sources[index];
  unsigned size = inst.getSources(index).size();
  separate();
  if (size == 0) {
    printer << '_';
  } else if (slot.is(SlotInfo::Address)) {
    printer << '[';
    printValues(index);
    if (int32_t offset = inst.getOffset(index))
      printer << " + " << offset;
    printer << ']';
  } else {
    printer << (size > 1 ? "{" : "");
    printValues(index);
    printer << (size > 1 ? "}" : "");
  }
}

void Printer::printSources() {
  if (inst.is(Opcode::Call)) {
    if (inst.getSource(0))
      printSlot(0);
    printer << '(';
    printValues(1);
    printer << ')';
    return;
  }
  // Without a first slot, the next op's results would look like operands.
  unsigned end = inst.getNumSources();
  unsigned least = !inst.is(InstructionInfo::Terminator);
  while (end > least && !inst.getSource(end - 1))
    --end;
  for (unsigned index = 0; index < end; ++index)
    if (inst.getInfo().sources[index].isEnabled(inst.getModifiers()))
      printSlot(index);
}

void Printer::printResultTypes() {
  if (inst.is(Opcode::Sreg) || inst.is(Opcode::Sample) ||
      llvm::equal(inst->getResultTypes(),
                  getDefaultResultTypes(inst.getContext(), inst.getInfo(),
                                        inst.getModifiers(),
                                        inst->getNumResults())))
    return;
  printer << (inst.getNumSources() ? " -> " : " : ") << inst->getResultTypes();
}

void Printer::print() {
  for (Mod modifier : inst.getModifiers())
    printer << '.' << llvm::join(llvm::split(getKeyword(modifier), "::"), "_");
  printImmediate();
  printSources();
  for (auto [index, successor] : llvm::enumerate(inst.getSpec().successors)) {
    separate();
    printer.printSuccessorAndUseList(successor.block, successor.arguments);
  }
  if (Value guard = inst.getGuard())
    printer << " if " << guard;
  printResultTypes();
  printer.printOptionalAttrDictWithKeyword(inst->getAttrs(), {"symbol"});
}

void ptx::printInst(OpAsmPrinter &printer, Inst inst) {
  Printer(printer, inst).print();
}

namespace {
class Parser {
public:
  Parser(OpAsmParser &parser, Mnemonic mnemonic)
      : parser(parser), info(getInfo(mnemonic.opcode)),
        spec(mnemonic.opcode, mnemonic.modifiers) {
    spec.sources.resize(info.sources.size());
  }
  ParseResult parse(OperationState &state);

private:
  using Delimiter = OpAsmParser::Delimiter;

  ParseResult parseImmediate();
  ParseResult parseUse();
  ParseResult addUse(OpAsmParser::UnresolvedOperand operand);
  ParseResult resolveUses(unsigned index);
  OptionalParseResult parseOptionalSlot(unsigned index);
  ParseResult parseCallOperands();
  ParseResult parseSources();
  ParseResult parseSuccessors();
  ParseResult parseGuard();
  ParseResult parseResultTypes();

  OpAsmParser &parser;
  const InstructionInfo &info;
  InstSpec spec;
  /// The current slot's operands. Their types may depend on their number.
  SmallVector<std::pair<OpAsmParser::UnresolvedOperand, Type>> uses;
};
} // namespace

ParseResult Parser::parseImmediate() {
  switch (spec.opcode) {
  case Opcode::Const: {
    APInt number;
    if (parser.parseInteger(number))
      return failure();
    spec.immediate = number.sextOrTrunc(64).getZExtValue();
    return success();
  }
  case Opcode::Param:
    return parser.parseInteger(spec.immediate);
  case Opcode::Local: {
    uint32_t size = 0, alignment = 0;
    if (parser.parseInteger(size) || parser.parseKeyword("align") ||
        parser.parseInteger(alignment))
      return failure();
    spec.immediate = llvm::Make_64(alignment, size);
    return success();
  }
  case Opcode::Sreg:
  case Opcode::Sample: {
    StringRef name;
    if (parser.parseKeyword(&name))
      return failure();
    std::optional<SpecialRegister> reg = lookUpSpecialRegister(name);
    if (!reg)
      return parser.emitError(parser.getNameLoc(), "unknown special register");
    spec.immediate = unsigned(*reg);
    spec.resultTypes = {
        parser.getBuilder().getIntegerType(getInfo(*reg).width)};
    return success();
  }
  default:
    StringAttr name;
    if (hasSymbol(spec.opcode) &&
        succeeded(parser.parseOptionalSymbolName(name)))
      spec.symbol = FlatSymbolRefAttr::get(name);
    return success();
  }
}

ParseResult Parser::addUse(OpAsmParser::UnresolvedOperand operand) {
  uses.emplace_back(operand, Type());
  return failure(succeeded(parser.parseOptionalColon()) &&
                 parser.parseType(uses.back().second));
}

ParseResult Parser::parseUse() {
  OpAsmParser::UnresolvedOperand operand;
  return failure(parser.parseOperand(operand) || addUse(operand));
}

ParseResult Parser::resolveUses(unsigned index) {
  Type usual = getDefaultType(parser.getContext(), info.sources[index],
                              spec.modifiers, uses.size());
  if (!llvm::isUInt<15>(uses.size()))
    return parser.emitError(parser.getNameLoc(), "too many operands");
  for (auto [operand, type] : std::exchange(uses, {})) {
    if (!type && !usual)
      return parser.emitError(operand.location, "this operand needs a type");
    if (parser.resolveOperand(operand, type ? type : usual,
                              spec.sources[index].values))
      return failure();
  }
  return success();
}

OptionalParseResult Parser::parseOptionalSlot(unsigned index) {
  if (succeeded(parser.parseOptionalKeyword("_")))
    return success();
  if (succeeded(parser.parseOptionalLSquare()))
    return failure(parseUse() ||
                   (succeeded(parser.parseOptionalPlus()) &&
                    parser.parseInteger(spec.sources[index].offset)) ||
                   parser.parseRSquare() || resolveUses(index));
  if (succeeded(parser.parseOptionalLBrace()))
    return failure(parser.parseCommaSeparatedList([&] { return parseUse(); }) ||
                   parser.parseRBrace() || resolveUses(index));
  OpAsmParser::UnresolvedOperand operand;
  OptionalParseResult result = parser.parseOptionalOperand(operand);
  if (!result.has_value())
    return std::nullopt;
  return failure(*result || addUse(operand) || resolveUses(index));
}

ParseResult Parser::parseCallOperands() {
  return failure((!spec.symbol && (parseUse() || resolveUses(0))) ||
                 parser.parseCommaSeparatedList(Delimiter::Paren,
                                                [&] { return parseUse(); }) ||
                 resolveUses(1));
}

ParseResult Parser::parseSources() {
  if (spec.opcode == Opcode::Call)
    return parseCallOperands();
  for (auto [index, slot] : llvm::enumerate(info.sources)) {
    if (!slot.isEnabled(spec.modifiers))
      continue;
    if (index && failed(parser.parseOptionalComma()))
      break;
    OptionalParseResult result = parseOptionalSlot(index);
    if (!result.has_value() && index)
      return parser.emitError(parser.getCurrentLocation(), "expected operand");
    if (result.has_value() && *result)
      return failure();
  }
  return success();
}

ParseResult Parser::parseSuccessors() {
  if (spec.opcode != Opcode::Bra && spec.opcode != Opcode::Brx)
    return success();
  if (!spec.sources[0].values.empty() && parser.parseComma())
    return failure();
  return parser.parseCommaSeparatedList([&] {
    Successor &successor = spec.successors.emplace_back();
    return parser.parseSuccessorAndUseList(successor.block,
                                           successor.arguments);
  });
}

ParseResult Parser::parseGuard() {
  if (failed(parser.parseOptionalKeyword("if")))
    return success();
  OpAsmParser::UnresolvedOperand operand;
  SmallVector<Value, 1> guard;
  if (parser.parseOperand(operand) ||
      parser.resolveOperand(operand, parser.getBuilder().getI1Type(), guard))
    return failure();
  spec.guard = guard[0];
  return success();
}

ParseResult Parser::parseResultTypes() {
  if (!spec.resultTypes.empty())
    return success();
  if (succeeded(info.sources.empty() ? parser.parseOptionalColon()
                                     : parser.parseOptionalArrow()))
    return parser.parseTypeList(spec.resultTypes);
  if (parser.getNumResults() > UINT16_MAX)
    return parser.emitError(parser.getNameLoc(), "has too many results");
  spec.resultTypes = getDefaultResultTypes(
      parser.getContext(), info, spec.modifiers,
      parser.getNumResults() ? std::optional(parser.getNumResults())
                             : std::nullopt);
  if (llvm::is_contained(spec.resultTypes, Type()))
    return parser.emitError(parser.getNameLoc(), "needs its result types");
  return success();
}

ParseResult Parser::parse(OperationState &state) {
  if (parseImmediate() || parseSources() || parseSuccessors() || parseGuard() ||
      parseResultTypes() ||
      parser.parseOptionalAttrDictWithKeyword(state.attributes))
    return failure();
  if (spec.opcode == Opcode::Const && spec.resultTypes[0].isInteger())
    spec.immediate &= llvm::maskTrailingOnes<uint64_t>(
        std::min(64u, spec.resultTypes[0].getIntOrFloatBitWidth()));
  state.name = getTableOpName(parser.getContext(), info);
  buildInst(state, spec, state.getOrAddProperties<InstProperties>());
  return success();
}

ParseResult ptx::parseInst(OpAsmParser &parser, OperationState &state) {
  std::string error;
  std::optional<Mnemonic> mnemonic = lookUpMnemonic(
      llvm::to_vector(llvm::split(state.name.stripDialect(), '.')), error);
  if (!mnemonic)
    return parser.emitError(parser.getNameLoc(), error);
  return Parser(parser, *mnemonic).parse(state);
}

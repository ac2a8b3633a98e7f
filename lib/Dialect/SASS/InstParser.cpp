//===- InstParser.cpp - Parses an instruction -----------------------------===//

#include "InstSyntax.h"

using namespace ptxopt;
using namespace ptxopt::sass;

namespace {
class InstParser {
public:
  InstParser(OpAsmParser &parser, OperationState &state)
      : parser(parser), state(state),
        info(*findTableRow(state.name, instructionTable)),
        properties(state.getOrAddProperties<InstProperties>()),
        instruction(properties.instruction = Instruction::get(info.opcode)) {}

  ParseResult parse();

private:
  ParseResult parseModifier();
  ParseResult parseSources();
  ParseResult parseDests();
  ParseResult parseSuccessors();
  ParseResult parseControl();
  ParseResult parseSource(Operand &operand, RegisterFile usualFile);
  /// Anything that is not a register. No value if none stands here.
  OptionalParseResult parseFixedOperand(Operand &operand);
  ParseResult parseValue(RegisterFile usualFile);
  ParseResult parseRegister(SmallVectorImpl<Type> &types);
  /// One element, or several in braces.
  ParseResult parseTuple(function_ref<ParseResult()> parseElement);
  ParseResult parseSetting(StringRef keyword, uint8_t &value, unsigned limit);

  bool accept(StringRef keyword) {
    return succeeded(parser.parseOptionalKeyword(keyword));
  }
  InFlightDiagnostic emitError() {
    return parser.emitError(parser.getCurrentLocation());
  }

  OpAsmParser &parser;
  OperationState &state;
  const InstructionInfo &info;
  InstProperties &properties;
  Instruction &instruction;
  unsigned takenFields = 0;
};
} // namespace

ParseResult InstParser::parseModifier() {
  std::string keyword;
  uint64_t number;
  if (parser.parseOptionalInteger(number).has_value())
    keyword = std::to_string(number);
  else if (parser.parseKeywordOrString(&keyword))
    return failure();
  std::optional<Mod> modifier =
      keyword == noModifierName ? Mod::None : symbolizeMod(keyword);
  for (auto [index, field] : llvm::enumerate(info.fields))
    if (modifier && !(takenFields >> index & 1) && offers(field, *modifier)) {
      instruction.modifiers[index] = *modifier;
      takenFields |= 1 << index;
      return success();
    }
  return emitError() << "has no place for the modifier '" << keyword << "'";
}

ParseResult InstParser::parseRegister(SmallVectorImpl<Type> &types) {
  StringRef keyword;
  if (parser.parseKeyword(&keyword))
    return failure();
  types.push_back(RegisterType::get(parser.getContext(), keyword));
  if (!types.back())
    return emitError() << "unknown register " << keyword;
  return success();
}

ParseResult InstParser::parseValue(RegisterFile usualFile) {
  OpAsmParser::UnresolvedOperand use;
  SmallVector<Type, 2> types = {
      RegisterType::get(parser.getContext(), usualFile)};
  return failure(parser.parseOperand(use) ||
                 (!parser.parseOptionalColon() && parseRegister(types)) ||
                 parser.resolveOperand(use, types.back(), state.operands));
}

ParseResult InstParser::parseTuple(function_ref<ParseResult()> parseElement) {
  if (parser.parseOptionalLBrace())
    return parseElement();
  return failure(parser.parseCommaSeparatedList(parseElement) ||
                 parser.parseRBrace());
}

OptionalParseResult InstParser::parseFixedOperand(Operand &operand) {
  StringRef keyword;
  if (!parser.parseOptionalKeyword(&keyword, zeroNames)) {
    operand = Operand::zero(
        RegisterFile(llvm::find(zeroNames, keyword) - std::begin(zeroNames)));
  } else if (accept("_")) {
    operand = {};
  } else if (accept("SP")) {
    operand = Operand::stackPointer();
  } else if (accept("label")) {
    operand = Operand::label(0);
    return parser.parseInteger(operand.value);
  } else if (accept("c")) {
    operand = Operand::constant(0, 0);
    return failure(parser.parseLSquare() || parser.parseInteger(operand.bank) ||
                   parser.parseRSquare() || parser.parseLSquare() ||
                   parser.parseInteger(operand.value) || parser.parseRSquare());
  } else {
    operand = Operand::immediate(0);
    return parser.parseOptionalInteger(operand.value);
  }
  return success();
}

ParseResult InstParser::parseSource(Operand &operand, RegisterFile usualFile) {
  uint8_t flags = accept("not") ? Operand::Not : 0;
  flags |= parser.parseOptionalMinus() ? 0 : Operand::Negate;
  flags |= parser.parseOptionalVerticalBar() ? 0 : Operand::Absolute;
  if (OptionalParseResult fixed = parseFixedOperand(operand);
      fixed.has_value()) {
    if (*fixed)
      return failure();
  } else {
    size_t begin = state.operands.size();
    if (parseTuple([&] { return parseValue(usualFile); }))
      return failure();
    operand = Source(ArrayRef(state.operands).drop_front(begin)).operand;
  }
  if (flags & Operand::Absolute && parser.parseVerticalBar())
    return failure();
  if (operand.isImmediate() && flags & Operand::Negate) {
    operand.value = -operand.value;
    flags ^= Operand::Negate;
  }
  StringRef keyword;
  if (!parser.parseOptionalKeyword(&keyword, swizzleNames))
    operand.swizzle = Swizzle(llvm::find(swizzleNames, keyword) -
                              std::begin(swizzleNames) + 1);
  operand.flags = flags | (accept("reuse") ? Operand::Reuse : 0);
  return success();
}

ParseResult InstParser::parseSources() {
  unsigned slot = 0;
  // A successor stands for a branch's first source, so most have none written.
  if (info.opcode == Opcode::BRA) {
    if (!accept("_") || parser.parseOptionalComma())
      return success();
    slot = 1;
  }
  auto isAddress = [&] {
    return slot < info.sources.size() && info.sources[slot].isAddress;
  };
  auto parseNext = [&]() -> ParseResult {
    if (slot == info.sources.size())
      return emitError() << "takes only " << slot << " sources";
    RegisterFile usualFile = getDefaultFile(info.sources[slot]);
    return parseSource(instruction.sources[slot++], usualFile);
  };
  return parser.parseCommaSeparatedList([&] {
    if (!isAddress())
      return parseNext();
    ParseResult result =
        parser.parseCommaSeparatedList(AsmParser::Delimiter::Square, parseNext);
    while (isAddress())
      ++slot;
    return result;
  });
}

ParseResult InstParser::parseDests() {
  if (parser.parseOptionalArrow()) {
    instruction.dests = getImpliedDests(instruction);
    const Operand &main = instruction.dests[0];
    state.types.append(main.getNumRegisters(),
                       RegisterType::get(parser.getContext(), main.file));
    return success();
  }
  unsigned slot = 0;
  return parser.parseCommaSeparatedList([&]() -> ParseResult {
    if (slot == info.dests.size())
      return emitError() << "takes only " << slot << " dests";
    Operand &dest = instruction.dests[slot++];
    if (OptionalParseResult fixed = parseFixedOperand(dest); fixed.has_value())
      return *fixed;
    size_t begin = state.types.size();
    if (parseTuple([&] { return parseRegister(state.types); }))
      return failure();
    dest = Operand::reg(cast<RegisterType>(state.types[begin]).getFile(), 0,
                        state.types.size() - begin);
    return success();
  });
}

ParseResult InstParser::parseSuccessors() {
  // A label after a terminator that has no successor starts the next block.
  bool jumps = info.opcode == Opcode::BRA || isIndirectBranch(info.opcode) ||
               info.opcode == Opcode::FALLTHROUGH;
  if (!info.is(InstructionInfo::Terminator) ||
      (!jumps && instruction.guard.isNone()))
    return success();
  size_t begin = state.operands.size();
  return parser.parseCommaSeparatedList([&] {
    if (state.successors.size() == 1)
      properties.numTakenArguments = state.operands.size() - begin;
    return failure(parser.parseSuccessor(state.successors.emplace_back()) ||
                   parser.parseCommaSeparatedList(
                       AsmParser::Delimiter::OptionalParen,
                       [&] { return parseValue(RegisterFile::General); }));
  });
}

ParseResult InstParser::parseSetting(StringRef keyword, uint8_t &value,
                                     unsigned limit) {
  if (!keyword.empty() && !accept(keyword))
    return success();
  if (parser.parseInteger(value))
    return failure();
  if (value > limit)
    return emitError() << "expected at most " << limit;
  return success();
}

ParseResult InstParser::parseControl() {
  constexpr unsigned lastScoreboard = Control::numScoreboards - 1;
  Control &control = instruction.control;
  auto parseWait = [&]() -> ParseResult {
    uint8_t scoreboard;
    if (parseSetting("", scoreboard, lastScoreboard))
      return failure();
    control.waitMask |= 1 << scoreboard;
    return success();
  };
  if ((accept("wait") && parser.parseCommaSeparatedList(
                             AsmParser::Delimiter::Square, parseWait)) ||
      parseSetting("read", control.readScoreboard, lastScoreboard) ||
      parseSetting("write", control.writeScoreboard, lastScoreboard) ||
      parseSetting("stall", control.stall, Control::maxStall))
    return failure();
  control.yield = accept("yield");
  return success();
}

ParseResult InstParser::parse() {
  if (parser.parseCommaSeparatedList(AsmParser::Delimiter::OptionalLessGreater,
                                     [&] { return parseModifier(); }) ||
      (!info.sources.empty() && parseSources()) || parseDests() ||
      (accept("if") && parseSource(instruction.guard, RegisterFile::Predicate)))
    return failure();
  if (accept("else") && parser.parseCommaSeparatedList([&] {
        ++properties.numTied;
        return parseValue(RegisterFile::General);
      }))
    return failure();
  properties.unlikely = accept("unlikely");
  return failure(parseSuccessors() ||
                 (accept("object") && parser.parseInteger(properties.object)) ||
                 parseControl() ||
                 parser.parseOptionalAttrDictWithKeyword(state.attributes));
}

ParseResult Inst::parse(OpAsmParser &parser, OperationState &state) {
  return InstParser(parser, state).parse();
}

//===- Operands.cpp - Parsing, reading and writing operands ---------------===//

#include "FunctionImporter.h"

using namespace ptxopt;
using namespace ptxopt::ptx;

static constexpr unsigned maxOperands = 256;

/// The element that a suffix such as `x` or `r` picks from a vector.
static std::optional<unsigned> getElementIndex(StringRef suffix) {
  size_t at = StringRef("xyzwrgba").find(suffix);
  if (suffix.size() != 1 || at == StringRef::npos)
    return std::nullopt;
  return at % 4;
}

/// Makes `operand` the special register `base.suffix`, if there is one. A
/// vector of them has three elements, and then a zero.
static bool lookUpSpecial(StringRef base, StringRef suffix, Operand &operand) {
  if (!base.consume_front("%"))
    return false;
  SmallString<32> first;
  std::optional<SpecialRegister> reg =
      lookUpSpecialRegister((base + ".x").toStringRef(first));
  bool isVector = reg.has_value();
  if (!isVector && suffix.empty())
    reg = lookUpSpecialRegister(base);
  std::optional<unsigned> element =
      suffix.empty() ? 0 : getElementIndex(suffix);
  if (!reg || !element)
    return false;
  operand.numElements = isVector && suffix.empty() ? 4 : 0;
  operand.kind = element == 3u ? Operand::Constant : Operand::Special;
  operand.index = unsigned(*reg) + *element;
  return true;
}

ParseResult FunctionImporter::mismatch(const Operand &operand) {
  return error("Arguments mismatch for instruction '" + name.text + "' at '" +
               operand.token.text + "'");
}

ParseResult FunctionImporter::parseName(Operand &operand) {
  operand.token = lexer.take();
  StringRef text = operand.token.text;
  auto [base, suffix] = text.split('.');
  unsigned member = 0;
  Symbol *symbol = operand.symbol = scopes.find(base, member);
  if (!symbol) {
    if (text == "_") {
      operand.kind = Operand::Sink;
    } else if (text == "generic" && !operand.isGeneric && lexer.consume("(")) {
      operand.isGeneric = true;
      return failure(parseName(operand) || lexer.expect(")"));
    } else if (!lookUpSpecial(base, suffix, operand)) {
      return lexer.error(operand.token, "Unknown symbol '" + text + "'");
    }
    return success();
  }

  const Declaration &declaration = symbol->declaration;
  operand.selector = suffix;
  if (!symbol->isRegister()) {
    operand.kind = Operand::Variable;
    operand.isElement = lexer.consume("[");
    return failure(operand.isElement &&
                   (parseIndex(operand) || lexer.expect("]")));
  }
  operand.kind = Operand::Register;
  operand.index = symbol->index;
  if (symbol->kind == Symbol::RegisterRange) {
    auto [entry, isNew] = symbol->members.try_emplace(member);
    if (isNew)
      entry->second = builder.addRegisters(declaration.vectorSize,
                                           getValueWidth(declaration.type));
    operand.index = entry->second;
  }
  if (declaration.vectorSize > 1) {
    std::optional<unsigned> element = getElementIndex(suffix);
    operand.numElements = suffix.empty() ? declaration.vectorSize : 0;
    if (element && *element < declaration.vectorSize) {
      operand.index += *element;
      operand.selector = {};
    }
  }
  return success();
}

/// An index is a constant, or a register plus one.
ParseResult FunctionImporter::parseIndex(Operand &array) {
  uint64_t size = array.symbol->declaration.getElementSize();
  unsigned member;
  const Symbol *symbol = scopes.find(lexer.peek().text, member);
  if (!symbol || !symbol->isRegister()) {
    uint64_t element = 0;
    ParseResult result = parseInteger(lexer, element);
    array.offset = element * size;
    return result;
  }
  Operand operand;
  if (parseOperand(operand))
    return failure();
  Value index = read(operand, {0, TypeKind::Signed});
  if (!index)
    return failure();
  if (getWidth(index) == 1 || getWidth(index) > 64)
    return mismatch(operand);
  array.displacement =
      builder.value(Opcode::Mul, {Mod::Lo, Mod::S64},
                    {builder.resize(index, 64), builder.getConstant(64, size)});
  return success();
}

ParseResult FunctionImporter::parseOperand(Operand &operand) {
  operand.token = lexer.peek();
  if (lexer.at(Token::Punctuation) && lexer.isWordNext()) {
    operand.isInverted = lexer.consume("!");
    operand.isNegated = lexer.consume("-");
  }
  if (!lexer.at(Token::Word) || lexer.at("WARP_SZ"))
    return parseExpression(lexer, operand.literal);
  return failure(parseName(operand) || parseOffset(lexer, operand.offset));
}

/// Appends one argument, or two for `[map, {coordinates}]`. A sampler between
/// those is the second operand of the first.
ParseResult FunctionImporter::parseArgument() {
  auto parseElement = [&]() -> ParseResult {
    auto &operands = arguments.back().operands;
    if (arguments.size() + operands.size() > maxOperands)
      return error("Too many operands");
    if (parseOperand(operands.emplace_back()))
      return failure();
    unsigned count = std::exchange(operands.back().numElements, 0);
    if (!count)
      return success();
    if (arguments.back().kind == Argument::Scalar)
      arguments.back().kind = Argument::Vector;
    while (--count) {
      operands.push_back(operands.back());
      ++operands.back().index;
    }
    if (operands.back().kind == Operand::Special)
      operands.back().kind = Operand::Constant;
    return success();
  };
  auto parseElements = [&](Argument::Kind scalar,
                           Argument::Kind vector) -> ParseResult {
    bool isBraced = lexer.consume("{");
    arguments.emplace_back().kind = isBraced ? vector : scalar;
    return failure(isBraced ? lexer.parseList(parseElement) || lexer.expect("}")
                            : failed(parseElement()));
  };

  if (!lexer.consume("["))
    return parseElements(Argument::Scalar, Argument::Vector);
  arguments.emplace_back().kind = Argument::Address;
  if (parseElement())
    return failure();
  if (!lexer.consume(",")) {
    ParseResult closed = lexer.expect("]");
    arguments.back().isUnified = lexer.consume(".unified");
    return closed;
  }
  if (parseElements(Argument::Coordinates, Argument::Coordinates))
    return failure();
  if (file.hasSeparateSamplers && lexer.consume(",")) {
    Argument sampler = arguments.pop_back_val();
    arguments.back().operands.append(sampler.operands);
    if (parseElements(Argument::Coordinates, Argument::Coordinates))
      return failure();
  }
  return lexer.expect("]");
}

ParseResult FunctionImporter::parseArguments() {
  arguments.clear();
  if (lexer.at(";"))
    return success();
  return lexer.parseList([&]() -> ParseResult {
    if (parseArgument())
      return failure();
    if (arguments.size() > 1 || !lexer.consume("|"))
      return success();
    if (parseArgument())
      return failure();
    arguments[1].followsBar = true;
    return success();
  });
}

ParseResult FunctionImporter::checkRegister(const Operand &operand,
                                            OperandType type) {
  OperandType actual = OperandType::get(operand.symbol->declaration.type);
  auto isFloat = [](OperandType of) { return of.kind == TypeKind::Float; };
  bool isUntyped = actual.kind == TypeKind::Bits || type.kind == TypeKind::Bits;
  bool mayBeWider = type.isRelaxed && (isUntyped || !isFloat(actual));
  if ((type.width && actual.width != type.width &&
       !(mayBeWider && actual.width > type.width)) ||
      (!isUntyped && isFloat(actual) != isFloat(type)))
    return mismatch(operand);
  return success();
}

Value FunctionImporter::getAddressOf(Symbol &symbol, unsigned width) {
  switch (symbol.kind) {
  case Symbol::Global:
  case Symbol::Function:
    return builder.address(width, SymbolRefAttr::get(symbol.op));
  case Symbol::KernelParameter:
    return builder.param(width, symbol.index);
  case Symbol::Local:
    if (!symbol.address)
      symbol.address = builder.atEntry().local(
          symbol.declaration.getSize(), symbol.declaration.getAlignment());
    return builder.resize(symbol.address, width);
  default:
    hasMovedResultLate |=
        symbol.isResult && symbol.isTouched && !symbol.address;
    if (symbol.address || symbol.isInput || symbol.isResult)
      return builder.resize(spillParameter(symbol), width);
    (void)error("Cannot take the address of '" + symbol.declaration.name.text +
                "'");
    return nullptr;
  }
}

/// The space that the address of `symbol` is in.
static Mod getAddressSpace(const Symbol &symbol) {
  return symbol.kind == Symbol::Parameter ? Mod::Local
                                          : symbol.declaration.space;
}

Value FunctionImporter::toGeneric(Value address, const Symbol &symbol) {
  if (!address || symbol.kind == Symbol::Function ||
      isReference(symbol.declaration.space))
    return address;
  return builder.value(Opcode::Cvta, {getAddressSpace(symbol), Mod::U64},
                       {address});
}

Value FunctionImporter::read(const Operand &operand, OperandType type) {
  auto fail = [&] { return (void)mismatch(operand), Value(); };
  if (!operand.selector.empty() || operand.isNegated || operand.numElements)
    return fail();
  unsigned width = type.getValueWidth();
  Value value;
  switch (operand.kind) {
  case Operand::Register:
    if (checkRegister(operand, type))
      return nullptr;
    value = builder.read(operand.index);
    break;
  case Operand::Special:
    value = builder.special(SpecialRegister(operand.index));
    if ((width == 1) != (getWidth(value) == 1) || type.kind == TypeKind::Float)
      return fail();
    break;
  case Operand::Constant: {
    width = width ? width : 32;
    std::optional<uint64_t> bits = operand.literal.convert(type.kind, width);
    if (!bits)
      return fail();
    value = builder.getConstant(width, *bits);
    break;
  }
  case Operand::Variable:
    width = width ? width : 64;
    if ((width != 64 && (width != 32 || operand.isGeneric)) ||
        type.kind == TypeKind::Float)
      return fail();
    value = getAddressOf(*operand.symbol, width);
    if (operand.isGeneric)
      value = toGeneric(value, *operand.symbol);
    if (!value)
      return nullptr;
    if (operand.displacement)
      value =
          builder.value(Opcode::Add, {getScalarType(TypeKind::Signed, width)},
                        {value, builder.resize(operand.displacement, width)});
    break;
  case Operand::Sink:
    return fail();
  }

  if (width)
    value = builder.resize(value, width);
  width = getWidth(value);
  if (operand.isInverted)
    return width == 1 ? builder.value(Opcode::Not, {Mod::Pred}, {value})
                      : fail();
  if (!operand.offset)
    return value;
  if (width == 1 || width == 128 || type.kind == TypeKind::Float)
    return fail();
  return builder.value(Opcode::Add, {getScalarType(TypeKind::Signed, width)},
                       {value, builder.getConstant(width, operand.offset)});
}

Value FunctionImporter::readAddress(const Operand &operand, bool isTensorMap,
                                    const Modifiers &modifiers,
                                    int32_t &offset) {
  Operand base = operand;
  offset = llvm::isInt<32>(base.offset) ? std::exchange(base.offset, 0) : 0;
  Mod space = isTensorMap ? Mod::None : modifiers.get(Field::Space);
  bool mayBeShort =
      space != Mod::None &&
      (space != Mod::Global || modifiers.get(Field::Space, 1) != Mod::None);
  unsigned width = base.kind == Operand::Register ? 0 : 64;
  if (base.kind == Operand::Variable) {
    Mod own = getAddressSpace(*base.symbol);
    base.isGeneric = space == Mod::None;
    if (!base.isGeneric && !modifiers.has(own) &&
        !(own == Mod::Shared && modifiers.has(Mod::SharedCluster)))
      return (void)error("State space mismatch between instruction '" +
                         name.text + "' and '" + base.token.text + "'"),
             Value();
    if (!base.isGeneric && own == Mod::Shared)
      width = 32;
  }
  Value value = read(base, {width, TypeKind::Unsigned});
  if (!value || getWidth(value) == 64 || (getWidth(value) == 32 && mayBeShort))
    return value;
  if (getWidth(value) == 16 && mayBeShort)
    return builder.resize(value, 32);
  return (void)mismatch(operand), Value();
}

void FunctionImporter::assign(unsigned reg, Value value) {
  if (guard) {
    Value old = builder.read(reg);
    value = isGuardInverted ? builder.select(guard, old, value)
                            : builder.select(guard, value, old);
  }
  builder.write(reg, value);
}

ParseResult FunctionImporter::write(const Operand &operand, OperandType type,
                                    Value value) {
  if (operand.kind == Operand::Sink)
    return success();
  if (operand.kind != Operand::Register || operand.offset ||
      operand.isInverted || operand.isNegated || !operand.selector.empty())
    return mismatch(operand);
  if (checkRegister(operand, type))
    return failure();
  assign(operand.index,
         builder.resize(value, getValueWidth(operand.symbol->declaration.type),
                        type.kind == TypeKind::Signed));
  return success();
}

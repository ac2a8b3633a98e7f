//===- Initializers.cpp - Parsing the initial values of variables ---------===//

#include "Declarations.h"
#include "Expression.h"
#include "llvm/ADT/StringSwitch.h"

using namespace ptxopt;
using namespace ptxopt::ptx;

static constexpr uint64_t maxInitializedBytes = 1 << 30;
static constexpr unsigned addressBytes = 8;

namespace {
class InitializerParser {
public:
  InitializerParser(Lexer &lexer, const Scopes &scopes,
                    Declaration &declaration)
      : lexer(lexer), scopes(scopes), declaration(declaration),
        builder(lexer.getContext()) {}

  ParseResult parse(GlobalOp global);

private:
  ParseResult parseLevel(ArrayRef<uint64_t> extents, uint64_t offset,
                         uint64_t &count);
  ParseResult parseScalar(uint64_t offset);
  ParseResult parseAddress(NamedAttrList &address);
  ParseResult parseAddressElement(uint64_t offset);
  ParseResult parseAddressByte(uint64_t offset, uint64_t mask);
  void relocate(NamedAttrList address, uint64_t offset,
                std::optional<unsigned> byte = std::nullopt);
  unsigned getScalarSize() const { return getBitWidth(declaration.type) / 8; }

  Lexer &lexer;
  const Scopes &scopes;
  Declaration &declaration;
  Builder builder;
  std::vector<int8_t> data;
  SmallVector<Attribute> relocations;
  /// The last relocations put the first bytes of this address, in order.
  NamedAttrList partialAddress;
  unsigned numPartialBytes = 0;
  uint64_t partialStart = 0;
};
} // namespace

ParseResult InitializerParser::parseAddress(NamedAttrList &address) {
  bool isGeneric = lexer.consume("generic");
  Token name;
  int64_t addend = 0;
  if ((isGeneric && lexer.expect("(")) || lexer.expect(Token::Word, name) ||
      (isGeneric && lexer.expect(")")) || parseOffset(lexer, addend))
    return failure();
  const Symbol *symbol = scopes.find(name.text);
  if (!symbol || !symbol->op || symbol->declaration.space == Mod::Shared ||
      symbol->declaration.space == Mod::Local)
    return lexer.error(name, "'" + name.text + "' has no constant address");
  address.append("addend", builder.getI64IntegerAttr(addend));
  // As with ptxas, a reference has only a generic address.
  if ((isGeneric && symbol->kind == Symbol::Global) ||
      isReference(symbol->declaration.space))
    address.append("generic", builder.getUnitAttr());
  address.append("symbol", SymbolRefAttr::get(symbol->op));
  return success();
}

void InitializerParser::relocate(NamedAttrList address, uint64_t offset,
                                 std::optional<unsigned> byte) {
  address.append("at", builder.getI64IntegerAttr(offset));
  if (byte)
    address.append("byte", builder.getI64IntegerAttr(*byte));
  relocations.push_back(address.getDictionary(lexer.getContext()));
}

ParseResult InitializerParser::parseAddressElement(uint64_t offset) {
  unsigned size = getScalarSize();
  if (size != 4 && size != addressBytes)
    return lexer.error(lexer.peek(),
                       "An address needs a 32-bit or 64-bit element");
  NamedAttrList address;
  if (parseAddress(address))
    return failure();
  if (size == addressBytes)
    return relocate(address, offset), success();
  for (unsigned byte = 0; byte < size; ++byte)
    relocate(address, offset + byte, byte);
  return success();
}

/// `0xFF00(name)` is one byte of an address. All eight in order become one
/// relocation.
ParseResult InitializerParser::parseAddressByte(uint64_t offset,
                                                uint64_t mask) {
  unsigned byte = llvm::countr_zero(mask) / 8 % addressBytes;
  if (mask != uint64_t(0xFF) << 8 * byte)
    return lexer.error(lexer.peek(),
                       "The mask of an address must pick one byte");
  NamedAttrList address;
  if (parseAddress(address) || lexer.expect(")"))
    return failure();
  relocate(address, offset, byte);

  if (byte == 0) {
    partialAddress = address;
    partialStart = offset;
    numPartialBytes = 0;
  }
  if (byte == numPartialBytes && offset == partialStart + byte &&
      address == partialAddress)
    ++numPartialBytes;
  if (byte == addressBytes - 1 &&
      std::exchange(numPartialBytes, 0) == addressBytes) {
    relocations.pop_back_n(addressBytes);
    relocate(address, partialStart);
  }
  return success();
}

ParseResult InitializerParser::parseScalar(uint64_t offset) {
  Token place = lexer.peek();
  unsigned size = getScalarSize();
  data.resize(offset + size);
  if (lexer.at(Token::Word) && !lexer.at("WARP_SZ"))
    return parseAddressElement(offset);

  Literal literal;
  if (parseExpression(lexer, literal))
    return failure();
  if (size == 1 && lexer.consume("(")) {
    uint64_t mask = literal.bits;
    if (lexer.at(Token::Word))
      return parseAddressByte(offset, mask);
    if (parseInteger(lexer, literal.bits) || lexer.expect(")"))
      return failure();
    literal.bits = (literal.bits & mask) >> llvm::countr_zero(mask) % 64;
  }
  std::optional<uint64_t> bits =
      literal.convert(getInfo(declaration.type).kind, size * 8);
  if (!bits)
    return lexer.error(place, "Initial value type mismatch");
  for (unsigned byte = 0; byte < std::min(size, 8u); ++byte)
    data[offset + byte] = *bits >> 8 * byte;
  return success();
}

/// Parses the elements of the outermost of `extents`, and counts them.
ParseResult InitializerParser::parseLevel(ArrayRef<uint64_t> extents,
                                          uint64_t offset, uint64_t &count) {
  if (extents.empty())
    return parseScalar(offset);
  uint64_t stride = getScalarSize();
  for (uint64_t extent : extents.drop_front())
    stride = llvm::SaturatingMultiply(stride, extent);
  auto parseElement = [&]() -> ParseResult {
    uint64_t at = offset + count * stride, inner = 0;
    if (count++ == extents[0] || stride > maxInitializedBytes - at)
      return lexer.error(lexer.peek(), "Too many initial values");
    return parseLevel(extents.drop_front(), at, inner);
  };
  return failure(lexer.expect("{") || lexer.parseListUntil("}", parseElement));
}

ParseResult InitializerParser::parse(GlobalOp global) {
  auto extents = declaration.dimensions;
  bool isOpen = !extents.empty() && extents[0] == 0;
  if (isOpen)
    extents[0] = maxInitializedBytes;
  if (declaration.vectorSize > 1)
    extents.push_back(declaration.vectorSize);
  uint64_t count = 0;
  if (checkSize(lexer, declaration, maxInitializedBytes) ||
      parseLevel(extents, 0, count))
    return failure();
  if (isOpen)
    declaration.dimensions[0] = count;
  global.setSize(declaration.getSize());
  global.setData(data);
  if (!relocations.empty())
    global.setRelocationsAttr(builder.getArrayAttr(relocations));
  return checkSize(lexer, declaration);
}

ParseResult ptx::parseInitializer(Lexer &lexer, const Scopes &scopes,
                                  Declaration &declaration, GlobalOp global) {
  return InitializerParser(lexer, scopes, declaration).parse(global);
}

//===----------------------------------------------------------------------===//
// References
//===----------------------------------------------------------------------===//

static ParseResult parseFieldValue(Lexer &lexer, uint64_t &value) {
  if (!lexer.at(Token::Word))
    return parseInteger(lexer, value);
  Token word = lexer.take();
  std::optional<uint64_t> known =
      llvm::StringSwitch<std::optional<uint64_t>>(word.text)
          .Cases({"nearest", "wrap"}, 0)
          .Cases({"linear", "mirror"}, 1)
          .Case("clamp_ogl", 2)
          .Case("clamp_to_edge", 3)
          .Case("clamp_to_border", 4)
          .Default(std::nullopt);
  if (!known)
    return lexer.error(word,
                       "'" + word.text + "' is no filter or address mode");
  value = *known;
  return success();
}

/// As with ptxas, only a sampler's fields reach the cubin. The host sets the
/// others when it binds the reference.
ParseResult ptx::parseReferenceFields(Lexer &lexer, GlobalOp reference) {
  static constexpr StringRef samplerFields[] = {"addr_mode_0", "addr_mode_1",
                                                "addr_mode_2", "filter_mode",
                                                "force_unnormalized_coords"};
  bool isSampler = reference.getStateSpace() == Mod::Samplerref;
  SmallVector<int8_t> modes(std::size(samplerFields), -1);
  auto parseField = [&]() -> ParseResult {
    Token field;
    uint64_t value = 0;
    if (lexer.expect(Token::Word, field) || lexer.expect("=") ||
        parseFieldValue(lexer, value))
      return failure();
    if (!isSampler)
      return success();
    size_t index = llvm::find(samplerFields, field.text) - samplerFields;
    if (index == modes.size())
      return lexer.error(field, "A sampler has no field '" + field.text + "'");
    if (value > (field.text.starts_with("addr_mode") ? 4 : 1))
      return lexer.error(field,
                         "The value of '" + field.text + "' is out of range");
    modes[index] = value;
    return success();
  };
  if (lexer.expect("{") || lexer.parseListUntil("}", parseField))
    return failure();
  if (isSampler) {
    reference.setSize(modes.size());
    reference.setData(modes);
  }
  return success();
}

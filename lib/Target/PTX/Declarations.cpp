//===- Declarations.cpp - Parsing variables and signatures ----------------===//

#include "Declarations.h"
#include "Expression.h"
#include "PtxOpt/Support/ABI.h"
#include "PtxOpt/Support/Setting.h"

using namespace ptxopt;
using namespace ptxopt::ptx;

static constexpr uint64_t maxAlignment = 1 << 24;
/// Bounds the padding between the arguments of a call.
static constexpr uint64_t maxPassedAlignment = 128;
static constexpr unsigned maxDimensions = 64;
static constexpr unsigned maxNumberedNames = 4096;

static uint64_t getSizeLimit(Mod space) {
  switch (space) {
  case Mod::Shared:
    return setting::maxSharedBytes;
  case Mod::Const:
    return 64 << 10;
  case Mod::Local:
    return 512 << 10;
  case Mod::Global:
    return uint64_t(1) << 40;
  default:
    return maxParameterBytes;
  }
}

ParseResult ptx::checkSize(Lexer &lexer, const Declaration &declaration,
                           uint64_t limit) {
  limit = std::min(limit, getSizeLimit(declaration.space));
  if (declaration.getSize() <= limit)
    return success();
  return lexer.error(declaration.name, "'" + declaration.name.text +
                                           "' is larger than the limit of " +
                                           Twine(limit) + " bytes");
}

std::optional<Mod> ptx::getDeclaredSpace(const Token &token) {
  if (token.kind != Token::Directive)
    return std::nullopt;
  if (token.text == ".reg")
    return Mod::None;
  Mod space = lookUpMod(token.text.drop_front());
  return isIn(space, Field::Space) ? std::optional(space) : std::nullopt;
}

static ParseResult parseAlignment(Lexer &lexer, uint64_t &alignment) {
  Token place = lexer.peek();
  if (parseIntegerLiteral(lexer, alignment))
    return failure();
  if (!llvm::isPowerOf2_64(alignment) || alignment > maxAlignment)
    return lexer.error(place, "Alignment must be a power of two, at most " +
                                  Twine(maxAlignment));
  return success();
}

ParseResult ptx::parseUnified(Lexer &lexer, DenseI64ArrayAttr &uuid) {
  uint64_t upper, lower;
  if (lexer.expect(".unified") || lexer.expect("(") ||
      parseIntegerLiteral(lexer, upper) || lexer.expect(",") ||
      parseIntegerLiteral(lexer, lower) || lexer.expect(")"))
    return failure();
  uuid = DenseI64ArrayAttr::get(lexer.getContext(),
                                {int64_t(upper), int64_t(lower)});
  return success();
}

static ParseResult parseAttributes(Lexer &lexer, Declaration &declaration) {
  auto parseAttribute = [&]() -> ParseResult {
    if (lexer.at(".unified"))
      return declaration.space == Mod::Global
                 ? parseUnified(lexer, declaration.uuid)
                 : lexer.error(lexer.peek(),
                               "Only a .global variable can be '.unified'");
    declaration.isManaged = true;
    return lexer.expect(".managed");
  };
  return failure(lexer.expect("(") || lexer.parseList(parseAttribute) ||
                 lexer.expect(")"));
}

/// Parses the space, alignment, attributes and type that come before a name.
static ParseResult parseQualifiers(Lexer &lexer, Declaration &declaration) {
  std::optional<Mod> space = getDeclaredSpace(lexer.peek());
  if (!space)
    return lexer.unexpected("a state space");
  lexer.take();
  declaration.space = *space;

  // After `.ptr`, a space and an alignment describe what is pointed to.
  uint64_t pointeeAlignment, *alignment = &declaration.alignment;
  while (lexer.at(Token::Directive)) {
    Token token = lexer.take();
    Mod mod = lookUpMod(token.text.drop_front());
    if (token.text == ".align") {
      if (parseAlignment(lexer, *alignment))
        return failure();
    } else if (token.text == ".attribute") {
      if (parseAttributes(lexer, declaration))
        return failure();
    } else if (token.text == ".ptr") {
      alignment = &pointeeAlignment;
      if (getDeclaredSpace(lexer.peek()))
        lexer.take();
    } else if (isReference(mod) &&
               (*space == Mod::Global || *space == Mod::Param) &&
               declaration.type == Mod::None) {
      declaration.space = mod;
      declaration.alignment = 1;
      return success();
    } else if (isIn(mod, Field::Vector)) {
      declaration.vectorSize = Modifiers{mod}.getVectorSize();
    } else if (isIn(mod, Field::Type) && declaration.type == Mod::None &&
               (mod == Mod::Pred
                    ? *space == Mod::None
                    : getBitWidth(mod) % 8 == 0 && getBitWidth(mod) <= 128)) {
      declaration.type = mod;
    } else {
      return lexer.error(token, "'" + token.text +
                                    "' is not supported in this declaration");
    }
  }
  return declaration.type == Mod::None ? lexer.unexpected("a type") : success();
}

/// Parses a name with its count or dimensions, and holds it to the limits.
static ParseResult parseDeclarator(Lexer &lexer, Declaration &declaration) {
  if (lexer.expect(Token::Word, declaration.name))
    return failure();
  if (declaration.name.text.contains('.'))
    return lexer.error(declaration.name, "A name cannot hold a dot");
  if (isReference(declaration.space) && lexer.at("["))
    return lexer.error(declaration.name, "A reference cannot be an array");
  if (isReference(declaration.space))
    return success();
  if (declaration.space == Mod::None)
    return failure(lexer.consume("<") &&
                   (parseIntegerLiteral(lexer, declaration.count.emplace()) ||
                    lexer.expect(">")));
  while (declaration.dimensions.size() < maxDimensions && lexer.consume("[")) {
    bool isOpen = declaration.dimensions.empty() && lexer.at("]");
    declaration.isUnsized |= isOpen;
    uint64_t &dimension = declaration.dimensions.emplace_back();
    if ((!isOpen && parseInteger(lexer, dimension)) || lexer.expect("]"))
      return failure();
  }
  return checkSize(lexer, declaration);
}

ParseResult ptx::parseNumberedNames(Lexer &lexer, const Token &name,
                                    SmallVectorImpl<Token> &names) {
  if (!lexer.consume("<"))
    return names.push_back(name), success();
  uint64_t count;
  if (parseIntegerLiteral(lexer, count) || lexer.expect(">"))
    return failure();
  if (count == 0 || count > maxNumberedNames)
    return lexer.error(name, "The count of these names must be from 1 to " +
                                 Twine(maxNumberedNames));
  for (unsigned number = 0; number < count; ++number)
    names.emplace_back(name).text =
        StringAttr::get(lexer.getContext(), name.text + Twine(number));
  return success();
}

ParseResult
ptx::parseDeclarations(Lexer &lexer,
                       function_ref<ParseResult(const Declaration &)> declare) {
  Declaration qualifiers;
  auto parseVariable = [&]() -> ParseResult {
    Declaration declaration = qualifiers;
    SmallVector<Token, 1> names;
    if (parseDeclarator(lexer, declaration) ||
        parseNumberedNames(lexer, declaration.name, names))
      return failure();
    for (const Token &name : names) {
      declaration.name = name;
      if (declare(declaration))
        return failure();
    }
    return success();
  };
  return failure(parseQualifiers(lexer, qualifiers) ||
                 lexer.parseList(parseVariable) || lexer.expect(";"));
}

namespace {
enum class ListKind : uint8_t { Results, Inputs, KernelParameters };
} // namespace

/// Parses a list whose `(` has been taken.
static ParseResult parseParameters(Lexer &lexer,
                                   SmallVectorImpl<Declaration> &list,
                                   ListKind kind) {
  uint64_t bytes = 0;
  return lexer.parseListUntil(")", [&]() -> ParseResult {
    Declaration &parameter = list.emplace_back();
    bool isParam = lexer.at(".param");
    if (parseQualifiers(lexer, parameter) || parseDeclarator(lexer, parameter))
      return failure();
    if (isReference(parameter.space) && kind != ListKind::KernelParameters)
      return lexer.error(parameter.name,
                         "Only a kernel can take a reference as a parameter");
    bool isOneRegister =
        parameter.space == Mod::None && !parameter.count &&
        (parameter.type != Mod::Pred || parameter.vectorSize == 1);
    if (!isParam && !isOneRegister)
      return lexer.error(parameter.name,
                         "A parameter must be a .param or one .reg");
    if (parameter.isUnsized && (kind != ListKind::Inputs || !lexer.at(")")))
      return lexer.error(
          parameter.name,
          "Only the last input of a device function can be an unsized array");
    if ((bytes += parameter.getSize()) > maxParameterBytes)
      return lexer.error(parameter.name, "Parameters take more than " +
                                             Twine(maxParameterBytes) +
                                             " bytes");
    return success();
  });
}

/// The byte at which a call passes each parameter, counting through the
/// registers and on into the stack. As in ptxas's relocatable code, each takes
/// the first aligned run of free registers that holds all of it, if any does.
/// Only in an object does the stack have to be laid out as by ptxas too.
static SmallVector<unsigned> placeParameters(ArrayRef<Declaration> parameters,
                                             unsigned firstRegister,
                                             bool isRelocatable) {
  SmallVector<unsigned> places;
  uint64_t taken = llvm::maskTrailingOnes<uint64_t>(firstRegister);
  uint64_t stackBytes = 0;
  for (const Declaration &parameter : parameters) {
    uint64_t numWords = llvm::divideCeil(parameter.getSize(), 4);
    uint64_t step = std::clamp<uint64_t>(parameter.getAlignment() / 4, 1, 4);
    auto getRun = [&](unsigned first) {
      return llvm::maskTrailingOnes<uint64_t>(numWords) << first;
    };
    unsigned first = 0;
    while (first + numWords <= numArgumentRegisters && taken & getRun(first))
      first += step;
    if (first + numWords <= numArgumentRegisters &&
        !(isRelocatable && parameter.isUnsized)) {
      taken |= getRun(first);
      places.push_back(4 * first);
      continue;
    }
    // A `.reg` is read and written as whole words, and ptxas starts every
    // parameter at one.
    uint64_t unit = parameter.space == Mod::Param && !isRelocatable ? 1 : 4;
    stackBytes =
        llvm::alignTo(stackBytes, std::clamp(parameter.getAlignment(), unit,
                                             maxPassedAlignment));
    places.push_back(4 * numArgumentRegisters + stackBytes);
    stackBytes += llvm::alignTo(parameter.getSize(), unit);
  }
  return places;
}

/// The inputs of a device function: the words of a call from `firstWord` on,
/// padding included, with each 64-bit piece as one.
static SmallVector<Type> getInputs(Builder builder,
                                   MutableArrayRef<Declaration> parameters,
                                   unsigned firstWord, bool isRelocatable) {
  SmallVector<unsigned> places =
      placeParameters(parameters, firstWord, isRelocatable);
  SmallVector<unsigned> widths;
  for (auto [parameter, place] : llvm::zip_equal(parameters, places)) {
    size_t end = llvm::divideCeil(place + parameter.getSize(), 4);
    widths.resize(std::max(widths.size(), end), 32);
    std::fill(widths.begin() + place / 4, widths.begin() + end,
              parameter.getPieceWidth());
  }
  SmallVector<Type> inputs;
  SmallVector<unsigned> inputOfWord(widths.size() + 1);
  for (size_t word = firstWord; word < widths.size();
       word += widths[word] / 32) {
    inputOfWord[word] = inputs.size();
    inputs.push_back(builder.getIntegerType(widths[word]));
  }
  for (auto [parameter, place] : llvm::zip_equal(parameters, places)) {
    parameter.firstInput = inputOfWord[place / 4];
    parameter.skippedBytes = place % 4;
  }
  return inputs;
}

/// The letters are those of ptxas's objects.
std::string Signature::getPrototype() const {
  std::string prototype = results.empty() ? "#v" : "#";
  for (const Declaration &each :
       llvm::concat<const Declaration>(results, parameters)) {
    unsigned sizeIndex = llvm::Log2_64(each.getElementSize());
    bool isScalarFloat = each.vectorSize == 1 &&
                         (each.type == Mod::F32 || each.type == Mod::F64);
    prototype +=
        isScalarFloat ? "fd"[sizeIndex - 2] : "bhilx"[std::min(sizeIndex, 4u)];
    if (!each.dimensions.empty())
      prototype += std::to_string(each.getSize() / each.getElementSize());
  }
  return prototype;
}

ParseResult ptx::parseSignature(Lexer &lexer, Token &name, Signature &signature,
                                bool isKernel, bool isRelocatable) {
  if ((!isKernel && lexer.consume("(") &&
       parseParameters(lexer, signature.results, ListKind::Results)) ||
      lexer.expect(Token::Word, name) ||
      (lexer.consume("(") &&
       parseParameters(lexer, signature.parameters,
                       isKernel ? ListKind::KernelParameters
                                : ListKind::Inputs)))
    return failure();
  Builder builder(lexer.getContext());
  SmallVector<Type> inputs, results;
  unsigned numResultWords = 0;
  for (const Declaration &result : signature.results) {
    results.append(result.getNumPieces(),
                   builder.getIntegerType(result.getPieceWidth()));
    numResultWords += llvm::divideCeil(result.getSize(), 4);
  }
  if (!isKernel)
    inputs =
        getInputs(builder, signature.parameters,
                  /*firstWord=*/returnsInMemory(numResultWords), isRelocatable);
  if (signature.endsInUnsizedArray()) {
    signature.parameters.back().firstInput = inputs.size();
    inputs.push_back(builder.getI64Type());
    signature.isVariadic = isRelocatable;
  }
  signature.type = builder.getFunctionType(inputs, results);
  return success();
}

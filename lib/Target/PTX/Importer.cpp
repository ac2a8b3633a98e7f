//===- Importer.cpp - What may stand both in and outside a body -----------===//

#include "Importer.h"
#include "Declarations.h"
#include "Expression.h"
#include "PtxOpt/Support/Setting.h"
#include "PtxOpt/Support/Unified.h"

using namespace ptxopt;
using namespace ptxopt::ptx;

Symbol *Importer::declare(Symbol::Kind kind, const Declaration &declaration) {
  Symbol *symbol = scopes.declare(kind, declaration);
  if (!symbol)
    (void)lexer.error(declaration.name, "Duplicate definition of '" +
                                            declaration.name.text + "'");
  return symbol;
}

StringRef Importer::parseLinkage() {
  if (lexer.consume(".common"))
    return "weak";
  if (lexer.at(".visible") || lexer.at(".extern") || lexer.at(".weak"))
    return lexer.take().text.drop_front();
  return {};
}

ParseResult Importer::markUnified(Operation *op, const Token &name,
                                  DenseI64ArrayAttr uuid) {
  if (!uuid)
    return success();
  if (!file.options.isRelocatable)
    return lexer.error(name, "'.unified' needs the option --compile-only");
  op->setAttr(unifiedName, uuid);
  return success();
}

ParseResult Importer::parseGlobal(Declaration declaration, StringRef linkage,
                                  StringRef symbolName) {
  Token name = declaration.name;
  bool isExtern = linkage == "extern";
  if (declaration.space == Mod::Samplerref && !file.hasSeparateSamplers)
    return lexer.error(name, "A .samplerref needs .target texmode_independent");
  GlobalOp global = globals.lookup(symbolName);
  if (global && !canRedeclare(global, declaration.space, isExtern))
    return lexer.error(name, "Duplicate definition of '" + name.text + "'");

  Symbol *symbol = scopes.find(name.text);
  if (!global || !symbol || symbol->op != global)
    symbol = declare(Symbol::Global, declaration);
  if (!symbol)
    return failure();
  bool repeatsDeclaration = global && isExtern;
  if (!global) {
    global = GlobalOp::create(symbolBuilder, lexer.getLocation(name),
                              symbolName, declaration.space, 0, 1);
    globals[global.getSymName()] = global;
  }
  symbol->op = global;
  if (markUnified(global, name, declaration.uuid))
    return failure();
  if (repeatsDeclaration)
    return success();

  global.setSize(declaration.getSize());
  global.setAlignment(declaration.getAlignment());
  global.setLinkage(linkage.empty() ? std::nullopt : std::optional(linkage));
  global.setManaged(declaration.isManaged);
  if (!lexer.consume("="))
    return success();
  if (isExtern || declaration.space == Mod::Shared ||
      declaration.space == Mod::Local)
    return lexer.error(name,
                       "'" + name.text + "' cannot have an initial value");
  if (global.isReference())
    return parseReferenceFields(lexer, global);
  if (parseInitializer(lexer, scopes, declaration, global))
    return failure();
  // A table of functions can serve as the prototype of a call.
  if (ArrayAttr relocations = global.getRelocationsAttr()) {
    auto first = cast<DictionaryAttr>(relocations[0]);
    if (const Symbol *target =
            scopes.find(first.getAs<FlatSymbolRefAttr>("symbol").getValue()))
      symbol->signature = target->signature;
  }
  return success();
}

ParseResult Importer::parsePragma(NamedAttrList &settings, bool &isNounroll) {
  auto parseOne = [&]() -> ParseResult {
    Token pragma;
    if (lexer.expect(Token::String, pragma))
      return failure();
    isNounroll |= pragma.text == "nounroll";
    // ptxas takes this only from a kernel that has no dynamic shared memory.
    if (pragma.text == "enable_smem_spilling" &&
        !settings.get(setting::dynamicShared.attribute))
      settings.set(setting::dynamicShared.attribute,
                   symbolBuilder.getI32IntegerAttr(0));
    if (!pragma.text.starts_with(Setting::prefix))
      return success();
    auto [name, digits] = pragma.text.split('=');
    name = name.rtrim();
    int32_t value;
    if (digits.trim().getAsInteger(0, value))
      return lexer.error(pragma, "Expected \"ptxopt.NAME=NUMBER\"");
    if (std::string fault =
            setting::findFault(name.drop_front(Setting::prefix.size()), value);
        !fault.empty())
      return lexer.error(pragma, fault);
    settings.set(name, symbolBuilder.getI32IntegerAttr(value));
    return success();
  };
  return failure(lexer.parseList(parseOne) || lexer.expect(";"));
}

ParseResult Importer::parsePragma(FuncOp function, bool &isNounroll) {
  NamedAttrList settings;
  if (parsePragma(settings, isNounroll))
    return failure();
  for (NamedAttribute setting : settings)
    function->setAttr(setting.getName(), setting.getValue());
  return success();
}

ParseResult Importer::skipFile() {
  Token token;
  uint64_t number;
  if (parseIntegerLiteral(lexer, number) || lexer.expect(Token::String, token))
    return failure();
  // Some compilers give a folder and a name.
  if (lexer.at(Token::String))
    lexer.take();
  while (lexer.consume(","))
    if (parseIntegerLiteral(lexer, number))
      return failure();
  return success();
}

const Signature *Importer::parseSignature(Token &name, bool isKernel) {
  Signature &signature = signatures.emplace_front();
  if (ptx::parseSignature(lexer, name, signature, isKernel,
                          file.options.isRelocatable))
    return nullptr;
  return &signature;
}

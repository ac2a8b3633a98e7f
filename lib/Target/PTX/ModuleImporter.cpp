//===- ModuleImporter.cpp - The top level of a file -----------------------===//

#include "ModuleImporter.h"
#include "Declarations.h"
#include "Expression.h"
#include "FunctionImporter.h"
#include "PtxOpt/Support/ABI.h"
#include "PtxOpt/Support/Setting.h"
#include "PtxOpt/Support/Unified.h"
#include "llvm/ADT/StringExtras.h"

using namespace ptxopt;
using namespace ptxopt::ptx;

ModuleImporter::ModuleImporter(StringRef text, StringAttr fileName,
                               const ImportOptions &options)
    : lexer(text, fileName), options(options), text(text),
      module(ModuleOp::create(lexer.getLocation({}))),
      builder(module->getBodyRegion()) {}

Symbol *ModuleImporter::declare(Symbol::Kind kind,
                                const Declaration &declaration) {
  Symbol *symbol = scopes.declare(kind, declaration);
  if (!symbol)
    (void)lexer.error(declaration.name, "Duplicate definition of '" +
                                            declaration.name.text + "'");
  return symbol;
}

const Spelling *ModuleImporter::getSpelling(const Token &name) {
  if (auto known = spellings.find(name.text); known != spellings.end())
    return &known->second;
  std::string error;
  std::optional<Spelling> spelling = lookUpSpelling(name.text, error);
  if (spelling && (hasArchSpecificTarget ||
                   !getInfo(spelling->opcode).is(InstructionInfo::NeedsSm90a)))
    return &(spellings[name.text] = *spelling);
  if (spelling)
    error = "Instruction '" + name.text.str() + "' needs .target sm_90a";
  (void)lexer.error(name, StringRef(error).take_front(300));
  return nullptr;
}

//===----------------------------------------------------------------------===//
// The header
//===----------------------------------------------------------------------===//

ParseResult ModuleImporter::parseTarget() {
  Token word;
  if (lexer.expect(Token::Word, word))
    return failure();
  if (word.text == "debug" || word.text == "texmode_unified")
    return success();
  if (word.text == "texmode_independent") {
    hasSeparateSamplers = true;
    (*module)->setAttr("ptxopt.separate_samplers", builder.getUnitAttr());
    return success();
  }
  StringRef rest = word.text;
  unsigned number;
  if (!(rest.consume_front("sm_") || rest.consume_front("compute_")) ||
      rest.consumeInteger(10, number))
    return lexer.error(word, "Unsupported .target '" + word.text + "'");
  bool isArchSpecific = number == 90 && rest == "a";
  if (number > 90 || (!rest.empty() && !isArchSpecific) ||
      (isArchSpecific && options.isArchSpecific == false))
    return lexer.error(word,
                       "PTX with .target '" + word.text +
                           "' cannot be compiled for architecture 'sm_90'");
  (*module)->setAttr(
      "ptxopt.target",
      builder.getStringAttr(options.isArchSpecific.value_or(isArchSpecific)
                                ? "sm_90a"
                                : "sm_90"));
  hasArchSpecificTarget = isArchSpecific;
  return success();
}

ParseResult ModuleImporter::parseHeader() {
  Token version;
  if (lexer.expect(".version") || lexer.expect(Token::Number, version))
    return failure();
  auto [majorText, minorText] = version.text.split('.');
  uint16_t major, minor;
  if (majorText.getAsInteger(10, major) || minorText.getAsInteger(10, minor) ||
      major * 10 + minor > newestVersion)
    return lexer.error(version, "Unsupported .version " + version.text +
                                    "; current version is '" +
                                    Twine(newestVersion / 10) + "." +
                                    Twine(newestVersion % 10) + "'");
  do {
    if (lexer.expect(".target") ||
        lexer.parseList([&] { return parseTarget(); }))
      return failure();
  } while (lexer.at(".target"));
  if (lexer.consume(".address_size") && !lexer.consume("64"))
    return lexer.error(lexer.peek(), "sm_90 needs .address_size 64");
  return success();
}

//===----------------------------------------------------------------------===//
// Debugging directives
//===----------------------------------------------------------------------===//

/// `.file` may come after the `.loc`s that refer to it.
void ModuleImporter::findSourceFiles() {
  for (size_t at = 0; (at = text.find(".file", at)) != StringRef::npos;) {
    at += strlen(".file");
    StringRef rest = text.drop_front(at).ltrim();
    uint16_t index;
    if (!rest.consumeInteger(10, index) &&
        (rest = rest.ltrim()).consume_front("\""))
      sourceFiles[index] = builder.getStringAttr(rest.split('"').first);
  }
}

ParseResult ModuleImporter::skipFile() {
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

ParseResult ModuleImporter::parseSourceLocation(LocationAttr &location) {
  using Place = std::array<uint64_t, 3>;
  auto parsePlace = [&](Place &place) {
    return llvm::any_of(place, [&](uint64_t &number) {
      return failed(parseIntegerLiteral(lexer, number));
    });
  };
  Place place, caller;
  Token name;
  int64_t offset = 0;
  if (parsePlace(place))
    return failure();
  if (lexer.consume(",") &&
      (lexer.expect("function_name") ||
       lexer.expect(lexer.at(Token::Word) ? Token::Word : Token::Directive,
                    name) ||
       parseOffset(lexer, offset) || lexer.expect(",") ||
       lexer.expect("inlined_at") || parsePlace(caller)))
    return failure();
  StringAttr file = sourceFiles.lookup(uint16_t(place[0]));
  location =
      file ? FileLineColLoc::get(file, place[1], place[2]) : LocationAttr();
  return success();
}

ParseResult ModuleImporter::skipSection() {
  lexer.take();
  if (lexer.expect("{"))
    return failure();
  while (!lexer.at("}") && !lexer.at(Token::End))
    lexer.take();
  return lexer.expect("}");
}

//===----------------------------------------------------------------------===//
// Variables
//===----------------------------------------------------------------------===//

StringRef ModuleImporter::parseLinkage() {
  if (lexer.consume(".common"))
    return "weak";
  if (lexer.at(".visible") || lexer.at(".extern") || lexer.at(".weak"))
    return lexer.take().text.drop_front();
  return {};
}

ParseResult ModuleImporter::markUnified(Operation *op, const Token &name,
                                        DenseI64ArrayAttr uuid) {
  if (!uuid)
    return success();
  if (!options.isRelocatable)
    return lexer.error(name, "'.unified' needs the option --compile-only");
  op->setAttr(unifiedName, uuid);
  return success();
}

FlatSymbolRefAttr ModuleImporter::getUnifiedOffset(Location location) {
  GlobalOp &global = linkedGlobals[unifiedOffsetName];
  if (!global) {
    global = GlobalOp::create(builder, location, unifiedOffsetName, Mod::Global,
                              /*size=*/0, /*alignment=*/1);
    global.setLinkage("extern");
  }
  return SymbolRefAttr::get(global);
}

ParseResult ModuleImporter::parseGlobal(Declaration declaration,
                                        StringRef linkage) {
  Token name = declaration.name;
  bool isExtern = linkage == "extern";
  bool isHoisted = scopes.getDepth() && linkage.empty();
  if (declaration.space == Mod::Samplerref && !hasSeparateSamplers)
    return lexer.error(name, "A .samplerref needs .target texmode_independent");
  GlobalOp global = isHoisted ? GlobalOp() : linkedGlobals.lookup(name.text);
  if (global && (global.getStateSpace() != declaration.space ||
                 (!isExtern && !global.isExternal())))
    return lexer.error(name, "Duplicate definition of '" + name.text + "'");

  Symbol *symbol = scopes.find(name.text);
  if (!global || !symbol || symbol->op != global)
    symbol = declare(Symbol::Global, declaration);
  if (!symbol)
    return failure();
  bool repeatsDeclaration = global && isExtern;
  if (!global) {
    // No name in PTX has a dot, so one with a dot is unique.
    std::string unique = name.text.str();
    if (isHoisted)
      unique += "." + std::to_string(numHoisted++);
    global = GlobalOp::create(builder, lexer.getLocation(name), unique,
                              declaration.space, 0, 1);
    if (!isHoisted)
      linkedGlobals[name.text] = global;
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
  if (isExtern || declaration.space == Mod::Shared)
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

//===----------------------------------------------------------------------===//
// Functions
//===----------------------------------------------------------------------===//

ParseResult ModuleImporter::parsePragma(FuncOp function, bool &isNounroll) {
  auto parseOne = [&]() -> ParseResult {
    Token pragma;
    if (lexer.expect(Token::String, pragma))
      return failure();
    isNounroll |= pragma.text == "nounroll";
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
    if (function)
      function->setAttr(name, builder.getI32IntegerAttr(value));
    else
      filePragmas.set(name, builder.getI32IntegerAttr(value));
    return success();
  };
  return failure(lexer.parseList(parseOne) || lexer.expect(";"));
}

ParseResult ModuleImporter::parseCount(IntegerAttr &result) {
  Token place = lexer.peek();
  uint64_t count;
  if (parseInteger(lexer, count))
    return failure();
  if (count == 0 || !llvm::isUInt<20>(count))
    return lexer.error(place, "This count is out of range");
  result = builder.getI32IntegerAttr(count);
  return success();
}

ParseResult ModuleImporter::parseDimensions(DenseI32ArrayAttr &result) {
  int32_t sizes[3] = {1, 1, 1};
  for (int32_t &size : sizes) {
    IntegerAttr count;
    if (parseCount(count))
      return failure();
    size = count.getInt();
    if (&size == &sizes[2] || !lexer.consume(","))
      break;
  }
  result = builder.getDenseI32ArrayAttr(sizes);
  return success();
}

ParseResult ModuleImporter::parseTuningDirectives(FuncOp function) {
  FuncOp::Properties &properties = function.getProperties();
  bool isNounroll = isNounrollFile;
  IntegerAttr ignored;
  ParseResult result = success();
  while (succeeded(result)) {
    if (lexer.consume(".maxntid"))
      result = parseDimensions(properties.maxntid);
    else if (lexer.consume(".reqntid"))
      result = parseDimensions(properties.reqntid);
    else if (lexer.consume(".reqnctapercluster"))
      result = parseDimensions(properties.reqnctapercluster);
    else if (lexer.consume(".minnctapersm"))
      result = parseCount(properties.minnctapersm);
    else if (lexer.consume(".maxnreg"))
      result = parseCount(properties.maxnreg);
    else if (lexer.consume(".maxclusterrank"))
      result = parseCount(properties.maxclusterrank);
    else if (lexer.consume(".explicitcluster"))
      function.setExplicitcluster(true);
    else if (lexer.consume(".blocksareclusters"))
      function.setBlocksareclusters(true);
    else if (lexer.consume(".noreturn"))
      function.setNoreturn(true);
    else if (lexer.consume(".pragma"))
      result = parsePragma(function, isNounroll);
    else if (lexer.consume(".maxnctapersm") || lexer.consume(".abi_preserve") ||
             lexer.consume(".abi_preserve_control"))
      result = parseCount(ignored);
    else
      break;
  }
  function.setNounroll(isNounroll);
  return result;
}

const Signature *ModuleImporter::parseSignature(Token &name, bool isKernel) {
  Signature &signature = signatures.emplace_back();
  if (ptx::parseSignature(lexer, name, signature, isKernel,
                          options.isRelocatable))
    return nullptr;
  return &signature;
}

ParseResult ModuleImporter::parseFunction(StringRef linkage, bool isKernel) {
  DenseI64ArrayAttr uuid;
  if (!isKernel && lexer.consume(".attribute") &&
      (lexer.expect("(") || parseUnified(lexer, uuid) || lexer.expect(")")))
    return failure();
  Token name;
  const Signature *signature = parseSignature(name, isKernel);
  if (!signature)
    return failure();

  Symbol *symbol = scopes.find(name.text);
  if (!symbol || symbol->kind != Symbol::Function) {
    if (!(symbol = declare(Symbol::Function, {name})))
      return failure();
    symbol->op = FuncOp::create(builder, lexer.getLocation(name), name.text,
                                signature->type);
    symbol->signature = signature;
    cast<FuncOp>(symbol->op).setKernel(isKernel);
    if (signature->isVariadic)
      symbol->op->setAttr(variadicName, builder.getUnitAttr());
  }
  auto function = cast<FuncOp>(symbol->op);
  if (function.getFunctionType() != signature->type ||
      function.getKernel() != isKernel ||
      function->hasAttr(variadicName) != signature->isVariadic)
    return lexer.error(name,
                       "'" + name.text + "' does not match its declaration");
  if (!linkage.empty() && linkage != "extern")
    function.setLinkage(linkage);
  if (isKernel)
    for (NamedAttribute pragma : filePragmas)
      function->setAttr(pragma.getName(), pragma.getValue());
  if (markUnified(function, name, uuid) || parseTuningDirectives(function))
    return failure();
  if (function.getBlocksareclusters() &&
      !(function.getReqntid() && function.getReqnctapercluster()))
    return lexer.error(name, ".blocksareclusters needs .reqntid and "
                             ".reqnctapercluster");
  if (!lexer.at("{")) {
    lexer.consume(";");
    return success();
  }
  if (!function.isExternal())
    return lexer.error(name, "Duplicate definition of '" + name.text + "'");
  function->setLoc(lexer.getLocation(name));
  return parseBody(function, *signature);
}

/// A result has to be in memory from the start if its address is taken. Where
/// that comes to light too late, the body is read a second time.
ParseResult ModuleImporter::parseBody(FuncOp function,
                                      const Signature &signature) {
  // The variables that the body declares go before it.
  function->moveBefore(module->getBody(), module->getBody()->end());
  OpBuilder::InsertionGuard guard(builder);
  builder.setInsertionPoint(function);
  Operation *previous = function->getPrevNode();
  Lexer start = lexer;
  FunctionImporter first(*this, function, signature);
  if (first.run(/*keepsResultsInMemory=*/false))
    return failure();
  if (!first.hasMovedResultLate)
    return success();

  function.getBody().dropAllReferences();
  function.getBody().getBlocks().clear();
  while (function->getPrevNode() != previous) {
    auto variable = cast<GlobalOp>(function->getPrevNode());
    linkedGlobals.erase(variable.getSymName());
    variable.erase();
  }
  lexer = start;
  return FunctionImporter(*this, function, signature)
      .run(/*keepsResultsInMemory=*/true);
}

/// An alias becomes a function that calls the other.
ParseResult ModuleImporter::parseAlias() {
  Token names[2];
  if (lexer.expect(Token::Word, names[0]) || lexer.expect(",") ||
      lexer.expect(Token::Word, names[1]) || lexer.expect(";"))
    return failure();
  auto findFunction = [&](const Token &name) {
    const Symbol *symbol = scopes.find(name.text);
    auto function = dyn_cast_or_null<FuncOp>(symbol ? symbol->op : nullptr);
    return function && !function.getKernel() ? function : FuncOp();
  };
  FuncOp alias = findFunction(names[0]), target = findFunction(names[1]);
  if (!alias || !target || alias == target || !alias.isExternal() ||
      alias.getFunctionType() != target.getFunctionType())
    return lexer.error(names[0], "An alias must be a declared device function "
                                 "with the signature of its target");
  if (alias->hasAttr(variadicName) || target->hasAttr(variadicName))
    return lexer.error(
        names[0], "In relocatable code, an alias cannot take an unsized array");
  SSABuilder body(alias);
  InstSpec call(Opcode::Call, {},
                {Source(), Source(alias.getBody().getArguments())});
  call.symbol = SymbolRefAttr::get(target);
  llvm::append_range(call.resultTypes, alias.getFunctionType().getResults());
  body.inst({Opcode::Ret, {}, Source(body.inst(call)->getResults())});
  body.finish();
  return success();
}

ParseResult ModuleImporter::parseStatement() {
  if (lexer.consume(".file"))
    return skipFile();
  if (lexer.consume(".section"))
    return skipSection();
  if (lexer.consume(".pragma"))
    return parsePragma(nullptr, isNounrollFile);
  if (lexer.consume(".alias"))
    return parseAlias();
  StringRef linkage = parseLinkage();
  if (lexer.at(".entry") || lexer.at(".func"))
    return parseFunction(linkage, lexer.take().text == ".entry");
  if (!lexer.at(".global") && !lexer.at(".const") && !lexer.at(".shared"))
    return lexer.unexpected(
        "a function, or a .global, .const or .shared variable");

  return parseDeclarations(lexer, [&](const Declaration &declaration) {
    return parseGlobal(declaration, linkage);
  });
}

OwningOpRef<ModuleOp> ModuleImporter::run() {
  if (options.sourceLocations)
    findSourceFiles();
  if (parseHeader())
    return nullptr;
  while (!lexer.at(Token::End))
    if (parseStatement())
      return nullptr;
  return lexer.hasFailed() ? nullptr : std::move(module);
}

OwningOpRef<ModuleOp> ptx::importPTX(StringRef text, StringRef fileName,
                                     MLIRContext *context,
                                     const ImportOptions &options) {
  context->loadDialect<PTXDialect>();
  return ModuleImporter(text, StringAttr::get(context, fileName), options)
      .run();
}

//===- ModuleImporter.cpp - The top level of a file -----------------------===//
//
// One pass reads the top level and skips the bodies. These are then imported in
// parallel, and the variables that they declare are gathered in the file's
// order. So neither the module nor the error depends on the threads.
//
//===----------------------------------------------------------------------===//

#include "Bodies.h"
#include "Declarations.h"
#include "Expression.h"
#include "PtxOpt/Support/ABI.h"
#include "PtxOpt/Support/ModuleTarget.h"
#include "llvm/ADT/StringExtras.h"

using namespace ptxopt;
using namespace ptxopt::ptx;

namespace {
class ModuleImporter : Importer {
public:
  ModuleImporter(FileFacts &file, Lexer &lexer, ModuleOp module)
      : Importer(file, lexer, Scopes(), *module.getBody()), module(module) {}

  /// Reports the first error.
  LogicalResult run(StringRef text);

private:
  ParseResult parseHeader();
  ParseResult parseTarget();
  void findSourceFiles(StringRef text);
  ParseResult parseSection();
  /// With `zeroIsNone`, a count of 0 gives null.
  ParseResult parseCount(IntegerAttr &result, bool zeroIsNone = false);
  ParseResult parseDimensions(DenseI32ArrayAttr &result);
  /// Parses the directives between a signature and its body or `;`.
  ParseResult parseTuningDirectives(FuncOp function);
  ParseResult parseFunction(StringRef linkage, bool isKernel);
  ParseResult parseAlias();
  ParseResult resolveAliases();
  ParseResult parseStatement();
  LogicalResult adoptVariables(Body &body);

  ModuleOp module;
  std::vector<Body> bodies;
  DenseSet<Operation *> defined;
  struct Alias {
    FuncOp alias, target;
    Token targetName;
  };
  SmallVector<Alias, 0> aliases;
  NamedAttrList filePragmas;
  bool isNounrollFile = false;
};
} // namespace

//===----------------------------------------------------------------------===//
// The header
//===----------------------------------------------------------------------===//

ParseResult ModuleImporter::parseTarget() {
  Token word;
  if (lexer.expect(Token::Word, word))
    return failure();
  // As in ptxas, `map_f64_to_f32` means nothing on a GPU that has f64.
  if (llvm::is_contained({"debug", "texmode_unified", "map_f64_to_f32"},
                         word.text))
    return success();
  if (word.text == "texmode_independent") {
    file.hasSeparateSamplers = true;
    module->setAttr("ptxopt.separate_samplers", symbolBuilder.getUnitAttr());
    return success();
  }
  StringRef rest = word.text;
  unsigned number;
  if (!(rest.consume_front("sm_") || rest.consume_front("compute_")) ||
      rest.consumeInteger(10, number))
    return lexer.error(word, "Unsupported .target '" + word.text + "'");
  bool isArchSpecific = rest == "a";
  const TargetInfo &target =
      file.options.target ? *file.options.target
                          : *findTarget(defaultTarget.version, isArchSpecific);
  bool fits = isArchSpecific ? target.isArchSpecific && number == target.version
                             : rest.empty() && number <= target.version;
  if (!fits)
    return lexer.error(word, "PTX with .target '" + word.text +
                                 "' cannot be compiled for architecture 'sm_" +
                                 Twine(target.version) + "'");
  file.target = &target;
  setTarget(module, target);
  if (number < target.version)
    module->setAttr("ptxopt.virtual_sm",
                    symbolBuilder.getI32IntegerAttr(number));
  file.hasArchSpecificTarget = isArchSpecific;
  return success();
}

ParseResult ModuleImporter::parseHeader() {
  Token version;
  if (lexer.expect(".version") || lexer.expect(Token::Number, version))
    return failure();
  auto [majorText, minorText] = version.text.split('.');
  uint16_t major, minor;
  bool isNumber =
      !majorText.getAsInteger(10, major) && !minorText.getAsInteger(10, minor);
  std::string newest =
      llvm::formatv("{0}.{1}", newestVersion / 10, newestVersion % 10);
  if (!isNumber || major > newestVersion / 10)
    return lexer.error(version, "Unsupported .version " + version.text +
                                    "; current version is '" + newest + "'");
  // A minor version only adds forms, and one that is unknown here is an error.
  if (major == newestVersion / 10 && minor > newestVersion % 10)
    emitWarning(lexer.getLocation(version))
        << ".version " << version.text << " is newer than " << newest
        << ", the last that PtxOpt knows; trying it anyway";
  do {
    if (lexer.expect(".target") ||
        lexer.parseList([&] { return parseTarget(); }))
      return failure();
  } while (lexer.at(".target"));
  if (lexer.consume(".address_size") && !lexer.consume("64"))
    return lexer.error(lexer.peek(),
                       file.target->name + " needs .address_size 64");
  return success();
}

//===----------------------------------------------------------------------===//
// Debugging directives
//===----------------------------------------------------------------------===//

/// `.file` may come after the `.loc`s that refer to it.
void ModuleImporter::findSourceFiles(StringRef text) {
  for (size_t at = 0; (at = text.find(".file", at)) != StringRef::npos;) {
    at += strlen(".file");
    StringRef rest = text.drop_front(at).ltrim();
    uint16_t index;
    if (!rest.consumeInteger(10, index) &&
        (rest = rest.ltrim()).consume_front("\""))
      file.sourceFiles[index] =
          symbolBuilder.getStringAttr(rest.split('"').first);
  }
}

/// Keeps only the strings of `.debug_str`, which name inlined functions.
ParseResult ModuleImporter::parseSection() {
  bool hasNames =
      lexer.take().text == ".debug_str" && file.options.sourceLocations;
  if (lexer.expect("{"))
    return failure();
  std::string *string = nullptr;
  while (!lexer.at("}") && !lexer.at(Token::End)) {
    Token token = lexer.take();
    uint8_t byte;
    if (hasNames && token.kind == Token::Word)
      string = &file.debugStrings[token.text];
    else if (string && !token.text.getAsInteger(0, byte))
      string->push_back(byte);
  }
  return lexer.expect("}");
}

//===----------------------------------------------------------------------===//
// Functions
//===----------------------------------------------------------------------===//

ParseResult ModuleImporter::parseCount(IntegerAttr &result, bool zeroIsNone) {
  Token place = lexer.peek();
  uint64_t count;
  if (parseInteger(lexer, count))
    return failure();
  if ((!count && !zeroIsNone) || !llvm::isUInt<20>(count))
    return lexer.error(place, "This count is out of range");
  result = count ? symbolBuilder.getI32IntegerAttr(count) : IntegerAttr();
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
  result = symbolBuilder.getDenseI32ArrayAttr(sizes);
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
      result = parseCount(properties.maxclusterrank, /*zeroIsNone=*/true);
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
      result = parseCount(ignored, /*zeroIsNone=*/true);
    else
      break;
  }
  function.setNounroll(isNounroll);
  return result;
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
    symbol->op = FuncOp::create(symbolBuilder, lexer.getLocation(name),
                                name.text, signature->type);
    symbol->signature = signature;
    cast<FuncOp>(symbol->op).setKernel(isKernel);
    if (signature->isVariadic)
      symbol->op->setAttr(variadicName, symbolBuilder.getUnitAttr());
    if (!isKernel && file.options.isRelocatable)
      symbol->op->setAttr(prototypeName, symbolBuilder.getStringAttr(
                                             signature->getPrototype()));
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
  if (!defined.insert(function).second)
    return lexer.error(name, "Duplicate definition of '" + name.text + "'");
  function->setLoc(lexer.getLocation(name));
  // The variables that the body declares will go just before it.
  function->moveBefore(module.getBody(), module.getBody()->end());
  bodies.push_back({function, signature, scopes.getNumSymbols(), lexer});
  lexer.skipBraces();
  return success();
}

/// From here on, the first name stands for the function that the second names.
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
  if (!alias || !target || alias == target || !defined.insert(alias).second ||
      alias.getSymName() != names[0].text ||
      alias.getFunctionType() != target.getFunctionType())
    return lexer.error(names[0], "An alias must be a declared device function "
                                 "with the signature of its target");
  scopes.find(names[0].text)->op = target;
  aliases.push_back({alias, target, names[1]});
  return success();
}

/// Points the initializers that came before an alias at its target too.
ParseResult ModuleImporter::resolveAliases() {
  DenseMap<Attribute, FlatSymbolRefAttr> targets;
  for (auto [alias, target, targetName] : aliases) {
    if (llvm::none_of(bodies, [&](Body &b) { return b.function == target; }))
      return lexer.error(targetName, "The target of an alias must be defined");
    targets[SymbolRefAttr::get(alias)] = SymbolRefAttr::get(target);
    if (alias.getLinkage() && file.options.isRelocatable) {
      NamedAttrList known(target->getAttrOfType<DictionaryAttr>(aliasesName));
      known.set(alias.getSymName(), alias.getLinkageAttr());
      target->setAttr(aliasesName, known.getDictionary(lexer.getContext()));
    }
    alias.erase();
  }
  mlir::AttrTypeReplacer replacer;
  replacer.addReplacement([&](FlatSymbolRefAttr symbol) -> Attribute {
    return targets.lookup_or(symbol, symbol);
  });
  for (GlobalOp global : module.getOps<GlobalOp>())
    if (ArrayAttr relocations = global.getRelocationsAttr())
      global.setRelocationsAttr(cast<ArrayAttr>(replacer.replace(relocations)));
  return success();
}

ParseResult ModuleImporter::parseStatement() {
  if (lexer.consume(".file"))
    return skipFile();
  if (lexer.consume(".section"))
    return parseSection();
  if (lexer.consume(".pragma"))
    return parsePragma(filePragmas, isNounrollFile);
  if (lexer.consume(".alias"))
    return parseAlias();
  StringRef linkage = parseLinkage();
  if (lexer.at(".entry") || lexer.at(".func"))
    return parseFunction(linkage, lexer.take().text == ".entry");
  if (!lexer.at(".global") && !lexer.at(".const") && !lexer.at(".shared") &&
      !lexer.at(".local"))
    return lexer.unexpected("a function or a variable in memory");

  return parseDeclarations(lexer, [&](const Declaration &declaration) {
    return parseGlobal(declaration, linkage, declaration.name.text);
  });
}

//===----------------------------------------------------------------------===//
// The file
//===----------------------------------------------------------------------===//

LogicalResult ModuleImporter::adoptVariables(Body &body) {
  for (GlobalOp variable :
       llvm::make_early_inc_range(body.variables->getOps<GlobalOp>())) {
    GlobalOp &known = globals[variable.getSymName()];
    if (known &&
        !canRedeclare(known, variable.getStateSpace(), variable.isExternal()))
      return emitError(variable.getLoc(), "Duplicate definition of '")
             << variable.getSymName() << "'";
    if (known && variable.isExternal())
      continue;
    variable->moveBefore(body.function);
    if (GlobalOp declared = std::exchange(known, variable))
      declared.erase();
  }
  return success();
}

LogicalResult ModuleImporter::run(StringRef text) {
  if (file.options.sourceLocations)
    findSourceFiles(text);
  ParseResult result = parseHeader();
  while (succeeded(result) && !lexer.at(Token::End))
    result = parseStatement();
  if (succeeded(result) && !aliases.empty())
    (void)resolveAliases();

  if (file.options.beforeBodies)
    file.options.beforeBodies(bodies.size());
  importBodies(file, scopes, bodies);
  for (Body &body : bodies)
    if (failed(body.lexer.reportError()) || failed(adoptVariables(body)))
      return failure();
  return lexer.reportError();
}

OwningOpRef<ModuleOp> ptx::importPTX(StringRef text, StringRef fileName,
                                     MLIRContext *context,
                                     const ImportOptions &options) {
  context->loadDialect<PTXDialect>();
  FileFacts file;
  file.options = options;
  Lexer lexer(text, StringAttr::get(context, fileName));
  OwningOpRef<ModuleOp> module = ModuleOp::create(lexer.getLocation({}));
  if (failed(ModuleImporter(file, lexer, *module).run(text)))
    return nullptr;
  return module;
}

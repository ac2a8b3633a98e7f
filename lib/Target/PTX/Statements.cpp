//===- Statements.cpp - Scopes, declarations, labels and branches ---------===//

#include "Declarations.h"
#include "FunctionImporter.h"
#include "Waits.h"

using namespace ptxopt;
using namespace ptxopt::ptx;

static constexpr unsigned maxScopeDepth = 1000;
/// Line info names no more callers than this.
static constexpr unsigned maxInliningDepth = 64;

ParseResult FunctionImporter::run(bool keepsResultsInMemory) {
  name = lexer.peek();
  scopes.push();
  if ((function.getKernel()
           ? declareKernelParameters()
           : declareFunctionParameters(keepsResultsInMemory)) ||
      openScope())
    return failure();
  while (!labels.empty())
    if (parseStatement())
      return failure();
  guard = nullptr;
  setLocation(name);
  if (buildReturn({}))
    return failure();
  builder.inst(Opcode::Exit);
  builder.finish();
  if (hasWarpgroupWait)
    passAccumulatorsThroughWaits(function.getBody());
  scopes.pop();
  return success();
}

ParseResult FunctionImporter::openScope() {
  if (labels.size() == maxScopeDepth)
    return lexer.error(lexer.peek(), "Braces are nested more than " +
                                         Twine(maxScopeDepth) + " deep");
  scopes.push();
  labels.emplace_back();
  return lexer.expect("{");
}

/// The labels that a scope uses but does not define belong to the one around
/// it.
ParseResult FunctionImporter::closeScope() {
  name = lexer.take();
  scopes.pop();
  for (auto &[text, label] : labels.pop_back_val()) {
    if (label.isDefined)
      continue;
    if (labels.empty())
      return lexer.error(label.firstUse, "Unknown label '" + text + "'");
    auto [outer, isNew] = labels.back().try_emplace(text, label);
    if (!isNew) {
      label.block->replaceAllUsesWith(outer->second.block);
      label.block->erase();
    }
  }
  return success();
}

ParseResult FunctionImporter::parseStatement() {
  if (lexer.at("{"))
    return openScope();
  if (lexer.at("}"))
    return closeScope();
  if (lexer.at(Token::Directive))
    return parseDirective();
  if (lexer.consume(";"))
    return success();
  if (parseGuard())
    return failure();
  if (!lexer.at(Token::Word))
    return lexer.unexpected("an instruction");
  name = lexer.take();
  if (!guard && lexer.consume(":"))
    return parseLabeled();
  return failure(parseInstruction() || lexer.expect(";"));
}

ParseResult FunctionImporter::parseSourceLocation() {
  auto parsePlace = [&](SourcePlace &place) {
    return llvm::any_of(place, [&](uint64_t &number) {
      return failed(parseIntegerLiteral(lexer, number));
    });
  };
  SourcePlace place, caller;
  Token inlined;
  int64_t offset = 0;
  if (parsePlace(place))
    return failure();
  if (lexer.consume(",") &&
      (lexer.expect("function_name") ||
       lexer.expect(lexer.at(Token::Word) ? Token::Word : Token::Directive,
                    inlined) ||
       parseOffset(lexer, offset) || lexer.expect(",") ||
       lexer.expect("inlined_at") || parsePlace(caller)))
    return failure();
  StringAttr path = file.sourceFiles.lookup(uint16_t(place[0]));
  sourceLocation =
      path ? FileLineColLoc::get(path, place[1], place[2]) : LocationAttr();
  if (!path)
    return success();
  // The caller is the last `.loc` at that place, which may be inlined itself.
  unsigned depth = 0;
  if (auto found =
          inlined.text.empty() ? sourcePlaces.end() : sourcePlaces.find(caller);
      found != sourcePlaces.end() && found->second.depth < maxInliningDepth) {
    std::string bytes = file.debugStrings.lookup(inlined.text);
    StringRef callee = StringRef(bytes).substr(offset).split('\0').first;
    sourceLocation = CallSiteLoc::get(
        NameLoc::get(builder.getStringAttr(callee), sourceLocation),
        found->second.location);
    depth = found->second.depth + 1;
  }
  sourcePlaces[place] = {sourceLocation, depth};
  return success();
}

ParseResult FunctionImporter::parseDirective() {
  if (lexer.consume(".loc"))
    return parseSourceLocation();
  if (lexer.consume(".file"))
    return skipFile();
  if (!lexer.consume(".pragma"))
    return parseVariables(parseLinkage());
  bool isNounroll = false;
  if (parsePragma(function, isNounroll))
    return failure();
  if (isNounroll)
    builder.inst(Opcode::Nounroll);
  return success();
}

Symbol *FunctionImporter::declare(const Declaration &declaration) {
  Symbol *symbol = declare(declaration.space == Mod::Param   ? Symbol::Parameter
                           : declaration.space == Mod::Local ? Symbol::Local
                           : declaration.count ? Symbol::RegisterRange
                                               : Symbol::Register,
                           declaration);
  if (symbol && symbol->kind == Symbol::Register)
    symbol->index = builder.addRegisters(declaration.vectorSize,
                                         getValueWidth(declaration.type));
  if (symbol && symbol->kind == Symbol::Parameter)
    addPieces(*symbol);
  return symbol;
}

ParseResult FunctionImporter::parseHoisted(const Declaration &declaration) {
  // No name in PTX has a dot, so one with a dot is unique.
  std::string symbol =
      (declaration.name.text + "." + Twine(numHoisted++)).str();
  if (parseGlobal(declaration, /*linkage=*/{}, symbol))
    return failure();
  if (declaration.space == Mod::Shared)
    globals.at(symbol).setDeclaredInAttr(function.getSymNameAttr());
  return success();
}

ParseResult FunctionImporter::parseVariables(StringRef linkage) {
  return parseDeclarations(
      lexer, [&](const Declaration &declaration) -> ParseResult {
        if (isReference(declaration.space))
          return lexer.error(
              declaration.name,
              "A reference must be declared outside any function");
        if (llvm::is_contained({Mod::Global, Mod::Const, Mod::Shared},
                               declaration.space))
          return linkage.empty()
                     ? parseHoisted(declaration)
                     : parseGlobal(declaration, linkage, declaration.name.text);
        return success(declare(declaration));
      });
}

Block *FunctionImporter::getLabel(const Token &token) {
  Label &label = labels.back()[token.text];
  if (!label.block)
    label = {builder.addBlock(), token};
  return label.block;
}

/// Parses what follows `name:`.
ParseResult FunctionImporter::parseLabeled() {
  if (lexer.at(".branchtargets") || lexer.at(".calltargets")) {
    bool isBranch = lexer.take().text == ".branchtargets";
    SmallVector<Token, 0> targets;
    auto parseTarget = [&]() -> ParseResult {
      Token target;
      return failure(lexer.expect(Token::Word, target) ||
                     parseNumberedNames(lexer, target, targets));
    };
    if (lexer.parseList(parseTarget))
      return failure();
    Symbol *list =
        declare(isBranch ? Symbol::BranchTargets : Symbol::Prototype, {name});
    if (!list)
      return failure();
    if (const Symbol *callee = scopes.find(targets[0].text))
      list->signature = callee->signature;
    list->labels = std::move(targets);
    return lexer.expect(";");
  }
  if (lexer.consume(".callprototype")) {
    Token sink;
    Symbol *prototype = declare(Symbol::Prototype, {name});
    if (!prototype)
      return failure();
    prototype->signature = parseSignature(sink, /*isKernel=*/false);
    if (!prototype->signature)
      return failure();
    // What follows, such as `.noreturn`, only promises more.
    while (lexer.at(Token::Directive) || lexer.at(Token::Number))
      lexer.take();
    return lexer.expect(";");
  }

  Block *block = getLabel(name);
  if (std::exchange(labels.back()[name.text].isDefined, true))
    return error("Duplicate definition of label '" + name.text + "'");
  builder.branch({block});
  builder.startBlock(block);
  return success();
}

void FunctionImporter::setLocation(const Token &place) {
  Location location = lexer.getLocation(place);
  if (sourceLocation)
    location = FusedLoc::get(lexer.getContext(), location, sourceLocation);
  builder.setLoc(location);
}

ParseResult FunctionImporter::parseGuard() {
  guard = nullptr;
  name = lexer.peek();
  if (!lexer.consume("@"))
    return success();
  isGuardInverted = lexer.consume("!");
  Operand predicate;
  if (parseOperand(predicate))
    return failure();
  guard = read(predicate, OperandType::get(Mod::Pred));
  return success(bool(guard));
}

Value FunctionImporter::getGuard() {
  if (guard && std::exchange(isGuardInverted, false))
    guard = builder.value(Opcode::Not, {Mod::Pred}, {guard});
  return guard;
}

void FunctionImporter::branchIfGuard(Block *target, Modifiers modifiers) {
  Block *next = builder.addBlock();
  if (!guard)
    builder.branch({target});
  else if (isGuardInverted)
    builder.branch(guard, {next}, {target}, modifiers);
  else
    builder.branch(guard, {target}, {next}, modifiers);
  builder.startBlock(next);
}

ParseResult FunctionImporter::branchAround(function_ref<ParseResult()> body) {
  if (!guard)
    return body();
  Block *join = builder.addBlock();
  isGuardInverted = !isGuardInverted;
  branchIfGuard(join);
  guard = nullptr;
  if (body())
    return failure();
  builder.branch({join});
  builder.startBlock(join);
  return success();
}

void FunctionImporter::terminate(const InstSpec &terminator) {
  builder.inst(terminator);
  builder.startBlock(builder.addBlock());
}

ParseResult FunctionImporter::parseBranch(const Spelling &spelling) {
  Token label;
  if (lexer.expect(Token::Word, label))
    return failure();
  branchIfGuard(getLabel(label), spelling.modifiers);
  return success();
}

ParseResult FunctionImporter::parseIndexedBranch(const Spelling &spelling) {
  Operand operand;
  Token table;
  if (parseOperand(operand) || lexer.expect(",") ||
      lexer.expect(Token::Word, table))
    return failure();
  const Symbol *targets = scopes.find(table.text);
  if (!targets || targets->kind != Symbol::BranchTargets)
    return error("'" + table.text + "' is not a list of .branchtargets");
  Value index = read(operand, OperandType::get(Mod::U32));
  if (!index)
    return failure();

  // Each target gets a block of its own to pass arguments from.
  InstSpec spec(Opcode::Brx, spelling.modifiers, {index});
  DenseMap<Block *, Block *> landings;
  for (const Token &label : targets->labels) {
    Block *target = getLabel(label), *&landing = landings[target];
    if (!landing) {
      OpBuilder::InsertionGuard restore(builder);
      builder.setInsertionPointToEnd(landing = builder.addBlock());
      builder.branch({target});
    }
    spec.successors.push_back({landing});
  }
  terminate(spec);
  return success();
}

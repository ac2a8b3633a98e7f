//===- ModuleImporter.h - The top level of a file ---------------*- C++ -*-===//

#ifndef PTXOPT_LIB_TARGET_PTX_MODULEIMPORTER_H
#define PTXOPT_LIB_TARGET_PTX_MODULEIMPORTER_H

#include "PtxOpt/Target/PTX/Import.h"
#include "Spellings.h"
#include "Symbols.h"

namespace ptxopt::ptx {

class ModuleImporter {
public:
  ModuleImporter(StringRef text, StringAttr fileName,
                 const ImportOptions &options);

  OwningOpRef<ModuleOp> run();

  // What follows also serves the bodies of functions.

  /// Declares a name in the innermost scope. Reports it if that has it already.
  Symbol *declare(Symbol::Kind kind, const Declaration &declaration);
  /// Parses `.visible` and the like, if there is one.
  StringRef parseLinkage();
  /// Makes the variable that `declaration` starts, with its initializer.
  ParseResult parseGlobal(Declaration declaration, StringRef linkage);
  /// Declares `unifiedOffsetName` on first use.
  FlatSymbolRefAttr getUnifiedOffset(Location location);
  /// Parses what follows `.pragma`. Pragmas for a whole function go to
  /// `function`, or to every later one if that is null.
  ParseResult parsePragma(FuncOp function, bool &isNounroll);
  /// Parses the directives between a signature and its body or `;`.
  ParseResult parseTuningDirectives(FuncOp function);
  /// Parses what follows `.file`.
  ParseResult skipFile();
  /// Parses what follows `.loc`. Gives null if source locations are off.
  ParseResult parseSourceLocation(LocationAttr &location);
  /// Reports it and gives null if `name` is no instruction of the target.
  const Spelling *getSpelling(const Token &name);
  /// Parses `(results) name (parameters)`, and keeps it. Null after an error.
  const Signature *parseSignature(Token &name, bool isKernel);

  Lexer lexer;
  Scopes scopes;
  bool hasSeparateSamplers = false;
  const ImportOptions options;

private:
  ParseResult parseHeader();
  ParseResult parseTarget();
  ParseResult parseStatement();
  ParseResult parseFunction(StringRef linkage, bool isKernel);
  ParseResult parseBody(FuncOp function, const Signature &signature);
  ParseResult parseDimensions(DenseI32ArrayAttr &result);
  ParseResult parseCount(IntegerAttr &result);
  ParseResult parseAlias();
  /// Does nothing without a `uuid`.
  ParseResult markUnified(Operation *op, const Token &name,
                          DenseI64ArrayAttr uuid);
  ParseResult skipSection();
  void findSourceFiles();

  StringRef text;
  OwningOpRef<ModuleOp> module;
  OpBuilder builder;
  llvm::StringMap<Spelling> spellings;
  std::deque<Signature> signatures;
  /// The variables that have a linkage, whatever scope declared them.
  DenseMap<StringRef, GlobalOp> linkedGlobals;
  DenseMap<unsigned, StringAttr> sourceFiles;
  NamedAttrList filePragmas;
  bool hasArchSpecificTarget = false, isNounrollFile = false;
  unsigned numHoisted = 0;
};

} // namespace ptxopt::ptx

#endif // PTXOPT_LIB_TARGET_PTX_MODULEIMPORTER_H

//===- Importer.h - What may stand both in and outside a body ---*- C++ -*-===//
//
// The top level of a file and each body have an importer of their own, so that
// bodies can be imported in parallel.
//
//===----------------------------------------------------------------------===//

#ifndef PTXOPT_LIB_TARGET_PTX_IMPORTER_H
#define PTXOPT_LIB_TARGET_PTX_IMPORTER_H

#include "PtxOpt/Target/PTX/Import.h"
#include "Spellings.h"
#include "Symbols.h"
#include "mlir/Support/ThreadLocalCache.h"
#include <forward_list>

namespace ptxopt::ptx {

/// What holds for a whole file.
struct FileFacts {
  ImportOptions options;
  bool hasSeparateSamplers = false;
  const TargetInfo *target = &defaultTarget;
  bool hasArchSpecificTarget = false;
  DenseMap<unsigned, StringAttr> sourceFiles;
  /// The bytes that follow each label of `.debug_str`.
  llvm::StringMap<std::string> debugStrings;
  ThreadLocalCache<llvm::StringMap<Spelling>> spellings;
};

class Importer {
protected:
  /// Variables go to the end of `block`.
  Importer(FileFacts &file, Lexer &lexer, Scopes scopes, Block &block)
      : file(file), lexer(lexer), scopes(std::move(scopes)),
        symbolBuilder(lexer.getContext()) {
    symbolBuilder.setInsertionPointToEnd(&block);
  }

  /// Declares a name in the innermost scope. Reports it if that has it already.
  Symbol *declare(Symbol::Kind kind, const Declaration &declaration);
  /// Parses `.visible` and the like, if there is one.
  StringRef parseLinkage();
  /// Makes the variable that `declaration` starts, with its initializer. Its
  /// symbol is `symbolName`, which an earlier declaration may have had.
  ParseResult parseGlobal(Declaration declaration, StringRef linkage,
                          StringRef symbolName);
  /// Does nothing without a `uuid`.
  ParseResult markUnified(Operation *op, const Token &name,
                          DenseI64ArrayAttr uuid);
  /// Parses what follows `.pragma`.
  ParseResult parsePragma(NamedAttrList &settings, bool &isNounroll);
  /// The same, for a pragma whose settings go to `function`.
  ParseResult parsePragma(FuncOp function, bool &isNounroll);
  /// Parses what follows `.file`.
  ParseResult skipFile();
  /// Parses `(results) name (parameters)`, and keeps it. Null after an error.
  const Signature *parseSignature(Token &name, bool isKernel);

  FileFacts &file;
  Lexer &lexer;
  Scopes scopes;
  OpBuilder symbolBuilder;
  /// Those that this importer has made, by their symbols.
  DenseMap<StringRef, GlobalOp> globals;

private:
  std::forward_list<Signature> signatures;
};

/// Whether a variable that is declared as `known` can be declared once more.
inline bool canRedeclare(GlobalOp known, Mod space, bool isExtern) {
  return known.getStateSpace() == space && (isExtern || known.isExternal());
}

} // namespace ptxopt::ptx

#endif // PTXOPT_LIB_TARGET_PTX_IMPORTER_H

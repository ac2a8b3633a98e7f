//===- Declarations.h - Parsing variables and signatures --------*- C++ -*-===//

#ifndef PTXOPT_LIB_TARGET_PTX_DECLARATIONS_H
#define PTXOPT_LIB_TARGET_PTX_DECLARATIONS_H

#include "Symbols.h"

namespace ptxopt::ptx {

/// The state space that a directive such as `.shared` declares.
std::optional<Mod> getDeclaredSpace(const Token &token);

/// Parses from the state space to the `;`, and calls `declare` after each name.
ParseResult
parseDeclarations(Lexer &lexer,
                  function_ref<ParseResult(const Declaration &)> declare);

/// Parses `.unified(upper, lower)`.
ParseResult parseUnified(Lexer &lexer, DenseI64ArrayAttr &uuid);

/// Appends `name` to `names` or, if `<count>` follows it, `name0` and on.
ParseResult parseNumberedNames(Lexer &lexer, const Token &name,
                               SmallVectorImpl<Token> &names);

/// Parses `(results) name (parameters)`, where either list may be missing.
ParseResult parseSignature(Lexer &lexer, Token &name, Signature &signature,
                           bool isKernel, bool isRelocatable);

/// Fails if the size of `declaration` is more than `limit`, or than its space
/// allows.
ParseResult checkSize(Lexer &lexer, const Declaration &declaration,
                      uint64_t limit = UINT64_MAX);

// Initializers.cpp

/// Parses the `{field = value}` of a texture, sampler or surface reference.
ParseResult parseReferenceFields(Lexer &lexer, GlobalOp reference);

/// Parses what follows `=`. Completes `declaration` if its size was left open,
/// and gives `global` its data and relocations.
ParseResult parseInitializer(Lexer &lexer, const Scopes &scopes,
                             Declaration &declaration, GlobalOp global);

} // namespace ptxopt::ptx

#endif // PTXOPT_LIB_TARGET_PTX_DECLARATIONS_H

//===- Declarations.h - Parsing variables and signatures --------*- C++ -*-===//

#ifndef PTXOPT_LIB_TARGET_PTX_DECLARATIONS_H
#define PTXOPT_LIB_TARGET_PTX_DECLARATIONS_H

#include "Symbols.h"

namespace ptxopt::ptx {

/// The state space that a directive such as `.shared` declares.
std::optional<Mod> getDeclaredSpace(const Token &token);

/// Parses the space, alignment, attributes and type that come before a name.
ParseResult parseQualifiers(Lexer &lexer, Declaration &declaration);
/// Parses a name with its count or dimensions, and holds it to the limits.
ParseResult parseDeclarator(Lexer &lexer, Declaration &declaration);

/// Parses `(results) name (parameters)`, where either list may be missing.
ParseResult parseSignature(Lexer &lexer, Token &name, Signature &signature,
                           bool isKernel);

/// Parses what follows `=`. Completes `declaration` if its size was left open,
/// and gives `global` its data and relocations.
ParseResult parseInitializer(Lexer &lexer, const Scopes &scopes,
                             Declaration &declaration, GlobalOp global);

} // namespace ptxopt::ptx

#endif // PTXOPT_LIB_TARGET_PTX_DECLARATIONS_H

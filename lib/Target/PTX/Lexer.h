//===- Lexer.h - The tokens of PTX ------------------------------*- C++ -*-===//

#ifndef PTXOPT_LIB_TARGET_PTX_LEXER_H
#define PTXOPT_LIB_TARGET_PTX_LEXER_H

#include "PtxOpt/Support/MLIR.h"
#include "mlir/IR/BuiltinAttributes.h"
#include "mlir/IR/Diagnostics.h"
#include "mlir/IR/Location.h"

namespace ptxopt::ptx {

struct Token {
  enum Kind : uint8_t {
    /// Also what follows an error.
    End,
    /// A name with its suffixes, such as `%tid.x` or `ld.global.f32`.
    Word,
    /// One word that starts with a dot.
    Directive,
    Number,
    /// Its text has no quotes.
    String,
    Punctuation,
  };

  Kind kind = End;
  StringRef text;
  unsigned line = 1, column = 1;
};

/// A stream of tokens with one of look-ahead. It keeps only the first error.
class Lexer {
public:
  Lexer(StringRef text, StringAttr fileName);

  const Token &peek() const { return token; }
  Token take();
  bool at(Token::Kind kind) const { return token.kind == kind; }
  bool at(StringRef text) const {
    return token.text == text && !at(Token::String);
  }
  /// Whether a name follows the current token.
  bool isWordNext() const;
  bool consume(StringRef text) { return at(text) && (take(), true); }
  ParseResult expect(StringRef text);
  ParseResult expect(Token::Kind kind, Token &taken);
  /// Skips from the current `{` to after the `}` that matches it.
  void skipBraces();
  /// Parses `element` once, and again after each comma.
  ParseResult parseList(function_ref<ParseResult()> element);
  /// The same, but there may be no element, and `close` follows.
  ParseResult parseListUntil(StringRef close,
                             function_ref<ParseResult()> element);

  MLIRContext *getContext() const { return fileName.getContext(); }
  FileLineColLoc getLocation(const Token &place) const;
  ParseResult error(const Token &place, const Twine &message);
  /// Reports that the current token is not `wanted`.
  ParseResult unexpected(const Twine &wanted);
  /// Emits the error, if there has been one.
  LogicalResult reportError() const;

private:
  void skipBlanks();
  void skipWord();
  void skipSuffixes();
  void skipNumber();
  void lex();
  char look(size_t ahead = 0) const {
    return size_t(end - cursor) > ahead ? cursor[ahead] : 0;
  }
  void startLine() {
    ++line;
    lineStart = cursor + 1;
  }

  const char *cursor, *end, *lineStart;
  unsigned line = 1;
  StringAttr fileName;
  Token token;
  LocationAttr errorLocation;
  std::string errorMessage;
};

} // namespace ptxopt::ptx

#endif // PTXOPT_LIB_TARGET_PTX_LEXER_H

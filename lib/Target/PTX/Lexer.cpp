//===- Lexer.cpp - The tokens of PTX --------------------------------------===//

#include "Lexer.h"
#include "llvm/ADT/StringExtras.h"

using namespace ptxopt;
using namespace ptxopt::ptx;

static bool isWordCharacter(char c) {
  return llvm::isAlnum(c) || c == '_' || c == '$';
}

Lexer::Lexer(StringRef text, StringAttr fileName) : fileName(fileName) {
  text.consume_front("\xEF\xBB\xBF");
  text = text.rtrim('\0');
  cursor = lineStart = text.begin();
  end = text.end();
  lex();
}

Token Lexer::take() {
  Token taken = token;
  lex();
  return taken;
}

bool Lexer::isWordNext() const {
  StringRef rest = StringRef(cursor, end - cursor).ltrim();
  return !rest.empty() && !llvm::isDigit(rest[0]) &&
         (rest[0] == '%' || isWordCharacter(rest[0])) &&
         !rest.starts_with("WARP_SZ");
}

void Lexer::skipBlanks() {
  for (; cursor != end; ++cursor) {
    if (*cursor == '\n') {
      startLine();
    } else if (*cursor == '#' || (*cursor == '/' && look(1) == '/')) {
      // Lines that start with # are the markers that a preprocessor leaves.
      if (*cursor == '#' && cursor != lineStart)
        return;
      cursor += StringRef(cursor, end - cursor)
                    .take_until([](char c) { return c == '\n' || c == '\r'; })
                    .size() -
                1;
    } else if (*cursor == '/' && look(1) == '*') {
      size_t length = StringRef(cursor, end - cursor).find("*/", 2);
      if (length == StringRef::npos)
        return (void)error({.line = line}, "Comment is never closed");
      for (const char *last = cursor + length + 1; cursor != last; ++cursor)
        if (*cursor == '\n')
          startLine();
    } else if (!llvm::isSpace(*cursor)) {
      return;
    }
  }
}

void Lexer::skipWord() {
  do
    ++cursor;
  while (cursor != end && isWordCharacter(*cursor));
}

void Lexer::skipSuffixes() {
  while (look() == '.' && isWordCharacter(look(1))) {
    skipWord();
    while (look() == ':' && look(1) == ':') {
      ++cursor;
      skipWord();
    }
  }
}

void Lexer::skipNumber() {
  bool isDecimal = !(look() == '0' && llvm::isAlpha(look(1)));
  do
    skipWord();
  while (isDecimal && (look() == '.' || ((look() == '+' || look() == '-') &&
                                         llvm::toLower(cursor[-1]) == 'e')));
}

void Lexer::lex() {
  skipBlanks();
  const char *start = cursor;
  token = {Token::End, {}, line, unsigned(start - lineStart + 1)};
  if (errorLocation || cursor == end)
    return;

  char first = *cursor;
  if (llvm::isDigit(first) || (first == '.' && llvm::isDigit(look(1)))) {
    token.kind = Token::Number;
    skipNumber();
  } else if (isWordCharacter(first) ||
             (first == '%' && isWordCharacter(look(1)))) {
    token.kind = Token::Word;
    skipWord();
    skipSuffixes();
  } else if (first == '.') {
    token.kind = Token::Directive;
    skipWord();
  } else if (first == '"') {
    for (++cursor; look() != '"'; cursor += look() == '\\' && look(1) ? 2 : 1)
      if (!look() || look() == '\n')
        return (void)error(token, "String is never closed");
    token.kind = Token::String;
    token.text = StringRef(start + 1, cursor++ - start - 1);
    return;
  } else if (llvm::isPunct(first)) {
    token.kind = Token::Punctuation;
    bool isDoubled = look(1) == first && StringRef("<>&|").contains(first);
    bool isComparison = look(1) == '=' && StringRef("<>=!").contains(first);
    cursor += 1 + (isDoubled || isComparison);
  } else {
    return (void)error(token,
                       "Unexpected byte 0x" + Twine::utohexstr(uint8_t(first)));
  }
  token.text = StringRef(start, cursor - start);
}

ParseResult Lexer::expect(StringRef text) {
  return consume(text) ? success() : unexpected("'" + text + "'");
}

ParseResult Lexer::expect(Token::Kind kind, Token &taken) {
  static constexpr StringLiteral names[] = {"the end", "a name", "a directive",
                                            "a number", "a string"};
  if (!at(kind))
    return unexpected(names[kind]);
  taken = take();
  return success();
}

void Lexer::skipBraces() {
  for (size_t depth = 1; depth && !at(Token::End); depth += at("{") - at("}")) {
    // No other character starts a line, a comment or a string.
    cursor = std::find_if(cursor, end, [](char c) {
      return c == '\n' || c == '/' || c == '"' || c == '{' || c == '}';
    });
    lex();
  }
  lex();
}

ParseResult Lexer::parseList(function_ref<ParseResult()> element) {
  do {
    if (element())
      return failure();
  } while (consume(","));
  return success();
}

ParseResult Lexer::parseListUntil(StringRef close,
                                  function_ref<ParseResult()> element) {
  return failure(!consume(close) && (parseList(element) || expect(close)));
}

FileLineColLoc Lexer::getLocation(const Token &place) const {
  return FileLineColLoc::get(fileName, place.line, place.column);
}

ParseResult Lexer::error(const Token &place, const Twine &message) {
  if (!errorLocation) {
    errorLocation = getLocation(place);
    errorMessage = message.str();
  }
  token.kind = Token::End;
  token.text = {};
  return failure();
}

LogicalResult Lexer::reportError() const {
  if (errorLocation)
    return emitError(errorLocation, errorMessage);
  return success();
}

ParseResult Lexer::unexpected(const Twine &wanted) {
  if (at(Token::End))
    return error(token, "Expected " + wanted + " before the end of the file");
  return error(token, "Expected " + wanted + ", not '" +
                          token.text.take_front(60) + "'");
}

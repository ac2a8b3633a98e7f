//===- Fingerprint.cpp - Tells whether a kernel has changed ---------------===//
//
// Tuning files hold these hashes, so they are taken from tokens: the IR would
// change with the compiler. Names are replaced by numbers, since those of
// labels and of private symbols depend on the rest of the file and on its path.
// Global and constant variables are left out; `assert` puts paths in them.
//
//===----------------------------------------------------------------------===//

#include "PtxOpt/Target/PTX/Fingerprint.h"
#include "Lexer.h"
#include "llvm/ADT/MapVector.h"
#include "llvm/ADT/SetVector.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/xxhash.h"

using namespace ptxopt;
using namespace ptxopt::ptx;

using Numbering = llvm::MapVector<StringRef, unsigned>;

static bool skipLineInfo(Lexer &lexer) {
  if (!lexer.consume(".loc") && !lexer.consume(".file"))
    return false;
  while (lexer.consume("function_name") || lexer.at("inlined_at") ||
         lexer.at(Token::Number) || lexer.at(Token::String) || lexer.at(",") ||
         lexer.at("+"))
    lexer.take();
  return true;
}

/// Takes the tokens of one declaration, and notes the names that it declares.
static std::vector<Token> takeDeclaration(Lexer &lexer,
                                          SmallVectorImpl<StringRef> &names) {
  std::vector<Token> tokens;
  for (int depth = 0; !lexer.at(Token::End);) {
    if (skipLineInfo(lexer))
      continue;
    depth += lexer.at("(") + lexer.at("{") - lexer.at(")") - lexer.at("}");
    // A pragma may stand between a function's parameters and its body.
    bool isLast =
        depth == 0 && (lexer.at("}") ||
                       (lexer.at(";") && tokens.back().kind != Token::String));
    if (depth == 0 && lexer.at(Token::Word))
      names.push_back(lexer.peek().text);
    tokens.push_back(lexer.take());
    if (isLast)
      break;
  }
  return tokens;
}

/// Line info adds labels that no instruction uses.
static std::vector<Token> dropUnusedLabels(ArrayRef<Token> tokens) {
  DenseMap<StringRef, unsigned> counts;
  for (const Token &token : tokens)
    if (token.kind == Token::Word)
      ++counts[token.text];
  std::vector<Token> kept;
  for (const Token &token : tokens) {
    if (token.text == ":" && counts.lookup(kept.back().text) == 1)
      kept.pop_back();
    else
      kept.push_back(token);
  }
  return kept;
}

/// Whether a token is a name, rather than an opcode or a register.
static bool isName(ArrayRef<Token> tokens, size_t index) {
  const Token &token = tokens[index];
  if (token.kind != Token::Word || token.text.starts_with("%"))
    return false;
  auto follows = [&](size_t distance, StringRef marks) {
    return index >= distance &&
           tokens[index - distance].kind == Token::Punctuation &&
           marks.contains(tokens[index - distance].text);
  };
  bool startsStatement = follows(1, ";{}:") || follows(2, "@!");
  return !startsStatement ||
         (index + 1 < tokens.size() && tokens[index + 1].text == ":");
}

static uint64_t hashTokens(ArrayRef<Token> tokens, Numbering &names) {
  std::string text;
  llvm::raw_string_ostream os(text);
  for (auto [index, token] : llvm::enumerate(tokens)) {
    if (isName(tokens, index))
      os << '#' << names.try_emplace(token.text, names.size()).first->second;
    else
      os << token.text;
    os << ' ';
  }
  return llvm::xxh3_64bits(text);
}

Fingerprints::Fingerprints(StringRef text, MLIRContext *context) {
  Lexer lexer(text, StringAttr::get(context));
  while (!lexer.at(Token::End)) {
    if (!lexer.at(".entry") && !lexer.at(".func") && !lexer.at(".shared")) {
      lexer.take();
      continue;
    }
    SmallVector<StringRef> declared;
    std::vector<Token> tokens =
        dropUnusedLabels(takeDeclaration(lexer, declared));
    Numbering names;
    uint64_t hash = hashTokens(tokens, names);
    // Of a function's declarations, the longest is its definition.
    for (StringRef name : declared)
      if (Declaration &known = declarations[name];
          known.numTokens < tokens.size())
        known = {hash, tokens.size(), llvm::to_vector<0>(names.keys())};
  }
}

std::string Fingerprints::get(StringRef kernel) const {
  llvm::SetVector<StringRef> reached;
  reached.insert(kernel);
  std::string hashes;
  for (size_t next = 0; next < reached.size(); ++next) {
    const Declaration &declaration = declarations.at(reached[next]);
    hashes += llvm::utohexstr(declaration.hash) + ' ';
    for (StringRef name : declaration.names)
      if (declarations.contains(name))
        reached.insert(name);
  }
  return llvm::formatv("{0:x-16}", llvm::xxh3_64bits(hashes));
}

//===- Expression.cpp - Constant expressions ------------------------------===//
//
// C's operators on 64-bit integers and doubles, by precedence climbing.
//
//===----------------------------------------------------------------------===//

#include "Expression.h"
#include "llvm/ADT/APFloat.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringSwitch.h"

using namespace ptxopt;
using namespace ptxopt::ptx;

static constexpr unsigned maxDepth = 256;

static double toDouble(Literal literal) {
  return literal.kind == Literal::Single
             ? std::bit_cast<float>(uint32_t(literal.bits))
             : std::bit_cast<double>(literal.bits);
}

static Literal fromDouble(double value) {
  return {Literal::Double, std::bit_cast<uint64_t>(value)};
}

std::optional<uint64_t> Literal::convert(TypeKind type, unsigned width) const {
  if (isInteger()) {
    if (type == TypeKind::Float)
      return std::nullopt;
    return width == 1 ? bits != 0 : bits;
  }
  if (type != TypeKind::Float && type != TypeKind::Bits)
    return std::nullopt;
  if (width == (kind == Single ? 32 : 64))
    return bits;
  if (width == 32 && type == TypeKind::Float)
    return std::bit_cast<uint32_t>(float(toDouble(*this)));
  return std::nullopt;
}

static std::optional<Literal> parseNumber(StringRef text) {
  Literal result;
  char prefix = text.size() > 1 && text[0] == '0' ? llvm::toLower(text[1]) : 0;
  if (prefix == 'f' || prefix == 'd') {
    result.kind = prefix == 'f' ? Literal::Single : Literal::Double;
    if (text.size() != (prefix == 'f' ? 10 : 18) ||
        text.drop_front(2).getAsInteger(16, result.bits))
      return std::nullopt;
    return result;
  }
  bool isUnsigned = text.consume_back("U");
  if (!text.getAsInteger(0, result.bits)) {
    if (isUnsigned || int64_t(result.bits) < 0)
      result.kind = Literal::Unsigned;
    return result;
  }
  double value;
  if (prefix == 'x' || llvm::all_of(text, llvm::isDigit) ||
      text.getAsDouble(value))
    return std::nullopt;
  return fromDouble(value);
}

/// 0 for a token that is no binary operator.
static unsigned getPrecedence(const Token &token) {
  if (token.kind != Token::Punctuation || token.text == "," ||
      token.text == ";")
    return 0;
  return llvm::StringSwitch<unsigned>(token.text)
      .Cases({"*", "/", "%"}, 10)
      .Cases({"+", "-"}, 9)
      .Cases({"<<", ">>"}, 8)
      .Cases({"<", ">", "<=", ">="}, 7)
      .Cases({"==", "!="}, 6)
      .Case("&", 5)
      .Case("^", 4)
      .Case("|", 3)
      .Case("&&", 2)
      .Case("||", 1)
      .Default(0);
}

template <typename T>
static std::optional<Literal> compare(StringRef op, T a, T b) {
  std::optional<bool> holds = llvm::StringSwitch<std::optional<bool>>(op)
                                  .Case("<", a < b)
                                  .Case(">", a > b)
                                  .Case("<=", a <= b)
                                  .Case(">=", a >= b)
                                  .Case("==", a == b)
                                  .Case("!=", a != b)
                                  .Default(std::nullopt);
  if (!holds)
    return std::nullopt;
  return Literal{Literal::Signed, *holds};
}

static std::optional<Literal> applyToDoubles(StringRef op, double a, double b) {
  return llvm::StringSwitch<std::optional<Literal>>(op)
      .Case("+", fromDouble(a + b))
      .Case("-", fromDouble(a - b))
      .Case("*", fromDouble(a * b))
      .Case("/", fromDouble(a / b))
      .Default(compare(op, a, b));
}

static std::optional<Literal> apply(StringRef op, Literal left, Literal right) {
  if (left.isInteger() != right.isInteger())
    return std::nullopt;
  if (!left.isInteger())
    return applyToDoubles(op, toDouble(left), toDouble(right));

  Literal::Kind kind = std::max(left.kind, right.kind);
  bool isSigned = kind == Literal::Signed;
  uint64_t a = left.bits, b = right.bits;
  if (op == "/" || op == "%") {
    if (b == 0)
      return std::nullopt;
    if (op == "%")
      return Literal{Literal::Unsigned, a % b};
    return Literal{kind, isSigned
                             ? APInt(64, a).sdiv(APInt(64, b)).getZExtValue()
                             : a / b};
  }
  unsigned shift = b % 64;
  return llvm::StringSwitch<std::optional<Literal>>(op)
      .Case("+", Literal{kind, a + b})
      .Case("-", Literal{kind, a - b})
      .Case("*", Literal{kind, a * b})
      .Case("<<", Literal{left.kind, a << shift})
      .Case(">>", Literal{left.kind, left.kind == Literal::Signed
                                         ? uint64_t(int64_t(a) >> shift)
                                         : a >> shift})
      .Case("&", Literal{kind, a & b})
      .Case("^", Literal{kind, a ^ b})
      .Case("|", Literal{kind, a | b})
      .Case("&&", Literal{Literal::Signed, a && b})
      .Case("||", Literal{Literal::Signed, a || b})
      .Default(isSigned ? compare<int64_t>(op, a, b) : compare(op, a, b));
}

namespace {
class ExpressionParser {
public:
  explicit ExpressionParser(Lexer &lexer) : lexer(lexer) {}

  ParseResult parseConditional(Literal &result, unsigned depth = 0);
  ParseResult parseUnary(Literal &result, unsigned depth = 0);

private:
  ParseResult parseBinary(Literal &result, unsigned least, unsigned depth);
  ParseResult parseParenthesized(Literal &result, unsigned depth);
  ParseResult requireInteger(Literal literal) {
    return literal.isInteger()
               ? success()
               : lexer.error(lexer.peek(), "Expected an integer expression");
  }

  Lexer &lexer;
};
} // namespace

ParseResult ExpressionParser::parseParenthesized(Literal &result,
                                                 unsigned depth) {
  bool isSignedCast = lexer.consume(".s64");
  if (!isSignedCast && !lexer.consume(".u64"))
    return failure(parseConditional(result, depth) || lexer.expect(")"));
  if (lexer.expect(")") || parseUnary(result, depth) || requireInteger(result))
    return failure();
  result.kind = isSignedCast ? Literal::Signed : Literal::Unsigned;
  return success();
}

ParseResult ExpressionParser::parseUnary(Literal &result, unsigned depth) {
  if (lexer.at(Token::Number)) {
    Token token = lexer.take();
    std::optional<Literal> number = parseNumber(token.text);
    if (!number)
      return lexer.error(token, "Invalid or too large number '" +
                                    token.text.take_front(60) + "'");
    result = *number;
    return success();
  }
  if (++depth > maxDepth)
    return lexer.error(lexer.peek(), "Expression is nested more than " +
                                         Twine(maxDepth) + " deep");
  if (lexer.consume("WARP_SZ")) {
    result = {Literal::Signed, 32};
    return success();
  }
  if (lexer.consume("("))
    return parseParenthesized(result, depth);
  if (!lexer.at("-") && !lexer.at("+") && !lexer.at("!") && !lexer.at("~"))
    return lexer.unexpected("a constant");

  char op = lexer.take().text[0];
  if (parseUnary(result, depth) ||
      ((op == '!' || op == '~') && requireInteger(result)))
    return failure();
  if (op == '!')
    result = {Literal::Signed, !result.bits};
  else if (op == '~')
    result = {Literal::Unsigned, ~result.bits};
  else if (op == '-' && result.isInteger())
    result.bits = -result.bits;
  else if (op == '-')
    result.bits ^= uint64_t(1) << (result.kind == Literal::Single ? 31 : 63);
  return success();
}

ParseResult ExpressionParser::parseBinary(Literal &result, unsigned least,
                                          unsigned depth) {
  if (parseUnary(result, depth))
    return failure();
  for (unsigned level; (level = getPrecedence(lexer.peek())) >= least;) {
    Token op = lexer.take();
    Literal right;
    if (parseBinary(right, level + 1, depth))
      return failure();
    std::optional<Literal> value = apply(op.text, result, right);
    if (!value)
      return lexer.error(op,
                         "Cannot evaluate '" + op.text + "' on these values");
    result = *value;
  }
  return success();
}

ParseResult ExpressionParser::parseConditional(Literal &result,
                                               unsigned depth) {
  if (parseBinary(result, 1, depth))
    return failure();
  if (!lexer.consume("?"))
    return success();
  if (depth > maxDepth)
    return lexer.error(lexer.peek(), "Too many conditions in one expression");
  Literal ifTrue, ifFalse;
  if (requireInteger(result) || parseConditional(ifTrue, depth + 1) ||
      lexer.expect(":") || parseConditional(ifFalse, depth + 1))
    return failure();
  result = result.bits ? ifTrue : ifFalse;
  return success();
}

ParseResult ptx::parseExpression(Lexer &lexer, Literal &result) {
  return ExpressionParser(lexer).parseConditional(result);
}

static ParseResult getInteger(Lexer &lexer, Literal literal, uint64_t &result) {
  result = literal.bits;
  return literal.isInteger() ? success()
                             : lexer.error(lexer.peek(), "Expected an integer");
}

ParseResult ptx::parseInteger(Lexer &lexer, uint64_t &result) {
  Literal literal;
  return failure(parseExpression(lexer, literal) ||
                 getInteger(lexer, literal, result));
}

ParseResult ptx::parseIntegerLiteral(Lexer &lexer, uint64_t &result) {
  Literal literal;
  return failure(ExpressionParser(lexer).parseUnary(literal) ||
                 getInteger(lexer, literal, result));
}

ParseResult ptx::parseOffset(Lexer &lexer, int64_t &offset) {
  uint64_t bits = 0;
  if ((lexer.at("+") || lexer.at("-")) && parseInteger(lexer, bits))
    return failure();
  offset = uint64_t(offset) + bits;
  return success();
}

//===- Expression.h - Constant expressions ----------------------*- C++ -*-===//

#ifndef PTXOPT_LIB_TARGET_PTX_EXPRESSION_H
#define PTXOPT_LIB_TARGET_PTX_EXPRESSION_H

#include "Lexer.h"
#include "PtxOpt/Dialect/PTX/InstructionTable.h"

namespace ptxopt::ptx {

struct Literal {
  /// A `Single` is written with `0f`, and keeps its exact bits.
  enum Kind : uint8_t { Signed, Unsigned, Single, Double };

  Kind kind = Signed;
  uint64_t bits = 0;

  bool isInteger() const { return kind <= Unsigned; }
  /// Its bits as `width` bits of a `type`, unless PTX forbids that use.
  std::optional<uint64_t> convert(TypeKind type, unsigned width) const;
};

ParseResult parseExpression(Lexer &lexer, Literal &result);
ParseResult parseInteger(Lexer &lexer, uint64_t &result);
/// An integer without operators, for where another number or a `>` follows.
ParseResult parseIntegerLiteral(Lexer &lexer, uint64_t &result);
/// An optional `+ expression` or `- expression` after a name.
ParseResult parseOffset(Lexer &lexer, int64_t &offset);

} // namespace ptxopt::ptx

#endif // PTXOPT_LIB_TARGET_PTX_EXPRESSION_H

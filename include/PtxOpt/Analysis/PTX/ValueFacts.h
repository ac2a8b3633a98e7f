//===- ValueFacts.h - Known bits and ranges of integers ---------*- C++ -*-===//

#ifndef PTXOPT_ANALYSIS_PTX_VALUEFACTS_H
#define PTXOPT_ANALYSIS_PTX_VALUEFACTS_H

#include "PtxOpt/Analysis/ControlFlow.h"
#include "PtxOpt/Dialect/PTX/PTXOps.h"
#include "llvm/ADT/MapVector.h"
#include "llvm/Support/KnownBits.h"

namespace ptxopt::ptx {

/// Holds sums and products of 64-bit integers without wrapping.
using Exact = __int128;

/// The integers from `min` to `max`, both included.
struct Interval {
  Exact min, max;

  /// All that `width` bits can hold.
  static Interval getFull(unsigned width, bool isSigned) {
    Exact count = Exact(1) << width;
    return isSigned ? Interval{-count / 2, count / 2 - 1}
                    : Interval{0, count - 1};
  }
  bool fits(unsigned width, bool isSigned) const {
    Interval full = getFull(width, isSigned);
    return full.min <= min && max <= full.max;
  }
};

/// What holds for a value of up to 64 bits, wherever it is used.
class Facts {
public:
  explicit Facts(unsigned width) : Facts(llvm::KnownBits(width)) {}
  Facts(llvm::KnownBits bits);
  /// `range` is of the signed value. It is ignored if it could have wrapped.
  Facts(llvm::KnownBits bits, Interval range);
  static Facts getConstant(unsigned width, uint64_t value);

  const llvm::KnownBits &getBits() const { return bits; }
  Interval getRange(bool isSigned) const;
  /// What holds for a value that is this one or `other`.
  Facts merge(const Facts &other) const;

  bool isNonNegative() const { return min >= 0; }
  /// Whether extending the low `width` bits gives the value back.
  bool fits(unsigned width, bool isSigned) const {
    return getRange(isSigned).fits(width, isSigned);
  }

private:
  llvm::KnownBits bits;
  int64_t min, max;
};

/// The facts of a function's values, from one forward sweep. They are keyed by
/// address, so no value may be freed while new ones are still asked about.
class ValueFacts {
public:
  /// With `symbols`, the alignment of variables is known too.
  explicit ValueFacts(FuncOp function, const SymbolTable *symbols = nullptr)
      : function(function), symbols(symbols) {}

  /// Nothing is known of a value that has not been visited, unless constant.
  Facts get(Value value) const;

  void visit(const ControlFlow &flow);
  void visit(BlockArgument argument);
  /// Keeps what is known of `value`, whose type has become narrower.
  void truncate(Value value);
  /// Gives the value of the only result, if all its bits are known.
  std::optional<uint64_t> visit(Inst inst);

private:
  std::optional<Facts> evaluate(Inst inst) const;
  std::optional<Facts> evaluateArithmetic(Inst inst) const;
  std::optional<Facts> evaluateBits(Inst inst) const;

  FuncOp function;
  const SymbolTable *symbols;
  llvm::MapVector<Value, Facts> known;
};

/// The most threads that a block of `function` can have.
unsigned getMaxBlockSize(FuncOp function);

} // namespace ptxopt::ptx

#endif // PTXOPT_ANALYSIS_PTX_VALUEFACTS_H

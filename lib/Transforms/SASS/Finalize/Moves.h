//===- Moves.h - Building moves between physical registers ------*- C++ -*-===//

#ifndef PTXOPT_TRANSFORMS_SASS_FINALIZE_MOVES_H
#define PTXOPT_TRANSFORMS_SASS_FINALIZE_MOVES_H

#include "PtxOpt/Dialect/SASS/Inst.h"

namespace ptxopt::sass {

class MoveBuilder : public OpBuilder {
public:
  /// Inserts before `op`, with its location.
  explicit MoveBuilder(Operation *op) : OpBuilder(op), location(op->getLoc()) {}

  /// Creates `spec` with results in the given registers.
  Inst emit(InstSpec spec, TypeRange results = {});
  /// Whatever `place` holds, as a value.
  Value name(Type place);

  /// The instruction that moves `source` into a register of `file`.
  static InstSpec getMove(const Source &source, RegisterFile file);
  /// Reads all of `values`, then writes each to its place. Places are distinct
  /// and of one file with the values. No other register is touched.
  SmallVector<Value> moveAll(ValueRange values, TypeRange places);

private:
  /// Afterwards `a` is in the register that `b` was in, and the reverse.
  void swap(Value &a, Value &b);

  Location location;
};

} // namespace ptxopt::sass

#endif // PTXOPT_TRANSFORMS_SASS_FINALIZE_MOVES_H

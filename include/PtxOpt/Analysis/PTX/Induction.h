//===- Induction.h - Variables that count a loop's iterations ---*- C++ -*-===//

#ifndef PTXOPT_ANALYSIS_PTX_INDUCTION_H
#define PTXOPT_ANALYSIS_PTX_INDUCTION_H

#include "PtxOpt/Analysis/PTX/ValueFacts.h"

namespace ptxopt::ptx {

/// An argument of a block with two predecessors, one of which adds to it.
struct Induction {
  BlockArgument variable;
  Value initial, increment;
  BlockOperand *backEdge;

  static std::optional<Induction> match(BlockArgument argument);
};

/// The back edge of an induction is taken exactly when `tested`, which is the
/// variable plus something, compares so with `bound`. That may vary in the
/// loop.
struct ExitTest {
  Value tested;
  Mod compare;
  bool isSigned;
  Value bound;

  static std::optional<ExitTest> match(const Induction &induction);
};

/// An induction with a constant step towards its bound. What is tested is
/// `variable + lead`, where the lead is 0 or has the step's sign.
struct Counter : Induction, ExitTest {
  int64_t step, lead;

  static std::optional<Counter> match(const Induction &induction);

  /// How often the loop's header runs, if the back edge alone decides that.
  std::optional<uint64_t> getTripCount(const ValueFacts &facts) const;
  /// The signed values of the variable.
  std::optional<Interval> getRange(const ValueFacts &facts) const;
};

} // namespace ptxopt::ptx

#endif // PTXOPT_ANALYSIS_PTX_INDUCTION_H

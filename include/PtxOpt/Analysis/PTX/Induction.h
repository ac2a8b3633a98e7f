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

/// An induction with a constant step, whose back edge is taken exactly when
/// `variable + lead` compares so with `bound`. The step moves towards the
/// bound, and the lead is 0 or has the step's sign. The bound may vary in the
/// loop.
struct Counter : Induction {
  int64_t step, lead;
  Mod compare;
  bool isSigned;
  Value bound;

  static std::optional<Counter> match(const Induction &induction);

  /// How often the loop's header runs, if the back edge alone decides that.
  std::optional<uint64_t> getTripCount(const ValueFacts &facts) const;
  /// The signed values of the variable.
  std::optional<Interval> getRange(const ValueFacts &facts) const;
};

} // namespace ptxopt::ptx

#endif // PTXOPT_ANALYSIS_PTX_INDUCTION_H

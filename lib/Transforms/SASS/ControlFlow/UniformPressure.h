//===- UniformPressure.h - How many uniform registers are live --*- C++ -*-===//

#ifndef PTXOPT_LIB_TRANSFORMS_SASS_CONTROLFLOW_UNIFORMPRESSURE_H
#define PTXOPT_LIB_TRANSFORMS_SASS_CONTROLFLOW_UNIFORMPRESSURE_H

#include "PtxOpt/Analysis/Uniformity.h"

namespace ptxopt::sass {

/// Uniform registers are never spilled, so a value only gets one if there is
/// room. Live ranges are overestimated as intervals of the instructions in
/// block order.
class UniformPressure {
public:
  /// Starts with the function's `ur` and `up` values.
  UniformPressure(const ControlFlow &flow, const Uniformity &uniformity);

  /// Sets a uniform register or predicate aside for as long as `value` lives.
  /// False if there is none left.
  bool reserve(Value value);

private:
  using Interval = std::pair<unsigned, unsigned>;
  struct File {
    unsigned limit;
    std::vector<unsigned> counts;
    BitVector isFull;
  };

  void findSharedStretches(const Uniformity &uniformity);
  Interval getInterval(Value value) const;
  File &getFileFor(Value value);
  static void add(File &file, Interval interval);

  const ControlFlow &flow;
  DenseMap<Operation *, unsigned> positions;
  /// By block, and one more for the end.
  SmallVector<unsigned> blockStarts;
  /// By block: the blocks in which lanes can be waiting while others run it.
  SmallVector<Interval> stretches;
  File registers, predicates;
};

} // namespace ptxopt::sass

#endif // PTXOPT_LIB_TRANSFORMS_SASS_CONTROLFLOW_UNIFORMPRESSURE_H

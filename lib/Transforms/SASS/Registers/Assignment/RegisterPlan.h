//===- RegisterPlan.h - A register for each value's whole life --*- C++ -*-===//

#ifndef PTXOPT_LIB_TRANSFORMS_SASS_REGISTERS_ASSIGNMENT_REGISTERPLAN_H
#define PTXOPT_LIB_TRANSFORMS_SASS_REGISTERS_ASSIGNMENT_REGISTERPLAN_H

#include "PtxOpt/Analysis/SASS/CallSites.h"
#include "PtxOpt/Analysis/SASS/LiveRanges.h"
#include "PtxOpt/Analysis/SASS/RegisterLimits.h"
#include "WaitingLanes.h"

namespace ptxopt::sass {

/// Which registers of one file are taken where. A segment tree: both marking
/// and asking take logarithmic time.
class RegisterTimeline {
public:
  explicit RegisterTimeline(unsigned numPositions = 0)
      : nodes(2 * numPositions) {}

  void reserve(Segment segment, const RegisterSet &registers);
  /// The registers that are taken anywhere in `segment`.
  RegisterSet getTaken(Segment segment) const;

private:
  struct Node {
    RegisterSet throughout, somewhere;
  };
  std::vector<Node> nodes;
};

/// Registers in which values can stay from definition to last use, without
/// conflict and with as few copies as could be found. Some values may have
/// none.
class RegisterPlan {
public:
  static constexpr unsigned none = ~0u;

  RegisterPlan(FuncOp function, const Liveness &liveness,
               const RegisterLimits &limits, ArrayRef<float> frequencies,
               const llvm::BitVector &pinned, const WaitingLanes &waiting);

  unsigned getRegister(ValueId id) const { return registers[id]; }
  /// Its register, or else one that would save a copy, or none.
  unsigned getHint(ValueId id) const { return hints[id]; }
  /// Whether another register for this value would cost copies later.
  bool isBinding(ValueId id) const { return binding[id]; }
  /// Of the instructions run, the share whose results have no register.
  float getUnplannedShare() const { return unplannedShare; }
  /// The registers that the plan gives to some value within `segment`.
  RegisterSet getTaken(RegisterFile file, Segment segment) const {
    return timelines[unsigned(file)].getTaken(segment);
  }

private:
  friend class RegisterPlanner;
  RegisterPlan() = default;

  SmallVector<unsigned> registers, hints;
  llvm::BitVector binding;
  float unplannedShare = 0;
  std::array<RegisterTimeline, numRegisterFiles> timelines;
};

/// Groups the values that tuples, ties, block arguments and copies connect.
/// With `secludesPinned`, pinned values are grouped only with each other, which
/// costs copies but keeps their registers busy for the shortest time.
ValueGroups coalesce(const Liveness &liveness, std::vector<LiveRange> ranges,
                     ArrayRef<float> frequencies, const llvm::BitVector &pinned,
                     bool secludesPinned);

} // namespace ptxopt::sass

#endif // PTXOPT_LIB_TRANSFORMS_SASS_REGISTERS_ASSIGNMENT_REGISTERPLAN_H

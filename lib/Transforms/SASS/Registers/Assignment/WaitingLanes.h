//===- WaitingLanes.h - Uniform registers under divergence ------*- C++ -*-===//

#ifndef PTXOPT_LIB_TRANSFORMS_SASS_REGISTERS_ASSIGNMENT_WAITINGLANES_H
#define PTXOPT_LIB_TRANSFORMS_SASS_REGISTERS_ASSIGNMENT_WAITINGLANES_H

#include "PtxOpt/Analysis/SASS/LiveRanges.h"
#include "PtxOpt/Dialect/SASS/SASSOps.h"
#include "llvm/ADT/BitVector.h"

namespace ptxopt::sass {

/// Lanes that wait in one part of a divergent region still need their uniform
/// registers while other lanes run another part. So a uniform value that enters
/// any block of the region is *held*: it keeps one register throughout.
class WaitingLanes {
public:
  WaitingLanes(FuncOp function, const Liveness &liveness);

  const llvm::BitVector &getHeld() const { return held; }
  /// What the region of `block` holds, sorted. Nothing where lanes are
  /// together.
  ArrayRef<ValueId> getHeld(unsigned block) const {
    return heldByRegion[regionOf[block]];
  }
  /// Makes each held value live throughout its regions.
  void extend(MutableArrayRef<LiveRange> ranges) const;

private:
  const Liveness &liveness;
  llvm::BitVector held;
  /// A region is named by one of its blocks.
  SmallVector<unsigned> regionOf;
  std::vector<SmallVector<ValueId, 0>> heldByRegion;
};

} // namespace ptxopt::sass

#endif // PTXOPT_LIB_TRANSFORMS_SASS_REGISTERS_ASSIGNMENT_WAITINGLANES_H

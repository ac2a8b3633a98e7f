//===- MemoryOrder.h - Whether a ptx access may move ------------*- C++ -*-===//
//
// The one place that says what may pass what in the ptx dialect. Merging,
// hoisting, unrolling and prefetching ask here.
//
//===----------------------------------------------------------------------===//

#ifndef PTXOPT_ANALYSIS_PTX_MEMORYORDER_H
#define PTXOPT_ANALYSIS_PTX_MEMORYORDER_H

#include "PtxOpt/Analysis/PTX/Access.h"

namespace ptxopt::ptx {

bool isCTABarrier(Inst inst);

/// Whether the plain `access` may move over `other`, in either direction.
bool mayReorder(Inst access, Inst other, AliasAnalysis &aliases);

/// What the instructions of a loop, inner loops included, do to memory.
struct LoopEffects {
  void add(Inst inst);
  void addInner(const LoopEffects &inner);

  /// Whether the plain `load` gives the same in every iteration, if its address
  /// does.
  bool keeps(Inst load) const;

  bool writesGlobal = false, writesShared = false;
  /// It orders memory, or may spin until another thread has stored.
  bool synchronizes = false;
  /// Other than by a CTA barrier or a warp's: it may write, or acquire.
  bool changesGlobalLoads = false;
  /// It may trap, call, or wait for the grid before. No load rises above that.
  bool mayStop = false;
  /// Outside its inner loops.
  bool hasCTABarrier = false;
};

/// Stays true while pure instructions and plain loads are added or moved.
class MemoryOrder {
public:
  /// Why a load may not start an iteration early.
  enum class Obstacle : uint8_t { None, Stop, Barrier, Store };

  explicit MemoryOrder(const ControlFlow &flow);

  const ControlFlow &getFlow() const { return flow; }
  const LoopEffects &getEffects(const Loop &loop) const {
    return effects[&loop - flow.getLoops().data()];
  }
  /// Whether no warp, on any path to any CTA barrier or warp barrier, stores to
  /// global memory or acquires what others have stored.
  bool barriersOrderNoWrites() const;
  /// What keeps the plain global `load` from passing an iteration of `loop`.
  Obstacle findObstacle(Inst load, const Loop &loop) const;

private:
  const ControlFlow &flow;
  SmallVector<LoopEffects> effects;
  /// Found when first asked for.
  mutable std::optional<bool> areBarriersHarmless;
};

} // namespace ptxopt::ptx

#endif // PTXOPT_ANALYSIS_PTX_MEMORYORDER_H

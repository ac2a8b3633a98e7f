//===- Uniformity.h - What the lanes of a warp have in common ---*- C++ -*-===//
//
// A warp is *converged* at a place if every lane that has not exited runs it at
// the same time. A value is *uniform* if all lanes that hold it hold the same.
// Both are guarantees about the hardware, on which uniform registers and the
// removal of `warpsync` depend.
//
//===----------------------------------------------------------------------===//

#ifndef PTXOPT_ANALYSIS_UNIFORMITY_H
#define PTXOPT_ANALYSIS_UNIFORMITY_H

#include "PtxOpt/Analysis/Joins.h"
#include "PtxOpt/Dialect/SASS/SASSOps.h"
#include "llvm/ADT/BitVector.h"
#include "llvm/ADT/SetVector.h"

namespace ptxopt::sass {

/// On a `bsync` that the whole warp is known to leave together, and on an
/// `invoke` that it must be made to.
inline constexpr StringLiteral convergesAttrName = "converges";
/// On an instruction that would diverge if its operands differed between the
/// lanes, and whose operands are known not to.
inline constexpr StringLiteral uniformAttrName = "uniform";

/// On a function: it names a constant variable that is too large to stay
/// cached.
inline constexpr StringLiteral manyConstantsName = "many_constants";

/// Whether `inst` is a `warpsync` that the whole warp leaves together.
bool isWholeWarpSync(Inst inst);
/// Whether lanes that wait elsewhere in the code may run on at `inst`.
bool maySwitchLanes(Inst inst);
/// Whether its result can be what another thread has just written.
bool isPoll(Inst inst);
/// Whether some lanes can take `terminator` to one place and some to another,
/// if its operands differ between them.
bool canSplitLanes(Inst terminator);

/// Stale after any change to the function.
class Uniformity {
public:
  /// With `joins`, the answers are those that hold once each region that
  /// `needsBarrier` has a convergence barrier.
  Uniformity(FuncOp function, const ControlFlow &flow,
             const Joins *joins = nullptr);

  bool isUniform(Value value) const {
    return divergences.lookup(value) == Divergence::Uniform;
  }
  bool isUniform(const Source &source) const {
    return llvm::all_of(source.values,
                        [&](Value value) { return isUniform(value); });
  }
  /// Whether the warp is converged throughout `block`.
  bool isConverged(Block *block) const {
    return !partlyDiverged[flow.getIndex(block)];
  }

  bool isConvergedOnEntry(unsigned block) const {
    return !divergedOnEntry[block];
  }
  bool isConvergedAfter(Inst inst, bool convergedBefore) const;
  bool isConvergedOnEdge(unsigned from, unsigned to) const;

  /// The branches and waits that keep the warp converged because their operands
  /// are uniform.
  SmallVector<Inst> findUniformControl() const;

  /// A guess, for choices that bear only on speed.
  bool isLikelyToDiverge(unsigned block) const { return diverging[block]; }

  bool needsBarrier(const JoinRegion &region) const;
  /// The instructions that may be repeated until another lane of the warp has
  /// done something, while that lane is not running.
  ArrayRef<Operation *> getStarvingPolls() const {
    return starvingPolls.getArrayRef();
  }

private:
  enum class Divergence : uint8_t {
    Uniform,
    /// Likely the same in the lanes that run together, but not in the others.
    PerGroup,
    Divergent,
  };

  /// Of what `inst` itself reads.
  Divergence getReadDivergence(Inst inst) const;
  void visitBlock(unsigned block);
  void visitEdges(unsigned block);
  void visitEntry(unsigned block);
  void visitPoll(Inst poll, unsigned block);
  void visitUser(OpOperand &use);
  Divergence getDivergence(const Source &source) const;
  Divergence getOperandDivergence(Inst inst) const;
  Divergence getOwnDivergence(Inst inst, bool converged) const;
  bool isLaneInvariant(Inst inst) const;
  uint32_t getVaryingBits(const Source &source, unsigned depth = 0) const;
  void raise(ValueRange values, Divergence divergence);
  void markDiverging(unsigned block);
  void spoil(const JoinRegion *region);
  void spoilOutward(const JoinRegion *region);

  const ControlFlow &flow;
  const Joins *joins;
  bool isKernel;
  /// Whether the lanes of a warp agree on all but the low five bits of tid.x,
  /// on tid.y, and on tid.z.
  std::array<bool, 3> isWarpAligned = {};

  DenseMap<Value, Divergence> divergences;
  /// By block. `enteredDiverged` is before its convergence barrier, if it has
  /// one.
  BitVector enteredDiverged, divergedOnEntry, divergedOnExit, partlyDiverged;
  /// By block: its terminator may split the lanes, and is likely to.
  BitVector splitting, diverging;
  /// By region: the warp may be diverged even after its convergence barrier;
  /// and lanes are likely to reach its end diverged.
  BitVector spoiled, wanted;
  /// By header: the loop ends whatever other lanes do.
  BitVector countedLoops;
  llvm::SetVector<Operation *> starvingPolls;
  /// By loop header: the polls that starve lanes if the warp is diverged there.
  DenseMap<unsigned, SmallVector<Inst, 1>> pollsOfLoop;

  /// Blocks from this one on have not been visited yet.
  unsigned numVisited = 0;
  SmallVector<Value> changedValues;
  llvm::SetVector<unsigned> changedBlocks;
};

} // namespace ptxopt::sass

#endif // PTXOPT_ANALYSIS_UNIFORMITY_H

//===- WarpSyncs.h - What warp-wide instructions need -----------*- C++ -*-===//

#ifndef PTXOPT_LIB_TRANSFORMS_SASS_CONTROLFLOW_WARPSYNCS_H
#define PTXOPT_LIB_TRANSFORMS_SASS_CONTROLFLOW_WARPSYNCS_H

#include "PtxOpt/Analysis/Uniformity.h"
#include "PtxOpt/Dialect/SASS/Views.h"
#include "PtxOpt/Transforms/SASS/Utils/Branches.h"
#include "PtxOpt/Transforms/SASS/Utils/Collectives.h"

namespace ptxopt::sass {

/// The `warpsync`s that selection has put before warp-wide instructions.
class WarpSyncs {
public:
  /// Supposes that the lanes of each full mask will meet at one place, and
  /// writes those `warpsync`s so.
  explicit WarpSyncs(FuncOp function);

  /// Decides what each of them needs. False if a supposition had to be taken
  /// back, so that it must be called again with a new analysis.
  bool plan(const ControlFlow &flow, const Uniformity &uniformity);

  /// Carries out the plan. `spareBarrier` is a convergence barrier that no
  /// region has.
  void lower(LabelSupply &labels, unsigned spareBarrier);

private:
  enum class Need : uint8_t {
    /// The warp is converged.
    Nothing,
    /// The lanes of the mask all come to this place.
    Wait,
    /// Some may come to a like instruction elsewhere, or have other masks.
    Rendezvous,
  };

  struct Site {
    WarpsyncOp sync;
    /// Null for `bar.warp.sync` and for `.aligned` instructions.
    Inst operation;
    bool isAligned = false;
    /// Sites of one kind can be each other's partners.
    unsigned kind = 0;
    Need need = Need::Nothing;
    /// It shuffles a value that every lane has already.
    bool isIdle = false;

    /// Empty for the whole warp. Lowering another site can replace its value.
    Source getMask() const { return WarpsyncOp(sync).getMask(); }
  };

  void addSite(WarpsyncOp sync);
  unsigned getKind(Inst operation);
  ArrayRef<Site> takeRun(ArrayRef<Site> &rest) const;
  void lowerRun(ArrayRef<Site> run, LabelSupply &labels, unsigned spareBarrier);

  FuncOp function;
  std::vector<Site> sites;
  DenseMap<Operation *, unsigned> siteOfSync;
  SmallVector<std::pair<Opcode, decltype(Instruction::modifiers)>> kinds;
  /// By kind: two of its sites can be waited at together.
  BitVector isShared;
};

/// Makes `use` of a uniform register read `copy`, which each lane has of its
/// own. Lanes that have met since may differ in it, so it only goes back to a
/// uniform register where the instruction takes nothing else. A `mov` is
/// erased.
void readLaneCopy(OpOperand &use, Value copy);

/// Makes each `ur` and `up` value that the warp cannot keep between blocks a
/// value of the blocks that use it.
void localizeUniformValues(FuncOp function);
/// The same for those that cross the borders of `blocks`.
void localizeUniformValues(ArrayRef<Block *> blocks);

} // namespace ptxopt::sass

#endif // PTXOPT_LIB_TRANSFORMS_SASS_CONTROLFLOW_WARPSYNCS_H

//===- LaunchLimits.h - What bounds a function ------------------*- C++ -*-===//

#ifndef PTXOPT_ANALYSIS_LAUNCHLIMITS_H
#define PTXOPT_ANALYSIS_LAUNCHLIMITS_H

#include "PtxOpt/Analysis/Occupancy.h"
#include "PtxOpt/Dialect/SASS/SASSOps.h"

namespace ptxopt::sass {

/// What directives and options say of a function's launch.
struct LaunchLimits {
  explicit LaunchLimits(FuncOp function);

  /// The most registers that the function may declare.
  unsigned maxRegisters = Multiprocessor::maxRegisters;
  /// Whether the user has named a register count, or the blocks to fit.
  bool hasRegisterHint = false;
  std::optional<unsigned> maxThreads, wantedBudget, gridBlocks, dynamicShared,
      sharedSlotBytes;
  /// Whether all blocks of its grid must be resident at once.
  bool synchronizesGrid = false;
  bool calls = false;
  /// What a block takes, if it has the most threads, but for its registers.
  BlockResources resources = {Multiprocessor::maxBlockThreads};
};

/// The count that a `usetmaxreg` sets; none for any other instruction.
std::optional<unsigned> getNewRegisterCount(Inst inst);

/// In ptxas's output, no register that a wgmma holds is lower.
inline constexpr unsigned firstTensorRegister = 24;

/// The registers that one tuple of a wgmma keeps from the next.
inline unsigned getPaddedWidth(unsigned width) {
  return llvm::alignTo(width, getTupleAlignment(width));
}

/// The fewest that a function declares if its wgmmas hold `held` at once.
inline unsigned getRegistersForProducts(unsigned held) {
  return held ? firstTensorRegister + held + Multiprocessor::hiddenRegisters
              : 0;
}

} // namespace ptxopt::sass

#endif // PTXOPT_ANALYSIS_LAUNCHLIMITS_H

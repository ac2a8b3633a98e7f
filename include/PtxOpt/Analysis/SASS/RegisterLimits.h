//===- RegisterLimits.h - The registers that a function may use -*- C++ -*-===//

#ifndef PTXOPT_ANALYSIS_SASS_REGISTERLIMITS_H
#define PTXOPT_ANALYSIS_SASS_REGISTERLIMITS_H

#include "PtxOpt/Analysis/LaunchLimits.h"
#include "PtxOpt/Analysis/Liveness.h"

namespace ptxopt::sass {

/// How many spill slots each thread can have in shared memory without costing a
/// resident block.
unsigned getSharedSlotCapacity(FuncOp function);

/// The registers of each block under the function's budget.
class RegisterLimits {
public:
  RegisterLimits(FuncOp function, const Liveness &liveness);

  /// Registers are numbered below this.
  unsigned getEnd(unsigned block, RegisterFile file) const;
  /// Those among them that no value may have, a bit each.
  unsigned getReserved(RegisterFile file) const;
  int getCapacity(unsigned block, RegisterFile file) const {
    return getEnd(block, file) - llvm::popcount(getReserved(file));
  }

  /// Whether the function changes its register count as it runs.
  bool varies = false;
  bool calls = false;
  bool needsStackPointer;
  bool isKernel;

private:
  SmallVector<unsigned> declared;
};

/// Reports a function whose edges, types or pressure rule out allocation.
LogicalResult verifyReadyForAllocation(FuncOp function,
                                       const Liveness &liveness);
/// Reports a function in which some edge has no place for copies.
LogicalResult verifyEdgesAreSplit(FuncOp function, const ControlFlow &flow);

} // namespace ptxopt::sass

#endif // PTXOPT_ANALYSIS_SASS_REGISTERLIMITS_H

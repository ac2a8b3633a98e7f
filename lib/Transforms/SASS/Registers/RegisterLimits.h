//===- RegisterLimits.h - The registers that a function may use -*- C++ -*-===//

#ifndef PTXOPT_LIB_TRANSFORMS_SASS_REGISTERS_REGISTERLIMITS_H
#define PTXOPT_LIB_TRANSFORMS_SASS_REGISTERS_REGISTERLIMITS_H

#include "PtxOpt/Analysis/Liveness.h"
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

/// The bytes that aligning the shared spill slots may take.
inline constexpr unsigned sharedSlotPadding = 16;

/// How many spill slots each thread can have in shared memory without costing a
/// resident block.
unsigned getSharedSlotCapacity(FuncOp function);

/// The count that a `usetmaxreg` sets; none for any other instruction.
std::optional<unsigned> getNewRegisterCount(Inst inst);

/// The registers of each block under the function's budget.
class RegisterLimits {
public:
  RegisterLimits(FuncOp function, const ControlFlow &flow);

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

private:
  SmallVector<unsigned> declared;
};

/// Reports a function whose edges, types or pressure rule out allocation.
LogicalResult verifyReadyForAllocation(FuncOp function,
                                       const Liveness &liveness);
/// Reports a function in which some edge has no place for copies.
LogicalResult verifyEdgesAreSplit(FuncOp function, const ControlFlow &flow);

/// In ptxas's output, no register that a wgmma holds is lower.
inline constexpr unsigned firstTensorRegister = 24;

/// The values that the tensor core holds, which may be neither moved nor
/// spilled.
llvm::BitVector findPinnedValues(const Liveness &liveness);

/// Creates a `sass.copy` of `value`, or the same constant afresh.
Value duplicateValue(OpBuilder &builder, Location location, Value value);

/// Whether `value` comes from one instruction that reads no register.
bool isFreeToRecompute(Value value);

} // namespace ptxopt::sass

#endif // PTXOPT_LIB_TRANSFORMS_SASS_REGISTERS_REGISTERLIMITS_H

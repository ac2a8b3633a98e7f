//===- RegisterLimits.cpp - The registers that a function may use ---------===//

#include "PtxOpt/Analysis/SASS/RegisterLimits.h"
#include "PtxOpt/Analysis/SASS/UniformRegisters.h"
#include "PtxOpt/Dialect/SASS/Calls.h"
#include "PtxOpt/Dialect/SASS/Scratch.h"
#include "PtxOpt/Support/ABI.h"

using namespace ptxopt;
using namespace ptxopt::sass;
using SM = Multiprocessor;

unsigned sass::getSharedSlotCapacity(FuncOp function) {
  LaunchLimits launch(function);
  if (!function.getKernel() || !launch.maxThreads ||
      launch.waitsForOtherBlocks || launch.readsSharedSize ||
      !launch.dynamicShared ||
      (function.getDynamicShared() && !*launch.dynamicShared))
    return 0;
  BlockResources block = launch.resources;
  block.registers =
      function.getRegisterBudget().value_or(launch.getMostRegisters());
  unsigned resident = block.getResidentBlocks();
  if (!resident)
    return 0;
  unsigned total = block.getMaxSharedBytes(resident);
  if (block.sharedBytes <= SM::defaultSharedLimit)
    total = std::min(total, SM::defaultSharedLimit);
  unsigned taken = block.sharedBytes + scratchAlignment;
  unsigned spare = std::min(total - std::min(total, taken),
                            launch.sharedSlotBytes.value_or(total));
  return spare / (4 * block.getNumWarps() * SM::warpSize);
}

RegisterLimits::RegisterLimits(FuncOp function, const Liveness &liveness)
    : needsStackPointer(!function.getKernel() || function.getFrameBytes() ||
                        function->hasAttr(moduleLocalsName)),
      isKernel(function.getKernel()), declared(liveness.getFlow().size()) {
  const ControlFlow &flow = liveness.getFlow();
  SmallVector<unsigned> atExit(flow.size(), SM::maxRegisters);
  for (unsigned index = 0; index < flow.size(); ++index) {
    unsigned count = SM::maxRegisters;
    if (index == 0)
      count = function.getRegisterBudget().value_or(count);
    for (unsigned from : flow.getPredecessors(index))
      count = std::min(count, atExit[from]);
    declared[index] = count;
    for (unsigned position : liveness.getPositions(index)) {
      Inst inst = liveness.visitPoint(position).inst;
      const Instruction &instruction = inst.getInstruction();
      calls |= inst.is(Opcode::INVOKE);
      needsStackPointer |=
          calls ||
          llvm::any_of(instruction.getSources(), [](const Operand &source) {
            return source.kind == Operand::Kind::StackPointer;
          });
      if (std::optional<unsigned> newCount = getNewRegisterCount(inst)) {
        count = std::clamp(*newCount, SM::minRegisters, SM::maxRegisters);
        declared[index] = std::min(declared[index], count);
        varies = true;
      }
    }
    atExit[index] = count;
  }
}

unsigned RegisterLimits::getEnd(unsigned block, RegisterFile file) const {
  constexpr unsigned numPredicates = 7;
  if (file == RegisterFile::General)
    return declared[block] - SM::hiddenRegisters;
  if (file == RegisterFile::Uniform)
    return isKernel ? uniform::scratchRegister : firstPreservedUniformRegister;
  return numPredicates;
}

unsigned RegisterLimits::getReserved(RegisterFile file) const {
  // ptxas's output never names UR0 to UR3, so debuggers may count on them.
  if (file == RegisterFile::Uniform)
    return 0b1111;
  return (file == RegisterFile::General && needsStackPointer)
         << stackPointerRegister;
}

LogicalResult sass::verifyEdgesAreSplit(FuncOp function,
                                        const ControlFlow &flow) {
  bool isSplit = flow.size() == function.getBody().getBlocks().size();
  for (unsigned block = 0; block < flow.size(); ++block)
    if (flow.getSuccessors(block).size() > 1 ||
        getTerminator(flow.getBlock(block)).isGuarded())
      for (unsigned to : flow.getSuccessors(block))
        isSplit &= flow.getPredecessors(to).size() == 1 &&
                   flow.getBlock(to)->getNumArguments() == 0;
  if (!isSplit)
    return function.emitError("needs --sass-join-tuples to split its edges");
  return success();
}

LogicalResult sass::verifyReadyForAllocation(FuncOp function,
                                             const Liveness &liveness) {
  for (ValueId id : llvm::seq(liveness.getNumValues()))
    if (liveness.getFile(id) == RegisterFile::Spill)
      return function.emitError("needs --sass-assign-spill-slots first");
  return verifyEdgesAreSplit(function, liveness.getFlow());
}

//===- RegisterLimits.cpp - The registers that a function may use ---------===//

#include "RegisterLimits.h"
#include "PtxOpt/Dialect/SASS/DriverBank.h"
#include "PtxOpt/Support/SettingAttr.h"

using namespace ptxopt;
using namespace ptxopt::sass;
using SM = Multiprocessor;

/// Cooperative groups finds a grid's barrier through `%envreg`.
static bool readsEnvironment(const Operand &source) {
  constexpr unsigned numBytes = 32 * 4;
  return source.isConstant() && source.bank == 0 &&
         source.value - bank0::environment < numBytes;
}

LaunchLimits::LaunchLimits(FuncOp function) {
  wantedBudget = getSetting(function, setting::registerBudget);
  gridBlocks = getSetting(function, setting::gridBlocks);
  dynamicShared = getSetting(function, setting::dynamicShared);
  sharedSlotBytes = getSetting(function, setting::sharedSlotBytes);
  for (auto shape : {function.getMaxntid(), function.getReqntid()})
    if (shape)
      maxThreads = resources.threads = std::clamp<int64_t>(
          llvm::product_of(*shape, int64_t(1)), 1, resources.threads);
  resources.sharedBytes = function.getSharedBytes() + dynamicShared.value_or(0);

  for (Block &block : function.getBody())
    for (Inst inst : getInsts(block)) {
      ArrayRef<Operand> sources = inst.getInstruction().getSources();
      calls |= inst.is(Opcode::INVOKE);
      synchronizesGrid |= llvm::any_of(sources, readsEnvironment);
      if (inst.is(Opcode::BAR) && sources[0].isImmediate())
        resources.barriers = std::max(resources.barriers, sources[0].value + 1);
    }

  if (maxThreads)
    maxRegisters = resources.getMaxRegisters(1);
  // As in ptxas, a number of blocks that cannot be had is ignored.
  if (auto blocks = function.getMinnctapersm();
      blocks && *blocks && maxThreads && *blocks <= SM::maxBlocks &&
      *blocks * resources.getNumWarps() <= SM::maxWarps) {
    maxRegisters = resources.getMaxRegisters(*blocks);
    hasRegisterHint = true;
  }
  for (std::optional<unsigned> cap :
       {function.getMaxnreg(), getSetting(function, setting::registerCap)})
    if (cap) {
      maxRegisters = std::min(maxRegisters, std::max(*cap, SM::minRegisters));
      hasRegisterHint = true;
    }
}

unsigned sass::getSharedSlotCapacity(FuncOp function) {
  LaunchLimits launch(function);
  if (!function.getKernel() || !launch.maxThreads || launch.calls ||
      launch.synchronizesGrid ||
      (function.getDynamicShared() && !launch.dynamicShared))
    return 0;
  BlockResources block = launch.resources;
  block.registers = function.getRegisterBudget().value_or(launch.maxRegisters);
  unsigned resident = block.getResidentBlocks();
  if (!resident)
    return 0;
  unsigned total = BlockResources::getMaxSharedBytes(resident);
  if (block.sharedBytes <= SM::defaultSharedLimit)
    total = std::min(total, SM::defaultSharedLimit);
  unsigned taken = block.sharedBytes + sharedSlotPadding;
  unsigned spare = std::min(total - std::min(total, taken),
                            launch.sharedSlotBytes.value_or(total));
  return spare / (4 * block.getNumWarps() * SM::warpSize);
}

std::optional<unsigned> sass::getNewRegisterCount(Inst inst) {
  if (!inst.is(Opcode::USETMAXREG))
    return std::nullopt;
  return inst.getInstruction().sources[0].value;
}

RegisterLimits::RegisterLimits(FuncOp function, const ControlFlow &flow)
    : needsStackPointer(!function.getKernel() || function.getFrameBytes()),
      declared(flow.size()) {
  SmallVector<unsigned> atExit(flow.size(), SM::maxRegisters);
  for (auto [index, block] : llvm::enumerate(flow.getBlocks())) {
    unsigned count = SM::maxRegisters;
    if (index == 0)
      count = function.getRegisterBudget().value_or(count);
    for (unsigned from : flow.getPredecessors(index))
      count = std::min(count, atExit[from]);
    declared[index] = count;
    for (Inst inst : getInsts(*block)) {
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
  // UR62 is left to `--sass-lower-collectives`.
  constexpr unsigned numPredicates = 7, numUniformRegisters = 62;
  if (file == RegisterFile::General)
    return declared[block] - SM::hiddenRegisters;
  return file == RegisterFile::Uniform ? numUniformRegisters : numPredicates;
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

llvm::BitVector sass::findPinnedValues(const Liveness &liveness) {
  llvm::BitVector pinned(liveness.getNumValues());
  SmallVector<ValueId> pending;
  auto pin = [&](ValueId id) {
    if (!pinned[id])
      pending.push_back(id);
    pinned.set(id);
  };
  for (unsigned position : llvm::seq(liveness.getNumPoints())) {
    Liveness::Point point = liveness.getPoint(position);
    if (point.constrainsDests && (point.inst.is(Opcode::PIN) ||
                                  point.inst.getInfo().pipe == Pipe::Warpgroup))
      llvm::for_each(point.getDefs(), pin);
  }
  while (!pending.empty())
    for (OpOperand &use : liveness.getValue(pending.pop_back_val()).getUses()) {
      Inst branch(use.getOwner());
      if (branch->getNumSuccessors() == 1 && !branch.isGuarded())
        pin(liveness.getId(
            branch->getSuccessor(0)->getArgument(use.getOperandNumber())));
    }
  return pinned;
}

bool sass::isFreeToRecompute(Value value) {
  auto inst = value.getDefiningOp<Inst>();
  return inst && inst->getNumOperands() == 0 && inst->getNumResults() == 1 &&
         inst.isPure() && !inst.is(Opcode::CS2R) && !inst.is(Opcode::S2R);
}

Value sass::duplicateValue(OpBuilder &builder, Location location, Value value) {
  if (isFreeToRecompute(value))
    return builder.clone(*value.getDefiningOp())->getResult(0);
  return Inst::create(builder, location,
                      InstSpec(Opcode::COPY, {}, Source(value)))
      ->getResult(0);
}

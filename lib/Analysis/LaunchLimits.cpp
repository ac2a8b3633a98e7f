//===- LaunchLimits.cpp - What bounds a function --------------------------===//

#include "PtxOpt/Analysis/LaunchLimits.h"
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

std::optional<unsigned> sass::getNewRegisterCount(Inst inst) {
  if (!inst.is(Opcode::USETMAXREG))
    return std::nullopt;
  return inst.getInstruction().sources[0].value;
}

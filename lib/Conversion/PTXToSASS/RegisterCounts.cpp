//===- RegisterCounts.cpp - Which `setmaxnreg`s take effect ---------------===//
//
// Warps trade registers through a pool whose size is fixed at launch. One that
// asks for more waits until others have given theirs up, so a kernel keeps all
// of its trades or none. Without them it is slower at worst.
//
//===----------------------------------------------------------------------===//

#include "PtxOpt/Analysis/Occupancy.h"
#include "PtxOpt/Dialect/PTX/PTXOps.h"
#include "PtxOpt/Support/SettingAttr.h"
#include "Warpgroup.h"

using namespace ptxopt;

namespace {
struct Trader {
  ptx::FuncOp function;
  SmallVector<ptx::Inst, 0> trades;
  bool calls = false;
};
} // namespace

/// Whether anything says how large the pool is.
static bool hasPoolSize(ptx::FuncOp kernel) {
  return kernel.getMaxntid() || kernel.getReqntid() || kernel.getMaxnreg() ||
         getSetting(kernel, setting::registerCap);
}

/// An `inc` to fewer registers than the warp has is undefined, so the kernel
/// starts with no more than the largest asks for.
static void limitCountAtLaunch(Trader &kernel) {
  uint64_t largest = 0;
  for (ptx::Inst trade : kernel.trades)
    if (trade.has(ptx::Mod::Inc))
      largest = std::max(largest, trade.getConstantSource(0));
  if (largest && largest < kernel.function.getMaxnreg().value_or(
                               Multiprocessor::maxRegisters))
    kernel.function.setMaxnreg(largest);
}

void sass::settleRegisterCounts(ModuleOp module, bool isRelocatable) {
  auto target = module->getAttrOfType<StringAttr>("ptxopt.target");
  if (target && target != "sm_90a")
    return;
  SmallVector<Trader> traders;
  for (ptx::FuncOp function : module.getOps<ptx::FuncOp>()) {
    Trader trader{function};
    for (ptx::Inst inst : function.getOps<ptx::Inst>()) {
      trader.calls |= inst.is(ptx::Opcode::Call);
      // Selection reports the others.
      if (inst.is(ptx::Opcode::Setmaxnreg) &&
          isRegisterCount(inst.getConstantSource(0)))
        trader.trades.push_back(inst);
    }
    if (!trader.trades.empty())
      traders.push_back(std::move(trader));
  }

  // A callee that trades changes the count behind its caller's back, and one of
  // another object may use any number of registers.
  bool callsAreUnsafe =
      isRelocatable || llvm::any_of(traders, [](Trader &trader) {
        return !trader.function.getKernel();
      });
  for (Trader &trader : traders) {
    if (trader.function.getKernel() && hasPoolSize(trader.function) &&
        !(trader.calls && callsAreUnsafe)) {
      limitCountAtLaunch(trader);
      continue;
    }
    for (ptx::Inst trade : trader.trades)
      trade->erase();
  }
}

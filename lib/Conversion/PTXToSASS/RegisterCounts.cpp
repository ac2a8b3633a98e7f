//===- RegisterCounts.cpp - Which `setmaxnreg`s take effect ---------------===//
//
// Warps trade registers through a pool whose size is fixed at launch. One that
// asks for more waits until others have given theirs up, so a kernel keeps all
// of its trades or none. Without them it is slower at worst.
//
//===----------------------------------------------------------------------===//

#include "PtxOpt/Analysis/Occupancy.h"
#include "PtxOpt/Analysis/PTX/Calls.h"
#include "PtxOpt/Analysis/PTX/ValueFacts.h"
#include "PtxOpt/Support/ModuleTarget.h"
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

/// Whether the user has said how large the pool is. A bound on the block alone
/// is not enough for ptxas.
static bool hasPoolSize(ptx::FuncOp kernel) {
  return kernel.getMaxnreg() || getSetting(kernel, setting::registerCap) ||
         ((kernel.getMaxntid() || kernel.getReqntid()) &&
          kernel.getMinnctapersm());
}

/// Whether a cap leaves a smaller pool than the trades were written for.
static bool isPoolCut(Trader &trader) {
  ptx::FuncOp kernel = trader.function;
  std::optional<unsigned> cap = getSetting(kernel, setting::registerCap);
  if (!cap)
    return false;
  std::optional<unsigned> own = kernel.getMaxnreg();
  if (!own && (kernel.getMaxntid() || kernel.getReqntid()))
    own = BlockResources{getTarget(kernel).sm, ptx::getMaxBlockSize(kernel)}
              .getMaxRegisters(kernel.getMinnctapersm().value_or(1));
  return own > cap || llvm::any_of(trader.trades, [&](ptx::Inst trade) {
           return trade.has(ptx::Mod::Dec) && trade.getConstantSource(0) > *cap;
         });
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

void sass::settleRegisterCounts(ModuleOp module, bool mayTrade) {
  if (module->hasAttr(targetAttrName) && !getTarget(module).isArchSpecific)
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

  if (traders.empty())
    return;
  // A callee that trades changes the count behind its caller's back, and the
  // driver's may use any number of registers.
  bool callsAreUnsafe = llvm::any_of(
      traders, [](Trader &trader) { return !trader.function.getKernel(); });
  ModuleCalls<ptx::FuncOp> calls = ptx::findCalls(module);
  auto reachesDriver = [&](ptx::FuncOp kernel) {
    return llvm::any_of(
        calls.graph.getReachable(*calls.graph.find(kernel.getName())),
        [&](unsigned node) {
          ptx::FuncOp callee = calls.getFunction(node);
          return callee && callee.isExternal();
        });
  };
  for (Trader &trader : traders) {
    if (mayTrade && trader.function.getKernel() &&
        hasPoolSize(trader.function) && !isPoolCut(trader) &&
        !(trader.calls && callsAreUnsafe) && !reachesDriver(trader.function)) {
      limitCountAtLaunch(trader);
      continue;
    }
    for (ptx::Inst trade : trader.trades)
      trade->erase();
  }
}

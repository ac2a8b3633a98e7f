//===- LimitCallees.cpp - Share the registers out along the calls ---------===//
//
// Needs virtual registers in an order of low pressure, and ceilings. Gives each
// device function its budget, and says on each call what it clobbers.
//
// A kernel declares the most registers that any function it may reach uses, so
// a function gets no more than the lowest limit of those kernels. After a
// `setmaxnreg`, that is the count where the call is made.
//
// In a whole program a callee saves nothing, and takes only the lowest
// registers that it needs; its callers keep their values above those. Objects
// follow ptxas's convention.
//
//===----------------------------------------------------------------------===//

#include "PtxOpt/Analysis/Calls.h"
#include "PtxOpt/Analysis/SASS/CallSites.h"
#include "PtxOpt/Analysis/SASS/Mobility.h"
#include "PtxOpt/Analysis/SASS/PressureProfile.h"
#include "PtxOpt/Analysis/SASS/RegisterLimits.h"
#include "PtxOpt/Dialect/SASS/Stage.h"
#include "PtxOpt/Support/SettingAttr.h"
#include "PtxOpt/Transforms/SASS/Registers/Passes.h"

namespace ptxopt::sass {
#define GEN_PASS_DEF_LIMITCALLEES
#include "PtxOpt/Transforms/SASS/Registers/Passes.h.inc"
} // namespace ptxopt::sass

using namespace ptxopt;
using namespace ptxopt::sass;
using SM = Multiprocessor;

static unsigned getLimitAtCalls(FuncOp kernel) {
  LaunchLimits launch(kernel);
  unsigned limit = launch.getMostRegisters();
  if (!launch.changesRegisterCount)
    return limit;
  limit = llvm::alignDown(limit, SM::registerUnit);
  ControlFlow flow(kernel.getBody());
  Liveness liveness(flow);
  RegisterLimits limits(kernel, liveness);
  for (auto [index, block] : llvm::enumerate(flow.getBlocks()))
    if (llvm::any_of(getInsts(*block),
                     [](Inst inst) { return inst.is(Opcode::INVOKE); }))
      limit = std::min(limit, limits.getEnd(index, RegisterFile::General) +
                                  SM::hiddenRegisters);
  return limit;
}

/// The registers with which a device function runs well.
static unsigned getWanted(FuncOp function, bool calls) {
  constexpr int roomForTuples = 4, mostForLoads = 8;
  ControlFlow flow(function.getBody());
  Liveness liveness(flow);
  int values = 0;
  for (unsigned block : llvm::seq(flow.size()))
    values = std::max(values,
                      liveness.getMaxDemand(block)[RegisterFile::General] +
                          roomForTuples +
                          std::min(getLoadRoom(liveness, block), mostForLoads));
  // The stack pointer and the return address.
  unsigned end = values + 3;
  if (function->hasAttr(followsABIAttrName) && !calls) {
    // It can do without saving any, if that costs no step of the largest block.
    unsigned free = registersForLargestBlock - SM::hiddenRegisters;
    unsigned number = 0;
    for (; number < free && values > 0; ++number)
      values -= !isPreservedByABI(number);
    end = std::max(end, number);
  }
  return std::max({end + SM::hiddenRegisters, SM::minRegisters,
                   getRegistersForCalls(liveness),
                   getRegistersForMMAs(2 * countPinnedRegisters(liveness))});
}

namespace {
/// What a call of a function may change.
struct Clobbers {
  void include(const Clobbers &other) {
    end = std::max(end, other.end);
    followsABI |= other.followsABI;
  }

  unsigned end = 0;
  bool followsABI = false;
};

struct LimitCalleesPass : sass::impl::LimitCalleesBase<LimitCalleesPass> {
  using Base::Base;

  void runOnOperation() override {
    if (failed(advanceStage(getOperation(), Stage::CalleesLimited)))
      return signalPassFailure();
    Calls calls(getOperation());
    SmallVector<unsigned> limits = findLimits(calls);
    SmallVector<Clobbers> clobbers(calls.graph.size());
    for (const CallGraph::Component &component : calls.graph.getComponents()) {
      Clobbers total = {.followsABI = relocatable};
      // Within a cycle, a call clobbers all that its caller has.
      for (unsigned node : component.members)
        clobbers[node] = {relocatable ? 0 : SM::maxRegisters, relocatable};
      for (unsigned node : component.members) {
        for (Inst invoke : calls.invokes[node])
          annotate(invoke, clobbers[calls.getTarget(invoke)]);
        for (unsigned callee : calls.graph.getCallees(node))
          if (clobbers[callee].end != SM::maxRegisters)
            total.include(clobbers[callee]);
        if (FuncOp function = calls.getFunction(node);
            function && !function.getKernel())
          total.include(chooseBudget(function, limits[node],
                                     !calls.invokes[node].empty()));
      }
      for (unsigned node : component.members)
        clobbers[node] = total;
    }
  }

  /// By node. A kernel's ceiling first rises to those of its callees.
  static SmallVector<unsigned> findLimits(const Calls &calls) {
    SmallVector<unsigned> limits(calls.graph.size(), 0);
    for (auto [root, each] : llvm::enumerate(calls.functions)) {
      FuncOp kernel = each;
      if (!kernel.getKernel() || calls.invokes[root].empty())
        continue;
      SmallVector<unsigned> reached = calls.graph.getReachable(root);
      for (unsigned node : reached)
        if (FuncOp callee = calls.getFunction(node);
            callee && kernel->hasAttr(guessedCeilingName) &&
            getSetting(callee, setting::registerCeiling) >
                getSetting(kernel, setting::registerCeiling))
          setSetting(kernel, setting::registerCeiling,
                     *getSetting(callee, setting::registerCeiling));
      unsigned limit = getLimitAtCalls(kernel);
      for (unsigned node : reached)
        limits[node] = limits[node] ? std::min(limits[node], limit) : limit;
    }
    return limits;
  }

  static void annotate(Inst invoke, Clobbers clobbers) {
    mlir::Builder builder(invoke);
    invoke->setAttr(clobbersAttrName, builder.getI32IntegerAttr(clobbers.end));
    if (clobbers.followsABI)
      invoke->setAttr(followsABIAttrName, builder.getUnitAttr());
  }

  /// `limit` is 0 if no kernel of the module calls it.
  Clobbers chooseBudget(FuncOp function, unsigned limit, bool calls) {
    if (function.isExternal())
      return {.followsABI = true};
    if (relocatable)
      function->setAttr(followsABIAttrName, UnitAttr::get(&getContext()));
    LaunchLimits own(function);
    // Only a kernel of another object needs the function's own ceiling.
    unsigned most = relocatable ? own.getMostRegisters() : own.maxRegisters;
    if (!function.getRegisterBudget())
      function.setRegisterBudget(
          std::min({getWanted(function, calls), most, limit ? limit : most}));
    return {relocatable ? 0
                        : *function.getRegisterBudget() - SM::hiddenRegisters};
  }
};
} // namespace

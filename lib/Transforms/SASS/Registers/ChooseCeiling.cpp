//===- ChooseCeiling.cpp - The registers that keep launches working -------===//
//
// Needs virtual registers in an order of low pressure. A kernel with no bounds
// may be launched with the largest block that ptxas's code takes, and one that
// waits for other blocks with as many as ptxas's code fits. Unless it is given,
// `register_ceiling` becomes the lowest step that ptxas might have reached.
//
// That is the least need once all that is cheap is computed again, less a
// margin. `docs/optimizations/budget.md` says how the margin was measured.
//
//===----------------------------------------------------------------------===//

#include "Mobility.h"
#include "PtxOpt/Analysis/BlockFrequency.h"
#include "PtxOpt/Support/SettingAttr.h"
#include "PtxOpt/Transforms/SASS/Registers/Passes.h"
#include "RegisterLimits.h"
#include "RematerializationPlan.h"

namespace ptxopt::sass {
#define GEN_PASS_DEF_CHOOSECEILING
#include "PtxOpt/Transforms/SASS/Registers/Passes.h.inc"
} // namespace ptxopt::sass

using namespace ptxopt;
using namespace ptxopt::sass;
using SM = Multiprocessor;

/// The share of our least need that ptxas seldom stays under.
static constexpr float trustedShare = 0.85f;

static unsigned getLeastNeed(const Liveness &liveness, int safe) {
  int reserved = SM::hiddenRegisters,
      demand = liveness.getMaxDemand()[RegisterFile::General];
  if (demand + reserved <= safe)
    return demand + reserved;
  constexpr float ruinousSpillCost = 1e6;
  return safe + planRematerialization(
                    liveness, RegisterFile::General,
                    estimateBlockFrequencies(liveness.getFlow()),
                    [&](unsigned) { return safe - reserved; }, ruinousSpillCost)
                    .excess;
}

namespace {
struct ChooseCeilingPass : sass::impl::ChooseCeilingBase<ChooseCeilingPass> {
  void runOnOperation() override {
    FuncOp function = getOperation();
    markAllAnalysesPreserved();
    if (function.isExternal() || getSetting(function, setting::registerCeiling))
      return;
    LaunchLimits launch(function);
    if (!launch.needsCeiling())
      return;
    const auto &liveness = getAnalysis<Liveness>();
    unsigned least = getLeastNeed(liveness, launch.getSafeRegisters());
    // What the tensor core holds cannot be spilled.
    unsigned ceiling =
        std::max({unsigned(least * trustedShare), launch.getSafeRegisters(),
                  getRegistersForProducts(countPinnedRegisters(liveness))});
    setSetting(function, setting::registerCeiling,
               roundUpToOccupancyStep(ceiling));
    function->setDiscardableAttr(guessedCeilingName,
                                 UnitAttr::get(&getContext()));
  }
};
} // namespace

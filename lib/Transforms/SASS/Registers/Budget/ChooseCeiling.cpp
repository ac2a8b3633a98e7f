//===- ChooseCeiling.cpp - The registers that keep launches working -------===//
//
// Needs virtual registers in an order of low pressure. A kernel with no bounds
// may be launched with the largest block that ptxas's code takes, and one that
// waits for other blocks with as many as ptxas's code fits. Unless it is given,
// `register_ceiling` becomes the lowest step that ptxas might have reached.
//
// That is the least need once all that is cheap is computed again, or else
// without the common subexpressions that we have kept, less a margin.
// `docs/optimizations/budget.md` says how the margin was measured.
//
//===----------------------------------------------------------------------===//

#include "PtxOpt/Analysis/BlockFrequency.h"
#include "PtxOpt/Analysis/SASS/Mobility.h"
#include "PtxOpt/Analysis/SASS/RegisterLimits.h"
#include "PtxOpt/Analysis/SASS/Rematerialization.h"
#include "PtxOpt/Dialect/SASS/Stage.h"
#include "PtxOpt/Support/SettingAttr.h"
#include "PtxOpt/Transforms/SASS/Registers/Passes.h"

namespace ptxopt::sass {
#define GEN_PASS_DEF_CHOOSECEILING
#include "PtxOpt/Transforms/SASS/Registers/Passes.h.inc"
} // namespace ptxopt::sass

using namespace ptxopt;
using namespace ptxopt::sass;
using SM = Multiprocessor;

/// The share of our least need that ptxas seldom stays under.
static constexpr float trustedShare = 0.85f;

/// Whether a few pure instructions could make `value` from the `live` ones.
static bool isDerived(Value value, const Liveness &liveness,
                      const llvm::BitVector &live) {
  constexpr unsigned maxSteps = 32;
  llvm::SmallSetVector<Operation *, maxSteps> steps;
  steps.insert(value.getDefiningOp());
  for (unsigned next = 0; next < steps.size(); ++next) {
    Inst step(steps[next]);
    if (!step || !step.isPure() || steps.size() >= maxSteps)
      return false;
    for (Value operand : step->getOperands())
      if (!live[liveness.getId(operand)])
        steps.insert(operand.getDefiningOp());
  }
  return true;
}

/// The peak if no value were kept for a second user that could make it anew.
static int getUnsharedDemand(const Liveness &liveness, int enough) {
  int peak = 0;
  for (unsigned block = 0; block < liveness.getFlow().size(); ++block) {
    int most = liveness.getMaxDemand(block)[RegisterFile::General];
    if (most <= enough)
      continue;
    // Counting is slow, so it is done at intervals and at the fullest place.
    // The more there is to count, the longer the intervals.
    unsigned stride = most > int(2 * SM::maxRegisters) ? most : 32, fullest = 0;
    liveness.forEachDemand(block,
                           [&](unsigned position, const Pressure &demand) {
                             if (demand[RegisterFile::General] == most)
                               fullest = position;
                           });
    llvm::BitVector live(liveness.getNumValues()), isUsed = live;
    for (ValueId id : liveness.getLiveIn(block))
      live.set(id);
    for (ValueId id : liveness.getArguments(block))
      live[id] = !liveness.isDead(id);
    for (unsigned position : liveness.getPositions(block)) {
      if ((position - liveness.getBegin(block)) % stride == 1 ||
          position == fullest)
        peak = std::max<int>(
            peak, llvm::count_if(live.set_bits(), [&](ValueId id) {
              Value value = liveness.getValue(id);
              return liveness.getFile(id) == RegisterFile::General &&
                     !((isUsed[id] || getDefiningInst(value, Opcode::COPY)) &&
                       isDerived(value, liveness, live));
            }));
      const Liveness::Point &point = liveness.getPoint(position);
      for (Liveness::Use use : point.uses) {
        isUsed.set(use.id);
        live[use.id] = live[use.id] && !use.kills;
      }
      for (ValueId id : point.getDefs())
        live[id] = !liveness.isDead(id);
    }
  }
  return peak;
}

static unsigned getLeastNeed(const Liveness &liveness, int safe) {
  int reserved = SM::hiddenRegisters,
      demand = liveness.getMaxDemand()[RegisterFile::General];
  if (demand + reserved <= safe)
    return demand + reserved;
  constexpr float ruinousSpillCost = 1e6;
  SmallVector<float> frequencies = estimateBlockFrequencies(liveness.getFlow());
  RematerializationAnalysis analysis(liveness, RegisterFile::General,
                                     frequencies,
                                     [&](unsigned) { return safe - reserved; });
  int excess = analysis.findBestPlan(ruinousSpillCost).excess;
  if (excess <= 0)
    return safe + excess;
  return std::min(safe + excess,
                  getUnsharedDemand(liveness, safe - reserved) + reserved);
}

namespace {
struct ChooseCeilingPass : sass::impl::ChooseCeilingBase<ChooseCeilingPass> {
  void runOnOperation() override {
    if (failed(advanceStage(getOperation(), Stage::CeilingChosen)))
      return signalPassFailure();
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
                  getRegistersForMMAs(countPinnedRegisters(liveness))});
    setSetting(function, setting::registerCeiling,
               roundUpToOccupancyStep(launch.resources.sm, ceiling));
    function.setGuessedCeiling(true);
  }
};
} // namespace

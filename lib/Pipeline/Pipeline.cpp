//===- Pipeline.cpp - From ptx to finished sass ---------------------------===//
//
// The one list of passes behind every tool.
//
//===----------------------------------------------------------------------===//

#include "PtxOpt/Pipeline/Pipeline.h"
#include "PtxOpt/Conversion/PTXToSASS/Passes.h"
#include "PtxOpt/Transforms/PTX/Passes.h"
#include "PtxOpt/Transforms/SASS/Combine/Passes.h"
#include "PtxOpt/Transforms/SASS/ControlFlow/Passes.h"
#include "PtxOpt/Transforms/SASS/Finalize/Passes.h"
#include "PtxOpt/Transforms/SASS/Registers/Passes.h"
#include "mlir/Pass/Pass.h"
#include "mlir/Pass/PassManager.h"
#include "llvm/ADT/StringSet.h"

using namespace ptxopt;

namespace {
class PipelineBuilder {
public:
  PipelineBuilder(OpPassManager &manager, const PipelineOptions &options)
      : manager(manager), options(options) {}

  LogicalResult build(std::string &error);

private:
  void applyOptions();
  void optimizePTX();
  void select();
  void shapeControlFlow();
  void allocateRegisters();
  void finalize();

  /// Runs `pass` on the module, or on each function if it is declared on those.
  void add(std::unique_ptr<Pass> pass);
  /// The same from `level` on, unless the options switch it off.
  void addOptional(std::unique_ptr<Pass> pass, unsigned level = 1);
  /// Whether the optimization with this switch is to be done.
  bool isEnabled(StringRef name, unsigned level = 1);

  OpPassManager &manager;
  const PipelineOptions &options;
  llvm::StringSet<> optionalPasses;
};
} // namespace

void PipelineBuilder::applyOptions() {
  add(ptx::createApplyLimits(options.limits));
  if (!options.caches.load.empty() || !options.caches.store.empty())
    add(ptx::createSetCacheOperators(options.caches));
}

void PipelineBuilder::optimizePTX() {
  addOptional(ptx::createInline({.keepVisible = options.relocatable}));
  addOptional(ptx::createSimplify());
  addOptional(ptx::createInferAddressSpaces());
  addOptional(ptx::createRotateLoops());
  // Hoisting shows which bounds are invariant, and what a loop really costs.
  addOptional(ptx::createHoistInvariants());
  addOptional(ptx::createPrefetchBlocks(), 2);
  // Unrolling makes indices constant, which the next passes live on.
  addOptional(ptx::createUnrollLoops(), 2);
  addOptional(ptx::createFoldAddresses());
  addOptional(ptx::createForwardParameters());
  addOptional(ptx::createPromoteLocals());
  if (isEnabled("ptx-locals-to-shared", 2) && !options.relocatable)
    add(ptx::createLocalsToShared());
  addOptional(ptx::createVersionBlocks(), 2);
  addOptional(ptx::createMergeAccesses({options.relocatable}));
  addOptional(ptx::createFormCarryChains());
  addOptional(ptx::createAggregateAtomics(), 2);
  addOptional(ptx::createPrefetchLoads(), 2);
  addOptional(ptx::createHoistInvariants());
  addOptional(ptx::createWidenFetches(), 2);
  addOptional(ptx::createFuseMultiplyAdd({.fmad = options.fmad}));
}

void PipelineBuilder::select() {
  add(sass::createConvertPTXToSASS({options.relocatable, options.debug}));
  add(sass::createPinAccumulators());
  add(sass::createClassifyCallsPass({options.relocatable}));
  add(sass::createFindWaitingKernelsPass());
  addOptional(sass::createMarkColdPathsPass());
  add(sass::createRemoveDeadCode());
  addOptional(sass::createCombineInstructions());
}

void PipelineBuilder::shapeControlFlow() {
  addOptional(sass::createIfConvertPass());
  // What the merged blocks each computed can now be hoisted and shared.
  addOptional(sass::createHoistInvariants());
  addOptional(sass::createCombineInstructions());
  addOptional(sass::createGuardChoices());
  addOptional(sass::createDemoteValues(), 0);
  add(sass::createSerializeLanesPass());
  add(sass::createPlaceConvergenceBarriersPass());
  addOptional(sass::createSplitAddressesPass(), 2);
  addOptional(sass::createUseUniformRegistersPass());
}

void PipelineBuilder::allocateRegisters() {
  add(sass::createIsolateAddresses({options.relocatable}));
  add(sass::createPassOnStack());
  add(sass::createJoinTuples());
  // It also runs at -O0, where a launch must work all the same.
  addOptional(sass::createOrderForPressure(), 0);
  if (options.checkAllocation)
    add(sass::createRecordValues());
  addOptional(sass::createRematerialize({.predicates = true}));
  add(sass::createSpill({.predicates = true}));
  add(sass::createChooseCeiling());
  add(sass::createLimitCallees({options.relocatable}));
  add(sass::createChooseBudget({.predict = isEnabled("budget-model", 2),
                                .trim = isEnabled("sass-rematerialize"),
                                .questionCeiling = options.questionCeilings}));
  addOptional(sass::createRematerialize());
  add(sass::createSpill());
  add(sass::createAssignSpillSlots(
      {.shared = isEnabled("shared-spills") && !options.relocatable}));
  addOptional(sass::createMoveLoads());
  addOptional(sass::createScheduleForLatency());
  add(sass::createAllocateRegisters());
  if (options.checkAllocation)
    add(sass::createCheckAllocation());
}

void PipelineBuilder::finalize() {
  add(sass::createLowerCollectivesPass());
  add(sass::createLowerCopies());
  add(sass::createLowerCalls({options.relocatable}));
  addOptional(sass::createBalancePipes());
  add(sass::createLayOutBlocksPass());
  addOptional(sass::createMergeBitTests(), 2);
  addOptional(sass::createScheduleAllocated());
  add(sass::createDefineCollectiveRoutinesPass());
}

void PipelineBuilder::add(std::unique_ptr<Pass> pass) {
  std::optional<StringRef> anchor = pass->getOpName();
  if (anchor && anchor != "builtin.module")
    manager.nest(*anchor).addPass(std::move(pass));
  else
    manager.addPass(std::move(pass));
}

void PipelineBuilder::addOptional(std::unique_ptr<Pass> pass, unsigned level) {
  if (isEnabled(pass->getArgument(), level))
    add(std::move(pass));
}

bool PipelineBuilder::isEnabled(StringRef name, unsigned level) {
  optionalPasses.insert(name);
  return options.optLevel >= level &&
         !llvm::is_contained(options.disabledPasses, name);
}

LogicalResult PipelineBuilder::build(std::string &error) {
  auto extend = [&](ExtensionPoint point) {
    return options.extend ? options.extend(point, manager, error) : success();
  };
  applyOptions();
  optimizePTX();
  if (failed(extend(ExtensionPoint::PTX)))
    return failure();
  if (!options.keepPTX) {
    select();
    if (failed(extend(ExtensionPoint::SASS)))
      return failure();
    shapeControlFlow();
    allocateRegisters();
    finalize();
    if (failed(extend(ExtensionPoint::Allocated)))
      return failure();
    add(sass::createSetControlBits({options.optLevel == 0}));
  }
  for (const std::string &name : options.disabledPasses) {
    if (!optionalPasses.contains(name)) {
      error = "'" + name + "' is not an optional pass";
      return failure();
    }
  }
  return success();
}

LogicalResult ptxopt::buildPipeline(OpPassManager &manager,
                                    const PipelineOptions &options,
                                    std::string &error) {
  return PipelineBuilder(manager, options).build(error);
}

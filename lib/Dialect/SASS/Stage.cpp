//===- Stage.cpp - How far a function has been compiled -------------------===//

#include "PtxOpt/Dialect/SASS/Stage.h"

using namespace ptxopt;
using namespace ptxopt::sass;

namespace {
struct StageInfo {
  StringLiteral keyword, pass;
};
} // namespace

static constexpr StageInfo stages[] = {
    {"selected", "convert-ptx-to-sass"},
    {"pinned", "sass-pin-accumulators"},
    {"waits_found", "sass-find-waiting-kernels"},
    {"serialized", "sass-serialize-lanes"},
    {"converging", "sass-place-convergence-barriers"},
    {"isolated", "sass-isolate-addresses"},
    {"stack_passed", "sass-pass-on-stack"},
    {"joined", "sass-join-tuples"},
    {"predicates_fit", "sass-spill{predicates}"},
    {"ceiling_chosen", "sass-choose-ceiling"},
    {"callees_limited", "sass-limit-callees"},
    {"budgeted", "sass-choose-budget"},
    {"spilled", "sass-spill"},
    {"slots_assigned", "sass-assign-spill-slots"},
    {"allocated", "sass-allocate-registers"},
    {"collectives_lowered", "sass-lower-collectives"},
    {"copies_lowered", "sass-lower-copies"},
    {"calls_lowered", "sass-lower-calls"},
    {"laid_out", "sass-lay-out-blocks"},
    {"finished", "sass-set-control-bits"},
};
static_assert(std::size(stages) == unsigned(Stage::Finished) + 1);

std::optional<Stage> sass::getStage(FuncOp function) {
  std::optional<StringRef> keyword = function.getStage();
  for (auto [index, stage] : llvm::enumerate(stages))
    if (keyword == stage.keyword)
      return Stage(index);
  return std::nullopt;
}

void sass::setStage(FuncOp function, Stage stage) {
  function.setStage(stages[unsigned(stage)].keyword);
}

/// The stage from which there is no such instruction, if there is one.
static std::optional<Stage> getLoweringStage(Inst inst) {
  switch (inst.getOpcode()) {
  case Opcode::COLLECTIVE:
    return Stage::CollectivesLowered;
  case Opcode::COPY:
    return Stage::CopiesLowered;
  case Opcode::INVOKE:
  case Opcode::RETURN:
    return Stage::CallsLowered;
  default:
    return std::nullopt;
  }
}

LogicalResult sass::verifyStage(FuncOp function) {
  std::optional<Stage> stage = getStage(function);
  if (!stage)
    return function.getStage() ? function.emitOpError("has an unknown stage")
                               : success();
  if (*stage < Stage::Allocated)
    return success();
  for (Inst inst : function.getOps<Inst>()) {
    if (inst->getNumResults() && !inst.isAllocated())
      return inst.emitOpError("must name its registers at the stage ")
             << function.getStageAttr();
    if (std::optional<Stage> last = getLoweringStage(inst);
        last && *stage >= last)
      return inst.emitOpError("cannot stand at the stage ")
             << function.getStageAttr();
  }
  return success();
}

static SmallVector<FuncOp> getStagedFunctions(Operation *op) {
  SmallVector<FuncOp> functions;
  if (auto function = dyn_cast<FuncOp>(op))
    functions.push_back(function);
  else
    llvm::append_range(functions, op->getRegion(0).getOps<FuncOp>());
  llvm::erase_if(functions,
                 [](FuncOp function) { return !getStage(function); });
  return functions;
}

LogicalResult sass::requireStage(Operation *op, Stage first, Stage last) {
  for (FuncOp function : getStagedFunctions(op)) {
    Stage stage = *getStage(function);
    if (stage < first)
      return emitError(function.getLoc(), "'")
             << function.getName() << "' must first go through "
             << stages[unsigned(stage) + 1].pass;
    if (stage > last)
      return emitError(function.getLoc(), "this pass cannot take '")
             << function.getName() << "', which has been through "
             << stages[unsigned(last) + 1].pass;
  }
  return success();
}

LogicalResult sass::advanceStage(Operation *op, Stage stage) {
  auto previous = Stage(unsigned(stage) - 1);
  // Control bits follow from the code alone, so an edit may set them again.
  if (failed(requireStage(op, previous,
                          stage == Stage::Finished ? stage : previous)))
    return failure();
  for (FuncOp function : getStagedFunctions(op))
    setStage(function, stage);
  return success();
}

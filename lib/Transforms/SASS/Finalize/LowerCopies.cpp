//===- LowerCopies.cpp - Turn copies into moves and swaps -----------------===//
//
// Needs physical registers. Leaves no `copy` or `parallel_copy`, and at most
// one `undef` for each register, at the top of the function.
//
// A copy within a register, or of an undefined value, takes no instruction.
// Cycles are broken by swapping, so no spare register is needed. Linear.
//
//===----------------------------------------------------------------------===//

#include "Moves.h"
#include "PtxOpt/Dialect/SASS/Stage.h"
#include "PtxOpt/Dialect/SASS/Views.h"
#include "PtxOpt/Transforms/SASS/Finalize/Passes.h"

namespace ptxopt::sass {
#define GEN_PASS_DEF_LOWERCOPIES
#include "PtxOpt/Transforms/SASS/Finalize/Passes.h.inc"
} // namespace ptxopt::sass

using namespace ptxopt;
using namespace ptxopt::sass;

namespace {
class CopyLowering {
public:
  explicit CopyLowering(Block &entry) : entry(entry) {}
  /// Replaces the results of `inst` if it is one to be lowered.
  bool lower(Inst inst);

private:
  Value getUndefined(Type place);
  void lowerCopy(CopyOp copy);
  void lowerParallelCopy(Inst copy);

  Block &entry;
  DenseMap<Type, Value> undefined;
};

struct LowerCopies : sass::impl::LowerCopiesBase<LowerCopies> {
  void runOnOperation() override;
};
} // namespace

Value CopyLowering::getUndefined(Type place) {
  Value &value = undefined[place];
  if (!value)
    value = MoveBuilder(&entry.front()).name(place);
  return value;
}

void CopyLowering::lowerCopy(CopyOp copy) {
  Value result = copy->getResult(0);
  Source source = copy.getValue();
  Value value = source.getPlainValue();
  if (value && value.getType() == result.getType())
    return result.replaceAllUsesWith(value);
  if (getDefiningInst(value, Opcode::UNDEF) && !copy.isGuarded())
    return result.replaceAllUsesWith(getUndefined(result.getType()));

  InstSpec move = MoveBuilder::getMove(source, getFile(result));
  move.setGuard(copy.getGuard(), copy.getSpec().tied);
  copy->replaceAllUsesWith(MoveBuilder(copy).emit(move, result.getType()));
}

void CopyLowering::lowerParallelCopy(Inst copy) {
  SmallVector<Value> values, results;
  for (auto [value, result] :
       llvm::zip_equal(copy->getOperands(), copy->getResults())) {
    if (getDefiningInst(value, Opcode::UNDEF)) {
      result.replaceAllUsesWith(getUndefined(result.getType()));
      continue;
    }
    values.push_back(value);
    results.push_back(result);
  }
  SmallVector<Value> moved =
      MoveBuilder(copy).moveAll(values, ValueRange(results).getTypes());
  for (auto [result, value] : llvm::zip_equal(results, moved))
    result.replaceAllUsesWith(value);
}

bool CopyLowering::lower(Inst inst) {
  switch (inst.getOpcode()) {
  case Opcode::UNDEF:
    for (Value result : inst->getResults())
      result.replaceAllUsesWith(getUndefined(result.getType()));
    return true;
  case Opcode::COPY:
    lowerCopy(CopyOp(inst));
    return true;
  case Opcode::PARALLEL_COPY:
    lowerParallelCopy(inst);
    return true;
  default:
    return false;
  }
}

void LowerCopies::runOnOperation() {
  if (failed(advanceStage(getOperation(), Stage::CopiesLowered)))
    return signalPassFailure();
  FuncOp function = getOperation();
  if (function.isExternal())
    return;
  CopyLowering lowering(function.getBody().front());
  for (Block &block : function.getBody())
    for (Operation &op : llvm::make_early_inc_range(block))
      if (lowering.lower(Inst(&op)))
        op.erase();
}

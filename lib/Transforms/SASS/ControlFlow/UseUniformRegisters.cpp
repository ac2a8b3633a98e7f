//===- UseUniformRegisters.cpp - Compute once for the warp ----------------===//
//
// Needs virtual registers and placed convergence barriers. Gives the values
// that UniformChoice.cpp picks a copy in a uniform register, lets instructions
// read the copies, and removes what is then dead.
//
// Time: O(n log n).
//
//===----------------------------------------------------------------------===//

#include "PtxOpt/Dialect/SASS/Stage.h"
#include "PtxOpt/Transforms/SASS/ControlFlow/Passes.h"
#include "PtxOpt/Transforms/SASS/Utils/Branches.h"
#include "PtxOpt/Transforms/Utils/DeadCode.h"
#include "PtxOpt/Transforms/Utils/Edges.h"
#include "UniformChoice.h"
#include "llvm/ADT/Statistic.h"

namespace ptxopt::sass {
#define GEN_PASS_DEF_USEUNIFORMREGISTERSPASS
#include "PtxOpt/Transforms/SASS/ControlFlow/Passes.h.inc"
} // namespace ptxopt::sass

using namespace ptxopt;
using namespace ptxopt::sass;

#define DEBUG_TYPE "sass-use-uniform-registers"

STATISTIC(numUniform, "Values moved to uniform registers");

static RegisterFile getUniformFile(RegisterFile file) {
  return file == RegisterFile::General     ? RegisterFile::Uniform
         : file == RegisterFile::Predicate ? RegisterFile::UniformPredicate
                                           : file;
}

namespace {
class Rewriter {
public:
  explicit Rewriter(MLIRContext *context) : builder(context) {}
  void run(ArrayRef<UniformValue> chosen);

private:
  void insertBefore(Operation *op) {
    builder.setInsertionPoint(op);
    builder.setLocation(op->getLoc());
  }
  Value getCopy(Value value);
  void createCopy(const UniformValue &uniform);
  void createTwin(Inst inst);
  void passCopies(BlockArgument argument);
  void readCopies(Inst inst);

  sass::Builder builder;
  DenseMap<Value, Value> copies;
  DenseSet<Value> replaced, transferred;
  UniformConstants constants;
};
} // namespace

Value Rewriter::getCopy(Value value) {
  if (Source constant = getMovedConstant(value))
    return builder.toRegister(constant, RegisterFile::Uniform);
  return getFile(value) > RegisterFile::Predicate ? value : copies.at(value);
}

void Rewriter::createTwin(Inst inst) {
  insertBefore(inst);
  if (inst.is(Opcode::MOV)) {
    copies[inst->getResult(0)] = getCopy(inst->getOperand(0));
    return;
  }
  InstSpec spec = inst.getSpec();
  if (inst.is(Opcode::IMAD_HI)) {
    spec.instruction.opcode = Opcode::UIMAD_WIDE;
    spec.addDest(0);
  } else {
    spec.instruction.opcode = *inst.getInfo().uniformTwin;
  }
  for (Operand &dest : spec.instruction.dests)
    if (!dest.isNone())
      dest.file = getUniformFile(dest.file);
  for (auto [slot, source] : llvm::enumerate(spec.sources)) {
    if (Source moved = getMovedConstant(source.getPlainValue());
        moved && moved.operand.isConstant())
      source = moved;
    if (source.operand.isConstant() && !source.operand.flags &&
        !inst.is(Opcode::LDC))
      source = constants.load(builder, source.operand,
                              spec.instruction.getSourceWidth(slot));
    if (source.operand.isZero())
      source.operand.file = getUniformFile(source.operand.file);
    for (Value &value : source.values)
      value = getCopy(value);
    if (source.operand.isRegister())
      source.operand.file = getFile(source.values[0]);
  }
  if (inst.is(Opcode::LDC) && spec.sources[1].operand.isZero())
    spec.sources[1] = {};
  for (auto [result, copy] : llvm::zip_equal(
           inst->getResults(),
           builder.emit(spec)->getResults().take_back(inst->getNumResults())))
    copies[result] = copy;
}

void Rewriter::createCopy(const UniformValue &uniform) {
  Value value = uniform.value;
  auto argument = dyn_cast<BlockArgument>(value);
  if (uniform.origin == UniformValue::Origin::Transferred) {
    insertBefore(argument ? &argument.getOwner()->front()
                          : value.getDefiningOp()->getNextNode());
    copies[value] = builder.toRegister(value, RegisterFile::Uniform);
    transferred.insert(value);
  } else if (argument) {
    copies[value] = argument.getOwner()->addArgument(
        RegisterType::get(value.getContext(), RegisterFile::Uniform),
        value.getLoc());
  } else if (!copies.contains(value)) {
    createTwin(value.getDefiningOp<Inst>());
  }
}

void Rewriter::passCopies(BlockArgument argument) {
  for (BlockOperand &edge : argument.getOwner()->getUses()) {
    auto branch = cast<Inst>(edge.getOwner());
    unsigned index = edge.getOperandNumber();
    insertBefore(branch);
    branch.addSuccessorArgument(
        index,
        getCopy(
            branch.getSuccessorOperands(index)[argument.getArgNumber()].get()));
  }
}

/// Makes `inst` read no value that its copy replaces.
void Rewriter::readCopies(Inst inst) {
  auto isReplaced = [&](Value value) {
    return getFile(value) == RegisterFile::General && replaced.contains(value);
  };
  for (unsigned slot = 0; slot < inst.getNumSources(); ++slot) {
    Source source = inst.getSource(slot);
    if (source.values.empty() || !llvm::all_of(source.values, isReplaced))
      continue;
    for (Value &value : source.values)
      value = copies.at(value);
    InstSpec spec = inst.getSpec();
    if (!readUniform(spec, slot, Source(ValueRange(source.values))))
      continue;
    inst.getInstruction().modifiers = spec.instruction.modifiers;
    for (auto [index, arranged] : llvm::enumerate(spec.sources))
      inst.setSource(index, arranged);
    break;
  }
  insertBefore(inst);
  for (OpOperand &use : inst->getOpOperands())
    if (isReplaced(use.get()))
      use.set(builder.toRegister(copies.at(use.get()), RegisterFile::General));
}

void Rewriter::run(ArrayRef<UniformValue> chosen) {
  llvm::SetVector<Operation *> users;
  for (const UniformValue &uniform : chosen) {
    users.insert_range(uniform.value.getUsers());
    if (uniform.replacesValue)
      replaced.insert(uniform.value);
  }
  for (const UniformValue &uniform : chosen)
    createCopy(uniform);
  for (const UniformValue &uniform : chosen)
    if (auto argument = dyn_cast<BlockArgument>(uniform.value);
        argument && uniform.origin == UniformValue::Origin::Computed)
      passCopies(argument);

  for (Operation *user : users) {
    auto inst = cast<Inst>(user);
    if (inst.is(Opcode::R2UR) && !inst.isGuarded() &&
        inst->getNumResults() == 1)
      inst->getResult(0).replaceAllUsesWith(copies.at(inst->getOperand(0)));
    else if (!inst->getNumResults() || !inst.isRemovable() ||
             llvm::any_of(inst->getResults(), [&](Value result) {
               return !replaced.contains(result) ||
                      transferred.contains(result);
             }))
      readCopies(inst);
  }
}

namespace {
struct UseUniformRegisters
    : sass::impl::UseUniformRegistersPassBase<UseUniformRegisters> {
  void runOnOperation() override {
    if (failed(requireStage(getOperation(), Stage::Converging)))
      return signalPassFailure();
    FuncOp function = getOperation();
    if (function.isExternal())
      return;
    removeUnreachableBlocks(function.getBody());
    ControlFlow flow(function.getBody());
    Uniformity uniformity(function, flow);
    SmallVector<UniformValue> chosen = chooseUniformValues(flow, uniformity);
    if (chosen.empty())
      return;
    // A later analysis must still know them when their operands have been
    // through a spill slot.
    for (Inst inst : uniformity.findUniformControl())
      inst->setAttr(uniformAttrName, UnitAttr::get(&getContext()));
    numUniform += chosen.size();
    Rewriter(&getContext()).run(chosen);
    removeDeadCode<Inst>(function.getBody());
  }
};
} // namespace

//===- InstVerifier.cpp - The rules that every instruction obeys ----------===//

#include "PtxOpt/Dialect/SASS/Inst.h"
#include "PtxOpt/Support/ModuleTarget.h"

using namespace ptxopt;
using namespace ptxopt::sass;

/// The property must account for every operand, result and successor, before
/// any accessor may be trusted.
static LogicalResult verifyShape(Inst inst) {
  Operation *op = inst;
  InstProperties &properties = inst.getProperties();
  Instruction &instruction = properties.instruction;
  if (findTableRow(op->getName(), instructionTable) != &inst.getInfo())
    return op->emitOpError("has the properties of another instruction");
  if (!llvm::all_of(op->getOperandTypes(), llvm::IsaPred<RegisterType>) ||
      !llvm::all_of(op->getResultTypes(), llvm::IsaPred<RegisterType>))
    return op->emitOpError("takes and gives only registers");

  auto countRegisters = [](ArrayRef<Operand> operands) {
    unsigned count = 0;
    for (const Operand &operand : operands)
      count += operand.getNumRegisters();
    return count;
  };
  unsigned numRead = countRegisters(instruction.getSources()) +
                     countRegisters(instruction.guard) + properties.numTied;
  bool operandsFit =
      op->hasSuccessors()
          ? numRead + properties.numTakenArguments <= op->getNumOperands()
          : numRead == op->getNumOperands();
  if (!operandsFit ||
      countRegisters(instruction.getDests()) != op->getNumResults())
    return op->emitOpError("has values that its slots do not account for");
  if (properties.numTied &&
      (!inst.isGuarded() || properties.numTied != op->getNumResults()))
    return op->emitOpError("needs a guard and one old value for each result");

  if (!inst.getInfo().is(InstructionInfo::Terminator))
    return success(!op->hasSuccessors());
  unsigned expected =
      inst.isGuarded() + (inst.is(Opcode::BRA) || inst.is(Opcode::FALLTHROUGH));
  bool successorsFit = isIndirectBranch(inst.getOpcode())
                           ? op->getNumSuccessors() > expected
                           : op->getNumSuccessors() == expected;
  if (!successorsFit)
    return op->emitOpError("has the wrong number of successors");
  return success();
}

/// `width` is 0 for a slot whose registers need not be a tuple.
static LogicalResult verifySlot(Inst inst, StringRef name, Operand operand,
                                unsigned width, ValueRange values) {
  if (!operand.isRegister())
    return success();
  auto fail = [&] { return inst.emitOpError("slot '") << name << "' "; };
  if (values.empty() || (width && width != values.size()))
    return fail() << "takes " << width << " registers, not " << values.size();
  RegisterType first = getRegisterType(values.front());
  for (auto [index, value] : llvm::enumerate(values)) {
    RegisterType type = getRegisterType(value);
    if (type.getFile() != operand.file)
      return fail() << "holds a register of another file";
    bool isInPlace =
        first.getNumber() % getTupleAlignment(values.size()) == 0 &&
        type.getNumber() == first.getNumber() + index;
    if (width && first.isAssigned() && !isInPlace)
      return fail() << "needs aligned, consecutive registers";
  }
  return success();
}

LogicalResult Inst::verify() {
  if (failed(verifyShape(*this)))
    return failure();
  Instruction &instruction = getInstruction();
  for (auto [slot, info] : llvm::enumerate(getInfo().dests))
    if (failed(verifySlot(*this, info.name, instruction.dests[slot],
                          instruction.getDestWidth(slot), getDest(slot))))
      return failure();
  for (auto [slot, info] : llvm::enumerate(getInfo().sources))
    if (failed(verifySlot(*this, info.name, instruction.sources[slot],
                          instruction.getSourceWidth(slot),
                          getSource(slot).values)))
      return failure();
  if (failed(verifySlot(*this, "guard", instruction.guard, /*width=*/1,
                        getGuard().values)))
    return failure();
  for (auto [old, result] : llvm::zip(getTiedOperands(), getResults()))
    if (old.get().getType() != result.getType())
      return emitOpError("needs each old value in its result's register");
  // A cubin that was imported may have operands that only its target takes.
  auto isOwnForm = [&] {
    const TargetInfo &target = getTarget(*this);
    return target.kind != defaultTarget.kind &&
           !getInfo().is(InstructionInfo::Pseudo) &&
           isAvailable(instruction, target);
  };
  if (!isEncodable(instruction) && !isOwnForm())
    return emitOpError("has no encoding with these operands and modifiers");
  return success();
}

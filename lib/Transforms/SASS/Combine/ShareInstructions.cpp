//===- ShareInstructions.cpp - Common subexpressions ----------------------===//
//
// One table holds the latest instruction of each kind, in reverse post-order.
// MLIR's own pass would cost several times as much, and cannot be told that a
// constant is better made twice than kept in a register.
//
//===----------------------------------------------------------------------===//

#include "Combine.h"

using namespace ptxopt;
using namespace ptxopt::sass;

/// The tuple or single register of which `use` is part. Empty if the register is
/// overwritten in place, or passed to a block.
static ArrayRef<OpOperand> getTuple(OpOperand &use) {
  Inst user(use.getOwner());
  for (unsigned slot = 0; slot < user.getNumSources(); ++slot) {
    ArrayRef<OpOperand> tuple = user.getSourceOperands(slot);
    if (&use >= tuple.begin() && &use < tuple.end())
      return int(slot) == user.getInfo().tiedSource ? ArrayRef<OpOperand>() : tuple;
  }
  return {};
}

using Company = SmallVector<Operand, 2>;

/// A move can serve others without a copy only if it stands alone, or among the
/// same constants in the same order. Those constants; none if there are others.
static std::optional<Company> getCompany(Inst move) {
  Company constants;
  if (move->use_empty())
    return constants;
  for (const OpOperand &member : getTuple(*move->use_begin())) {
    Inst other = getDefiningInst(member.get(), Opcode::MOV);
    if (!other)
      return std::nullopt;
    constants.push_back(other == move ? Operand() : other.getInstruction().sources[0]);
  }
  return constants.empty() ? std::nullopt : std::optional(constants);
}

bool sass::isShareable(Inst inst) {
  if (!inst.isPure() || inst.isGuarded() || !inst->getNumResults() ||
      inst.getInfo().is(InstructionInfo::Pseudo))
    return false;
  // A uniform register can only be relied on where the warp is converged.
  RegisterFile file = getFile(inst->getResult(0));
  if (file != RegisterFile::General && file != RegisterFile::Predicate)
    return false;
  return !inst.is(Opcode::MOV) || getCompany(inst);
}

namespace {
struct SameComputation : DenseMapInfo<Operation *> {
  static unsigned getHashValue(Operation *op) {
    constexpr uint64_t multiplier = 0x9e3779b97f4a7c15;
    const Instruction &instruction = Inst(op).getInstruction();
    uint64_t hash = uint64_t(instruction.opcode);
    for (const Operand &source : instruction.getSources())
      hash = (hash + source.value) * multiplier;
    // Zero is in the company of many different constants.
    if (instruction.opcode == Opcode::MOV)
      for (const Operand &other : getCompany(Inst(op)).value_or(Company()))
        hash = (hash + other.value) * multiplier;
    for (Value operand : op->getOperands())
      hash = (hash + uintptr_t(operand.getAsOpaquePointer())) * multiplier;
    return hash >> 32;
  }
  static bool isEqual(Operation *a, Operation *b) {
    if (a == b || b == getEmptyKey() || b == getTombstoneKey() ||
        a == getEmptyKey() || a == getTombstoneKey())
      return a == b;
    return llvm::equal(a->getOperands(), b->getOperands()) &&
           Inst(a).getProperties() == Inst(b).getProperties() &&
 (!Inst(a).is(Opcode::MOV) || getCompany(Inst(a)) == getCompany(Inst(b)));
  }
};
} // namespace

void sass::shareInstructions(const ControlFlow &flow) {
  struct Latest {
    Operation *op;
    unsigned block;
  };
  DenseMap<Operation *, Latest, SameComputation> table;
  for (auto [index, block] : llvm::enumerate(flow.getBlocks())) {
    for (Operation &op : llvm::make_early_inc_range(*block)) {
      if (!isShareable(Inst(&op)))
        continue;
      auto [entry, isNew] = table.try_emplace(&op);
      Latest &latest = entry->second;
      bool isAvailable = !isNew && (Inst(&op).is(Opcode::MOV)
                                        ? latest.block == index
                                        : flow.dominates(latest.block, index));
      if (isAvailable) {
        op.replaceAllUsesWith(latest.op);
        op.erase();
      } else {
        latest = {&op, unsigned(index)};
      }
    }
  }
}

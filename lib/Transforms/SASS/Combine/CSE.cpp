//===- CSE.cpp - Common subexpressions ------------------------------------===//
//
// One table holds the latest instruction of each kind, in reverse post-order.
// MLIR's own pass would cost several times as much, and cannot be told that a
// constant is better made twice than kept in a register.
//
//===----------------------------------------------------------------------===//

#include "Combine.h"

using namespace ptxopt;
using namespace ptxopt::sass;

/// The tuple or single register of which `use` is part. Empty if the register
/// is overwritten in place, or passed to a block.
static ArrayRef<OpOperand> getTuple(OpOperand &use) {
  Inst user(use.getOwner());
  for (unsigned slot = 0; slot < user.getNumSources(); ++slot) {
    ArrayRef<OpOperand> tuple = user.getSourceOperands(slot);
    if (&use >= tuple.begin() && &use < tuple.end())
      return int(slot) == user.getInfo().tiedSource ? ArrayRef<OpOperand>()
                                                    : tuple;
  }
  return {};
}

using TupleConstants = SmallVector<Operand, 2>;

/// A move can serve others without a copy only if it stands alone, or among the
/// same constants in the same order. Those constants; none if there are others.
static std::optional<TupleConstants> getTupleConstants(Inst move) {
  TupleConstants constants;
  if (move->use_empty())
    return constants;
  for (const OpOperand &member : getTuple(*move->use_begin())) {
    Inst other = getDefiningInst(member.get(), Opcode::MOV);
    if (!other)
      return std::nullopt;
    constants.push_back(other == move ? Operand()
                                      : other.getInstruction().sources[0]);
  }
  return constants.empty() ? std::nullopt : std::optional(constants);
}

bool sass::isCSECandidate(Inst inst) {
  if (!inst.isPure() || inst.isGuarded() || !inst->getNumResults() ||
      inst.getInfo().is(InstructionInfo::Pseudo))
    return false;
  // A uniform register can only be relied on where the warp is converged.
  RegisterFile file = getFile(inst->getResult(0));
  if (file != RegisterFile::General && file != RegisterFile::Predicate)
    return false;
  return !inst.is(Opcode::MOV) || getTupleConstants(inst);
}

/// Moves in different tuples get different hashes, and so stay apart.
static uint64_t getHash(Inst inst) {
  uint64_t hash = uint64_t(inst.getOpcode());
  auto add = [&](uint64_t word) { hash = (hash + word) * 0x9e3779b97f4a7c15; };
  for (const Operand &source : inst.getInstruction().getSources())
    add(source.value);
  for (Value operand : inst->getOperands())
    add(uintptr_t(operand.getAsOpaquePointer()));
  if (inst.is(Opcode::MOV))
    for (const Operand &other :
         getTupleConstants(inst).value_or(TupleConstants()))
      add(uint64_t(other.kind) << 32 | other.value);
  // The table keeps the highest hashes for itself.
  return hash >> 1;
}

namespace {
using Computation = std::pair<Operation *, uint64_t>;
struct SameComputation : DenseMapInfo<Computation> {
  static unsigned getHashValue(Computation key) { return key.second >> 32; }
  static bool isEqual(Computation a, Computation b) {
    return a == b ||
           (a.second == b.second &&
            llvm::equal(a.first->getOperands(), b.first->getOperands()) &&
            Inst(a.first).getProperties() == Inst(b.first).getProperties());
  }
};
} // namespace

void sass::eliminateCommonSubexpressions(const ControlFlow &flow) {
  struct Latest {
    Operation *op;
    unsigned block;
  };
  DenseMap<Computation, Latest, SameComputation> table;
  for (auto [index, block] : llvm::enumerate(flow.getBlocks())) {
    for (Operation &op : llvm::make_early_inc_range(*block)) {
      prefetch(op.getNextNode());
      if (!isCSECandidate(Inst(&op)))
        continue;
      auto [entry, isNew] = table.try_emplace({&op, getHash(Inst(&op))});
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

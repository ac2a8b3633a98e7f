//===- AggregateAtomics.cpp - One atomic operation for a warp -------------===//
//
// Takes a simplified kernel. Atomics on one address run one after another, so
// where the whole warp updates the same address, its lowest active lane does so
// for all. That order, lane by lane, is one that the original could have had.
//
// The lanes agree on a value that comes from kernel parameters, block indices
// and constants alone. If they agree on an addend too, the total is a product
// and each lane's result follows from its rank; otherwise the result must be
// unused, and `redux` combines the operands. The time is linear.
//
//===----------------------------------------------------------------------===//

#include "PtxOpt/Analysis/PTX/Match.h"
#include "PtxOpt/Transforms/PTX/Passes.h"
#include "Remarks.h"
#include "Simplify.h"
#include "llvm/ADT/Statistic.h"

namespace ptxopt::ptx {
#define GEN_PASS_DEF_AGGREGATEATOMICS
#include "PtxOpt/Transforms/PTX/Passes.h.inc"
} // namespace ptxopt::ptx

using namespace ptxopt;
using namespace ptxopt::ptx;

#define DEBUG_TYPE "ptx-aggregate-atomics"

STATISTIC(numAggregated, "Atomics that one lane does for its warp");

static bool isSameInBlock(Value value, unsigned &budget) {
  auto inst = value.getDefiningOp<Inst>();
  if (!inst || budget == 0 || inst.is(Opcode::Undef))
    return false;
  --budget;
  if (inst.is(Opcode::Sreg))
    return SpecialRegister::NtidX <= inst.getSpecialRegister() &&
           inst.getSpecialRegister() <= SpecialRegister::NctaidZ;
  bool isParameter =
      inst.is(Opcode::Ld) && inst.has(Mod::Param) && !inst.getGuard();
  return (isParameter || inst.isPure()) &&
         llvm::all_of(inst->getOperands(), [&](Value operand) {
           return isSameInBlock(operand, budget);
         });
}

static bool isSameInBlock(Value value) {
  unsigned budget = 32;
  return isSameInBlock(value, budget);
}

static bool aggregate(Inst atomic) {
  Mod semantics = atomic.get(Field::Semantics);
  static constexpr std::array operations = {Mod::Add, Mod::Min, Mod::Max,
                                            Mod::And, Mod::Or,  Mod::Xor};
  const Mod *operation =
      llvm::find_if(operations, [&](Mod each) { return atomic.has(each); });
  if (operation == operations.end() || !isIntegerInst(atomic) ||
      atomic.getGuard() || atomic.has(Mod::L2CacheHint) ||
      (semantics != Mod::None && semantics != Mod::Relaxed) ||
      !isSameInBlock(atomic.getSource(0)))
    return false;
  Value addend = atomic.getSource(1);
  unsigned width = getWidth(addend);
  bool isShared = *operation == Mod::Add && isSameInBlock(addend);
  if (!isShared && (width != 32 || !atomic->use_empty()))
    return false;
  // Shared memory counts the lanes by itself.
  if (isShared && atomic.has(Mod::Shared) && atomic->use_empty() &&
      getConstant(addend) == 1u)
    return false;

  IntegerBuilder builder(atomic);
  Value lanes = builder.value(Opcode::Activemask, {Mod::B32}, {});
  Value below = builder.logic(Opcode::And, lanes,
                              builder.special(SpecialRegister::LanemaskLt));
  auto sumOver = [&](Value mask) {
    Value count = builder.value(Opcode::Popc, {Mod::B32}, {mask});
    return builder.multiply(builder.resize(count, width), addend);
  };
  atomic.getSourceOperands(1).front().set(
      isShared ? sumOver(lanes)
               : builder.value(Opcode::Redux, {*operation, atomic.getType()},
                               {addend, lanes}));
  atomic.setGuard(builder.compare(Mod::Eq, below, builder.constant(32, 0)));
  if (atomic->use_empty())
    return true;

  SmallVector<OpOperand *> uses(llvm::make_pointer_range(atomic->getUses()));
  builder.setInsertionPointAfter(atomic);
  Value leader =
      builder.value(Opcode::Clz, {Mod::B32},
                    {builder.value(Opcode::Brev, {Mod::B32}, {lanes})});
  SmallVector<Value, 2> words = {atomic.getResult()};
  if (width == 64)
    words = builder.unpack(atomic.getResult(), 2);
  for (Value &word : words)
    word = builder.value(Opcode::Shfl, {Mod::Idx, Mod::B32},
                         {word, leader, builder.constant(32, 31), lanes});
  Value old = width == 64 ? builder.pack(words) : words[0];
  Value result = builder.add(old, sumOver(below));
  for (OpOperand *use : uses)
    use->set(result);
  return true;
}

namespace {
struct AggregateAtomicsPass
    : ptx::impl::AggregateAtomicsBase<AggregateAtomicsPass> {
  void runOnOperation() override {
    bool changed = false;
    for (Inst inst : getOperation().getOps<Inst>())
      if ((inst.is(Opcode::Atom) || inst.is(Opcode::Red)) && aggregate(inst)) {
        remarkPassed(inst, "aggregate-atomics") << "one lane acts for the warp";
        ++numAggregated;
        changed = true;
      }
    if (changed)
      simplifyFunction(getOperation());
  }
};
} // namespace

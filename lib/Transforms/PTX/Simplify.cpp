//===- Simplify.cpp - Fold, simplify and share instructions ---------------===//
//
// Takes any function. Leaves one with no unreachable or dead code, no integer
// `mad`, constants in the entry block and on the right of what commutes, and
// no pure instruction that repeats one which dominates it.
//
// One walk down the dominator tree does it all. An instruction is replaced by a
// constant if its bits are known, by what a rule makes of it, or by an earlier
// twin. What a rule creates is walked next, so rules need not call each other.
// The time is linear.
//
//===----------------------------------------------------------------------===//

#include "Simplify.h"
#include "PtxOpt/Analysis/PTX/Match.h"
#include "PtxOpt/Dialect/PTX/Views.h"
#include "PtxOpt/Transforms/PTX/Passes.h"
#include "PtxOpt/Transforms/Utils/DeadCode.h"
#include "PtxOpt/Transforms/Utils/Edges.h"

namespace ptxopt::ptx {
#define GEN_PASS_DEF_SIMPLIFY
#include "PtxOpt/Transforms/PTX/Passes.h.inc"
} // namespace ptxopt::ptx

using namespace ptxopt;
using namespace ptxopt::ptx;

namespace {
/// Makes instructions that compute the same thing equal as keys. A key holds
/// its hash, so that the table need not look at the instructions it steps over.
struct SameResults : DenseMapInfo<std::pair<Operation *, unsigned>> {
  static Pair getKey(Operation *op) {
    InstProperties &properties = Inst(op).getProperties();
    // A sum does not depend on the order of operands that commute.
    uint64_t hash = properties.immediate + properties.offsets[0] +
                    uintptr_t(properties.symbol.getAsOpaquePointer()) +
                    (uint64_t(Inst(op).getOpcode()) << 20);
    for (Value operand : op->getOperands())
      hash += llvm::densemap::detail::mix(uintptr_t(operand.getImpl()));
    // The table keeps the highest hashes for itself.
    return {op, DenseMapInfo<uint64_t>::getHashValue(hash) >> 1};
  }

  static unsigned getHashValue(Pair key) { return key.second; }
  static bool isEqual(Pair a, Pair b) {
    return a == b || (a.second == b.second && computeAlike(a.first, b.first));
  }

  static bool computeAlike(Operation *a, Operation *b) {
    if (a->getName() != b->getName() ||
        Inst(a).getProperties() != Inst(b).getProperties() ||
        !llvm::equal(a->getResultTypes(), b->getResultTypes()))
      return false;
    OperandRange x = a->getOperands(), y = b->getOperands();
    return llvm::equal(x, y) ||
           (Inst(a).is(InstructionInfo::Commutative) && x[0] == y[1] &&
            x[1] == y[0] && llvm::equal(x.drop_front(2), y.drop_front(2)));
  }
};

class Simplifier {
public:
  explicit Simplifier(FuncOp function)
      : flow(function.getBody()), facts(function), isDead(flow.size()) {}
  ~Simplifier() {
    for (Operation *op : retired)
      op->destroy();
  }

  void run();

private:
  void visitBlock();
  Value findOnlyValue(BlockArgument argument, ArrayRef<BlockOperand *> edges);
  std::optional<bool> getKnownCondition(Value condition);
  void narrow(BlockArgument argument, bool isSigned);
  bool visit(Inst inst);
  bool foldCondition(Inst inst);
  bool foldParts(Inst inst);
  bool share(Inst inst);
  bool shareInverse(Inst test);
  bool replace(Inst inst, ValueRange values);

  ControlFlow flow;
  ValueFacts facts;
  unsigned current = 0;
  BitVector isDead;
  DenseSet<SameResults::Pair, SameResults> available;
  /// For a branch's condition, a block that is only entered with that value.
  DenseMap<Value, std::pair<unsigned, bool>> decided;
  /// Freed last, since the tables are keyed by address.
  SmallVector<Operation *> retired;
};
} // namespace

bool Simplifier::replace(Inst inst, ValueRange values) {
  inst->replaceAllUsesWith(values);
  inst->dropAllReferences();
  inst->remove();
  retired.push_back(inst);
  return true;
}

std::optional<bool> Simplifier::getKnownCondition(Value condition) {
  if (std::optional<uint64_t> constant = getConstant(condition))
    return *constant != 0;
  auto found = decided.find(condition);
  if (found == decided.end() || !flow.dominates(found->second.first, current))
    return std::nullopt;
  return found->second.second;
}

bool Simplifier::foldCondition(Inst inst) {
  IntegerBuilder builder(inst);
  auto jump = [&](unsigned index) {
    builder.branch(inst.getSpec().successors[index]);
    return replace(inst, {});
  };
  Operation *op = inst;
  if (auto branch = dyn_cast<BraOp>(op); branch && branch.getCondition()) {
    std::optional<bool> isTaken = getKnownCondition(branch.getCondition());
    return isTaken && jump(!*isTaken);
  }
  if (auto table = dyn_cast<BrxOp>(op)) {
    std::optional<uint64_t> index = getConstant(table.getIndex());
    return index && *index < op->getNumSuccessors() && jump(*index);
  }
  if (auto select = dyn_cast<SelpOp>(op)) {
    std::optional<bool> isFirst = getKnownCondition(select.getC());
    return isFirst && replace(inst, *isFirst ? select.getA() : select.getB());
  }

  Value guard = inst.getGuard();
  std::optional<bool> runs = guard ? getKnownCondition(guard) : std::nullopt;
  if (runs == true)
    inst.setGuard(nullptr);
  if (runs != false)
    return false;
  return replace(inst, llvm::map_to_vector(inst->getResults(), [&](Value old) {
                   return builder.undef(getWidth(old));
                 }));
}

bool Simplifier::foldParts(Inst inst) {
  if (auto pack = dyn_cast<PackOp>(inst.getOperation())) {
    auto unpack = pack.getParts()[0].getDefiningOp<UnpackOp>();
    return unpack && llvm::equal(unpack.getParts(), pack.getParts()) &&
           replace(inst, unpack.getA());
  }
  unsigned count = inst->getNumResults(), width = getWidth(inst.getResult());
  if (auto pack = UnpackOp(inst).getA().getDefiningOp<PackOp>())
    return pack.getParts().size() == count && replace(inst, pack.getParts());
  std::optional<uint64_t> whole = getConstant(UnpackOp(inst).getA());
  if (!whole)
    return false;
  SmallVector<Value> parts;
  for (unsigned index = 0; index < count; ++index)
    parts.push_back(
        IntegerBuilder(inst).constant(width, *whole >> index * width));
  return replace(inst, parts);
}

bool Simplifier::share(Inst inst) {
  bool readsConstantBank = inst.is(Opcode::Ld) && inst.isInvariantLoad() &&
                           !inst.has(Mod::Nc) && !inst.getGuard();
  if (inst.is(Opcode::Undef) || (!readsConstantBank && !inst.isPure()))
    return false;
  auto [place, isNew] = available.insert(SameResults::getKey(inst));
  if (isNew)
    return false;
  Operation *twin = place->first;
  if (twin->getBlock() == inst->getBlock() ||
      flow.dominates(flow.getIndex(twin->getBlock()), current))
    return replace(inst, twin->getResults());
  // The walk has left the twin's subtree for good.
  place->first = inst;
  return false;
}

/// Replaces a comparison of floats whose inverse its block has already made.
bool Simplifier::shareInverse(Inst test) {
  if (!isFloat(test.getType()) || SetpOp(test).getC())
    return false;
  Modifiers own = test.getModifiers(), inverse = own;
  Mod compare = test.get(Field::Compare);
  inverse.replace(compare, getInverseCompare(compare, /*isFloat=*/true));
  test.setModifiers(inverse);
  auto twin = available.find(SameResults::getKey(test));
  test.setModifiers(own);
  return twin != available.end() &&
         twin->first->getBlock() == test->getBlock() &&
         replace(test,
                 IntegerBuilder(test).complement(twin->first->getResult(0)));
}

/// Where signedness makes no difference, gives `inst` one spelling.
static void normalize(Inst inst) {
  bool isCompare = inst.is(Opcode::Setp);
  if (!isCompare && !inst.is(InstructionInfo::Commutative) &&
      !inst.is(Opcode::Sub) && !inst.is(Opcode::Shr))
    return;
  if (!isIntegerInst(inst))
    return;
  Modifiers modifiers = inst.getModifiers();
  if ((isCompare || inst.is(InstructionInfo::Commutative)) &&
      getConstant(inst.getSource(0)) && !getConstant(inst.getSource(1))) {
    Value constant = inst.getSource(0);
    inst->setOperand(0, inst.getSource(1));
    inst->setOperand(1, constant);
    if (Mod compare = inst.get(Field::Compare); isCompare)
      modifiers.replace(compare, getSwappedCompare(compare));
  }
  Mod type = inst.getType();
  if (inst.is(Opcode::Add) || inst.is(Opcode::Sub) ||
      (inst.is(Opcode::Mul) && inst.has(Mod::Lo)) || inst.has(Mod::Eq) ||
      inst.has(Mod::Ne))
    modifiers.replace(type, getIntegerType(getBitWidth(type), true));
  else if (inst.is(Opcode::Shr) && !isSigned(type))
    modifiers.replace(type, getIntegerType(getBitWidth(type), false));
  if (modifiers != inst.getModifiers())
    inst.setModifiers(modifiers);
}

/// Returns whether `inst` is gone.
bool Simplifier::visit(Inst inst) {
  if (inst.is(Opcode::Const))
    return share(inst);
  if (foldCondition(inst))
    return true;
  if ((inst.is(Opcode::Pack) || inst.is(Opcode::Unpack)) && foldParts(inst))
    return true;
  normalize(inst);
  if (std::optional<uint64_t> bits = facts.visit(inst))
    return replace(
        inst, IntegerBuilder(inst).constant(getWidth(inst.getResult()), *bits));
  if (inst->getNumResults() == 1 && inst.isPure()) {
    Value simpler = inst.is(Opcode::Selp) || isIntegerInst(inst)
                        ? simplifyInteger(inst, facts)
                    : inst.is(Opcode::Setp) ? simplifyFloatTest(inst)
                                            : foldFloat(inst);
    if (simpler)
      return replace(inst, simpler);
    if (inst.is(Opcode::Setp) && shareInverse(inst))
      return true;
  }
  return share(inst);
}

Value Simplifier::findOnlyValue(BlockArgument argument,
                                ArrayRef<BlockOperand *> edges) {
  Value only;
  bool skippedUndef = false;
  for (BlockOperand *edge : edges) {
    Value passed = getPassedValue(*edge, argument);
    if (passed == argument || passed == only)
      continue;
    if (getDefiningInst(passed, Opcode::Undef) && edges.size() > 1)
      skippedUndef = true;
    else if (std::exchange(only, passed))
      return nullptr;
  }
  if (!only)
    return nullptr;
  // In an irreducible cycle whose entries are dead, it may use the argument.
  unsigned home = flow.getIndex(only.getParentBlock());
  return home < current && (!skippedUndef || flow.dominates(home, current))
             ? only
             : nullptr;
}

/// Makes an i64 argument an i32, like the arithmetic around it.
void Simplifier::narrow(BlockArgument argument, bool isSigned) {
  IntegerBuilder builder(Inst(&argument.getOwner()->front()));
  argument.setType(builder.getI32Type());
  facts.truncate(argument);
  Value whole = builder.resize(argument, 64, isSigned);
  argument.replaceAllUsesExcept(whole, whole.getDefiningOp());
  // The walk has passed most of these places, and will not tidy them up.
  for (BlockOperand &edge : argument.getOwner()->getUses()) {
    OpOperand &passed = getPassedOperands(edge)[argument.getArgNumber()];
    builder.setInsertionPoint(edge.getOwner());
    std::optional<uint64_t> constant = getConstant(passed.get());
    std::optional<Resize> extension = matchResize(passed.get());
    passed.set(constant ? builder.constant(32, *constant)
               : extension
                   ? builder.resize(extension->source, 32, extension->isSigned)
                   : builder.resize(passed.get(), 32));
  }
}

void Simplifier::visitBlock() {
  Block *block = flow.getBlock(current);
  SmallVector<BlockOperand *> edges;
  bool isEntered = current == 0;
  for (BlockOperand &edge : block->getUses()) {
    unsigned from = flow.getIndex(edge.getOwner()->getBlock());
    if (isDead[from])
      continue;
    edges.push_back(&edge);
    isEntered |= !flow.dominates(current, from);
  }
  if (!isEntered || isDead[flow.getImmediateDominator(current)]) {
    isDead.set(current);
    return;
  }

  if (edges.size() == 1)
    if (Inst branch(edges[0]->getOwner());
        branch.is(Opcode::Bra) && BraOp(branch).getCondition())
      decided[BraOp(branch).getCondition()] = {
          current, edges[0]->getOperandNumber() == 0};
  for (BlockArgument argument : block->getArguments()) {
    if (Value only = findOnlyValue(argument, edges)) {
      argument.replaceAllUsesWith(only);
      continue;
    }
    facts.visit(argument);
    for (bool isSigned : {false, true})
      if (getWidth(argument) == 64 && facts.get(argument).fits(32, isSigned))
        narrow(argument, isSigned);
  }

  Block *entry = flow.getBlock(0);
  for (Operation *last = nullptr; last != &block->back();) {
    Inst inst(last ? last->getNextNode() : &block->front());
    if (visit(inst))
      continue;
    if (inst.is(Opcode::Const) && block != entry)
      inst->moveBefore(&entry->back());
    else
      last = inst;
  }
}

void Simplifier::run() {
  std::vector<SmallVector<unsigned, 2>> children(flow.size());
  for (unsigned block = flow.size() - 1; block > 0; --block)
    children[flow.getImmediateDominator(block)].push_back(block);
  // Children are taken in reverse post-order, so that a block comes after all
  // its predecessors but those on back edges.
  for (SmallVector<unsigned> pending = {0}; !pending.empty();) {
    current = pending.pop_back_val();
    visitBlock();
    pending.append(children[current]);
  }
}

void ptx::simplifyFunction(FuncOp function) {
  if (function.isExternal())
    return;
  Region &body = function.getBody();
  removeUnreachableBlocks(body);
  Simplifier(function).run();
  removeUnreachableBlocks(body);
  removeDeadCode<Inst>(body);
  simplifyBranches(body);
}

namespace {
struct SimplifyPass : ptx::impl::SimplifyBase<SimplifyPass> {
  void runOnOperation() override { simplifyFunction(getOperation()); }
};
} // namespace

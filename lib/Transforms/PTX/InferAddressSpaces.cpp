//===- InferAddressSpaces.cpp - Generic accesses to specific ones ---------===//
//
// Takes a simplified function. Leaves an access generic only if its pointer may
// come from memory or a caller, or from two state spaces.
//
// The space of each `cvta` flows forward through sums, selections and block
// arguments; a value changes its state at most twice. Each pointer with one
// space then gets a twin that is computed in that space. The time is linear.
//
//===----------------------------------------------------------------------===//

#include "PtxOpt/Analysis/PTX/Match.h"
#include "PtxOpt/Dialect/PTX/Views.h"
#include "PtxOpt/Transforms/PTX/Passes.h"
#include "PtxOpt/Transforms/Utils/Edges.h"
#include "Simplify.h"

namespace ptxopt::ptx {
#define GEN_PASS_DEF_INFERADDRESSSPACES
#include "PtxOpt/Transforms/PTX/Passes.h.inc"
} // namespace ptxopt::ptx

using namespace ptxopt;
using namespace ptxopt::ptx;

namespace {
class SpaceInference {
public:
  explicit SpaceInference(Region &body) : body(body) {}

  /// Returns whether anything changed.
  bool run();

private:
  void findPointers();
  void findSpaces();
  SmallVector<Value, 2> getOrigins(Value pointer);
  void createTwins();
  void findWindowValues();
  bool isFromHost(Value pointer) const;
  bool specialize(Inst inst);

  /// `Mod::None` if it is not known.
  Mod getSpace(Value value) { return spaces.lookup(value).value_or(Mod::None); }

  Region &body;
  /// Has each value that is computed from a `cvta`. The space is empty until an
  /// origin has been seen.
  llvm::MapVector<Value, std::optional<Mod>> spaces;
  DenseMap<Value, Value> twins;
  /// The 64-bit values that may hold a pointer which the host did not pass.
  llvm::SetVector<Value> windowValues;
};
} // namespace

/// The pointer that `use` is an ingredient of, if any.
static Value getDerived(OpOperand &use) {
  Inst user(use.getOwner());
  if (user.is(Opcode::Bra))
    return getReceivingArgument(use);
  bool isSum = user.is(Opcode::Add) || user.is(Opcode::Sub);
  return user.is(Opcode::Selp) || (isSum && isIntegerInst(user))
             ? user.getResult()
             : nullptr;
}

void SpaceInference::findPointers() {
  for (Inst inst : body.getOps<Inst>())
    if (inst.is(Opcode::Cvta))
      spaces[inst.getResult()] = inst.getSpace();
  for (size_t next = 0; next < spaces.size(); ++next)
    for (OpOperand &use : spaces.begin()[next].first.getUses())
      if (Value derived = getDerived(use))
        spaces.try_emplace(derived);
}

/// The values whose space `pointer` has. A null one stands for any space.
SmallVector<Value, 2> SpaceInference::getOrigins(Value pointer) {
  SmallVector<Value, 2> origins;
  if (auto argument = dyn_cast<BlockArgument>(pointer)) {
    for (BlockOperand &edge : argument.getOwner()->getUses())
      origins.push_back(getPassedValue(edge, argument));
  } else if (Inst inst(pointer.getDefiningOp()); inst.is(Opcode::Selp)) {
    origins = {SelpOp(inst).getA(), SelpOp(inst).getB()};
  } else {
    // Adding a difference of pointers may lead anywhere.
    Value a = inst.getSource(0), b = inst.getSource(1);
    origins = {!spaces.contains(b)                           ? a
               : !spaces.contains(a) && inst.is(Opcode::Add) ? b
                                                             : nullptr};
  }
  return origins;
}

void SpaceInference::findSpaces() {
  llvm::SetVector<Value> pending;
  for (Value pointer : llvm::reverse(llvm::make_first_range(spaces)))
    if (!getDefiningInst(pointer, Opcode::Cvta))
      pending.insert(pointer);
  while (!pending.empty()) {
    Value pointer = pending.pop_back_val();
    std::optional<Mod> space;
    for (Value origin : getOrigins(pointer)) {
      if (getDefiningInst(origin, Opcode::Undef))
        continue;
      std::optional<Mod> other =
          spaces.contains(origin) ? spaces.lookup(origin) : Mod::None;
      if (other)
        space = !space || space == other ? *other : Mod::None;
    }
    if (std::exchange(spaces[pointer], space) != space)
      for (OpOperand &use : pointer.getUses())
        if (Value derived = getDerived(use))
          pending.insert(derived);
  }
}

void SpaceInference::createTwins() {
  SmallVector<Value> pointers;
  for (Value pointer : llvm::make_first_range(spaces)) {
    Mod space = getSpace(pointer);
    if (space == Mod::None || space == Mod::Global)
      continue;
    if (auto cvta = getDefiningInst<CvtaOp>(pointer)) {
      twins[pointer] = cvta.getA();
      continue;
    }
    pointers.push_back(pointer);
    if (Operation *op = pointer.getDefiningOp())
      twins[pointer] = OpBuilder(op).clone(*op)->getResult(0);
    else
      twins[pointer] = pointer.getParentBlock()->addArgument(pointer.getType(),
                                                             pointer.getLoc());
  }
  auto getTwin = [&](Value value) { return twins.lookup_or(value, value); };
  for (Value pointer : pointers) {
    if (Operation *op = twins[pointer].getDefiningOp()) {
      for (OpOperand &operand : op->getOpOperands())
        operand.set(getTwin(operand.get()));
      continue;
    }
    for (BlockOperand &edge : pointer.getParentBlock()->getUses())
      Inst(edge.getOwner())
          .addSuccessorArgument(
              edge.getOperandNumber(),
              getTwin(getPassedValue(edge, cast<BlockArgument>(pointer))));
  }
}

/// Whether `inst`, whose first source is a generic address, exists for `space`.
static bool canAccess(Inst inst, Mod space) {
  bool isData = inst.is(Opcode::Ld) || inst.is(Opcode::St);
  if (space == Mod::Global)
    return isData || inst.is(Opcode::Atom) || inst.is(Opcode::Red) ||
           inst.is(Opcode::WmmaLoad) || inst.is(Opcode::WmmaStore);
  if (inst.has(Mod::L2CacheHint))
    return false;
  if (space == Mod::Shared || space == Mod::SharedCluster)
    return isData || inst.getVectorSize() == 1;
  return inst.get(Field::Semantics) == Mod::None &&
         (inst.is(Opcode::Ld) || (isData && space == Mod::Local));
}

/// Whether the 64-bit results of `inst` can hold a pointer that its 64-bit
/// operands do not: one from memory, or one put together from its halves.
static bool mayMakePointer(Inst inst) {
  constexpr unsigned maxIndexScale = 1 << 12;
  switch (inst.getOpcode()) {
  case Opcode::Cvta:
    return inst.getSpace() != Mod::Global;
  case Opcode::Ld:
    return !inst.has(Mod::Param);
  case Opcode::Const:
    return !llvm::isInt<40>(inst.getImmediate());
  case Opcode::Shl:
    return matchResize(ShlOp(inst).getA()) &&
           getConstant(ShlOp(inst).getAmount()).value_or(32) >
               llvm::Log2_32(maxIndexScale);
  case Opcode::Pack:
  case Opcode::Bfi:
    return true;
  default:
    return !inst.isPure();
  }
}

void SpaceInference::findWindowValues() {
  auto addWide = [&](ValueRange values) {
    for (Value value : values)
      if (getWidth(value) >= 64)
        windowValues.insert(value);
  };
  addWide(body.getArguments());
  for (Inst inst : body.getOps<Inst>())
    if (inst->getNumResults() && getWidth(inst.getResult()) >= 64 &&
        mayMakePointer(inst))
      addWide(inst->getResults());
  for (size_t next = 0; next < windowValues.size(); ++next)
    for (OpOperand &use : windowValues[next].getUses()) {
      if (Value argument = getReceivingArgument(use))
        windowValues.insert(argument);
      else if (Inst user(use.getOwner()); user.isPure())
        addWide(user->getResults());
    }
}

/// Whether `pointer` is a kernel parameter plus terms that cannot be pointers
/// themselves. The host can pass no shared or local address.
bool SpaceInference::isFromHost(Value pointer) const {
  // Rounding a pointer up may end in a product.
  if (windowValues.contains(pointer))
    return false;
  auto isOffset = [](Value term) {
    return getConstant(term) || getDefiningInst(term, Opcode::Mul) ||
           getDefiningInst(term, Opcode::Shl) || matchResize(term);
  };
  constexpr unsigned maxTerms = 4;
  for (unsigned terms = 0; terms < maxTerms; ++terms) {
    auto add = getIntegerOp<AddOp>(pointer);
    if (!add || llvm::none_of(add->getOperands(), isOffset))
      break;
    pointer = add.getSource(isOffset(add.getA()));
  }
  Inst load = getDefiningInst(pointer, Opcode::Ld);
  return load && load.has(Mod::Param);
}

bool SpaceInference::specialize(Inst inst) {
  Value pointer = inst.getNumSources() ? inst.getSource(0) : nullptr;
  if (!pointer)
    return false;
  bool isGenericAccess = inst.getInfo().sources[0].is(SlotInfo::Address) &&
                         inst.getSpace() == Mod::None;
  Mod space =
      isGenericAccess && isFromHost(pointer) ? Mod::Global : getSpace(pointer);
  if (space == Mod::None)
    return false;
  Value twin = twins.lookup_or(pointer, pointer);
  if (inst.is(Opcode::CvtaTo) && inst.getSpace() == space) {
    inst.getResult().replaceAllUsesWith(twin);
    return true;
  }
  if (inst.is(Opcode::Isspacep) && inst.getSpace() == space) {
    inst.getResult().replaceAllUsesWith(InstBuilder(inst).constant(1, true));
    return true;
  }
  if (!isGenericAccess || !canAccess(inst, space))
    return false;
  Modifiers modifiers = inst.getModifiers();
  modifiers.add(space);
  if (!inst.getInfo().match(modifiers))
    return false;
  inst.setModifiers(modifiers);
  inst.setAddress(0, twin, inst.getOffset());
  return true;
}

bool SpaceInference::run() {
  findPointers();
  findWindowValues();
  findSpaces();
  createTwins();
  bool changed = !twins.empty();
  for (Inst inst : body.getOps<Inst>())
    changed |= specialize(inst);
  return changed;
}

namespace {
struct InferAddressSpacesPass
    : ptx::impl::InferAddressSpacesBase<InferAddressSpacesPass> {
  void runOnOperation() override {
    if (SpaceInference(getOperation().getBody()).run())
      simplifyFunction(getOperation());
  }
};
} // namespace

//===- Combine.cpp - Peepholes --------------------------------------------===//
//
// Needs virtual registers and, to find what has one use, no dead code. Leaves
// the same control flow, with fewer instructions and none repeated or unused.
//
// One walk in reverse post-order offers each instruction to the rules for its
// opcode, and goes on from whatever a rule creates. Every rule leaves fewer
// instructions, or reads values from further back, so the walk ends; and since
// rules look only at producers, it need not be repeated. Linear.
//
//===----------------------------------------------------------------------===//

#include "Combine.h"
#include "PtxOpt/Dialect/SASS/Stage.h"
#include "PtxOpt/Dialect/SASS/Views.h"
#include "PtxOpt/Transforms/SASS/Combine/Passes.h"
#include "PtxOpt/Transforms/Utils/Edges.h"

namespace ptxopt::sass {
#define GEN_PASS_DEF_COMBINEINSTRUCTIONS
#include "PtxOpt/Transforms/SASS/Combine/Passes.h.inc"
} // namespace ptxopt::sass

using namespace ptxopt;
using namespace ptxopt::sass;

//===----------------------------------------------------------------------===//
// What rules work with
//===----------------------------------------------------------------------===//

Source sass::getBare(Source source) {
  source.operand.flags = 0;
  return source;
}

std::optional<uint32_t> sass::getKnownValue(const Source &source) {
  auto move = getProducer<MovOp>(source);
  return getImmediate(move ? move.getB() : source);
}

bool sass::isOnlyUsedBy(Value value, Opcode opcode) {
  constexpr unsigned maxUsers = 16;
  return llvm::hasNItemsOrLess(value.getUses(), maxUsers) &&
         llvm::all_of(value.getUsers(), [&](Operation *user) {
           return Inst(user).is(opcode) && user->getNumResults() == 1;
         });
}

Inst Combiner::getAbsorbable(const Source &source, Opcode opcode) {
  if (!getDefiningInst(source.getValue(), opcode))
    return {};
  Inst producer = getProducer(getBare(source), opcode);
  return producer && producer->getNumResults() == 1 && producer->hasOneUse() &&
                 producer->getBlock() == root->getBlock()
             ? producer
             : Inst();
}

bool Combiner::replaceWith(InstSpec spec) {
  if (Source folded = fold(spec))
    return replaceWith(folded);
  return arrangeSources(spec) &&
         replaceWith(getWords(emit(std::move(spec))->getResults()));
}

bool Combiner::replaceWith(ArrayRef<Source> words) {
  for (auto [result, word] : llvm::zip_equal(root->getResults(), words))
    result.replaceAllUsesWith(toRegister(word, getFile(result)));
  return true;
}

//===----------------------------------------------------------------------===//
// Propagation and folding
//===----------------------------------------------------------------------===//

/// What `source` is a mere copy of, with its flags kept; or else nothing.
static Source getOriginal(const Source &source) {
  Source original;
  if (auto move = getProducer<MovOp>(getBare(source))) {
    original = move.getB();
    // What a flag does to an immediate depends on the type.
    if (original.operand.kind == Operand::Kind::StackPointer ||
        (source.operand.flags && getImmediate(original)))
      return {};
  } else if (Inst logic = getProducer(getBare(source), Opcode::PLOP3)) {
    InstSpec spec = logic.getSpec();
    original = fold(spec);
  }
  // A uniform register may not be read far from where it is written.
  if (original.operand.isRegister() &&
      original.operand.file != source.operand.file)
    return {};
  if (original)
    original.operand.flags ^= source.operand.flags;
  return original;
}

static bool readsCopy(Inst inst) {
  return llvm::any_of(inst.getReadOperands(), [](OpOperand &use) {
    Inst producer(use.get().getDefiningOp());
    return producer && (producer.is(Opcode::MOV) || producer.is(Opcode::PLOP3));
  });
}

/// Reads constants and complements directly where the instruction can.
static void propagateCopies(Inst inst) {
  if (Source original = getOriginal(inst.getGuard());
      original.operand.isRegister())
    inst.setGuard(original, inst.getSpec().tied);
  if (inst.getInfo().is(InstructionInfo::Pseudo))
    return;
  for (unsigned slot = 0; slot < inst.getNumSources(); ++slot) {
    Source original = getOriginal(inst.getSource(slot));
    if (original.operand.isNone() || inst.getInfo().sources[slot].isAddress)
      continue;
    InstSpec spec = inst.getSpec();
    spec.sources[slot] = original;
    if (!arrangeSources(spec))
      continue;
    // Swapping may have changed the modifiers and any source.
    inst.getInstruction().modifiers = spec.instruction.modifiers;
    for (auto [index, source] : llvm::enumerate(spec.sources))
      inst.setSource(index, source);
  }
}

static bool foldRoot(Combiner &combiner) {
  Inst root = combiner.getRoot();
  InstSpec spec = root.getSpec();
  for (Source &source : spec.sources)
    if (std::optional<uint32_t> bits = getKnownValue(source);
        bits && source.operand.isRegister())
      source = imm(*bits);
  Source folded = fold(spec);
  if (folded.operand.isNone())
    return spec.instruction.opcode != root.getOpcode() &&
           combiner.replaceWith(std::move(spec));
  // A PLOP3 is already the way to hold any predicate that is not a value yet.
  Value value = folded.getPlainValue();
  bool isValue = value && getFile(value) == RegisterFile::Predicate;
  return (isValue || !root.is(Opcode::PLOP3)) && combiner.replaceWith(folded);
}

/// Replaces an argument to which every edge passes one value or one constant.
static void propagateArgument(BlockArgument argument) {
  Source only;
  for (OpOperand *incoming : getIncomingOperands(argument)) {
    Value passed = incoming->get();
    if (passed == argument)
      continue;
    Source original = getOriginal(passed);
    if (original.operand.isNone() || original.operand.isRegister())
      original = passed;
    if (only && only != original)
      return;
    only = original;
  }
  if (only.operand.isNone())
    return;
  sass::Builder builder(argument.getContext());
  builder.setInsertionPointToStart(argument.getOwner());
  builder.setLocation(argument.getLoc());
  argument.replaceAllUsesWith(builder.toRegister(only, getFile(argument)));
}

//===----------------------------------------------------------------------===//
// The walk
//===----------------------------------------------------------------------===//

static bool applyRules(Inst inst) {
  // What the builder made was folded then, so only new operands can fold it.
  bool mayFold = readsCopy(inst);
  if (mayFold)
    propagateCopies(inst);
  mayFold |=
      inst->getNumOperands() > 1 && inst->getOperand(0) == inst->getOperand(1);

  Combiner c(inst);
  if (inst.getInfo().is(InstructionInfo::Stores))
    return narrowStoredData(c);
  if (inst.isGuarded() || inst->getNumResults() != 1 ||
      !inst.getInstruction().dests[0].isRegister())
    return false;
  if (mayFold && foldRoot(c))
    return true;
  switch (inst.getOpcode()) {
  case Opcode::IADD3:
    return combineRotation(c) || combineSum(c);
  case Opcode::IMAD:
    return combineProduct(c);
  case Opcode::VIMNMX:
    return combineExtremes(c);
  case Opcode::LOP3:
    return combineRotation(c) || combineBytes(c) || combineTables(c);
  case Opcode::PLOP3:
    return chainComparison(c) || combineTables(c);
  case Opcode::ISETP:
    return combineComparison(c);
  case Opcode::SHF:
  case Opcode::PRMT:
    return combineBytes(c);
  case Opcode::SEL:
    return combineReduction(c) || combineIndicator(c);
  case Opcode::F2I:
    return combineRounding(c);
  case Opcode::FADD:
    return combineSaturation(c);
  default:
    return false;
  }
}

/// Erases `root`, and the producers that only it kept in use, so that the rules
/// see true counts of uses. Gives the first instruction from `next` on that is
/// left.
static Operation *eraseWithProducers(Operation *root, Operation *next) {
  SmallVector<Operation *> unused = {root};
  while (!unused.empty()) {
    Operation *op = unused.pop_back_val();
    for (OpOperand &use : op->getOpOperands()) {
      Inst producer(use.get().getDefiningOp());
      use.drop();
      if (producer && producer->use_empty() && producer.isRemovable())
        unused.push_back(producer);
    }
    if (op == next)
      next = op->getNextNode();
    op->erase();
  }
  return next;
}

static void combineBlock(Block &block) {
  if (!block.isEntryBlock())
    llvm::for_each(block.getArguments(), propagateArgument);
  for (Operation *op = &block.front(); op;) {
    prefetch(op->getNextNode());
    Operation *previous = op->getPrevNode();
    op = applyRules(Inst(op))
             ? eraseWithProducers(op, previous ? previous->getNextNode()
                                               : &block.front())
             : op->getNextNode();
  }
}

namespace {
struct CombineInstructions
    : sass::impl::CombineInstructionsBase<CombineInstructions> {
  void runOnOperation() override {
    if (failed(
            requireStage(getOperation(), Stage::Selected, Stage::WaitsFound)))
      return signalPassFailure();
    if (getOperation().isExternal())
      return;
    Region &body = getOperation().getBody();
    ControlFlow flow(body);
    eliminateCommonSubexpressions(flow);
    for (Block *block : flow.getBlocks())
      combineBlock(*block);
    splitWideProducts(flow);
    removeUnused(body);
    eliminateCommonSubexpressions(flow);
  }
};
} // namespace

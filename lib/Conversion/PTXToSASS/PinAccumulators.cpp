//===- PinAccumulators.cpp - Marks the registers that wgmma holds ---------===//
//
// Needs sass straight from selection, where the results of a warpgroup product
// are used as if they were ready. Leaves each tuple that the tensor core reads
// or writes between a `pin`, before a `warpgroup.arrive`, and an `unpin` after
// the wait that ends its flight, on every path.
//
// Where the tuples in flight do not fit the registers, a group first waits for
// the earlier ones. If that is not enough, or if `Flights` finds that the
// program might touch a tuple in flight, every product is made to wait for
// itself. The time is that of the analysis, and of SSA repair.
//
//===----------------------------------------------------------------------===//

#include "Flights.h"
#include "PtxOpt/Analysis/LaunchLimits.h"
#include "PtxOpt/Conversion/PTXToSASS/Passes.h"
#include "PtxOpt/Dialect/SASS/Builder.h"
#include "PtxOpt/Dialect/SASS/SASSOps.h"
#include "PtxOpt/Dialect/SASS/Stage.h"
#include "PtxOpt/Transforms/Utils/Edges.h"
#include "PtxOpt/Transforms/Utils/SSARepair.h"
#include "Warpgroup.h"

namespace ptxopt::sass {
#define GEN_PASS_DEF_PINACCUMULATORS
#include "PtxOpt/Conversion/PTXToSASS/Passes.h.inc"
} // namespace ptxopt::sass

using namespace ptxopt;
using namespace ptxopt::sass;

namespace {

/// Adds the `pin`s and `unpin`s that `Flights` calls for.
class Pinner {
public:
  Pinner(MLIRContext *context, const ControlFlow &flow, Flights &flights)
      : builder(context), flow(flow), flights(flights) {}
  void run();

private:
  struct EdgePin {
    Inst terminator;
    unsigned tuple;
    bool holdsData;
  };

  void unpin(unsigned tuple, Inst wait);
  void pinInBlock(Block *block);
  void pinOnEdge(const EdgePin &pin);
  void redefine(unsigned tuple, ValueRange words);

  sass::Builder builder;
  const ControlFlow &flow;
  Flights &flights;
  SmallVector<EdgePin> edgePins;
  SmallVector<std::pair<Value, Value>> definitions;
};

} // namespace

static ResultRange emitTuple(sass::Builder &builder, Opcode opcode,
                             ValueRange words) {
  return builder
      .emit(InstSpec(opcode, {}, Source(words))
                .addDest(0, RegisterFile::General, words.size()))
      ->getResults();
}

/// Moves what computes `value` out of `late` and above `fence`, if that is a
/// short chain of pure instructions.
static bool hoist(Value value, Operation *fence, DenseSet<Operation *> &late,
                  unsigned depth = 4) {
  Inst inst = value.getDefiningOp<Inst>();
  if (!inst || !late.contains(inst))
    return true;
  if (!depth || !inst.isPure() ||
      !llvm::all_of(inst->getOperands(), [&](Value operand) {
        return hoist(operand, fence, late, depth - 1);
      }))
    return false;
  inst->moveBefore(fence);
  late.erase(inst);
  return true;
}

/// A `warpgroup.arrive` before `product`, with no wait between them and with
/// `words` computed before it. It is the program's own where that can be.
static Operation *getFence(sass::Builder &builder, Inst product,
                           ValueRange words) {
  DenseSet<Operation *> late;
  for (Operation *op = product->getPrevNode();
       op && !Inst(op).is(Opcode::WARPGROUP_DEPBAR); op = op->getPrevNode()) {
    if (!Inst(op).is(Opcode::WARPGROUP_ARRIVE))
      late.insert(op);
    else if (llvm::all_of(words,
                          [&](Value word) { return hoist(word, op, late); }))
      return op;
    else
      break;
  }
  builder.setInsertionPoint(product);
  builder.setLocation(product.getLoc());
  return builder.emit(Opcode::WARPGROUP_ARRIVE);
}

static void pinSource(sass::Builder &builder, Inst product, unsigned slot) {
  SmallVector<Value, 4> words = getValues(product.getSourceOperands(slot));
  builder.setInsertionPoint(getFence(builder, product, words));
  builder.setLocation(product.getLoc());
  product.setSource(slot, Source(emitTuple(builder, Opcode::PIN, words)));
}

void Pinner::redefine(unsigned tuple, ValueRange words) {
  for (auto [variable, word] : llvm::zip_equal(flights.getWords(tuple), words))
    definitions.emplace_back(variable, word);
}

void Pinner::unpin(unsigned tuple, Inst wait) {
  ArrayRef<Value> words = flights.getWords(tuple);
  ResultRange landed = emitTuple(builder, Opcode::UNPIN, words);
  redefine(tuple, landed);

  // A factor that a loop does not change goes on from here to the next
  // iteration. Otherwise it would be copied for each.
  Inst pin = getDefiningInst(words[0], Opcode::PIN);
  const Loop *loop = flow.getLoop(flow.getIndex(wait->getBlock()));
  if (!loop || !pin || pin->getBlock() != wait->getBlock() ||
      wait->isBeforeInBlock(pin))
    return;
  for (auto [factor, word] : llvm::zip_equal(pin->getOperands(), landed))
    if (factor.hasOneUse() &&
        !loop->contains(flow.getIndex(factor.getParentBlock())))
      definitions.emplace_back(factor, word);
}

void Pinner::pinInBlock(Block *block) {
  FlightState state = flights.getEntry(block);
  bool isFirstProduct = true;
  for (Inst inst : llvm::to_vector(getInsts(*block))) {
    bool hasSums = isWarpgroupProduct(inst) && inst->getNumResults();
    bool isChained = hasSums && flights.findChained(inst, state);
    SmallVector<unsigned> landings;
    (void)flights.step(inst, state, landings);
    if (hasSums && !isChained)
      pinSource(builder, inst, SumSlot);
    // On some edge to this block the sums may just have been written.
    if (hasSums && std::exchange(isFirstProduct, false))
      getFence(builder, inst, {});
    builder.setInsertionPointAfter(inst);
    builder.setLocation(inst.getLoc());
    for (unsigned tuple : landings)
      unpin(tuple, inst);
  }

  Inst terminator = getTerminator(block);
  for (auto [edge, target] : llvm::enumerate(block->getSuccessors())) {
    FlightState arriving = state;
    (void)flights.follow(terminator, edge, arriving);
    for (auto [tuple, flight] :
         llvm::enumerate(flights.getEntry(target).all())) {
      if (!flight.isFlying() || arriving[tuple].isFlying())
        continue;
      Value first = flights.getWords(tuple)[0];
      bool holdsData = !flight.isReplaced &&
                       !getDefiningInst(first, Opcode::PIN) &&
                       first.getParentBlock() != target &&
                       flow.dominates(flow.getIndex(first.getParentBlock()),
                                      flow.getIndex(target));
      edgePins.push_back({terminator, unsigned(tuple), holdsData});
    }
  }
}

/// The tuple is in flight on another edge to the same block. So this edge is
/// the only one out of its own block, since critical edges are split.
void Pinner::pinOnEdge(const EdgePin &pin) {
  Inst branch = pin.terminator;
  builder.setInsertionPoint(branch);
  builder.setLocation(branch.getLoc());
  SmallVector<Value> words(flights.getWords(pin.tuple));
  auto first = dyn_cast<BlockArgument>(words[0]);
  if (!first || first.getOwner() != branch->getSuccessor(0)) {
    if (!pin.holdsData)
      for (Value &word : words)
        word = builder.undef().getValue();
    return redefine(pin.tuple, emitTuple(builder, Opcode::PIN, words));
  }
  auto passed = llvm::map_to_vector(words, [&](Value word) {
    return &branch.getSuccessorOperands(
        0)[cast<BlockArgument>(word).getArgNumber()];
  });
  llvm::transform(passed, words.begin(), std::mem_fn(&OpOperand::get));
  for (auto [operand, word] :
       llvm::zip(passed, emitTuple(builder, Opcode::PIN, words)))
    operand->set(word);
}

void Pinner::run() {
  for (Block *block : flow.getBlocks())
    pinInBlock(block);
  for (const EdgePin &pin : edgePins)
    pinOnEdge(pin);
  SSARepair repair(flow);
  for (auto [variable, definition] : definitions)
    repair.addDefinition(variable, definition);
  repair.run();
}

static void pinFactors(sass::Builder &builder, ArrayRef<Inst> products) {
  for (Inst product : products)
    for (unsigned slot : getFactorSlots(product))
      pinSource(builder, product, slot);
}

/// Makes each product wait for itself, and hold its factors only until then.
static void serialize(sass::Builder &builder, ArrayRef<Inst> products) {
  for (Inst product : products) {
    for (unsigned slot : getFactorSlots(product)) {
      Operation *pin = product.getSourceOperands(slot)[0].get().getDefiningOp();
      pin->replaceAllUsesWith(pin->getOperands());
      pin->erase();
    }
    product.getInstruction().set(Field::GSB0, Mod::GSB0);
    builder.setInsertionPointAfter(product);
    builder.emit({Opcode::WARPGROUP_DEPBAR, {}, Source(Operand::immediate(0))});
  }
  pinFactors(builder, products);
}

/// Makes the group of `product` start when the earlier ones are complete.
static void awaitEarlierGroups(sass::Builder &builder, Inst product) {
  Operation *start = nullptr;
  for (Operation *op = product->getPrevNode(); op; op = op->getPrevNode()) {
    Inst inst(op);
    if (inst.is(Opcode::WARPGROUP_DEPBAR) ||
        (isWarpgroupProduct(inst) && inst.has(Mod::GSB0)))
      break;
    if (inst.is(Opcode::WARPGROUP_ARRIVE) || inst.is(Opcode::PIN))
      start = op;
  }
  if (!start)
    return;
  builder.setInsertionPoint(start);
  builder.setLocation(product.getLoc());
  builder.emit({Opcode::WARPGROUP_DEPBAR, {}, Source(Operand::immediate(0))});
}

/// The most registers that any part of `function` may have.
static unsigned getHighestLimit(FuncOp function) {
  unsigned limit = LaunchLimits(function).maxRegisters;
  for (Inst inst : function.getOps<Inst>())
    limit = std::max(limit, getNewRegisterCount(inst).value_or(0));
  return limit;
}

namespace {
struct PinAccumulatorsPass
    : sass::impl::PinAccumulatorsBase<PinAccumulatorsPass> {
  void runOnOperation() override;
};
} // namespace

void PinAccumulatorsPass::runOnOperation() {
  if (failed(advanceStage(getOperation(), Stage::Pinned)))
    return signalPassFailure();
  Region &body = getOperation().getBody();
  SmallVector<Inst> products;
  for (Block &block : body)
    llvm::append_range(
        products, llvm::make_filter_range(getInsts(block), isWarpgroupProduct));
  if (products.empty())
    return markAllAnalysesPreserved();

  splitCriticalEdges(body, createBranch);
  ControlFlow flow(body);
  sass::Builder builder(&getContext());
  pinFactors(builder, products);
  std::optional<Flights> flights(flow);
  Inst conflict = flights->analyze();
  unsigned limit = getHighestLimit(getOperation()),
           room = limit - std::min(limit, firstTensorRegister +
                                              Multiprocessor::hiddenRegisters);
  constexpr unsigned maxRounds = 4;
  for (unsigned round = 0;
       round < maxRounds && !conflict && flights->getPeak() > room; ++round) {
    for (Inst product : flights->findOverflows(room))
      awaitEarlierGroups(builder, product);
    conflict = flights.emplace(flow).analyze();
  }
  if (conflict || flights->getPeak() > room) {
    (conflict ? emitWarning(conflict.getLoc(),
                            "this may touch registers that a wgmma is using")
              : emitWarning(products.front().getLoc(),
                            "the register limit is too low for all that is "
                            "in flight"))
        << ", so every wgmma of the function waits for its result";
    serialize(builder, products);
    [[maybe_unused]] Inst remaining = flights.emplace(flow).analyze();
    assert(!remaining && "nothing is in flight past its own wait");
  }
  Pinner(&getContext(), flow, *flights).run();
}

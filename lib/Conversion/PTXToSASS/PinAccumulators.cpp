//===- PinAccumulators.cpp - Marks the registers that wgmma holds ---------===//
//
// Needs sass straight from selection, where the results of a warpgroup product
// are used as if they were ready. Leaves each tuple that the tensor core reads
// or writes between a `pin`, before a `warpgroup.arrive`, and an `unpin` after
// the wait that ends its flight, on every path.
//
// A forward analysis counts, for each tuple in flight, the groups closed since
// its product; a tuple that is passed along an edge flies on as the block's
// arguments. If the program might touch a tuple in flight, or the tuples do not
// fit the registers, every product is
// made to wait for itself instead. Each sweep is linear in the instructions
// plus blocks times tuples, and loops need a few sweeps.
//
//===----------------------------------------------------------------------===//

#include "PtxOpt/Analysis/LaunchLimits.h"
#include "PtxOpt/Conversion/PTXToSASS/Passes.h"
#include "PtxOpt/Dialect/SASS/Builder.h"
#include "PtxOpt/Dialect/SASS/SASSOps.h"
#include "PtxOpt/Transforms/Utils/Edges.h"
#include "PtxOpt/Transforms/Utils/SSARepair.h"
#include "Warpgroup.h"
#include "llvm/ADT/IntEqClasses.h"
#include <deque>

namespace ptxopt::sass {
#define GEN_PASS_DEF_PINACCUMULATORS
#include "PtxOpt/Analysis/LaunchLimits.h"
#include "PtxOpt/Conversion/PTXToSASS/Passes.h.inc"
} // namespace ptxopt::sass

using namespace ptxopt;
using namespace ptxopt::sass;

namespace {

/// What is known of one tuple at one place.
struct Flight {
  static constexpr uint8_t landed = UINT8_MAX;

  /// The groups closed since its product, counting its own: the least of any
  /// path.
  uint8_t age = landed;
  /// On some path its registers went on to hold another tuple while in flight.
  bool isReplaced = false;

  bool isFlying() const { return age != landed; }
  bool operator==(const Flight &) const = default;
};

/// By tuple. Those past the end have landed.
class State {
public:
  Flight &operator[](unsigned tuple) {
    flights.resize(std::max<size_t>(flights.size(), tuple + 1));
    return flights[tuple];
  }
  MutableArrayRef<Flight> all() { return flights; }
  /// Returns whether this state changed.
  bool merge(const State &other);

private:
  SmallVector<Flight, 0> flights;
};

/// Which tuples are in flight on entry to each block.
class Flights {
public:
  explicit Flights(const ControlFlow &flow)
      : flow(flow), entries(flow.size()) {}

  /// Gives an instruction that might touch a tuple in flight, if there is one.
  Inst analyze();
  /// The most registers in flight at once, with padding. `analyze` finds it.
  unsigned getPeak() const { return peak; }
  State &getEntry(Block *block) { return entries[flow.getIndex(block)]; }
  ArrayRef<Value> getWords(unsigned tuple) const { return tuples[tuple]; }

  /// The tuple in flight that is exactly the sums of `product`.
  std::optional<unsigned> findChained(Inst product, State &state) const;
  /// Takes `state` past `inst`. Tuples whose flight ends go to `landings`.
  LogicalResult step(Inst inst, State &state,
                     SmallVectorImpl<unsigned> &landings);
  /// Takes `state` along an edge.
  LogicalResult follow(Inst terminator, unsigned edge, State &state);

private:
  std::optional<unsigned> find(Value word) const;
  /// Fails if the words overlap another tuple.
  FailureOr<unsigned> getOrAdd(ArrayRef<Value> words);
  bool isUsable(Value word, State &state) const;
  LogicalResult launch(ValueRange words, State &state);
  /// Gives an instruction at which two tuples in flight need the same
  /// registers.
  Inst findCollision();

  const ControlFlow &flow;
  std::vector<State> entries;
  std::deque<SmallVector<Value, 4>> tuples;
  DenseMap<Value, unsigned> tupleOfWord;
  /// The tuples that chains and edges put in the same registers.
  llvm::IntEqClasses places;
  unsigned peak = 0;
};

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

bool State::merge(const State &other) {
  bool changed = false;
  for (auto [tuple, theirs] : llvm::enumerate(other.flights)) {
    Flight &ours = (*this)[tuple];
    Flight both = {std::min(ours.age, theirs.age),
                   ours.isReplaced || theirs.isReplaced};
    changed |= std::exchange(ours, both) != both;
  }
  return changed;
}

static SmallVector<Value, 4> getValues(ArrayRef<OpOperand> operands) {
  return llvm::map_to_vector<4>(
      operands, [](const OpOperand &operand) { return operand.get(); });
}

/// The slots of `product` that are read while it is in flight, but for its
/// sums.
static SmallVector<unsigned, 2> getFactorSlots(Inst product) {
  SmallVector<unsigned, 2> slots;
  for (unsigned slot = 0; slot < product.getNumSources(); ++slot)
    if (slot != SumSlot &&
        product.getInfo().sources[slot].takes(RegisterFile::General) &&
        !product.getSourceOperands(slot).empty())
      slots.push_back(slot);
  return slots;
}

std::optional<unsigned> Flights::find(Value word) const {
  auto found = tupleOfWord.find(word);
  return found == tupleOfWord.end() ? std::nullopt
                                    : std::optional(found->second);
}

FailureOr<unsigned> Flights::getOrAdd(ArrayRef<Value> words) {
  if (std::optional<unsigned> tuple = find(words[0]);
      tuple && getWords(*tuple) == words)
    return *tuple;
  unsigned tuple = tuples.size();
  tuples.emplace_back(words);
  places.grow(tuples.size());
  for (Value word : words)
    if (!tupleOfWord.try_emplace(word, tuple).second)
      return failure();
  return tuple;
}

bool Flights::isUsable(Value word, State &state) const {
  std::optional<unsigned> tuple = find(word);
  return !tuple || state[*tuple] == Flight();
}

std::optional<unsigned> Flights::findChained(Inst product, State &state) const {
  SmallVector<Value, 4> sums = getValues(product.getSourceOperands(SumSlot));
  std::optional<unsigned> tuple = sums.empty() ? std::nullopt : find(sums[0]);
  if (tuple && state[*tuple].isFlying() && !state[*tuple].isReplaced &&
      getWords(*tuple) == ArrayRef(sums))
    return tuple;
  return std::nullopt;
}

LogicalResult Flights::launch(ValueRange words, State &state) {
  FailureOr<unsigned> tuple = getOrAdd(SmallVector<Value>(words));
  return success(succeeded(tuple) &&
                 !std::exchange(state[*tuple], Flight{0}).isFlying());
}

LogicalResult Flights::step(Inst inst, State &state,
                            SmallVectorImpl<unsigned> &landings) {
  auto isUsable = [&](OpOperand &use) {
    return this->isUsable(use.get(), state);
  };
  if (inst.is(Opcode::WARPGROUP_DEPBAR)) {
    uint32_t pending = inst.getSource(0).operand.value;
    for (auto [tuple, flight] : llvm::enumerate(state.all())) {
      if (!flight.isFlying() || flight.age <= pending)
        continue;
      flight.age = Flight::landed;
      landings.push_back(tuple);
    }
    return success();
  }
  if (inst.is(Opcode::INVOKE) || inst.is(Opcode::RETURN))
    if (llvm::any_of(state.all(), std::mem_fn(&Flight::isFlying)))
      return failure();
  // In a loop, a factor would overwrite itself.
  if (inst.is(Opcode::PIN) && !this->isUsable(inst->getResult(0), state))
    return failure();
  if (!isWarpgroupProduct(inst))
    return success(llvm::all_of(inst.getReadOperands(), isUsable));

  std::optional<unsigned> chained = findChained(inst, state);
  if (chained)
    state[*chained] = {Flight::landed, /*isReplaced=*/true};
  else if (!llvm::all_of(inst.getSourceOperands(SumSlot), isUsable))
    return failure();
  for (unsigned slot : getFactorSlots(inst))
    if (failed(launch(getValues(inst.getSourceOperands(slot)), state)))
      return failure();
  if (inst->getNumResults() && failed(launch(inst->getResults(), state)))
    return failure();
  if (chained && inst->getNumResults())
    places.join(*chained, *find(inst->getResult(0)));
  if (inst.has(Mod::GSB0))
    for (Flight &flight : state.all())
      flight.age += flight.age <= maxGroupsInFlight;
  return success();
}

LogicalResult Flights::follow(Inst terminator, unsigned edge, State &state) {
  Block *target = terminator->getSuccessor(edge);
  // For each tuple in flight, the block arguments that its words go to.
  llvm::MapVector<unsigned, SmallVector<Value, 4>> moves;
  DenseMap<Value, Value> receivers;
  for (auto [passed, argument] : llvm::zip(
           terminator.getSuccessorOperands(edge), target->getArguments())) {
    if (isUsable(passed.get(), state))
      continue;
    unsigned tuple = *find(passed.get());
    if (state[tuple].isReplaced ||
        !receivers.try_emplace(passed.get(), argument).second)
      return failure();
    moves[tuple];
  }
  SmallVector<std::pair<unsigned, uint8_t>> arrivals;
  for (auto &[tuple, arguments] : moves) {
    for (Value word : getWords(tuple))
      arguments.push_back(receivers.lookup(word));
    if (llvm::is_contained(arguments, Value()))
      return failure();
    FailureOr<unsigned> received = getOrAdd(arguments);
    if (failed(received))
      return failure();
    places.join(tuple, *received);
    arrivals.emplace_back(*received, state[tuple].age);
    state[tuple] = {Flight::landed, /*isReplaced=*/true};
  }
  for (Value argument : target->getArguments())
    if (std::optional<unsigned> tuple = find(argument))
      if (std::exchange(state[*tuple], {}).isFlying())
        return failure();
  for (auto [tuple, age] : arrivals)
    state[tuple].age = age;
  return success();
}

Inst Flights::analyze() {
  llvm::BitVector isPending(flow.size(), true);
  for (int index = 0; index >= 0; index = isPending.find_first()) {
    isPending.reset(index);
    Block *block = flow.getBlock(index);
    State state = entries[index];
    SmallVector<unsigned> landings;
    for (Inst inst : getInsts(*block))
      if (failed(step(inst, state, landings)))
        return inst;
    Inst terminator = getTerminator(block);
    for (auto [edge, target] : llvm::enumerate(block->getSuccessors())) {
      State arriving = state;
      if (failed(follow(terminator, edge, arriving)))
        return terminator;
      if (getEntry(target).merge(arriving))
        isPending.set(flow.getIndex(target));
    }
  }
  return findCollision();
}

Inst Flights::findCollision() {
  auto collides = [&](State &state) {
    llvm::SmallDenseSet<unsigned> taken;
    unsigned words = 0;
    for (auto [tuple, flight] : llvm::enumerate(state.all())) {
      if (!flight.isFlying())
        continue;
      if (!taken.insert(places.findLeader(tuple)).second)
        return true;
      unsigned size = getWords(tuple).size();
      peak = std::max<unsigned>(
          peak, words += llvm::alignTo(size, getTupleAlignment(size)));
    }
    return false;
  };
  for (auto [block, entry] : llvm::zip(flow.getBlocks(), entries)) {
    State state = entry;
    if (collides(state))
      return Inst(&block->front());
    SmallVector<unsigned> landings;
    for (Inst inst : getInsts(*block))
      if (failed(step(inst, state, landings)) ||
          (isWarpgroupProduct(inst) && collides(state)))
        return inst;
  }
  return {};
}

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
  State state = flights.getEntry(block);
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
    State arriving = state;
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

/// How many registers the function's limits leave for products.
static unsigned getTensorCapacity(FuncOp function) {
  constexpr unsigned taken =
      firstTensorRegister + Multiprocessor::hiddenRegisters;
  unsigned limit = LaunchLimits(function).maxRegisters;
  for (Inst inst : function.getOps<Inst>())
    limit = std::max(limit, getNewRegisterCount(inst).value_or(0));
  return std::max(limit, taken) - taken;
}

namespace {
struct PinAccumulatorsPass
    : sass::impl::PinAccumulatorsBase<PinAccumulatorsPass> {
  void runOnOperation() override;
};
} // namespace

void PinAccumulatorsPass::runOnOperation() {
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
  if (conflict || flights->getPeak() > getTensorCapacity(getOperation())) {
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

//===- Flights.cpp - Which registers wgmma holds, and where ---------------===//
//
// A forward analysis counts, for each tuple in flight, the groups closed since
// its product; a tuple that is passed along an edge flies on as the block's
// arguments. Each sweep is linear in the instructions plus blocks times tuples,
// and loops need a few sweeps.
//
//===----------------------------------------------------------------------===//

#include "Flights.h"
#include "PtxOpt/Analysis/LaunchLimits.h"
#include "Warpgroup.h"
#include "llvm/ADT/BitVector.h"
#include "llvm/ADT/MapVector.h"

using namespace ptxopt;
using namespace ptxopt::sass;

bool FlightState::merge(const FlightState &other) {
  bool changed = false;
  for (auto [tuple, theirs] : llvm::enumerate(other.flights)) {
    Flight &ours = (*this)[tuple];
    Flight both = {std::min(ours.age, theirs.age),
                   ours.isReplaced || theirs.isReplaced};
    changed |= std::exchange(ours, both) != both;
  }
  return changed;
}

SmallVector<Value, 4> sass::getValues(ArrayRef<OpOperand> operands) {
  return llvm::map_to_vector<4>(
      operands, [](const OpOperand &operand) { return operand.get(); });
}

SmallVector<unsigned, 2> sass::getFactorSlots(Inst product) {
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

bool Flights::isUsable(Value word, FlightState &state) const {
  std::optional<unsigned> tuple = find(word);
  return !tuple || state[*tuple] == Flight();
}

std::optional<unsigned> Flights::findChained(Inst product,
                                             FlightState &state) const {
  SmallVector<Value, 4> sums = getValues(product.getSourceOperands(SumSlot));
  std::optional<unsigned> tuple = sums.empty() ? std::nullopt : find(sums[0]);
  if (tuple && state[*tuple].isFlying() && !state[*tuple].isReplaced &&
      getWords(*tuple) == ArrayRef(sums))
    return tuple;
  return std::nullopt;
}

LogicalResult Flights::launch(ValueRange words, FlightState &state) {
  FailureOr<unsigned> tuple = getOrAdd(SmallVector<Value>(words));
  return success(succeeded(tuple) &&
                 !std::exchange(state[*tuple], Flight{0}).isFlying());
}

LogicalResult Flights::step(Inst inst, FlightState &state,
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

LogicalResult Flights::follow(Inst terminator, unsigned edge,
                              FlightState &state) {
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
    FlightState state = entries[index];
    SmallVector<unsigned> landings;
    for (Inst inst : getInsts(*block))
      if (failed(step(inst, state, landings)))
        return inst;
    Inst terminator = getTerminator(block);
    for (auto [edge, target] : llvm::enumerate(block->getSuccessors())) {
      FlightState arriving = state;
      if (failed(follow(terminator, edge, arriving)))
        return terminator;
      if (getEntry(target).merge(arriving))
        isPending.set(flow.getIndex(target));
    }
  }
  return findCollision();
}

Inst Flights::findCollision() {
  auto collides = [&](FlightState &state) {
    llvm::SmallDenseSet<unsigned> taken;
    unsigned words = 0;
    for (auto [tuple, flight] : llvm::enumerate(state.all())) {
      if (!flight.isFlying())
        continue;
      if (!taken.insert(places.findLeader(tuple)).second)
        return true;
      peak = std::max(peak, words += getPaddedWidth(getWords(tuple).size()));
    }
    return false;
  };
  for (auto [block, entry] : llvm::zip(flow.getBlocks(), entries)) {
    FlightState state = entry;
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

SmallVector<Inst> Flights::findOverflows(unsigned limit) {
  SmallVector<Inst> overflows;
  for (auto [block, entry] : llvm::zip(flow.getBlocks(), entries)) {
    FlightState state = entry;
    SmallVector<unsigned> landings;
    for (Inst inst : getInsts(*block)) {
      (void)step(inst, state, landings);
      if (!isWarpgroupProduct(inst))
        continue;
      unsigned words = 0;
      for (auto [tuple, flight] : llvm::enumerate(state.all()))
        words += flight.isFlying() ? getPaddedWidth(getWords(tuple).size()) : 0;
      if (words > limit) {
        overflows.push_back(inst);
        break;
      }
    }
  }
  return overflows;
}

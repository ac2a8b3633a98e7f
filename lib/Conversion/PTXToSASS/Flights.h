//===- Flights.h - Which registers wgmma holds, and where -------*- C++ -*-===//

#ifndef PTXOPT_CONVERSION_PTXTOSASS_FLIGHTS_H
#define PTXOPT_CONVERSION_PTXTOSASS_FLIGHTS_H

#include "PtxOpt/Analysis/ControlFlow.h"
#include "PtxOpt/Dialect/SASS/Inst.h"
#include "llvm/ADT/IntEqClasses.h"
#include <deque>

namespace ptxopt::sass {

SmallVector<Value, 4> getValues(ArrayRef<OpOperand> operands);

/// The slots of `product` that are read while it is in flight, but for its
/// sums.
SmallVector<unsigned, 2> getFactorSlots(Inst product);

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
class FlightState {
public:
  Flight &operator[](unsigned tuple) {
    flights.resize(std::max<size_t>(flights.size(), tuple + 1));
    return flights[tuple];
  }
  MutableArrayRef<Flight> all() { return flights; }
  /// Returns whether this state changed.
  bool merge(const FlightState &other);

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
  /// The first product of each block with which more than `limit` registers
  /// are in flight.
  SmallVector<Inst> findOverflows(unsigned limit);
  FlightState &getEntry(Block *block) { return entries[flow.getIndex(block)]; }
  ArrayRef<Value> getWords(unsigned tuple) const { return tuples[tuple]; }

  /// The tuple in flight that is exactly the sums of `product`.
  std::optional<unsigned> findChained(Inst product, FlightState &state) const;
  /// Takes `state` past `inst`. Tuples whose flight ends go to `landings`.
  LogicalResult step(Inst inst, FlightState &state,
                     SmallVectorImpl<unsigned> &landings);
  /// Takes `state` along an edge.
  LogicalResult follow(Inst terminator, unsigned edge, FlightState &state);

private:
  std::optional<unsigned> find(Value word) const;
  /// Fails if the words overlap another tuple.
  FailureOr<unsigned> getOrAdd(ArrayRef<Value> words);
  bool isUsable(Value word, FlightState &state) const;
  LogicalResult launch(ValueRange words, FlightState &state);
  /// Gives an instruction at which two tuples in flight need the same
  /// registers.
  Inst findCollision();

  const ControlFlow &flow;
  std::vector<FlightState> entries;
  std::deque<SmallVector<Value, 4>> tuples;
  DenseMap<Value, unsigned> tupleOfWord;
  /// The tuples that chains and edges put in the same registers.
  llvm::IntEqClasses places;
  unsigned peak = 0;
};

} // namespace ptxopt::sass

#endif // PTXOPT_CONVERSION_PTXTOSASS_FLIGHTS_H

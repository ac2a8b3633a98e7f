//===- Timing.h - When registers are read and written ---------*- C++ -*-===//
//
// The simulator's own account of the pipeline. It shares nothing with the
// compiler's latency analysis, which it is there to check.
//
//===----------------------------------------------------------------------===//

#ifndef PTXOPT_LIB_SIMULATOR_TIMING_H
#define PTXOPT_LIB_SIMULATOR_TIMING_H

#include "PtxOpt/Dialect/SASS/Instruction.h"
#include "PtxOpt/Support/TargetInfo.h"

#include "llvm/ADT/SmallVector.h"

#include <string>

namespace ptxopt::sim {

/// A register of any file, as an index into one array.
class RegisterId {
public:
  static constexpr unsigned numPredicates = 8;
  static constexpr unsigned numUniform = 64;
  static constexpr unsigned firstUniform = 2 * numPredicates;
  static constexpr unsigned firstGeneral = firstUniform + numUniform;

  RegisterId(sass::RegisterFile file, unsigned number);

  unsigned getIndex() const { return index; }
  bool isGeneral() const { return index >= firstGeneral; }
  bool isPredicate() const { return index < firstUniform; }
  /// Whether the lanes of a warp share it.
  bool isUniform() const { return index >= numPredicates && !isGeneral(); }
  std::string getName() const;

private:
  uint16_t index;
};

/// Where a result with a fixed latency comes from.
enum class Producer : uint8_t {
  ALU,
  FMA,
  WideLow,
  WideHigh,
  Half,
  F64,
  CarrylessProduct,
  TinyMMA,
  ShortMMA,
  LongMMA,
  Pair,
  Uniform,
  UniformMove,
  ToUniform,
  ALUPredicate,
  FMAPredicate,
  HalfPredicate,
  F64Predicate,
  UniformPredicate,
  VotePredicate,
  CopyPredicate,
  /// Behind a scoreboard instead.
  Late,
};

/// Where a source goes.
enum class Consumer : uint8_t {
  ALU,
  FMA,
  WideFactor,
  WideAddend,
  Half,
  F64,
  Special,
  Memory,
  MMA,
  Uniform,
  UniformMove,
  /// Guards and branch conditions.
  Dispatch,
};

/// The cycles that must pass between the issue of the two.
unsigned getLatency(Producer producer, Consumer consumer);
/// Likewise, so that the second result is the one that stays.
unsigned getOverwriteLatency(Producer first, Producer second);

/// From a read by the uniform pipe until a uniform move may overwrite it.
inline constexpr unsigned uniformReadCycles = 3;

/// The late reads of one queue happen in order; so do its late writes.
enum class Queue : uint8_t {
  Unordered,
  Memory,
  Special,
  Texture,
  Copy,
  Query,
  Warpgroup,
  Double,
  State
};
inline constexpr unsigned numQueues = unsigned(Queue::State) + 1;

struct RegisterRead {
  static constexpr unsigned numPorts = 3;

  RegisterId id;
  Consumer consumer;
  bool isLate = false;
  bool isGuard = false;
  /// The operand port A, B or C, each with a reuse cache; or -1.
  int8_t port = -1;
  bool isKept = false;
};

struct RegisterWrite {
  RegisterId id;
  Producer producer;
  /// Whether the read scoreboard covers it too.
  bool comesWithReads = false;
};

struct Timing {
  Timing(const sass::Instruction &instruction, const TargetInfo &target);

  llvm::SmallVector<RegisterRead, 6> reads;
  llvm::SmallVector<RegisterWrite, 2> writes;
  Queue readQueue = Queue::Unordered;
  Queue writeQueue = Queue::Unordered;
  /// One more than the highest general register.
  unsigned numRegisters = 0;
  /// What is wrong with the instruction wherever it stands, if anything.
  llvm::StringRef defect;
};

} // namespace ptxopt::sim

#endif // PTXOPT_LIB_SIMULATOR_TIMING_H

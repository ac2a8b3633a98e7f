//===- Latency.h - How long instructions take -------------------*- C++ -*-===//
//
// The hardware does not check dependences between instructions of fixed
// latency. The distances here are therefore rules; the rest are estimates.
//
//===----------------------------------------------------------------------===//

#ifndef PTXOPT_ANALYSIS_LATENCY_H
#define PTXOPT_ANALYSIS_LATENCY_H

#include "PtxOpt/Dialect/SASS/Instruction.h"

namespace ptxopt::sass {

/// What a global load is expected to take.
inline constexpr int globalLatency = 400;

/// When, after issue, an instruction writes a register.
enum class WriteTiming : uint8_t {
  ALU,
  FMA,
  WideLow, ///< The words of an IMAD.WIDE.
  WideHigh,
  Half,
  HalfOther, ///< Half-precision compares, minima and widening adds.
  F64,
  Pair, ///< CS2R and LEPC, which write two registers in turn.
  ShortTensor,
  Tensor,
  DoubleTensor,
  Uniform,
  UniformMove,
  ToUniform,
  Late, ///< Behind a scoreboard.
};
inline constexpr unsigned numWriteTimings = unsigned(WriteTiming::Late) + 1;

/// When, after issue, an instruction reads a register.
enum class ReadTiming : uint8_t {
  ALU,
  FMA,
  WideFactor,
  WideAddendHigh,
  Half,
  HalfOther,
  F64,
  Tensor,
  Special,
  Memory,
  Uniform,
  UniformMove,
  Dispatch, ///< Guards, branches and indices into a constant bank.
};
inline constexpr unsigned numReadTimings = unsigned(ReadTiming::Dispatch) + 1;

/// Whether its results, or the reading of its sources, need a scoreboard. On
/// some GPUs of a generation they may have a fixed latency all the same.
bool writesLate(const Instruction &instruction, const TargetInfo &target);
bool readsLate(const Instruction &instruction, const TargetInfo &target);

/// The timing of register `word` of a dest, or of source `slot`.
WriteTiming getWriteTiming(const Instruction &instruction,
                           const TargetInfo &target, unsigned word = 0);
ReadTiming getReadTiming(const Instruction &instruction, unsigned slot,
                         unsigned word = 0);

/// The fewest cycles between the issue of two instructions that touch the same
/// register of `file`. A late access needs a scoreboard besides.
unsigned getDistance(RegisterFile file, WriteTiming first, ReadTiming second);
unsigned getDistance(RegisterFile file, WriteTiming first, WriteTiming second);
unsigned getDistance(RegisterFile file, ReadTiming first, WriteTiming second);

/// Bounds on the distance from a write, and from a read, to any later access.
unsigned getLongestDistance(RegisterFile file, WriteTiming first);
inline constexpr unsigned maxOverwriteDistance = 7;

/// Whether it goes through the queue of the load-store unit. Its members read
/// their general registers in order, and their uniform ones at issue.
bool readsInOrder(const Instruction &instruction);

/// The cycles that a result typically takes, be it fixed or late.
unsigned getExpectedLatency(const Instruction &instruction);
/// The cycles after which a late reader has typically read its sources.
unsigned getExpectedReadLatency(const Instruction &instruction);

/// The cycles from `producer` until `reader` can use its result in `file`:
/// exact for a fixed latency, and else the expected one. Pass
/// `ReadTiming::Dispatch` for a guard.
unsigned getLatency(const Instruction &producer, RegisterFile file,
                    ReadTiming reader);

/// The cycles that it typically adds to the wait for a warpgroup's products; 0
/// if it is not one.
unsigned getWarpgroupCycles(const Instruction &instruction);
/// Whether it waits for all of the warpgroup's products.
bool awaitsMMAs(const Instruction &instruction);

/// The cycles between two independent instructions like this one.
unsigned getIssueInterval(const Instruction &instruction);
/// The fewest cycles until the same warp's next instruction, whatever it is.
unsigned getMinimumStall(const Instruction &instruction);

/// When each pipe can next take an instruction from one warp.
class PipeTracker {
public:
  /// The first cycle at which the pipe of `instruction` is free.
  int getFreeCycle(const Instruction &instruction) const;
  int getFreeCycle(Pipe pipe) const;
  void issue(const Instruction &instruction, int cycle);

private:
  std::array<int, unsigned(Pipe::Branch) + 1> freeCycles = {};
};

} // namespace ptxopt::sass

#endif // PTXOPT_ANALYSIS_LATENCY_H

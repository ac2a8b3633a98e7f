//===- Hazards.h - Physical registers that code touches ---------*- C++ -*-===//

#ifndef PTXOPT_TRANSFORMS_SASS_FINALIZE_HAZARDS_H
#define PTXOPT_TRANSFORMS_SASS_FINALIZE_HAZARDS_H

#include "PtxOpt/Analysis/ControlFlow.h"
#include "PtxOpt/Analysis/Latency.h"
#include "PtxOpt/Dialect/SASS/Inst.h"

namespace ptxopt::sass {

/// The registers of all files are numbered together. Three more stand for state
/// that only a scoreboard protects.
enum RegisterIndex : uint16_t {
  firstPredicateIndex = 256,
  firstUniformIndex = firstPredicateIndex + 8,
  firstUniformPredicateIndex = firstUniformIndex + 64,
  /// A fence, which later memory accesses wait for.
  fenceIndex = firstUniformPredicateIndex + 8,
  /// A late read of a uniform register. It has to end before a branch lets
  /// other lanes of the warp run, since they share that register.
  sharedReadIndex,
  /// A load with no result, which only a drain waits for.
  discardedIndex,
  numRegisterIndices,
};

template <typename Timing>
struct Access {
  uint16_t index;
  RegisterFile file;
  Timing timing;
  /// Whether it needs a scoreboard.
  bool isLate;
};
using Read = Access<ReadTiming>;
using Write = Access<WriteTiming>;

/// One instruction and the registers that it touches.
struct Step {
  Inst inst;
  /// The op's own, so without register numbers.
  Instruction *instruction;
  ArrayRef<Read> reads;
  ArrayRef<Write> writes;
  /// It waits for everything before it.
  bool drains;
  /// See `readsInOrder`.
  bool isQueued;
  /// What the target adds to the distance from an earlier write to its own.
  uint8_t overwriteMargin;
  /// What each operand collector reads, as far as it can keep it for reuse.
  struct Port {
    uint8_t slot = 0, number = 0, width = 0;
    /// It is B, but lies in C's bits, so either's collector may read it.
    bool isDisplaced = false;

    unsigned getBank() const { return number % 2; }
  };
  std::array<Port, 3> ports = {};

  bool overwrites(Port port) const;
};

/// The steps of a function, block by block in the order of its `ControlFlow`.
class StepList {
public:
  /// Without `keepPseudo` only encodable instructions are listed, and a
  /// `warpgroup.arrive` touches the registers of the MMAs after it.
  StepList(const ControlFlow &flow, bool keepPseudo);

  unsigned size() const { return steps.size(); }
  const Step &operator[](unsigned position) const { return steps[position]; }
  /// The position of the first step of `block`, which may be one past the last.
  unsigned getStart(unsigned block) const { return starts[block]; }
  ArrayRef<Step> getSteps(unsigned block) const {
    return ArrayRef(steps).slice(starts[block],
                                 starts[block + 1] - starts[block]);
  }

private:
  llvm::BumpPtrAllocator allocator;
  std::vector<Step> steps;
  SmallVector<unsigned> starts;
};

/// Reports the first instruction with a value that has no register.
LogicalResult verifyAllocated(Region &body);

/// When the steps issued so far allow another one to issue.
class HazardTracker {
public:
  /// The first cycle that fixed latencies and pipes allow.
  int getEarliestCycle(const Step &step) const {
    return std::max(getOperandCycle(step),
                    pipes.getFreeCycle(*step.instruction));
  }
  /// The same without the pipes.
  int getOperandCycle(const Step &step) const;
  /// The cycle at which its scoreboards are expected to be released.
  int getReleaseCycle(const Step &step) const;
  /// The cycle from which no fixed latency holds anything back.
  int getQuietCycle() const { return quietCycle; }
  const PipeTracker &getPipes() const { return pipes; }

  void issue(const Step &step, int cycle);
  /// Issues `step` when it is expected to, not before `cycle`, and returns
  /// when.
  int issueAsExpected(const Step &step, int cycle);

  /// Cycles are counted from here, so that zero is long ago.
  static constexpr int firstCycle = 64;

private:
  struct History {
    int writeCycle = 0, lateWriteCycle = 0, lateReadCycle = 0;
    int lastReadCycle = 0;
    std::array<int, numReadTimings> readCycles = {};
    WriteTiming writeTiming = WriteTiming::Late;
    bool isLateReadQueued = false;
  };
  std::array<History, numRegisterIndices> histories;
  PipeTracker pipes;
  int lastCycle = 0, quietCycle = 0;
};

} // namespace ptxopt::sass

#endif // PTXOPT_TRANSFORMS_SASS_FINALIZE_HAZARDS_H

//===- Liveness.h - Live values and register pressure -----------*- C++ -*-===//
//
// A snapshot of a sass function in dense arrays. Values have ids, and program
// points have positions: one for the entry of each block, where its arguments
// are defined, and then one for each instruction.
//
//===----------------------------------------------------------------------===//

#ifndef PTXOPT_ANALYSIS_LIVENESS_H
#define PTXOPT_ANALYSIS_LIVENESS_H

#include "PtxOpt/Analysis/ControlFlow.h"
#include "PtxOpt/Dialect/SASS/Inst.h"
#include "mlir/Pass/AnalysisManager.h"

namespace ptxopt::sass {

using ValueId = unsigned;

/// A number for each register file.
struct Pressure : std::array<int, numRegisterFiles> {
  Pressure() : array() {}
  int &operator[](RegisterFile file) { return data()[unsigned(file)]; }
  int operator[](RegisterFile file) const { return data()[unsigned(file)]; }
  void raiseTo(const Pressure &other) {
    for (auto [mine, theirs] : llvm::zip(*this, other))
      mine = std::max(mine, theirs);
  }
};

/// The files that hold real registers.
inline constexpr RegisterFile machineFiles[] = {
    RegisterFile::General, RegisterFile::Predicate, RegisterFile::Uniform,
    RegisterFile::UniformPredicate};

/// What an instruction asks of the registers of its operands and results.
struct Constraints {
  /// Consecutive operands, or results.
  struct Span {
    unsigned first = 0, size = 0;
    /// Whether a dest may take these registers over.
    bool isReusable = true;
  };

  explicit Constraints(Inst inst);

  /// Operands that must lie in aligned, consecutive registers.
  SmallVector<Span, 4> sourceTuples;
  /// The results of each dest that is a tuple, and each other result alone.
  SmallVector<Span, 3> dests;
  /// Operands that share their registers with the first results, one to one.
  Span tied;
};

class Liveness {
public:
  struct Use {
    ValueId id : 30;
    /// Whether the value is dead after this instruction.
    unsigned kills : 1;
    /// Whether an earlier operand of the instruction is the same value.
    unsigned repeats : 1;
  };
  struct Point {
    /// Null at the entry of a block.
    Inst inst;
    ArrayRef<Use> uses;
    ValueId firstDef;
    unsigned numDefs;
    /// Whether it has a tie, or a dest that is a tuple.
    bool constrainsDests;

    auto getDefs() const { return llvm::seq(firstDef, firstDef + numDefs); }
  };

  explicit Liveness(const ControlFlow &flow);
  /// For `getAnalysis`. A pass that preserves it must preserve `ControlFlow`.
  Liveness(Operation *, AnalysisManager &analyses)
      : Liveness(analyses.getAnalysis<ControlFlow>()) {}

  const ControlFlow &getFlow() const { return flow; }
  unsigned getNumValues() const { return values.size(); }
  ValueId getId(Value value) const;
  Value getValue(ValueId id) const { return values[id].value; }
  RegisterFile getFile(ValueId id) const { return values[id].file; }
  unsigned getDefPosition(ValueId id) const { return values[id].position; }
  unsigned getDefBlock(ValueId id) const { return values[id].block; }
  bool isDead(ValueId id) const { return !values[id].isUsed; }

  unsigned getNumPoints() const { return points.size(); }
  const Point &getPoint(unsigned position) const { return points[position]; }
  /// The same, for a walk down the positions that reads each instruction.
  const Point &visitPoint(unsigned position) const {
    constexpr unsigned lookahead = 6;
    if (position + lookahead < points.size())
      prefetch(points[position + lookahead].inst);
    return points[position];
  }
  /// The position of a block's entry, and the one past its terminator.
  unsigned getBegin(unsigned block) const { return begins[block]; }
  unsigned getEnd(unsigned block) const { return begins[block + 1]; }
  /// The positions of a block's instructions.
  auto getPositions(unsigned block) const {
    return llvm::seq(getBegin(block) + 1, getEnd(block));
  }
  auto getArguments(unsigned block) const {
    return points[getBegin(block)].getDefs();
  }
  /// What a block with one successor passes to it.
  ArrayRef<Use> getPassed(unsigned block) const;

  /// Sorted. A block's arguments are not live into it, and what it only passes
  /// as an argument is not live out of it.
  ArrayRef<ValueId> getLiveIn(unsigned block) const { return liveIn[block]; }
  ArrayRef<ValueId> getLiveOut(unsigned block) const {
    ArrayRef<unsigned> successors = flow.getSuccessors(block);
    return successors.size() == 1 ? liveIn[successors[0]] : liveOut[block];
  }

  /// The registers of `file` that an instruction needs beyond those that are
  /// live before it. `kills` tells which operands die there.
  int getExtraDemand(const Point &point, RegisterFile file,
                     function_ref<bool(const Use &)> kills) const;
  /// Calls `visit` with each position of `block` and the registers it needs.
  /// Allocation succeeds wherever there are so many.
  void forEachDemand(
      unsigned block,
      function_ref<void(unsigned position, const Pressure &)> visit) const;
  Pressure getMaxDemand(unsigned block) const;
  Pressure getMaxDemand() const;

private:
  struct ValueInfo {
    Value value;
    unsigned position, block;
    RegisterFile file;
    bool isUsed = false;
  };

  void numberValues();
  void findLiveSets();
  void markKills();

  const ControlFlow &flow;
  std::vector<ValueInfo> values;
  /// By defining op, or by block for its arguments.
  Numbering firstIds;
  std::vector<Point> points;
  std::vector<Use> uses;
  SmallVector<unsigned> begins;
  std::vector<SmallVector<ValueId, 0>> liveIn;
  /// Only of blocks with several successors.
  std::vector<SmallVector<ValueId, 0>> liveOut;
  /// By block, as far as they have been asked for.
  mutable std::vector<Pressure> maxDemands;
};

} // namespace ptxopt::sass

#endif // PTXOPT_ANALYSIS_LIVENESS_H

//===- BlockFrequency.cpp - How often each block runs ---------------------===//

#include "PtxOpt/Analysis/BlockFrequency.h"
#include "PtxOpt/Analysis/Costs.h"
#include "PtxOpt/Dialect/SASS/Inst.h"

using namespace ptxopt;
using namespace ptxopt::sass;

/// Keeps sums over the deepest nests finite.
static constexpr float highestFrequency = 1e20;

bool sass::isUnlikelyEdge(const ControlFlow &flow, unsigned from, unsigned to) {
  return getTerminator(flow.getBlock(from)).getProperties().unlikely &&
         flow.getSuccessors(from)[0] == to;
}

static Inst getDefinition(Value value) {
  Inst inst = value ? value.getDefiningOp<Inst>() : Inst();
  while (inst && inst.is(Opcode::COPY) && inst->getNumOperands() == 1)
    inst = inst->getOperand(0).getDefiningOp<Inst>();
  return inst;
}

static std::optional<int32_t> getConstant(Inst inst, unsigned slot) {
  const Operand &operand = inst.getInstruction().sources[slot];
  if (operand.isImmediate() || operand.isZero())
    return operand.isZero() ? 0 : operand.value;
  return std::nullopt;
}

/// Knows a counter that goes from one constant to another in constant steps.
static float estimateTripCount(const ControlFlow &flow, const Loop &loop) {
  auto isAny = [](Inst inst, Opcode plain, Opcode uniform) {
    return inst && (inst.is(plain) || inst.is(uniform)) && !inst.isGuarded();
  };
  unsigned latch = loop.end - 1, entry = flow.getPredecessors(loop.header)[0];
  if (latch > loop.header && flow.getSuccessors(latch).size() == 1)
    latch = flow.getPredecessors(latch)[0];
  Inst test =
      getDefinition(getTerminator(flow.getBlock(latch)).getGuard().getValue());
  if (!isAny(test, Opcode::ISETP, Opcode::UISETP) ||
      flow.getSuccessors(entry).size() != 1)
    return costs::assumedTripCount;
  unsigned side = getConstant(test, 0).has_value();
  std::optional<int32_t> bound = getConstant(test, !side);
  Value counter = test.getSource(side).getPlainValue();
  if (Inst next = getDefinition(counter);
      isAny(next, Opcode::IADD3, Opcode::UIADD3))
    counter = next.getSource(0).getPlainValue();
  auto argument = dyn_cast_if_present<BlockArgument>(counter);
  unsigned back = flow.getPredecessors(loop.header).back();
  if (!bound || !argument ||
      argument.getOwner() != flow.getBlock(loop.header) ||
      flow.getSuccessors(back).size() != 1)
    return costs::assumedTripCount;
  auto getPassed = [&](unsigned from) {
    return getDefinition(getTerminator(flow.getBlock(from))
                             .getSuccessorOperands(0)[argument.getArgNumber()]
                             .get());
  };
  Inst start = getPassed(entry), step = getPassed(back);
  if (!isAny(start, Opcode::MOV, Opcode::UMOV) || !getConstant(start, 0) ||
      !isAny(step, Opcode::IADD3, Opcode::UIADD3) ||
      !getConstant(step, 1).value_or(0))
    return costs::assumedTripCount;
  float trips =
      (float(*bound) - *getConstant(start, 0)) / *getConstant(step, 1);
  return std::clamp(trips, 2.0f, costs::maxTripCount);
}

SmallVector<float> sass::estimateBlockFrequencies(const ControlFlow &flow) {
  SmallVector<float> tripCounts(flow.size());
  for (const Loop &loop : flow.getLoops())
    tripCounts[loop.header] = estimateTripCount(flow, loop);
  SmallVector<float> frequencies(flow.size(), 0);
  frequencies[0] = 1;
  for (unsigned block = 0; block < flow.size(); ++block) {
    const Loop *loop = flow.getLoop(block);
    bool isHeader = flow.isLoopHeader(block);
    // The shares below add up to more than the whole, so merges are capped.
    float &frequency = frequencies[block];
    frequency =
        std::min(frequency, frequencies[flow.getImmediateDominator(block)]);
    const Loop *around = isHeader ? loop->parent : loop;
    frequency = std::min(frequency, frequencies[around ? around->header : 0]);
    if (isHeader)
      frequency = std::min(frequency * tripCounts[block], highestFrequency);

    // A warp often runs both sides of a branch, and seldom skips a loop or
    // leaves early. So a side takes more than its even share.
    auto isRare = [&](unsigned to) {
      return isUnlikelyEdge(flow, block, to) || (loop && !loop->contains(to)) ||
             (flow.getSuccessors(to).empty() &&
              llvm::hasSingleElement(*flow.getBlock(to)));
    };
    ArrayRef<unsigned> successors = flow.getSuccessors(block);
    size_t numSides = successors.size() - llvm::count_if(successors, isRare);
    float share = std::min(1.0f, 1.5f / std::max<size_t>(numSides, 1));
    for (unsigned to : successors) {
      if (to <= block)
        continue;
      float flowing = frequency * share;
      for (const Loop *left = loop; left && !left->contains(to);
           left = left->parent)
        flowing = frequencies[left->header] / tripCounts[left->header];
      if (isUnlikelyEdge(flow, block, to))
        flowing *= costs::unlikelyShare;
      frequencies[to] += flowing;
    }
  }
  return frequencies;
}

//===- BlockFrequency.cpp - How often each block runs ---------------------===//

#include "PtxOpt/Analysis/BlockFrequency.h"
#include "PtxOpt/Dialect/SASS/Inst.h"

using namespace ptxopt;
using namespace ptxopt::sass;

static constexpr float assumedTripCount = 12;
static constexpr float unlikelyShare = 1.0f / 256;
/// Keeps sums over the deepest nests finite.
static constexpr float highestFrequency = 1e20;

bool sass::isUnlikelyEdge(const ControlFlow &flow, unsigned from, unsigned to) {
  return getTerminator(flow.getBlock(from)).getProperties().unlikely &&
         flow.getSuccessors(from)[0] == to;
}

SmallVector<float> sass::estimateBlockFrequencies(const ControlFlow &flow) {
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
      frequency = std::min(frequency * assumedTripCount, highestFrequency);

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
        flowing = frequencies[left->header] / assumedTripCount;
      if (isUnlikelyEdge(flow, block, to))
        flowing *= unlikelyShare;
      frequencies[to] += flowing;
    }
  }
  return frequencies;
}

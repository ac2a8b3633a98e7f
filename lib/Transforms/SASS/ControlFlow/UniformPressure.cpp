//===- UniformPressure.cpp - How many uniform registers are live ----------===//

#include "UniformPressure.h"
#include "PtxOpt/Analysis/SASS/UniformRegisters.h"

using namespace ptxopt;
using namespace ptxopt::sass;

/// Of 7. The rest are for the scheduler.
static constexpr unsigned maxLivePredicates = 4;

UniformPressure::UniformPressure(const ControlFlow &flow,
                                 const Uniformity &uniformity)
    : flow(flow) {
  SmallVector<Value> existing;
  unsigned size = 0;
  bool sharesFile = !cast<FuncOp>(flow.getBlock(0)->getParentOp()).getKernel();
  for (Block *block : flow.getBlocks()) {
    blockStarts.push_back(size);
    for (Operation &op : *block) {
      positions[&op] = size++;
      sharesFile |= Inst(&op).is(Opcode::INVOKE);
      llvm::copy_if(op.getResults(), std::back_inserter(existing),
                    [](Value value) { return isUniformFile(getFile(value)); });
    }
  }
  blockStarts.push_back(size);
  registers = {unsigned(uniform::forPromotion.get(!sharesFile)),
               std::vector<unsigned>(size), BitVector(size)};
  predicates = {maxLivePredicates, registers.counts, registers.isFull};
  findSharedStretches(uniformity);
  for (Value value : existing)
    add(getFileFor(value), getInterval(value));
}

void UniformPressure::findSharedStretches(const Uniformity &uniformity) {
  auto isDiverged = [&](unsigned block) {
    return !uniformity.isConverged(flow.getBlock(block));
  };
  for (unsigned first = 0, last = 0, block = 0; block < flow.size(); ++block) {
    // Lanes part at the end of a block, so its edges count even if it is whole.
    auto reach = [&](unsigned other) {
      if (isDiverged(other))
        last = std::max(last, other);
    };
    llvm::for_each(flow.getSuccessors(block), reach);
    if (isDiverged(block))
      llvm::for_each(flow.getPredecessors(block), reach);
    if (block >= last) {
      stretches.append(block + 1 - first, {first, block});
      first = block + 1;
    }
  }
}

UniformPressure::Interval UniformPressure::getInterval(Value value) const {
  Block *home = value.getParentBlock();
  unsigned homeIndex = flow.getIndex(home);
  Operation *definition = value.getDefiningOp();
  unsigned begin =
      definition ? positions.at(definition) : blockStarts[homeIndex];
  unsigned end = begin + 1;
  for (Operation *user : value.getUsers()) {
    if (user->getBlock() == home) {
      end = std::max(end, positions.at(user));
      continue;
    }
    unsigned last = flow.getIndex(user->getBlock());
    for (const Loop *loop = flow.getLoop(last);
         loop && (!loop->contains(homeIndex) || !loop->isReducible);
         loop = loop->parent)
      last = loop->end - 1;
    end = std::max(end, blockStarts[stretches[last].second + 1]);
    if (stretches[homeIndex].first != homeIndex)
      begin = blockStarts[stretches[homeIndex].first];
  }
  return {begin, end};
}

UniformPressure::File &UniformPressure::getFileFor(Value value) {
  RegisterFile file = getFile(value);
  return file == RegisterFile::General || file == RegisterFile::Uniform
             ? registers
             : predicates;
}

void UniformPressure::add(File &file, Interval interval) {
  for (unsigned position : llvm::seq(interval.first, interval.second))
    if (++file.counts[position] >= file.limit)
      file.isFull.set(position);
}

bool UniformPressure::reserve(Value value) {
  File &file = getFileFor(value);
  Interval interval = getInterval(value);
  // The lanes of a tuple that die early leave holes that fit no other tuple.
  if (Operation *definition = value.getDefiningOp())
    for (Value lane : definition->getResults())
      if (lane != value && getFile(lane) == getFile(value))
        interval.second = std::max(interval.second, getInterval(lane).second);
  if (file.isFull.find_first_in(interval.first, interval.second) >= 0)
    return false;
  add(file, interval);
  return true;
}

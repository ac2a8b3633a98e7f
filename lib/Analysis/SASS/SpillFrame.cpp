//===- SpillFrame.cpp - The memory behind the spill slots -----------------===//

#include "PtxOpt/Analysis/SASS/SpillFrame.h"
#include "PtxOpt/Analysis/BlockFrequency.h"
#include "PtxOpt/Analysis/LaunchLimits.h"

using namespace ptxopt;
using namespace ptxopt::sass;

/// Lone words may be left out of shared memory below this share of the traffic.
static constexpr float minorShare = 0.05f;

SpillFrame::SpillFrame(FuncOp function, const Liveness &liveness,
                       unsigned sharedWords)
    : coloring(liveness), sharedWords(sharedWords) {
  const ControlFlow &flow = liveness.getFlow();
  ArrayRef<unsigned> widths = coloring.widths;
  SmallVector<float> frequencies = estimateBlockFrequencies(flow);
  SmallVector<float> traffic(widths.size(), 0);
  std::array<float, 2> trafficByWidth = {};
  auto count = [&](Inst access) {
    unsigned cell = coloring.getWord(getSlot(access)).cell;
    float frequency = frequencies[flow.getIndex(access->getBlock())];
    traffic[cell] += frequency / widths[cell];
    trafficByWidth[widths[cell] - 1] += frequency;
  };
  for (Inst spill : coloring.spills) {
    if (coloring.isRedundant(spill))
      redundant.insert(spill);
    else
      count(spill);
  }
  for (Inst reload : coloring.reloads)
    if (!reload->hasOneUse() || !isRedundant(*reload->user_begin()))
      count(reload);

  auto order = llvm::to_vector(llvm::seq<unsigned>(widths.size()));
  llvm::stable_sort(
      order, [&](unsigned a, unsigned b) { return traffic[a] > traffic[b]; });
  ranks.resize(order.size());
  for (unsigned cell : order) {
    ranks[cell] = cells.size();
    cells.push_back({widths[cell], traffic[cell]});
  }
  if (trafficByWidth[0] < minorShare * trafficByWidth[1])
    columnWidth = 2;
  if (sharedWords)
    columnBytes = 4 * Multiprocessor::warpSize *
                  LaunchLimits(function).resources.getNumWarps();
}

SlotColoring::Word SpillFrame::getWord(Inst spill) const {
  auto [cell, lane] = coloring.getWord(getSlot(spill));
  return {ranks[cell], lane};
}

SmallVector<Operation *> SpillFrame::getSpills() const {
  SmallVector<std::pair<unsigned, Operation *>> ranked;
  for (Inst spill : coloring.spills)
    ranked.emplace_back(getWord(spill).cell, spill);
  llvm::stable_sort(ranked, llvm::less_first());
  return SmallVector<Operation *>(llvm::make_second_range(ranked));
}

unsigned SpillFrame::countBusierWords(unsigned cell) const {
  unsigned words = 0;
  for (unsigned other = firstUnplaced; other < cell; ++other)
    if (!cells[other].space && cells[other].width >= columnWidth)
      words += cells[other].width;
  return words;
}

void SpillFrame::place(unsigned cell, Space space, unsigned offset,
                       unsigned step) {
  Cell &placed = cells[cell];
  placed.space = space;
  placed.offset = offset;
  placed.step = step;
  if (placed.width == 2 && step == 4)
    wideCells.insert({space, offset});
  while (firstUnplaced < cells.size() && cells[firstUnplaced].space)
    ++firstUnplaced;
}

void SpillFrame::placeInColumns(unsigned cell) {
  place(cell, Space::Shared, numShared * columnBytes,
        columnWidth == 1 ? columnBytes : 4);
  numShared += cells[cell].width;
}

void SpillFrame::placeOnStack(unsigned cell, unsigned offset) {
  place(cell, Space::Local, offset, 4);
  numLocal += cells[cell].width;
}

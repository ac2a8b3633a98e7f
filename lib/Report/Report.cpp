//===- Report.cpp - What limits each kernel, as plain data ----------------===//

#include "Render.h"

using namespace ptxopt;
using namespace ptxopt::report;

Occupancy::Occupancy(BlockResources block)
    : block(block), blocks(block.getResidentBlocks()) {
  const Multiprocessor &sm = this->block.sm;
  unsigned threads = block.threads;
  if (blocks == BlockResources{sm, threads}.getResidentBlocks()) {
    bool hasRoom = (blocks + 1) * block.getNumWarps() <= sm.maxWarps;
    limits.push_back(hasRoom ? Limit::Blocks : Limit::Warps);
    return;
  }

  // A resource is a limit if it alone would allow no more.
  auto isLimit = [&](Limit limit, BlockResources alone) {
    if (alone.getResidentBlocks() > blocks)
      return false;
    limits.push_back(limit);
    return true;
  };
  Step &step = next.emplace();
  if (isLimit(Limit::Registers, {sm, threads, block.registers}))
    step.registers = block.registers = block.getMaxRegisters(blocks + 1);
  if (isLimit(Limit::Shared, {sm, threads, 0, block.sharedBytes}))
    step.sharedBytes = block.sharedBytes = block.getMaxSharedBytes(blocks + 1);
  if (isLimit(Limit::Barriers, {sm, threads, 0, 0, block.barriers}))
    step.barriers = block.barriers = sm.numBarriers / (blocks + 1);
  step.blocks = block.getResidentBlocks();
}

double Occupancy::getShare(unsigned count) const {
  return double(count * block.getNumWarps()) / block.sm.maxWarps;
}

double report::getRelativeTime(const Budget &budget,
                               const Budget::Estimate &estimate) {
  for (const Budget::Estimate &other : budget.estimates)
    if (other.registers == budget.chosen && other.cycles)
      return double(estimate.cycles) / double(other.cycles);
  return 1;
}

llvm::StringRef Report::getText(Place place) const {
  const std::vector<std::string> &lines = files[place.file].lines;
  return place.line && place.line <= lines.size()
             ? llvm::StringRef(lines[place.line - 1])
             : "";
}

void report::print(const Report &report, Format format, llvm::raw_ostream &os) {
  switch (format) {
  case Format::Text:
    return printText(report, os);
  case Format::JSON:
    return printJSON(report, os);
  case Format::HTML:
    return printHTML(report, os);
  }
}

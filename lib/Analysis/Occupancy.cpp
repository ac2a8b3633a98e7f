//===- Occupancy.cpp - How many blocks an SM holds ------------------------===//

#include "PtxOpt/Analysis/Occupancy.h"
#include "llvm/Support/MathExtras.h"

#include <algorithm>

using namespace ptxopt;
using SM = Multiprocessor;

static unsigned getMaxRegistersFor(unsigned warps) {
  unsigned perPartition = llvm::divideCeil(warps, SM::numPartitions);
  return std::min<unsigned>(
      SM::maxRegisters,
      llvm::alignDown(SM::numRegisters / perPartition, SM::registerUnit));
}

unsigned ptxopt::getResidentWarps(const SM &sm, unsigned registers) {
  unsigned taken = llvm::alignTo(std::max(registers, 1u), SM::registerUnit);
  return std::min(sm.maxWarps, SM::numRegisters / taken * SM::numPartitions);
}

unsigned ptxopt::roundUpToOccupancyStep(const SM &sm, unsigned registers) {
  return getMaxRegistersFor(
      getResidentWarps(sm, std::min(registers, SM::maxRegisters)));
}

unsigned BlockResources::getNumWarps() const {
  return llvm::divideCeil(threads, SM::warpSize);
}

unsigned BlockResources::getResidentBlocks() const {
  unsigned shared =
      llvm::alignTo(sharedBytes + SM::reservedSharedBytes, SM::sharedUnit);
  return std::min(
      {sm.maxBlocks, getResidentWarps(sm, registers) / getNumWarps(),
       sm.sharedBytes / shared, sm.numBarriers / std::max(barriers, 1u)});
}

unsigned BlockResources::getMaxRegisters(unsigned blocks) const {
  return getMaxRegistersFor(std::min(sm.maxWarps, blocks * getNumWarps()));
}

unsigned BlockResources::getMaxSharedBytes(unsigned blocks) const {
  return llvm::alignDown(sm.sharedBytes / blocks, SM::sharedUnit) -
         SM::reservedSharedBytes;
}

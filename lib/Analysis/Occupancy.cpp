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

unsigned ptxopt::getResidentWarps(unsigned registers) {
  unsigned taken = llvm::alignTo(std::max(registers, 1u), SM::registerUnit);
  return std::min(SM::maxWarps, SM::numRegisters / taken * SM::numPartitions);
}

unsigned ptxopt::roundUpToOccupancyStep(unsigned registers) {
  return getMaxRegistersFor(
      getResidentWarps(std::min(registers, SM::maxRegisters)));
}

unsigned BlockResources::getNumWarps() const {
  return llvm::divideCeil(threads, SM::warpSize);
}

unsigned BlockResources::getResidentBlocks() const {
  unsigned shared =
      llvm::alignTo(sharedBytes + SM::reservedSharedBytes, SM::sharedUnit);
  return std::min({SM::maxBlocks, getResidentWarps(registers) / getNumWarps(),
                   SM::sharedBytes / shared,
                   SM::numBarriers / std::max(barriers, 1u)});
}

unsigned BlockResources::getMaxRegisters(unsigned blocks) const {
  return getMaxRegistersFor(std::min(SM::maxWarps, blocks * getNumWarps()));
}

unsigned BlockResources::getMaxSharedBytes(unsigned blocks) {
  return llvm::alignDown(SM::sharedBytes / blocks, SM::sharedUnit) -
         SM::reservedSharedBytes;
}

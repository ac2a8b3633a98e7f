//===- GlobalMemory.cpp - The simulated device's memory -------------------===//

#include "PtxOpt/Simulator/GlobalMemory.h"

#include "llvm/Support/MathExtras.h"

using namespace ptxopt::sim;

uint64_t GlobalMemory::allocate(uint64_t size) {
  constexpr uint64_t alignment = 512;
  if (size > maxAllocationBytes)
    return 0;
  uint64_t boundary = (firstHighWord + allocations.size()) << 32;
  uint64_t address = boundary - llvm::alignDown(size / 2, alignment);
  allocations.push_back({address, std::vector(size, poisonByte)});
  return address;
}

uint64_t GlobalMemory::allocate(llvm::ArrayRef<uint8_t> contents) {
  uint64_t address = allocate(contents.size());
  if (address)
    llvm::copy(contents, allocations.back().bytes.begin());
  return address;
}

bool GlobalMemory::release(uint64_t address) {
  uint64_t index = getIndex(address);
  if (index >= allocations.size() || allocations[index].address != address)
    return false;
  allocations[index] = {};
  return true;
}

bool GlobalMemory::unshare(const void *start) {
  return std::erase_if(shared,
                       [&](auto bytes) { return bytes.data() == start; });
}

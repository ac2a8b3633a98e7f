//===- GlobalMemory.h - The simulated device's memory -----------*- C++ -*-===//

#ifndef PTXOPT_SIMULATOR_GLOBALMEMORY_H
#define PTXOPT_SIMULATOR_GLOBALMEMORY_H

#include "llvm/ADT/ArrayRef.h"

#include <cstdint>
#include <vector>

namespace ptxopt::sim {

/// What memory holds until it is written: a NaN in no format, a wild address.
inline constexpr uint8_t poisonByte = 0xcd;

/// Allocations lie far apart, so that a stray access hits none. Each straddles
/// a multiple of 4 GiB, so that a lost carry in an address shows.
class GlobalMemory {
public:
  static constexpr uint64_t maxAllocationBytes = uint64_t(1) << 31;

  /// The address of `size` poisoned bytes; 0 if that is too many.
  uint64_t allocate(uint64_t size);
  uint64_t allocate(llvm::ArrayRef<uint8_t> contents);
  /// False if no allocation starts at `address`.
  bool release(uint64_t address);

  /// Null unless the range lies within one allocation.
  uint8_t *find(uint64_t address, uint64_t size) {
    uint64_t index = getIndex(address);
    if (index >= allocations.size())
      return nullptr;
    Allocation &allocation = allocations[index];
    uint64_t offset = address - allocation.address;
    uint64_t limit = allocation.bytes.size();
    return offset < limit && size <= limit - offset ? &allocation.bytes[offset]
                                                    : nullptr;
  }

private:
  struct Allocation {
    uint64_t address = 0;
    std::vector<uint8_t> bytes;
  };

  static constexpr uint64_t firstHighWord = 0x7f00;
  static uint64_t getIndex(uint64_t address) {
    return ((address + maxAllocationBytes) >> 32) - firstHighWord;
  }

  std::vector<Allocation> allocations;
};

} // namespace ptxopt::sim

#endif // PTXOPT_SIMULATOR_GLOBALMEMORY_H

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

  /// Lets kernels use the host's `bytes`, at the host's address.
  void share(llvm::MutableArrayRef<uint8_t> bytes) { shared.push_back(bytes); }
  /// False if no shared range starts at `start`.
  bool unshare(const void *start);

  /// Null unless the range lies within one allocation.
  uint8_t *find(uint64_t address, uint64_t size) {
    for (llvm::MutableArrayRef<uint8_t> bytes : shared)
      if (uint8_t *found = find(bytes, address - uintptr_t(bytes.data()), size))
        return found;
    uint64_t index = getIndex(address);
    if (index >= allocations.size())
      return nullptr;
    Allocation &allocation = allocations[index];
    return find(allocation.bytes, address - allocation.address, size);
  }

private:
  struct Allocation {
    uint64_t address = 0;
    std::vector<uint8_t> bytes;
  };

  static uint8_t *find(llvm::MutableArrayRef<uint8_t> bytes, uint64_t offset,
                       uint64_t size) {
    return offset < bytes.size() && size <= bytes.size() - offset
               ? bytes.data() + offset
               : nullptr;
  }

  static constexpr uint64_t firstHighWord = 0x7f00;
  static uint64_t getIndex(uint64_t address) {
    return ((address + maxAllocationBytes) >> 32) - firstHighWord;
  }

  std::vector<Allocation> allocations;
  std::vector<llvm::MutableArrayRef<uint8_t>> shared;
};

} // namespace ptxopt::sim

#endif // PTXOPT_SIMULATOR_GLOBALMEMORY_H

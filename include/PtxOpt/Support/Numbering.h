//===- Numbering.h - A number for each op or block --------------*- C++ -*-===//
//
// A hash table scatters its keys, so once it outgrows the cache every lookup
// misses. Neighbours in a function are mostly neighbours in memory, and here
// their numbers are too: only the page is hashed.
//
//===----------------------------------------------------------------------===//

#ifndef PTXOPT_SUPPORT_NUMBERING_H
#define PTXOPT_SUPPORT_NUMBERING_H

#include "PtxOpt/Support/MLIR.h"
#include "llvm/ADT/DenseMap.h"
#include "llvm/ADT/SmallVector.h"

namespace ptxopt {

class Numbering {
public:
  static constexpr unsigned none = ~0u;

  /// `none` until it is set. The next call invalidates the reference.
  template <typename T>
  unsigned &operator[](const T *object) {
    auto [page, slot] = locate(object);
    auto [entry, isNew] = firstSlots.try_emplace(page, numbers.size());
    if (isNew)
      numbers.append(slotsPerPage, none);
    return numbers[entry->second + slot];
  }

  template <typename T>
  unsigned lookup(const T *object) const {
    auto [page, slot] = locate(object);
    auto entry = firstSlots.find(page);
    return entry == firstSlots.end() ? none : numbers[entry->second + slot];
  }

  template <typename T>
  unsigned at(const T *object) const {
    unsigned number = lookup(object);
    assert(number != none && "it has no number");
    return number;
  }

private:
  static constexpr unsigned slotBytes = 64, slotsPerPage = 128;

  template <typename T>
  static std::pair<uintptr_t, unsigned> locate(const T *object) {
    static_assert(sizeof(T) >= slotBytes, "two objects could share a slot");
    uintptr_t slot = reinterpret_cast<uintptr_t>(object) / slotBytes;
    return {slot / slotsPerPage, slot % slotsPerPage};
  }

  llvm::SmallDenseMap<uintptr_t, unsigned, 8> firstSlots;
  SmallVector<unsigned, 0> numbers;
};

} // namespace ptxopt

#endif // PTXOPT_SUPPORT_NUMBERING_H

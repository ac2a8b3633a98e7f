//===- MemoryOrder.h - Whether a sass access may move -----------*- C++ -*-===//
//
// The one place that says what may pass what in the sass dialect. Load motion
// and both schedulers ask here.
//
//===----------------------------------------------------------------------===//

#ifndef PTXOPT_ANALYSIS_SASS_MEMORYORDER_H
#define PTXOPT_ANALYSIS_SASS_MEMORYORDER_H

#include "PtxOpt/Dialect/SASS/Inst.h"

namespace ptxopt::sass {

/// The sources that a plain load or store starts with.
enum AccessSlot : uint8_t { AddressSlot, BaseSlot, OffsetSlot };

inline uint32_t getAccessOffset(Inst access) {
  return access.getInstruction().sources[OffsetSlot].value;
}

/// The bytes that an access touches, in a form that is quick to compare.
class Footprint {
public:
  explicit Footprint(Inst inst);

  bool mayOverlap(const Footprint &other) const {
    if (!sass::mayOverlap(object, other.object))
      return false;
    if (space != other.space)
      return space == Space::Generic || other.space == Space::Generic;
    return !size || !other.size || base != other.base ||
           (offset < other.offset + other.size && other.offset < offset + size);
  }

private:
  Space space;
  uint16_t object;
  /// The size is 0 if it is not known.
  int64_t size, offset = 0;
  struct Base {
    Mod stride;
    std::array<Operand, OffsetSlot> slots;
    std::array<Value, 2 * OffsetSlot> values;
    bool operator==(const Base &) const = default;
  } base = {};
};

/// Whether the active lanes or the register count change there, or it reads a
/// clock, so that nothing at all may move across it.
bool isFence(Inst inst);
/// Whether a load of memory that never changes may rise above `ordered`.
bool mayInvariantLoadPass(Inst ordered);
/// Whether `load`, which is not volatile, may rise above `other`, given that it
/// runs whenever that does.
bool mayLoadPass(Inst load, Inst other);

// After allocation, equal registers no longer mean equal addresses.

enum MemoryKind : uint8_t { GlobalKind, SharedKind, LocalKind, NumMemoryKinds };

/// A bit for each kind of memory whose accesses `instruction` may not pass.
unsigned getOrderedKinds(const Instruction &instruction);
/// As `isFence`, for code with no copy or call left.
bool isFenceOnceAllocated(const Instruction &instruction);

} // namespace ptxopt::sass

#endif // PTXOPT_ANALYSIS_SASS_MEMORYORDER_H

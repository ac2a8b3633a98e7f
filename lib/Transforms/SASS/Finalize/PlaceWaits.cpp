//===- PlaceWaits.cpp - Wait for the scoreboards that guard a register ----===//
//
// A forward data-flow analysis finds, for each register, the scoreboards on
// which a late access to it may be pending. A step waits for those that its own
// accesses conflict with, which ends everything else pending on them too.
//
// More pending accesses can mean more waits and so fewer later on. The analysis
// still ends, and is safe, because the state on entry to a block only grows.
//
//===----------------------------------------------------------------------===//

#include "ControlBits.h"

#include "llvm/ADT/BitVector.h"

using namespace ptxopt;
using namespace ptxopt::sass;

namespace {
/// Masks of scoreboards.
class PendingAccesses {
public:
  /// Adds those of `other`, and returns whether any was new.
  bool join(const PendingAccesses &other);
  /// Sets the waits of `step`, the `planned` ones included, and moves past it.
  void visit(const Step &step, uint8_t planned);

private:
  enum Kind : uint8_t { Written, Read, ReadInQueue, NumKinds };
  uint8_t &at(Kind kind, unsigned index) {
    return masks[index * NumKinds + kind];
  }

  std::array<uint8_t, unsigned(numRegisterIndices) * NumKinds> masks = {};
  uint8_t busy = 0;
};
} // namespace

bool PendingAccesses::join(const PendingAccesses &other) {
  if (!other.busy)
    return false;
  uint8_t added = 0;
  for (unsigned i = 0; i != masks.size(); ++i) {
    added |= other.masks[i] & ~masks[i];
    masks[i] |= other.masks[i];
  }
  busy |= other.busy;
  return added;
}

static uint8_t getMask(uint8_t scoreboard) {
  return scoreboard == Control::noScoreboard ? 0 : 1 << scoreboard;
}

void PendingAccesses::visit(const Step &step, uint8_t planned) {
  Control &control = step.instruction->control;
  uint8_t waits = busy & (step.drains ? ~0 : planned);
  for (const auto &read : step.reads)
    waits |= at(Written, read.index);
  for (const auto &write : step.writes) {
    if (write.index == discardedIndex)
      continue;
    waits |= at(Written, write.index) | at(Read, write.index);
    if (!step.isQueued)
      waits |= at(ReadInQueue, write.index);
  }

  control.waitMask = waits;
  if (waits) {
    for (uint8_t &mask : masks)
      mask &= ~waits;
    busy &= ~waits;
  }

  auto add = [&](Kind kind, unsigned index, uint8_t mask) {
    at(kind, index) |= mask;
    busy |= mask;
  };
  uint8_t written = getMask(control.writeScoreboard);
  uint8_t read = getMask(control.readScoreboard);
  for (const auto &access : step.writes)
    if (access.isLate)
      add(Written, access.index, written);
  for (const auto &access : step.reads)
    if (access.isLate)
      add(step.isQueued ? ReadInQueue : Read, access.index,
          read ? read : written);
}

void ptxopt::sass::placeWaits(const ControlFlow &flow, const StepList &steps) {
  std::vector<PendingAccesses> entryStates(flow.size());
  std::vector<uint8_t> planned;
  for (unsigned position = 0; position != steps.size(); ++position)
    planned.push_back(steps[position].instruction->control.waitMask);
  llvm::BitVector stale(flow.size(), true);
  while (stale.any()) {
    for (int block = stale.find_first(); block >= 0;
         block = stale.find_next(block)) {
      stale.reset(block);
      PendingAccesses state = entryStates[block];
      for (unsigned position :
           llvm::seq(steps.getStart(block), steps.getStart(block + 1)))
        state.visit(steps[position], planned[position]);
      for (unsigned successor : flow.getSuccessors(block))
        if (entryStates[successor].join(state))
          stale.set(successor);
    }
  }
}

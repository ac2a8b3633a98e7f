//===- Segment.cpp - Stores that wait for later loads ---------------------===//

#include "Segment.h"
#include "PtxOpt/Analysis/Costs.h"
#include "PtxOpt/Support/Multiprocessor.h"
#include "Timeline.h"

using namespace ptxopt;
using namespace ptxopt::ptx;

Segment::Segment(Inst start, AliasAnalysis &aliases)
    : first(start), last(start), aliases(aliases) {
  Inst inst = start;
  for (unsigned size = 0; size < costs::maxVersionedSize && add(inst); ++size) {
    if (takes(inst))
      last = inst;
    inst = Inst(inst->getNextNode());
  }
}

bool Segment::takes(Inst inst) {
  return isPlainAccess(inst) && inst.has(Mod::Global) && !inst.has(Mod::Nc);
}

bool Segment::add(Inst inst) {
  if (takes(inst)) {
    Value base = getAddressBase(inst);
    bases.insert(base);
    if (isLoaded(base) || bases.size() > costs::maxVersionedBases ||
        !(inst.is(Opcode::Ld) ? addLoad(inst) : addStore(inst)))
      return false;
  } else if (!inst.isPure() && !inst.isInvariantLoad() &&
             !(isPlainAccess(inst) && !mayTouch(inst, Mod::Global))) {
    return false;
  }
  if ((!inst.isPure() && !inst.has(Mod::Param)) ||
      llvm::any_of(inst->getOperands(),
                   [&](Value each) { return isLoaded(each); }))
    loaded.insert_range(inst->getResults());
  return true;
}

static bool haveSameBytes(Inst first, Inst second) {
  return getAddressBase(first) == getAddressBase(second) &&
         first.getOffset() == second.getOffset() &&
         getAccessSize(first) == getAccessSize(second);
}

/// Also covers the accesses of neighbouring lanes, for programs that count on a
/// warp to run in step.
static Segment::Hazard getHazard(Inst store, Inst load) {
  int64_t distance = int64_t(store.getOffset()) - load.getOffset();
  int64_t reach = Multiprocessor::warpSize *
                  std::max(getAccessSize(store), getAccessSize(load));
  return {distance - reach + 1, distance + reach - 1};
}

bool Segment::addLoad(Inst load) {
  auto extended = hazards;
  bool waits = false;
  Inst writer;
  for (Inst store : llvm::reverse(stores)) {
    if (!aliases.mayAlias(load, store))
      continue;
    if (getAddressBase(store) == getAddressBase(load)) {
      if (!haveSameBytes(store, load) || !hasDataOf(store, load) ||
          load.getGuard())
        return false;
      writer = store;
      break;
    }
    Hazard own = getHazard(store, load);
    Hazard &all =
        extended.try_emplace({getAddressBase(store), getAddressBase(load)}, own)
            .first->second;
    all = {std::min(all.least, own.least), std::max(all.most, own.most)};
    // It is tested in 32 bits.
    if (all.most - all.least > INT32_MAX)
      return false;
    waits = true;
  }
  if (extended.size() > costs::maxHazards)
    return false;
  hazards = std::move(extended);
  if (writer)
    writers[load] = writer;
  hasWaited |= waits && std::exchange(storesLoaded, false);
  return true;
}

bool Segment::addStore(Inst store) {
  auto isOverwritten = [&](Inst earlier) {
    return !store.getGuard() && haveSameBytes(earlier, store);
  };
  unsigned bytes = getAccessSize(store);
  for (Inst earlier : stores)
    if (!isOverwritten(earlier))
      bytes += std::max(getAccessSize(earlier), 4u);
  if (bytes > costs::maxDelayedBytes)
    return false;
  llvm::erase_if(stores, isOverwritten);
  stores.push_back(store);
  numWaits += std::exchange(hasWaited, false);
  storesLoaded |= llvm::any_of(store->getOperands(),
                               [&](Value each) { return isLoaded(each); });
  return true;
}

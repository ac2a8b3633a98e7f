//===- RemoveAccesses.cpp - Drop repeated loads and dead stores -----------===//
//
// A load goes if an earlier load or store has its value: in its block, or in
// one of the nearest dominators in the same loop. A store goes if a later one
// in its block covers it. Nothing between the two may touch the bytes or order
// memory. Each search is bounded, so the time is linear.
//
//===----------------------------------------------------------------------===//

#include "Timeline.h"

using namespace ptxopt;
using namespace ptxopt::ptx;

/// How many blocks back a value is looked for. Each lengthens its life.
static constexpr unsigned maxBlocksBack = 8;

namespace {
using Address = std::pair<Value, int64_t>;

class LoadRemover {
public:
  LoadRemover(const ControlFlow &flow, MutableArrayRef<Timeline> timelines)
      : flow(flow), timelines(timelines), latest(flow.size()) {}
  bool run(unsigned block);

private:
  struct Element {
    unsigned time, lane;
  };

  /// What one lane of the load at `time` will read, if that is known.
  Value findValue(unsigned block, unsigned time, unsigned lane) const;
  /// Whether `load` could move from the top of `block` to the end of `above`.
  bool isClearUpTo(Inst load, unsigned block, unsigned above) const;

  const ControlFlow &flow;
  MutableArrayRef<Timeline> timelines;
  /// By block: the last access so far to each address.
  std::vector<DenseMap<Address, Element>> latest;
};
} // namespace

static Address getAddress(Inst access, unsigned lane) {
  return {getAddressBase(access),
          access.getOffset() + int64_t(lane * getElementSize(access))};
}

bool ptx::hasDataOf(Inst earlier, Inst load) {
  unsigned bits = getBitWidth(load.getType());
  // A byte's value depends on how it is extended.
  return getBitWidth(earlier.getType()) == bits &&
         (bits > 8 ||
          (earlier.is(Opcode::Ld) && earlier.getType() == load.getType())) &&
         earlier.getSpace() == load.getSpace() &&
         (!earlier.getGuard() || earlier.getGuard() == load.getGuard());
}

bool LoadRemover::isClearUpTo(Inst load, unsigned block, unsigned above) const {
  // With no edge back into them, every way down leads through these blocks.
  return flow.getPredecessors(block).back() < block &&
         llvm::all_of(
             llvm::seq(above + 1, block),
             [&](unsigned between) {
               return flow.getPredecessors(between).back() < between &&
                      timelines[between].isClear(load, 0,
                                                 timelines[between].size());
             });
}

Value LoadRemover::findValue(unsigned block, unsigned time,
                             unsigned lane) const {
  Inst load = timelines[block][time];
  Address address = getAddress(load, lane);
  unsigned above = block;
  while (!latest[above].contains(address)) {
    if (!above)
      return {};
    above = flow.getImmediateDominator(above);
    if (block - above > maxBlocksBack)
      return {};
  }
  const Timeline &source = timelines[above];
  Element element = latest[above].at(address);
  Inst earlier = source[element.time];
  bool isClear = above == block
                     ? source.isClear(load, element.time + 1, time)
                     : source.isClear(load, element.time + 1, source.size()) &&
                           timelines[block].isClear(load, 0, time) &&
                           isClearUpTo(load, block, above);
  return isClear && hasDataOf(earlier, load) ? getData(earlier)[element.lane]
                                             : Value();
}

bool LoadRemover::run(unsigned block) {
  Timeline &timeline = timelines[block];
  bool changed = false;
  for (unsigned time = 0; time < timeline.size(); ++time) {
    Inst access = timeline[time];
    if (!isPlainAccess(access))
      continue;
    SmallVector<Value, 4> values;
    for (unsigned lane = 0; lane < access->getNumResults(); ++lane)
      if (Value value = findValue(block, time, lane))
        values.push_back(value);
    if (values.size() == access.getVectorSize()) {
      access->replaceAllUsesWith(values);
      timeline.replace(time, nullptr);
      changed = true;
      continue;
    }
    for (unsigned lane = 0; lane < access.getVectorSize(); ++lane)
      latest[block][getAddress(access, lane)] = {time, lane};
  }
  return changed;
}

static bool removeDeadStores(Timeline &timeline) {
  DenseMap<Address, unsigned> latest;
  bool changed = false;
  for (unsigned time = 0; time < timeline.size(); ++time) {
    Inst store = timeline[time];
    if (!store || !store.is(Opcode::St) || !isPlainAccess(store))
      continue;
    auto [entry, isFirst] = latest.try_emplace(getAddress(store, 0), time);
    unsigned before = std::exchange(entry->second, time);
    if (Inst dead = timeline[before];
        !isFirst && dead.getSpace() == store.getSpace() &&
        getAccessSize(dead) <= getAccessSize(store) &&
        (!store.getGuard() || store.getGuard() == dead.getGuard()) &&
        timeline.isClear(dead, before + 1, time)) {
      timeline.replace(before, nullptr);
      changed = true;
    }
  }
  return changed;
}

bool ptx::removeAccesses(const ControlFlow &flow,
                         MutableArrayRef<Timeline> timelines) {
  bool changed = false;
  LoadRemover loads(flow, timelines);
  for (unsigned block = 0; block < flow.size(); ++block)
    changed |= loads.run(block);
  for (Timeline &timeline : timelines)
    changed |= removeDeadStores(timeline);
  return changed;
}

//===- LiveRanges.cpp - Live ranges, and groups of them -------------------===//

#include "PtxOpt/Analysis/SASS/LiveRanges.h"

using namespace ptxopt;
using namespace ptxopt::sass;

void LiveRange::add(Segment segment) {
  // Most ranges grow at their end.
  if (empty() || segments.back().end < segment.begin)
    return segments.push_back(segment);
  if (Segment &last = segments.back(); last.begin <= segment.begin) {
    last.end = std::max(last.end, segment.end);
    return;
  }
  auto *first = llvm::partition_point(
      segments, [&](Segment other) { return other.end < segment.begin; });
  auto *last = first;
  for (; last != segments.end() && last->begin <= segment.end; ++last)
    segment = {std::min(segment.begin, last->begin),
               std::max(segment.end, last->end)};
  if (first == last) {
    segments.insert(first, segment);
    return;
  }
  *first = segment;
  segments.erase(first + 1, last);
}

void LiveRange::add(const LiveRange &other) {
  for (Segment segment : other.segments)
    add(segment);
}

bool LiveRange::overlaps(const LiveRange &other) const {
  if (segments.size() < other.segments.size())
    return other.overlaps(*this);
  return llvm::any_of(other.segments, [&](Segment segment) {
    const auto *next = llvm::partition_point(
        segments, [&](Segment mine) { return mine.end <= segment.begin; });
    return next != segments.end() && next->begin < segment.end;
  });
}

std::vector<LiveRange> sass::computeLiveRanges(const Liveness &liveness) {
  std::vector<LiveRange> ranges(liveness.getNumValues());
  for (unsigned block = 0; block < liveness.getFlow().size(); ++block) {
    unsigned begin = liveness.getBegin(block), end = liveness.getEnd(block);
    auto addUntil = [&](ValueId id, unsigned until) {
      unsigned from = liveness.getDefBlock(id) == block
                          ? liveness.getDefPosition(id)
                          : begin;
      ranges[id].add({from, until});
    };
    for (unsigned position = begin; position < end; ++position) {
      const Liveness::Point &point = liveness.getPoint(position);
      for (Liveness::Use use : point.uses)
        if (use.kills)
          addUntil(use.id, position);
      for (ValueId id : point.getDefs())
        if (liveness.isDead(id))
          addUntil(id, position + 1);
      if (!point.constrainsDests)
        continue;
      for (Constraints::Span tuple : Constraints(point.inst).sourceTuples)
        if (!tuple.isReusable)
          for (Liveness::Use use : point.uses.slice(tuple.first, tuple.size))
            addUntil(use.id, position + 1);
    }
    for (ValueId id : liveness.getLiveOut(block))
      addUntil(id, end);
  }
  return ranges;
}

ValueGroups::ValueGroups(std::vector<LiveRange> ranges)
    : groups(ranges.size()) {
  places.reserve(ranges.size());
  for (auto [id, range] : llvm::enumerate(ranges)) {
    groups[id].lanes.push_back(std::move(range));
    groups[id].members.push_back(id);
    places.push_back({unsigned(id), 0});
  }
}

bool ValueGroups::join(Place &a, Place b) {
  if (a.group == b.group)
    return a.lane == b.lane;
  auto getSize = [&](Place place) {
    Group &group = groups[place.group];
    return std::pair(group.lanes.size(), group.members.size());
  };
  auto [outer, inner] =
      getSize(a) < getSize(b) ? std::pair(b, a) : std::pair(a, b);
  Group &host = groups[outer.group], &guest = groups[inner.group];
  unsigned width = guest.lanes.size(), offset = outer.lane - inner.lane;
  if (host.isClosed || guest.isClosed || outer.lane < inner.lane ||
      offset + width > host.lanes.size() || offset % getTupleAlignment(width))
    return false;
  auto lanes = llvm::zip(llvm::drop_begin(host.lanes, offset), guest.lanes);
  for (auto [hostLane, guestLane] : lanes)
    if (hostLane.overlaps(guestLane))
      return false;

  for (auto [hostLane, guestLane] : lanes)
    hostLane.add(guestLane);
  for (ValueId id : guest.members)
    places[id] = {outer.group, places[id].lane + offset};
  host.members.append(guest.members);
  guest = {};
  a = outer;
  return true;
}

void ValueGroups::joinTuple(ArrayRef<ValueId> tuple) {
  // Mostly the values already lie in a group that is wide enough.
  Place first = places[tuple[0]];
  if (first.lane % getTupleAlignment(tuple.size()) ||
      first.lane + tuple.size() > groups[first.group].lanes.size()) {
    first = {unsigned(groups.size()), 0};
    groups.emplace_back().lanes.resize(tuple.size());
  }
  for (auto [index, id] : llvm::enumerate(tuple)) {
    Place place = {first.group, unsigned(first.lane + index)};
    join(place, places[id]);
    first = {place.group, unsigned(place.lane - index)};
  }
}

void ValueGroups::close(const llvm::BitVector &values) {
  for (ValueId id : values.set_bits())
    groups[places[id].group].isClosed = true;
}

//===- Hazards.cpp - Checks a warp's control bits -------------------------===//

#include "Hazards.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/Twine.h"

using namespace ptxopt;
using namespace ptxopt::sim;
using llvm::Twine;
using sass::Control;

void HazardChecker::report(RegisterId id, const Twine &problem, LaneMask lanes,
                           uint64_t cause) {
  if (!hazard)
    hazard = {(id.getName() + " " + problem).str(), lanes, cause};
}

void HazardChecker::count(unsigned scoreboard, Queue readQueue,
                          Queue writeQueue) {
  // A full counter holds the warp back.
  constexpr unsigned maxCount = 63;
  wait(scoreboard, maxCount);
  counts[scoreboard].push_back({ticket, cycle, readQueue, writeQueue});
}

void HazardChecker::wait(unsigned scoreboard, unsigned remaining) {
  // A wait in the very next cycle does not see the count yet.
  constexpr unsigned cyclesToCount = 2;
  std::deque<Count> &pending = counts[scoreboard];
  for (; pending.size() > remaining &&
         cycle >= pending.front().cycle + cyclesToCount;
       pending.pop_front()) {
    const Count &oldest = pending.front();
    released[scoreboard] = oldest.ticket;
    for (Ticket *done : {&readsDone[unsigned(oldest.readQueue)],
                         &writesDone[unsigned(oldest.writeQueue)]})
      *done = std::max(*done, oldest.ticket);
  }
}

void HazardChecker::commitWarpgroup() {
  counts[warpgroupScoreboard].push_back(
      {ticket, 0, Queue::Warpgroup, Queue::Warpgroup});
}

void HazardChecker::fenceWarpgroup() {
  warpgroupFence = cycle;
  for (Register &state : registers) {
    state.userAtFence = 0;
    for (const LateAccess &access : state.late)
      if (access.queue != Queue::Warpgroup && !isDone(access))
        state.userAtFence = access.address;
  }
}

std::optional<uint64_t> HazardChecker::findLateWrite(LaneMask lanes) const {
  for (const Register &state : registers)
    for (const LateAccess &access : state.late)
      if (access.isWrite && access.lanes & lanes &&
          access.writeScoreboard != Control::noScoreboard && !isDone(access))
        return access.address;
  return std::nullopt;
}

bool HazardChecker::isDone(const LateAccess &access) const {
  if (hasWaitedFor(access.writeScoreboard, access.ticket) ||
      hasWaitedFor(access.readScoreboard, access.ticket))
    return true;
  const auto &done = access.isWrite ? writesDone : readsDone;
  return access.queue != Queue::Unordered &&
         access.ticket <= done[unsigned(access.queue)];
}

llvm::ArrayRef<HazardChecker::LateAccess>
HazardChecker::getInFlight(RegisterId id) {
  auto &late = registers[id.getIndex()].late;
  if (!late.empty())
    llvm::erase_if(late, [&](LateAccess &access) { return isDone(access); });
  return late;
}

void HazardChecker::addWrite(RegisterId id, const FixedWrite &write) {
  auto &writes = registers[id.getIndex()].writes;
  for (FixedWrite &earlier : writes)
    earlier.lanes &= ~write.lanes;
  llvm::erase_if(writes,
                 [](const FixedWrite &earlier) { return !earlier.lanes; });
  if (write.producer != Producer::Late)
    writes.push_back(write);
}

void HazardChecker::addLateAccess(RegisterId id, LateAccess access) {
  // A register that is stored again and again must not grow a list.
  auto &late = registers[id.getIndex()].late;
  llvm::erase_if(late, [&](const LateAccess &earlier) {
    return earlier.queue == access.queue && earlier.isWrite == access.isWrite &&
           !(earlier.lanes & ~access.lanes) &&
           (access.queue != Queue::Unordered ||
            earlier.address == access.address);
  });
  late.push_back(access);
}

void HazardChecker::checkRead(const RegisterRead &read, const Timing &timing,
                              LaneMask lanes) {
  for (const FixedWrite &write : registers[read.id.getIndex()].writes) {
    if (!(write.lanes & lanes))
      continue;
    unsigned latency = getLatency(write.producer, read.consumer);
    if (cycle < write.cycle + latency)
      report(read.id,
             "is read " + Twine(cycle - write.cycle) +
                 " cycles after its write, whose latency is " + Twine(latency),
             write.lanes & lanes, write.address);
    if (read.isLate && timing.readQueue == Queue::Warpgroup &&
        write.cycle >= warpgroupFence)
      report(read.id, "is written after the last WARPGROUP.ARRIVE", lanes,
             write.address);
  }
  for (const LateAccess &access : getInFlight(read.id)) {
    bool isChained = access.queue == Queue::Warpgroup &&
                     timing.readQueue == Queue::Warpgroup;
    if (access.isWrite && access.lanes & lanes && !isChained)
      report(read.id,
             access.queue == Queue::Warpgroup
                 ? "is read while a warpgroup multiply writes it"
                 : "is read with no scoreboard wait for its write",
             access.lanes & lanes, access.address);
  }
}

void HazardChecker::checkWrite(const RegisterWrite &write, const Timing &timing,
                               LaneMask lanes) {
  const Register &state = registers[write.id.getIndex()];
  for (const FixedWrite &first : state.writes) {
    unsigned latency = getOverwriteLatency(first.producer, write.producer);
    if (first.lanes & lanes && cycle < first.cycle + latency)
      report(write.id,
             "is overwritten " + Twine(cycle - first.cycle) +
                 " cycles after a write that needs " + Twine(latency),
             first.lanes & lanes, first.address);
  }
  // Once this warp has arrived, a faster one can start the multiply for it.
  if (lanes && timing.writeQueue == Queue::Warpgroup && state.userAtFence)
    report(write.id, "was still in use at the last WARPGROUP.ARRIVE", lanes,
           state.userAtFence);
  if (lanes && cycle < state.readUntil &&
      (write.producer == Producer::UniformMove ||
       write.producer == Producer::VotePredicate))
    report(write.id, "is overwritten before the uniform pipe has read it",
           lanes, state.readAddress);
  for (const LateAccess &access : getInFlight(write.id)) {
    Queue queue = access.isWrite ? timing.writeQueue : timing.readQueue;
    bool isBehind = queue != Queue::Unordered && queue == access.queue;
    if (!(access.lanes & lanes) || isBehind)
      continue;
    report(write.id,
           access.queue == Queue::Warpgroup
               ? "is overwritten while a warpgroup multiply uses it"
           : access.isWrite
               ? "is overwritten with no scoreboard wait for an earlier write"
               : "is overwritten with no scoreboard wait for an earlier read",
           access.lanes & lanes, access.address);
  }
}

/// A port keeps a register until it reads another from the same bank. Writes do
/// not reach the copy.
void HazardChecker::checkReuse(uint64_t address, const Timing &timing,
                               LaneMask lanes) {
  for (const RegisterRead &read : timing.reads) {
    if (read.port < 0)
      continue;
    unsigned index = read.id.getIndex();
    ReuseCache &cache = reuseCaches[read.port][index % 2];
    if (cache.index == index && cache.staleLanes & lanes)
      report(read.id, "comes from the reuse cache, but has been overwritten",
             cache.staleLanes & lanes, cache.address);
    cache = {address, read.isKept ? index : 0};
  }
  for (const RegisterWrite &write : timing.writes)
    for (auto &banks : reuseCaches)
      if (ReuseCache &cache = banks[write.id.getIndex() % 2];
          cache.index == write.id.getIndex())
        cache.staleLanes |= lanes;
}

std::optional<Hazard> HazardChecker::issue(uint64_t address,
                                           const Control &control,
                                           const Timing &timing,
                                           LaneMask pathLanes, LaneMask lanes) {
  ++ticket;
  issueCycle = cycle;
  for (unsigned scoreboard : EachLane{control.waitMask})
    wait(scoreboard);

  // What one lane does to a uniform register, it does for all.
  auto widen = [&](RegisterId id) {
    return lanes && id.isUniform() ? allLanes : lanes;
  };
  for (const RegisterRead &read : timing.reads)
    checkRead(read, timing, read.isGuard ? pathLanes : lanes);
  for (const RegisterWrite &write : timing.writes)
    checkWrite(write, timing, lanes);
  checkReuse(address, timing, lanes);

  if (lanes) {
    for (const RegisterRead &read : timing.reads) {
      if (read.consumer == Consumer::Uniform) {
        registers[read.id.getIndex()].readAddress = address;
        registers[read.id.getIndex()].readUntil = cycle + uniformReadCycles;
      }
      if (read.isLate)
        addLateAccess(read.id,
                      {address, ticket, widen(read.id), timing.readQueue,
                       /*isWrite=*/false, control.writeScoreboard,
                       control.readScoreboard});
    }
    for (const RegisterWrite &write : timing.writes) {
      addWrite(write.id, {address, cycle, widen(write.id), write.producer});
      if (write.producer == Producer::Late)
        addLateAccess(write.id,
                      {address, ticket, widen(write.id), timing.writeQueue,
                       /*isWrite=*/true, control.writeScoreboard,
                       write.comesWithReads ? control.readScoreboard
                                            : Control::noScoreboard});
    }
  }
  if (control.readScoreboard != Control::noScoreboard)
    count(control.readScoreboard, timing.readQueue, Queue::Unordered);
  if (control.writeScoreboard != Control::noScoreboard)
    count(control.writeScoreboard, timing.readQueue, timing.writeQueue);
  // ptxas -O0 leaves a stall of 0 where it needs more than 15.
  constexpr unsigned longStall = 32;
  cycle += control.stall ? control.stall : longStall;
  return std::exchange(hazard, std::nullopt);
}

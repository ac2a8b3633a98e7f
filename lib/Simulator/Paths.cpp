//===- Paths.cpp - The divergent paths of a warp --------------------------===//

#include "Paths.h"

#include "llvm/ADT/STLExtras.h"

using namespace ptxopt::sim;
using Wait = Path::Wait;

Path &Paths::split(LaneMask lanes) {
  Path &current = getCurrent();
  hasChanged = true;
  if (lanes == current.lanes)
    return current;
  current.isSynchronized = false;
  hasParted = true;
  Path part = current;
  part.lanes = lanes;
  current.lanes &= ~lanes;
  return *paths.insert(paths.end() - 1, part);
}

void Paths::exit(LaneMask lanes) {
  live &= ~lanes;
  getCurrent().lanes &= ~lanes;
  hasChanged = true;
}

void Paths::leave(unsigned barrier, LaneMask lanes) {
  for (LaneMask &mask : members[barrier])
    mask &= ~lanes;
  hasChanged = true;
}

void Paths::noteGoneOn(unsigned barrier, LaneMask lanes) {
  for (LaneMask &mask : leftBehind[barrier])
    mask &= ~lanes;
}

void Paths::breakOut(unsigned barrier, LaneMask lanes) {
  leave(barrier, lanes);
  for (unsigned lane : EachLane{lanes})
    leftBehind[barrier][lane] |= members[barrier][lane];
  noteGoneOn(barrier, lanes);
}

LaneMask Paths::getLeftBehind(unsigned barrier, LaneMask lanes) const {
  LaneMask left = 0;
  for (unsigned lane : EachLane{lanes})
    left |= leftBehind[barrier][lane];
  return left & live & ~lanes;
}

void Paths::yield(bool letsWaitersGo) {
  constexpr unsigned patience = 256;
  hasChanged = hasYielded = true;
  for (Path &path : paths)
    if (letsWaitersGo && path.wait == Wait::ConvergenceBarrier &&
        ++path.numYields == patience)
      giveWay(path);
}

void Paths::giveWay(Path &path) {
  leave(path.awaited, path.lanes);
  noteGoneOn(path.awaited, path.lanes);
  // No code can keep these from starting any barrier anew, nor does ptxas's.
  for (Words &left : leftBehind)
    for (unsigned lane : EachLane{path.lanes})
      left[lane] = 0;
  path.wait = Wait::None;
  path.numYields = 0;
}

void Paths::giveWayToBlockedLanes() {
  if (getWaitingLanes(Wait::None))
    return;
  LaneMask blocked = live & ~getWaitingLanes(Wait::ConvergenceBarrier);
  for (Path &path : paths)
    if (path.wait == Wait::ConvergenceBarrier && (getAwaited(path) & blocked))
      giveWay(path);
}

LaneMask Paths::getAwaited(const Path &waiter) const {
  LaneMask awaited = 0;
  for (unsigned lane : EachLane{waiter.lanes})
    awaited |= members[waiter.awaited][lane];
  return awaited;
}

LaneMask Paths::getWaitingLanes(Wait wait) const {
  LaneMask lanes = 0;
  for (const Path &path : paths)
    if (path.wait == wait)
      lanes |= path.lanes;
  return lanes;
}

void Paths::release(Wait wait) {
  for (Path &path : paths)
    if (path.wait == wait)
      path.wait = Wait::None;
  hasChanged = true;
}

bool Paths::hasMetAtWarpSync(const Path &path) const {
  LaneMask missing = path.awaited & live;
  for (const Path &other : paths)
    // On an H100, WARPSYNC.EXCLUSIVE never meets one at another address.
    if (other.wait == path.wait && other.awaited == path.awaited &&
        (other.pc == path.pc || !path.isExclusive || path.isCollective))
      missing &= ~other.lanes;
  return !missing;
}

/// Lanes that entered the region at different times may have mixed since. So
/// whoever is waited for brings along those that it waits for itself.
bool Paths::hasMetAtBarrier(const Path &path) const {
  LaneMask present = path.lanes, awaited = getAwaited(path);
  for (LaneMask before = 0; std::exchange(before, present) != present;)
    for (const Path &other : paths) {
      if (other.wait != path.wait || other.awaited != path.awaited ||
          !(other.lanes & awaited & ~present))
        continue;
      // A callee may have saved the barrier, and wait for lanes of its own.
      if (LaneMask theirs = getAwaited(other); theirs & present) {
        present |= other.lanes;
        awaited |= theirs;
      }
    }
  return !(awaited & ~present & live);
}

void Paths::join() {
  llvm::SmallVector<Path *> met;
  for (Path &path : paths)
    if ((path.wait == Wait::WarpSync && hasMetAtWarpSync(path)) ||
        (path.wait == Wait::ConvergenceBarrier && hasMetAtBarrier(path)))
      met.push_back(&path);
  for (Path *path : met) {
    Path *first = *llvm::find_if(met, [&](const Path *other) {
      return other->pc == path->pc &&
             (!path->isExclusive || other->awaited == path->awaited);
    });
    if (first != path)
      first->lanes |= std::exchange(path->lanes, 0);
    first->isSynchronized |= path->wait == Wait::WarpSync;
    first->isReleased |= path->wait == Wait::ConvergenceBarrier;
    path->wait = Wait::None;
    path->numYields = 0;
  }
}

void Paths::update(bool coin) {
  if (std::exchange(hasYielded, false))
    std::rotate(paths.begin(), paths.end() - 1, paths.end());
  else if (hasParted && coin)
    std::swap(paths.end()[-1], paths.end()[-2]);
  hasChanged = hasParted = false;

  auto isEmpty = [](const Path &path) { return !path.lanes; };
  llvm::erase_if(paths, isEmpty);
  join();
  llvm::erase_if(paths, isEmpty);
  giveWayToBlockedLanes();
  auto next = std::find_if(paths.rbegin(), paths.rend(), [](const Path &path) {
    return path.wait == Wait::None;
  });
  if (next == paths.rend())
    return;
  std::rotate(paths.rbegin(), next, next + 1);
  if (Path &path = getCurrent(); std::exchange(path.isReleased, false))
    noteGoneOn(path.awaited, path.lanes);
}

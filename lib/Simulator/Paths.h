//===- Paths.h - The divergent paths of a warp ------------------*- C++ -*-===//
//
// Lanes part at branches and meet again only where an instruction makes them,
// so that code which counts on luck fails. As on the GPU, a path keeps the warp
// until it has to wait or yields.
//
//===----------------------------------------------------------------------===//

#ifndef PTXOPT_LIB_SIMULATOR_PATHS_H
#define PTXOPT_LIB_SIMULATOR_PATHS_H

#include "Lanes.h"

#include "llvm/ADT/ArrayRef.h"

namespace ptxopt::sim {

/// Lanes that run together.
struct Path {
  enum class Wait : uint8_t {
    None,
    ConvergenceBarrier,
    WarpSync,
    CTABarrier,
    ClusterBarrier,
  };

  /// The address of the next instruction.
  uint64_t pc = 0;
  LaneMask lanes = 0;
  Wait wait = Wait::None;
  /// The number of the convergence barrier, or the mask of the WARPSYNC.
  uint32_t awaited = 0;
  /// Whether the program has asked for these lanes since they last parted.
  bool isSynchronized = false;
  /// Between WARPSYNC.COLLECTIVE and ENDCOLLECTIVE.
  bool isCollective = false;
  /// Once it has left its operand for partners on other paths: all the lanes
  /// of the exchange. Some may exit before this path runs again.
  LaneMask exchanging = 0;
  /// After WARPSYNC.EXCLUSIVE, lanes with different masks stay apart.
  bool isExclusive = false;
  /// Whether it is free to go on from a convergence barrier, but has not yet.
  bool isReleased = false;
  /// Of other paths, while it has waited at its convergence barrier.
  unsigned numYields = 0;
};

class Paths {
public:
  static constexpr unsigned numConvergenceBarriers = 16;

  Paths(uint64_t entry, LaneMask lanes) : live(lanes) {
    paths.push_back({entry, lanes});
  }

  LaneMask getLiveLanes() const { return live; }
  bool canRun() const { return live && paths.back().wait == Path::Wait::None; }
  Path &getCurrent() { return paths.back(); }
  llvm::ArrayRef<Path> getAll() const { return paths; }

  /// Makes a path of some of the current path's lanes, for the caller to
  /// change.
  Path &split(LaneMask lanes);
  void exit(LaneMask lanes);
  /// Gives the other paths a turn. In time, `letsWaitersGo` also frees those
  /// that wait for this one at a convergence barrier: they may hold its lock.
  void yield(bool letsWaitersGo);
  /// Ends every wait of this kind.
  void release(Path::Wait wait);
  LaneMask getWaitingLanes(Path::Wait wait) const;

  /// Each lane's view of the lanes that a convergence barrier waits for.
  Words &getMembers(unsigned barrier) { return members[barrier]; }
  void breakOut(unsigned barrier, LaneMask lanes);
  /// The lanes that `lanes` left behind when they broke out of this barrier,
  /// and that have not gone on from it.
  LaneMask getLeftBehind(unsigned barrier, LaneMask lanes) const;
  /// For a barrier whose state has been put aside.
  void forgetBreaks(unsigned barrier) { leftBehind[barrier] = {}; }

  /// After an instruction: joins the paths whose wait is over, and chooses the
  /// one to run. `coin` decides between the two sides of a branch.
  void update(bool coin);
  bool needsUpdate() const { return hasChanged; }

private:
  void leave(unsigned barrier, LaneMask lanes);
  void noteGoneOn(unsigned barrier, LaneMask lanes);
  bool hasMetAtWarpSync(const Path &path) const;
  bool hasMetAtBarrier(const Path &path) const;
  void join();
  /// Lets a path go on from its convergence barrier, though lanes are missing.
  void giveWay(Path &path);
  /// If no path can run, frees those whose convergence barrier waits for lanes
  /// that are held by something else.
  void giveWayToBlockedLanes();
  LaneMask getAwaited(const Path &waiter) const;

  /// The last is the current one.
  llvm::SmallVector<Path, 2> paths;
  LaneMask live;
  std::array<Words, numConvergenceBarriers> members = {};
  /// By lane: after a yield, parts of a warp use one barrier on their own.
  std::array<Words, numConvergenceBarriers> leftBehind = {};
  bool hasChanged = false;
  bool hasParted = false;
  bool hasYielded = false;
};

} // namespace ptxopt::sim

#endif // PTXOPT_LIB_SIMULATOR_PATHS_H

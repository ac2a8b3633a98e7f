//===- Control.cpp - Branches, calls and convergence ----------------------===//

#include "../Execution.h"

using namespace ptxopt;
using namespace ptxopt::sim;

/// Calls `function(lanes, value)` for each distinct value among the active
/// lanes.
template <typename T, typename Function>
static void forEachValue(Execution &e, const PerLane<T> &values,
                         Function function) {
  for (LaneMask rest = e.lanes; rest;) {
    T value = values[getFirstLane(rest)];
    LaneMask same =
        rest & findLanes([&](unsigned lane) { return values[lane] == value; });
    function(same, value);
    rest &= ~same;
  }
}

static void jump(Execution &e, LaneMask lanes, uint64_t target) {
  if (!lanes)
    return;
  e.warp.hazards.clearReuseCaches();
  e.warp.paths.split(lanes).pc = target;
}

static void jumpToEach(Execution &e, const DoubleWords &offsets,
                       uint64_t base) {
  forEachValue(e, offsets, [&](LaneMask lanes, uint64_t offset) {
    jump(e, lanes, base + offset);
  });
}

static void branch(Execution &e) {
  LaneMask taken = e.lanes & e.test(2);
  Mod mode = e.get(Field::Mode);
  if (mode == Mod::U_ANY)
    taken = taken ? e.pathLanes : 0;
  else if (mode == Mod::U)
    taken = taken == e.pathLanes ? taken : 0;
  jump(e, taken, e.getLabel(0));
}

/// The whole path goes to the slow code if any lane of it has reason to.
static void branchOnConvergence(Execution &e) {
  LaneMask mask = e.getSource(1).isRegister() ? e.readInteger(1)[0] : allLanes;
  bool isApart = (mask & e.warp.paths.getLiveLanes()) != e.pathLanes ||
                 (e.lanes & e.test(2)) != e.pathLanes;
  e.warp.paths.getCurrent().isSynchronized |= !isApart;
  if (isApart == e.has(Mod::DIV))
    jump(e, e.pathLanes, e.getLabel(0));
}

static void callAbsolute(Execution &e) {
  DoubleWords targets = e.readWide(0);
  uint64_t offset = e.getImmediate(1);
  llvm::StringRef name =
      e.grid.module.findExtern(targets[getFirstLane(e.lanes)] + offset);
  if (name.empty())
    return jumpToEach(e, targets, offset);
  callDeviceRuntime(e, name);
}

static void exitThreads(Execution &e) {
  Warp &warp = e.warp;
  warp.paths.exit(e.lanes);
  e.grid.noteProgress();
  if (warp.paths.getLiveLanes())
    return;
  warp.finishCopies(/*all=*/true);
  --warp.block.numLiveWarps;
  warp.block.freeRegisters += warp.numRegisters;
  warp.block.updateBarriers();
  warp.block.cluster.updateBarrier();
}

static void setMembers(Execution &e, const Words &masks) {
  for (unsigned lane : EachLane{e.lanes})
    e.warp.paths.getMembers(e.getImmediate(0))[lane] = masks[lane];
}

static void saveMembers(Execution &e) {
  e.write(e.warp.paths.getMembers(e.getImmediate(0)));
  if (!e.has(Mod::CLEAR))
    return;
  setMembers(e, {});
  e.warp.paths.forgetBreaks(e.getImmediate(0));
}

/// ptxas's code never does what this refuses, and on an H100 a kernel that did
/// went wrong.
static void startConvergenceBarrier(Execution &e) {
  if (e.warp.paths.getLeftBehind(e.getImmediate(0), e.lanes))
    return e.fail("the convergence barrier starts anew before the threads that "
                  "a BREAK left behind have passed it");
  setMembers(e, broadcast(e.lanes));
}

static void waitAtConvergenceBarrier(Execution &e) {
  Path &path = e.warp.paths.split(e.lanes);
  path.wait = Path::Wait::ConvergenceBarrier;
  path.awaited = e.getImmediate(0);
}

static void synchronizeWarp(Execution &e) {
  // A GPU may run a partner's copy of a collective, and so skip this one's
  // waits.
  if (e.has(Mod::COLLECTIVE))
    if (std::optional<uint64_t> cause = e.warp.hazards.findLateWrite(e.lanes))
      return e.grid.fail(e.warp, getFirstLane(e.lanes), e.address,
                         "a collective starts with no scoreboard wait for an "
                         "earlier write",
                         *cause);
  Words masks = e.getSource(0).isNone() ? broadcast(allLanes) : e.read(0);
  forEachValue(e, masks, [&](LaneMask lanes, LaneMask mask) {
    if (LaneMask outsiders = lanes & ~mask)
      e.fail(getFirstLane(outsiders),
             "the thread is not in its own member mask");
    Path &path = e.warp.paths.split(lanes);
    path.wait = Path::Wait::WarpSync;
    path.awaited = mask;
    path.isCollective = e.has(Mod::COLLECTIVE);
    path.isExclusive = e.get(Field::Mode) != Mod::None;
  });
}

static void waitForScoreboards(Execution &e) {
  if (e.getImmediate(0) >= sass::Control::numScoreboards)
    return e.fail("there is no such scoreboard");
  if (e.has(Mod::LE))
    e.warp.hazards.wait(e.getImmediate(0), e.getImmediate(1));
  for (unsigned scoreboard : EachLane{e.getImmediate(2)})
    e.warp.hazards.wait(scoreboard);
}

Semantics sim::findControlSemantics(Opcode opcode) {
  switch (opcode) {
  case Opcode::BRA:
    return [](Execution &e) {
      e.has(Mod::DIV) || e.has(Mod::CONV) ? branchOnConvergence(e) : branch(e);
    };
  case Opcode::BRX:
  case Opcode::BRXU:
  case Opcode::RET:
    return [](Execution &e) { jumpToEach(e, e.readWide(0), e.getLabel(1)); };
  case Opcode::RET_ABS:
    return [](Execution &e) { jumpToEach(e, e.readWide(0), 0); };
  case Opcode::CALL:
    return [](Execution &e) { jumpToEach(e, e.readWide(1), e.getLabel(0)); };
  case Opcode::CALL_ABS:
    return callAbsolute;
  case Opcode::LEPC:
    return [](Execution &e) { e.writeWide(broadcast(e.getLabel(0))); };
  case Opcode::LEPC_SELF:
    return [](Execution &e) { e.writeWide(broadcast(e.address)); };
  case Opcode::EXIT:
    return exitThreads;
  case Opcode::BPT:
    return [](Execution &e) { e.fail("trap"); };
  case Opcode::BSSY:
    return startConvergenceBarrier;
  case Opcode::BSYNC:
    return waitAtConvergenceBarrier;
  case Opcode::BREAK:
    return [](Execution &e) {
      e.warp.paths.breakOut(e.getImmediate(0), e.lanes & e.test(1));
    };
  case Opcode::BMOV_SAVE:
    return saveMembers;
  case Opcode::BMOV_RESTORE:
    return [](Execution &e) { setMembers(e, e.read(1)); };
  case Opcode::WARPSYNC:
    return synchronizeWarp;
  case Opcode::ENDCOLLECTIVE:
    return [](Execution &e) { e.warp.paths.getCurrent().isCollective = false; };
  case Opcode::YIELD:
  case Opcode::NANOSLEEP:
    return [](Execution &e) { e.warp.paths.yield(/*letsWaitersGo=*/true); };
  case Opcode::DEPBAR:
    return waitForScoreboards;
  case Opcode::NOP:
  case Opcode::PMTRIG:
  case Opcode::PREEXIT:
  case Opcode::ACQBULK:
    return doNothing;
  default:
    return nullptr;
  }
}

//===- Warp.cpp - Lanes, special registers and barriers -------------------===//

#include "../Execution.h"
#include "PtxOpt/Target/SASS/Encoding.h"

#include "llvm/Support/FormatVariadic.h"

using namespace ptxopt;
using namespace ptxopt::sim;

static uint64_t getSpecialRegister(Execution &e, Mod name, unsigned lane) {
  const Launch &launch = e.grid.launch;
  const Block &block = e.warp.block;
  auto getThread = [&] {
    return getPosition(e.warp.index * warpSize + lane, launch.block);
  };
  LaneMask self = LaneMask(1) << lane;
  switch (name) {
  case Mod::SR_LANEID:
    return lane;
  case Mod::SR_TID:
    return getThread()[0] | getThread()[1] << 16 | getThread()[2] << 26;
  case Mod::SR_TID_X:
    return getThread()[0];
  case Mod::SR_TID_Y:
    return getThread()[1];
  case Mod::SR_TID_Z:
    return getThread()[2];
  case Mod::SR_CTAID_X:
    return block.position[0];
  case Mod::SR_CTAID_Y:
    return block.position[1];
  case Mod::SR_CTAID_Z:
    return block.position[2];
  case Mod::SR_NTID:
    return getVolume(launch.block);
  case Mod::SR_VIRTID:
    return e.warp.index << 8 | lane;
  case Mod::SR_VIRTCFG:
    return e.grid.target.sm.maxWarps << 8 | warpSize;
  case Mod::SR_EQMASK:
    return self;
  case Mod::SR_LTMASK:
    return self - 1;
  case Mod::SR_LEMASK:
    return self | (self - 1);
  case Mod::SR_GTMASK:
    return ~(self | (self - 1));
  case Mod::SR_GEMASK:
    return ~(self - 1);
  case Mod::SR_SWINHI:
    return sharedWindow >> 32;
  case Mod::SR_LWINHI:
    return localWindow >> 32;
  case Mod::SR_LWINLO:
    return uint32_t(localWindow);
  case Mod::SR_LWINSZ:
  case Mod::SR_SWINSZ:
    return 1 << windowBits;
  case Mod::SR_SMEMSZ:
    return block.shared.size() - e.grid.target.firstSharedAddress +
           Multiprocessor::reservedSharedBytes;
  case Mod::SR_LMEMHIOFF:
    return stackTop - e.warp.stackBytes;
  case Mod::SR_CGACTAID:
    return block.rank;
  case Mod::SR_CLOCKLO:
  case Mod::SR_GLOBALTIMERLO:
    return e.grid.numSteps;
  case Mod::SR_CLOCKHI:
  case Mod::SR_GLOBALTIMERHI:
    return e.grid.numSteps >> 32;
  default:
    return 0;
  }
}

static void readSpecialRegister(Execution &e) {
  Mod name = e.get(Field::SpecialRegister);
  e.writeWide(mapLanes<uint64_t>(
      [&](unsigned lane) { return getSpecialRegister(e, name, lane); }));
}

//===----------------------------------------------------------------------===//
// Exchanges between lanes
//===----------------------------------------------------------------------===//

/// Lanes that a WARPSYNC has gathered may leave the others out.
static void requireGathered(Execution &e, LaneMask needed) {
  if (!e.warp.paths.getCurrent().isSynchronized)
    e.requireConverged(needed);
}

static DoubleWords readOwnOffer(Execution &e) {
  if (e.instruction.opcode != Opcode::VOTE &&
      e.instruction.opcode != Opcode::VOTEU)
    return e.readWide(0);
  return mapLanes<uint64_t>(
      [&](unsigned lane) { return contains(e.test(0), lane); });
}

bool sim::waitsForPartners(Execution &e) {
  Path &path = e.warp.paths.getCurrent();
  LaneMask members = path.awaited & e.warp.paths.getLiveLanes();
  if (!path.isCollective || path.exchanging || !(members & ~path.lanes) ||
      !llvm::is_contained({Opcode::SHFL, Opcode::VOTE, Opcode::VOTEU,
                           Opcode::MATCH, Opcode::REDUX},
                          e.instruction.opcode))
    return false;
  DoubleWords values = readOwnOffer(e);
  for (unsigned lane : EachLane{e.lanes})
    e.warp.offers[lane] = values[lane];
  path.exchanging = members;
  e.warp.paths.split(path.lanes).wait = Path::Wait::WarpSync;
  return true;
}

/// The lanes that take part in an exchange, and the first source of each.
static std::pair<LaneMask, DoubleWords> getOffers(Execution &e) {
  Path &path = e.warp.paths.getCurrent();
  if (LaneMask members = std::exchange(path.exchanging, 0))
    return {members, e.warp.offers};
  return {e.lanes, readOwnOffer(e)};
}

static void shuffle(Execution &e) {
  auto [members, value] = getOffers(e);
  Words offsets = e.read(1), bounds = e.read(2);
  Words result = getPoison(e.instruction.dests[0].value);
  Mod mode = e.get(Field::Mode);
  LaneMask inRange = 0, sources = 0;
  for (unsigned lane : EachLane{e.lanes}) {
    int offset = offsets[lane] % warpSize,
        segment = (bounds[lane] >> 8) % warpSize;
    int start = lane & segment,
        limit = start | (bounds[lane] % warpSize & ~segment);
    int source = mode == Mod::UP     ? int(lane) - offset
                 : mode == Mod::DOWN ? int(lane) + offset
                 : mode == Mod::BFLY ? int(lane) ^ offset
                                     : start | (offset & ~segment);
    if (mode == Mod::UP ? source >= limit : source <= limit)
      inRange |= LaneMask(1) << lane;
    else
      source = lane;
    sources |= LaneMask(1) << source;
    if (contains(members, source))
      result[lane] = value[source];
  }
  requireGathered(e, sources);
  e.write(result);
  e.writePredicate(inRange, 1);
}

/// Whether a vote on a constant tells the program which lanes are here, now or
/// before they can change.
static bool readsActiveLanes(Execution &e) {
  for (uint64_t at = e.address; const Step *step = e.grid.module.fetch(at);
       at += sass::wordBytes) {
    const sass::Instruction &next = step->instruction;
    if (llvm::is_contained({Opcode::VOTE, Opcode::VOTEU}, next.opcode) &&
        !next.sources[0].isRegister())
      return true;
    if (next.getInfo().pipe == sass::Pipe::Branch &&
        next.opcode != Opcode::BSSY)
      break;
  }
  return false;
}

static void vote(Execution &e) {
  Path &path = e.warp.paths.getCurrent();
  if (!path.isSynchronized && path.lanes != e.warp.paths.getLiveLanes())
    path.isSynchronized = readsActiveLanes(e);
  if (e.instruction.opcode == Opcode::VOTE)
    requireGathered(e, allLanes);
  auto [members, value] = getOffers(e);
  LaneMask ayes =
      members & findLanes([&](unsigned lane) { return value[lane]; });
  bool all = ayes == members, any = ayes;
  bool holds = e.has(Mod::ALL) ? all : e.has(Mod::ANY) ? any : all || !any;
  e.write(broadcast(ayes));
  e.writePredicate(holds ? allLanes : 0, 1);
}

static void match(Execution &e) {
  auto [members, value] = getOffers(e);
  Words peers = mapLanes([&](unsigned lane) {
    return members & findLanes([&](unsigned other) {
             return value[other] == value[lane];
           });
  });
  bool allAgree = peers[getFirstLane(members)] == members;
  e.write(e.has(Mod::ALL) && !allAgree ? Words{} : peers);
  e.writePredicate(allAgree ? allLanes : 0, 1);
}

static void reduceLanes(Execution &e) {
  auto [members, value] = getOffers(e);
  Mod operation = e.has(Mod::SUM) ? Mod::ADD : e.get(Field::Operation);
  uint32_t result = value[getFirstLane(members)];
  for (unsigned lane : EachLane{members & (members - 1)})
    reduce(operation, e.get(Field::Type), reinterpret_cast<uint8_t *>(&result),
           reinterpret_cast<uint8_t *>(&value[lane]));
  e.write(broadcast(result));
}

static void elect(Execution &e) {
  LaneMask candidates = e.lanes & e.test(1);
  if (!e.getSource(0).isNone() && !e.getSource(0).isZero())
    candidates &= e.read(0)[0];
  e.writePredicate(candidates & -candidates);
  e.write(broadcast<uint32_t>(getFirstLane(candidates)), 1);
}

static void copyToUniform(Execution &e) {
  Words value = e.read(0);
  uint32_t chosen = value[getFirstLane(e.lanes)];
  LaneMask differs =
      findLanes([&](unsigned lane) { return value[lane] != chosen; });
  if (e.has(Mod::OR))
    differs |= e.test(e.instruction.dests[1]);
  e.write(value);
  e.writePredicate(differs, 1);
}

//===----------------------------------------------------------------------===//
// CTA and cluster barriers
//===----------------------------------------------------------------------===//

static void arriveAtBarrier(Execution &e) {
  Warp &warp = e.warp;
  unsigned lane = getFirstLane(e.lanes);
  uint32_t operand = e.read(0)[lane], number = operand % Block::numBarriers;
  uint32_t count = e.getSource(1).isNone() ? operand >> 16 : e.read(1)[lane];
  if (number >= e.grid.launch.kernel->numBarriers)
    return e.fail(llvm::formatv("CTA barrier {0} is past the {1} declared",
                                number, e.grid.launch.kernel->numBarriers));
  if (count % warpSize)
    return e.fail("a CTA barrier's count is no multiple of the warp size");

  Block::Barrier &barrier = warp.block.barriers[number];
  if (e.instruction.opcode == Opcode::BAR_RED) {
    warp.barrierReduction = e.get(Field::Operation);
    barrier.vote.numFor += std::popcount(e.lanes & e.test(2));
    barrier.vote.numAgainst += std::popcount(e.lanes & ~e.test(2));
  }
  // A barrier counts warps. Only a collective one gathers a warp's paths first.
  if (!warp.paths.getCurrent().isCollective)
    e.requireConverged();
  warp.paths.split(e.lanes).wait = Path::Wait::CTABarrier;
  if (e.pathLanes != warp.paths.getLiveLanes() &&
      warp.paths.getWaitingLanes(Path::Wait::CTABarrier) !=
          warp.paths.getLiveLanes())
    return;
  if (e.has(Mod::ARV))
    warp.paths.release(Path::Wait::CTABarrier);
  else
    barrier.waiting.push_back(&warp);
  ++barrier.arrived;
  barrier.expected = count / warpSize;
  warp.block.updateBarriers();
}

static void readBarrierResult(Execution &e) {
  auto [numFor, numAgainst] = e.warp.barrierVote;
  bool holds = e.warp.barrierReduction == Mod::AND ? !numAgainst : numFor;
  e.write(broadcast(numFor));
  e.writePredicate(holds ? allLanes : 0, 1);
}

/// The steps of a cluster barrier keep the distances that ptxas leaves: with
/// less, an H100 was seen to lose writes.
static void paceClusterBarrier(Execution &e, unsigned cyclesToNext) {
  uint64_t cycle = e.warp.hazards.getLastIssueCycle();
  if (cycle < std::exchange(e.warp.clusterBarrierCycle, cycle + cyclesToNext))
    e.fail("the steps of a cluster barrier are too close together");
}

static void arriveAtClusterBarrier(Execution &e) {
  paceClusterBarrier(e, 6);
  e.requireConverged();
  Cluster &cluster = e.warp.block.cluster;
  if (e.warp.clusterPhase++ != cluster.phase)
    return e.fail("the warp arrives twice at the cluster barrier");
  cluster.updateBarrier();
}

static void waitAtClusterBarrier(Execution &e) {
  paceClusterBarrier(e, 0);
  if (e.warp.clusterPhase != e.warp.block.cluster.phase)
    e.warp.paths.split(e.lanes).wait = Path::Wait::ClusterBarrier;
}

static void setRegisterCount(Execution &e) {
  e.requireConverged();
  Warp &warp = e.warp;
  unsigned count = e.getImmediate(0);
  if (!e.grid.launch.kernel->changesRegisterCount || count > maxRegisters)
    return e.fail("the kernel cannot have this register count");
  if (e.has(Mod::DEALLOC) ? count > warp.numRegisters
                          : count < warp.numRegisters)
    return e.fail("the register count changes in the wrong direction");
  bool fits = warp.block.freeRegisters + warp.numRegisters >= count;
  e.writePredicate(fits ? allLanes : 0);
  if (!fits)
    return;
  warp.block.freeRegisters += warp.numRegisters - count;
  for (unsigned number = count; number < warp.numRegisters; ++number)
    warp.registers[number] = getPoison(number);
  warp.numRegisters = count;
}

Semantics sim::findWarpSemantics(Opcode opcode) {
  switch (opcode) {
  case Opcode::S2R:
  case Opcode::CS2R:
    return readSpecialRegister;
  case Opcode::SHFL:
    return shuffle;
  case Opcode::VOTE:
  case Opcode::VOTEU:
    return vote;
  case Opcode::MATCH:
    return match;
  case Opcode::REDUX:
    return reduceLanes;
  case Opcode::ELECT:
    return elect;
  case Opcode::R2UR:
    return copyToUniform;
  case Opcode::BAR:
  case Opcode::BAR_RED:
    return arriveAtBarrier;
  case Opcode::B2R:
    return readBarrierResult;
  case Opcode::CGAERRBAR:
    return [](Execution &e) {
      e.warp.clusterBarrierCycle = e.warp.hazards.getLastIssueCycle() + 8;
    };
  case Opcode::UCGABAR_ARV:
    return arriveAtClusterBarrier;
  case Opcode::UCGABAR_WAIT:
    return waitAtClusterBarrier;
  case Opcode::USETMAXREG:
    return setRegisterCount;
  default:
    return nullptr;
  }
}

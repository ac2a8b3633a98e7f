//===- Async.cpp - Asynchronous copies and mbarriers ----------------------===//
//
// LDGSTS destroys the old data at once and brings the new as late as it may. A
// bulk copy arrives at once. The layouts of an mbarrier and of a tensor map are
// read from the code that ptxas fills them with.
//
//===----------------------------------------------------------------------===//

#include "../Execution.h"

#include "llvm/Support/MathExtras.h"

using namespace ptxopt;
using namespace ptxopt::sim;

//===----------------------------------------------------------------------===//
// mbarriers
//===----------------------------------------------------------------------===//

namespace {

/// The two arrival counts are negated.
struct MBarrier {
  uint64_t reserved : 1;
  uint64_t expected : 20;
  uint64_t transactions : 21;
  uint64_t isLocked : 1;
  uint64_t pending : 20;
  uint64_t phase : 1;
};

} // namespace

/// Returns the state before.
static uint64_t updateBarrier(Execution &e, uint32_t address, unsigned lane,
                              uint32_t arrivals, int32_t transactions,
                              bool optsOut = false) {
  uint8_t *memory = e.accessCluster(address, sizeof(MBarrier), lane);
  uint64_t old = loadAs<uint64_t>(memory);
  auto barrier = std::bit_cast<MBarrier>(old);
  if (barrier.reserved)
    e.fail(lane, "the mbarrier has not been initialized");
  if (arrivals > -uint32_t(barrier.pending) % (1 << 20))
    e.fail(lane, "the mbarrier gets more arrivals than it expects");
  barrier.expected += optsOut ? arrivals : 0;
  barrier.pending += arrivals;
  barrier.transactions += transactions;
  if (barrier.pending == 0 && barrier.transactions == 0) {
    barrier.phase ^= 1;
    barrier.pending = barrier.expected;
  }
  storeAs(memory, barrier);
  e.grid.noteProgress();
  return old;
}

static void completeBytes(Execution &e, uint32_t barrier, unsigned lane,
                          uint32_t bytes) {
  updateBarrier(e, barrier, lane, 0, -int32_t(bytes));
}

static void arrive(Execution &e) {
  DoubleWords addresses = e.readAddress(Space::Shared), states = {};
  Words counts = e.read(3);
  Mod mode = e.get(Field::Mode);
  for (unsigned lane : EachLane{e.lanes}) {
    uint32_t count = counts[lane];
    uint32_t arrivals =
        mode == Mod::ART0 ? count : mode == Mod::A1TR || mode == Mod::A1T0;
    uint32_t transactions = mode == Mod::A1TR || mode == Mod::A0TR ? count
                            : mode == Mod::A0TX ? -count
                                                : mode == Mod::A0T1;
    states[lane] = updateBarrier(e, addresses[lane], lane, arrivals,
                                 transactions, e.has(Mod::OPTOUT));
  }
  // Lanes that share an mbarrier arrive together: each learns who they are, and
  // the counts from before the first.
  if (e.has(Mod::TMASK))
    states = mapLanes<uint64_t>([&](unsigned lane) {
      LaneMask peers = findLanes([&](unsigned other) {
        return other == lane || (contains(e.lanes, other) &&
                                 addresses[other] == addresses[lane]);
      });
      return llvm::Make_64(states[getFirstLane(peers)] >> 32, peers);
    });
  e.writeWide(states);
}

/// Without the mbarrier unit, the high word counts up to its top bit, which is
/// the phase, and then starts anew from the low word. Gives the old words.
static uint64_t arriveInMemory(Execution &e, uint8_t *memory) {
  constexpr uint32_t phaseBit = 1u << 31;
  auto old = loadAs<uint64_t>(memory);
  uint32_t count = llvm::Hi_32(old) + 1;
  if (!(count & ~phaseBit))
    count |= (llvm::Lo_32(old) + phaseBit / 2) & ~phaseBit;
  storeAs(memory + 4, count);
  e.grid.noteProgress();
  return old;
}

static void arriveInMemory(Execution &e) {
  Space space = e.instruction.getInfo().space;
  DoubleWords addresses = e.readAddress(space), states = {};
  for (unsigned lane : EachLane{e.lanes})
    states[lane] = arriveInMemory(e, e.access(space, addresses[lane], 8, lane));
  e.writeWide(states);
  e.writePredicate(allLanes, 1);
}

static void checkPhase(Execution &e) {
  DoubleWords addresses = e.readAddress(Space::Shared);
  Words phases = e.read(3);
  LaneMask hasPassed = 0;
  for (unsigned lane : EachLane{e.lanes}) {
    auto barrier = loadAs<MBarrier>(
        e.access(Space::Shared, addresses[lane], sizeof(MBarrier), lane));
    hasPassed |= LaneMask(barrier.phase != phases[lane] >> 31) << lane;
  }
  e.writePredicate(hasPassed);
  if (hasPassed != e.lanes)
    e.warp.paths.yield(/*letsWaitersGo=*/false);
}

static void exchangeBarrier(Execution &e) {
  unsigned lane = getFirstLane(e.lanes);
  uint8_t *memory = e.access(Space::Shared, e.readAddress(Space::Shared)[lane],
                             sizeof(MBarrier), lane);
  uint64_t old = loadAs<uint64_t>(memory);
  storeAs(memory, e.readWide(3)[lane]);
  e.writeWide(broadcast(old));
}

static void loadBarrier(Execution &e) {
  DoubleWords addresses = e.readAddress(Space::Shared), states = {};
  for (unsigned lane : EachLane{e.lanes})
    states[lane] = loadAs<uint64_t>(
        e.access(Space::Shared, addresses[lane], sizeof(MBarrier), lane));
  e.writeWide(states);
}

static void storeAndSignal(Execution &e) {
  DoubleWords addresses = e.readWide(0);
  uint32_t offset = e.read(1)[0] + e.getImmediate(2);
  bool reduces = e.instruction.opcode == Opcode::REDAS;
  Mod type = e.get(reduces ? Field::Type : Field::Size);
  unsigned size = getNumBytes(type);
  LaneBytes data = e.readBytes(3);
  for (unsigned lane : EachLane{e.lanes}) {
    reduce(reduces ? e.get(Field::Operation) : Mod::EXCH, type,
           e.accessCluster(addresses[lane] + offset, size, lane),
           data[lane].data());
    completeBytes(e, addresses[lane] >> 32, lane, size);
  }
}

//===----------------------------------------------------------------------===//
// Copies by each thread
//===----------------------------------------------------------------------===//

static void startCopy(Execution &e) {
  Words targets = e.read(0);
  bool isBased = e.instruction.opcode == Opcode::LDGSTS_BASED;
  DoubleWords sources =
      isBased ? e.readWide(3) : e.readAddress(Space::Global, 2);
  if (isBased) {
    for (uint64_t &source : sources)
      source += int32_t(e.getImmediate(4));
  }
  uint32_t offset = e.getImmediate(1) + (isBased ? e.read(2)[0] : 0);
  unsigned size = getNumBytes(e.get(Field::Size));
  LaneMask reads = e.test(isBased ? 5 : 6);
  bool fillsZeros = e.has(Mod::ZFILL);
  for (unsigned lane : EachLane{e.lanes}) {
    AsyncCopy copy = {
        e.access(Space::Shared, targets[lane] + offset, size, lane),
        {},
        uint8_t(size)};
    // With `.zfill`, the low bits of the address count the bytes to leave out.
    unsigned omitted = fillsZeros ? sources[lane] % size : 0;
    if (contains(reads, lane) && !omitted)
      std::copy_n(e.access(Space::Global, sources[lane], size, lane), size,
                  copy.bytes.begin());
    else if (contains(reads, lane))
      for (unsigned byte = 0; byte < size - omitted; ++byte)
        copy.bytes[byte] =
            *e.access(Space::Global, sources[lane] - omitted + byte, 1, lane);
    if (e.hasFailed())
      return;
    std::fill_n(copy.target, size, poisonByte);
    e.warp.copies.push_back(copy);
  }
}

static void commitCopies(Execution &e) {
  for (AsyncCopy &copy : llvm::reverse(e.warp.copies)) {
    if (copy.commit)
      break;
    copy.commit = e.warp.hazards.getLastTicket();
    copy.scoreboard = e.instruction.control.writeScoreboard;
  }
}

static void arriveAfterCopies(Execution &e) {
  e.warp.finishCopies(/*all=*/true);
  DoubleWords addresses = e.readAddress(Space::Shared);
  bool isTransaction = e.has(Mod::TRANSCNT);
  for (unsigned lane : EachLane{e.lanes})
    if (e.get(Field::Mode) == Mod::None)
      arriveInMemory(e, e.access(Space::Shared, addresses[lane], 8, lane));
    else
      updateBarrier(e, addresses[lane], lane, !isTransaction, -isTransaction);
}

//===----------------------------------------------------------------------===//
// Bulk copies
//===----------------------------------------------------------------------===//

/// Calls `copy(target, barrier)` for each CTA that gets the data.
template <typename Copy>
static void multicast(Execution &e, uint32_t target, uint32_t barrier,
                      uint16_t ranks, Copy copy) {
  if (!e.has(Mod::MULTICAST))
    return copy(target, barrier);
  constexpr uint32_t windowSize = 1 << windowBits;
  for (unsigned rank : EachLane{ranks})
    copy(rank * windowSize + target % windowSize,
         rank * windowSize + barrier % windowSize);
}

static void copyBulk(Execution &e) {
  constexpr unsigned unit = 16;
  unsigned lane = getFirstLane(e.lanes);
  uint64_t to = e.readWide(0)[0], from = e.readWide(1)[0];
  uint32_t sizeAndRanks = e.read(2)[0], size = uint16_t(sizeAndRanks) * unit;
  bool reduces = e.instruction.opcode == Opcode::UBLKRED;
  Mod operation = reduces ? e.get(Field::Operation) : Mod::EXCH;
  Mod type = reduces ? e.get(Field::Type) : Mod::B128;
  auto find = [&](Field window, uint64_t address) {
    return e.get(window) == Mod::S
               ? e.accessCluster(address, unit, lane)
               : e.access(Space::Global, address, unit, lane);
  };
  auto copyTo = [&](uint64_t address) {
    for (uint32_t offset = 0; offset < size; offset += unit) {
      uint8_t *target = find(Field::DestWindow, address + offset);
      uint8_t *source = find(Field::SourceWindow, from + offset);
      for (unsigned byte = 0; byte < unit && !e.hasFailed();
           byte += getNumBytes(type))
        reduce(operation, type, target + byte, source + byte);
    }
  };
  if (e.get(Field::DestWindow) == Mod::G)
    return copyTo(to);
  multicast(e, to, to >> 32, sizeAndRanks >> 16,
            [&](uint32_t target, uint32_t barrier) {
              copyTo(target);
              completeBytes(e, barrier, lane, size);
            });
}

namespace {

struct TensorMap {
  static constexpr unsigned maxRank = 5;

  explicit TensorMap(const uint8_t *bytes);

  uint64_t address;
  unsigned rank;
  Mod type;
  bool isInterleaved;
  unsigned swizzleSpan;
  bool fillsWithNaN;
  struct Axis {
    uint64_t size, stride;
    /// The elements of the box, and the distance between them.
    unsigned count, step;
  };
  std::array<Axis, maxRank> axes;
};

} // namespace

TensorMap::TensorMap(const uint8_t *bytes) : address(loadAs<uint64_t>(bytes)) {
  auto getField = [&](unsigned offset, unsigned start, unsigned bits) {
    return loadAs<uint32_t>(bytes + offset) >> start & llvm::maxUIntN(bits);
  };
  static constexpr std::array<Mod, 16> types = {
      Mod::U8,  Mod::U16, Mod::U32, Mod::S32,  Mod::U64, Mod::S64, Mod::F16,
      Mod::F32, Mod::F32, Mod::F64, Mod::BF16, Mod::F32, Mod::F32};
  rank = getField(0x8, 4, 3) + 1;
  type = types[getField(0x8, 7, 4)];
  isInterleaved = getField(0x8, 11, 2);
  swizzleSpan = 16 << getField(0x8, 13, 2);
  fillsWithNaN = getField(0x8, 15, 1);
  for (auto [index, axis] : llvm::enumerate(axes)) {
    axis.size = getField(0x20 + 4 * index, 0, 32) + 1;
    axis.stride = index == 0 ? getNumBytes(type)
                             : (getField(0x1c, 4 * (index - 1), 4) << 32 |
                                getField(0x8 + 4 * index, 0, 32)) *
                                   16;
    axis.step = index == 0 ? 1 : getField(0x34, 3 * index, 3) + 1;
    axis.count = llvm::divideCeil(bytes[0x37 + index] + 1, axis.step);
  }
}

/// Calls `visit(offset, global)` for each element of the box whose coordinates
/// start at `firstWord`; `global` is null outside the tensor. Returns the
/// bytes.
template <typename Visit>
static uint32_t forEachElement(Execution &e, const TensorMap &map,
                               unsigned firstWord, Visit visit) {
  std::array<int32_t, TensorMap::maxRank> origin;
  uint64_t count = 1;
  for (unsigned axis = 0; axis < map.rank; ++axis) {
    origin[axis] = e.read(0, firstWord + axis)[0];
    count *= map.axes[axis].count;
  }
  unsigned size = getNumBytes(map.type);
  for (uint64_t element = 0; element < count && !e.hasFailed(); ++element) {
    uint64_t address = map.address, rest = element;
    bool isInside = true;
    for (auto [index, axis] :
         llvm::enumerate(llvm::ArrayRef(map.axes).take_front(map.rank))) {
      uint64_t position =
          origin[index] + int64_t(rest % axis.count * axis.step);
      rest /= axis.count;
      isInside &= position < axis.size;
      address += position * axis.stride;
    }
    visit(element * size, isInside ? e.access(Space::Global, address, size,
                                              getFirstLane(e.lanes))
                                   : nullptr);
  }
  return count * size;
}

static void copyTensor(Execution &e) {
  unsigned lane = getFirstLane(e.lanes);
  TensorMap map(e.access(Space::Generic, e.readWide(1)[0], 64, lane));
  bool loads = e.instruction.opcode == Opcode::UTMALDG;
  unsigned firstWord = loads ? 2 : 1, size = getNumBytes(map.type);
  if (e.has(Mod::IM2COL) || map.isInterleaved)
    return e.fail("the simulator copies only plain tiles");
  if (firstWord + map.rank != e.instruction.getSourceWidth(0))
    return e.fail("the tensor map has another rank");
  uint32_t tile = e.read(0)[0];
  if (tile % 128)
    return e.fail("the tile in shared memory is misaligned");
  auto findShared = [&](uint32_t address) {
    return e.accessCluster(swizzle(address, map.swizzleSpan), size, lane);
  };

  if (!loads) {
    Mod operation = e.instruction.opcode == Opcode::UTMAREDG
                        ? e.get(Field::Operation)
                        : Mod::EXCH;
    forEachElement(e, map, firstWord, [&](uint32_t offset, uint8_t *global) {
      if (global)
        reduce(operation, map.type, global, findShared(tile + offset));
    });
    return;
  }
  multicast(e, tile, e.read(0, 1)[0], e.read(2)[0] >> 16,
            [&](uint32_t target, uint32_t barrier) {
              uint32_t bytes = forEachElement(
                  e, map, firstWord, [&](uint32_t offset, uint8_t *global) {
                    uint64_t filler =
                        map.fillsWithNaN
                            ? outOfBoundsNaN * 0x0001'0001'0001'0001
                            : 0;
                    std::memmove(findShared(target + offset),
                                 global ? global : static_cast<void *>(&filler),
                                 size);
                  });
              completeBytes(e, barrier, lane, bytes);
            });
}

Semantics sim::findAsyncSemantics(Opcode opcode) {
  switch (opcode) {
  case Opcode::SYNCS_ARRIVE:
    return arrive;
  case Opcode::SYNCS_PHASECHK:
    return checkPhase;
  case Opcode::SYNCS_LD:
    return loadBarrier;
  case Opcode::SYNCS_EXCH:
    return exchangeBarrier;
  case Opcode::STAS:
  case Opcode::REDAS:
    return storeAndSignal;
  case Opcode::LDGSTS:
  case Opcode::LDGSTS_BASED:
    return startCopy;
  case Opcode::LDGDEPBAR:
    return commitCopies;
  case Opcode::ATOMS_ARRIVE:
  case Opcode::ATOM_ARRIVE:
    return arriveInMemory;
  case Opcode::ARRIVES:
    return arriveAfterCopies;
  case Opcode::UBLKCP:
  case Opcode::UBLKRED:
    return copyBulk;
  case Opcode::UTMALDG:
  case Opcode::UTMASTG:
  case Opcode::UTMAREDG:
    return copyTensor;
  case Opcode::SYNCS_CCTL:
  case Opcode::UTMAPF:
  case Opcode::UTMACCTL:
  case Opcode::UBLKPF:
  case Opcode::UTMACMDFLUSH:
    return doNothing;
  default:
    return nullptr;
  }
}

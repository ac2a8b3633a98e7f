//===- Memory.cpp - Loads, stores, atomics and fences ---------------------===//
//
// Every access takes effect at once and for all threads, so fences do nothing.
//
//===----------------------------------------------------------------------===//

#include "../Execution.h"

#include "llvm/Support/MathExtras.h"

using namespace ptxopt;
using namespace ptxopt::sim;

static Space getSpace(Execution &e) { return e.instruction.getInfo().space; }
static unsigned getLastSlot(Execution &e) {
  return e.instruction.getSources().size() - 1;
}

/// For a generic address in the shared window.
static bool isOwnShared(Execution &e, uint64_t address) {
  return (address - getSharedWindow(e.grid.target)) >> windowBits ==
         e.warp.block.rank;
}

static void load(Execution &e) {
  Space space = getSpace(e);
  DoubleWords addresses = e.readAddress(space);
  e.writeLoaded(e.get(Field::Size), [&](unsigned lane, unsigned size) {
    return e.access(space, addresses[lane], size, lane);
  });
}

/// There is one GPU, so nothing to combine its value with.
static void loadMulticast(Execution &e) {
  DoubleWords addresses = e.readAddress(Space::Global);
  e.writeLoaded(e.get(Field::Type), [&](unsigned lane, unsigned size) {
    return e.access(Space::Global, addresses[lane], size, lane);
  });
}

static void loadConstant(Execution &e) {
  const Operand &constant = e.getSource(0);
  Words index = e.read(1);
  e.writeLoaded(e.get(Field::Size), [&](unsigned lane, unsigned size) {
    return e.accessConstant(constant.bank, constant.value + index[lane], size,
                            lane);
  });
}

static void store(Execution &e) {
  Space space = getSpace(e);
  DoubleWords addresses = e.readAddress(space);
  LaneBytes data = e.readBytes(getLastSlot(e));
  unsigned size = getNumBytes(e.get(Field::Size));
  for (unsigned lane : EachLane{e.lanes}) {
    uint8_t *memory = e.access(space, addresses[lane], size, lane);
    if (space != Space::Local && std::memcmp(memory, data[lane].data(), size))
      e.grid.noteProgress();
    std::memcpy(memory, data[lane].data(), size);
  }
}

static void querySpace(Execution &e) {
  DoubleWords addresses = e.readWide(0), base = e.readWide(2);
  Mod window = e.get(Field::Window);
  LaneMask holds = findLanes([&](unsigned lane) {
    uint64_t address =
        addresses[lane] + base[lane] + int32_t(e.getImmediate(1));
    if (isSharedAddress(address))
      return window == Mod::D || (window == Mod::S && isOwnShared(e, address));
    return window == (isLocalAddress(address) ? Mod::L : Mod::G);
  });
  e.writePredicate(holds);
  e.write(mapLanes([&](unsigned lane) { return -contains(holds, lane); }), 1);
}

//===----------------------------------------------------------------------===//
// Atomics
//===----------------------------------------------------------------------===//

template <typename T>
static void reduceInteger(Mod operation, uint8_t *memory,
                          const uint8_t *operand) {
  T old = loadAs<T>(memory), value = loadAs<T>(operand);
  auto getResult = [&]() -> T {
    switch (operation) {
    case Mod::ADD:
      return uint64_t(old) + uint64_t(value);
    case Mod::MIN:
      return std::min(old, value);
    case Mod::MAX:
      return std::max(old, value);
    case Mod::INC:
      return old >= value ? 0 : old + 1;
    case Mod::DEC:
      return old == 0 || old > value ? value : uint64_t(old) - 1;
    case Mod::AND:
      return old & value;
    case Mod::OR:
      return old | value;
    default:
      return old ^ value;
    }
  };
  storeAs(memory, getResult());
}

static uint32_t reduceFloat(Mod operation, FloatFormat format, uint32_t old,
                            uint32_t value) {
  auto flush = [&](uint32_t bits) {
    return format == f32 ? f32.flush(bits) : bits;
  };
  double a = widen(flush(old), format), b = widen(flush(value), format);
  if (operation == Mod::ADD)
    return flush(narrow(a + b, format));
  bool takesA = std::isnan(b) ||
                (!std::isnan(a) && isBelow(a, b) == (operation == Mod::MIN));
  return narrow(takesA ? a : b, format);
}

void sim::reduce(Mod operation, Mod type, uint8_t *memory,
                 const uint8_t *operand) {
  unsigned size = getNumBytes(type);
  if (operation == Mod::EXCH) {
    std::memcpy(memory, operand, size);
    return;
  }
  switch (type) {
  case Mod::U32:
    return reduceInteger<uint32_t>(operation, memory, operand);
  case Mod::S32:
    return reduceInteger<int32_t>(operation, memory, operand);
  case Mod::U64:
    return reduceInteger<uint64_t>(operation, memory, operand);
  case Mod::S64:
    return reduceInteger<int64_t>(operation, memory, operand);
  case Mod::F32_NOFTZ:
  case Mod::F32x2_NOFTZ:
  case Mod::F32x4_NOFTZ:
    for (unsigned at = 0; at < size; at += 4)
      storeAs<uint32_t>(memory + at, narrow(double(loadAs<float>(memory + at)) +
                                                loadAs<float>(operand + at),
                                            f32));
    return;
  case Mod::F64: {
    double old = loadAs<double>(memory), value = loadAs<double>(operand);
    return storeAs(memory, propagateNaN(old + value, {value, old}));
  }
  default:
    break;
  }
  FloatFormat format = getFloatFormat(type);
  unsigned step = format.getWidth() / 8;
  for (unsigned offset = 0; offset < size; offset += step) {
    uint32_t old = 0, value = 0;
    std::memcpy(&old, memory + offset, step);
    std::memcpy(&value, operand + offset, step);
    uint32_t result = reduceFloat(operation, format, old, value);
    std::memcpy(memory + offset, &result, step);
  }
}

/// The lanes of a generic atomic whose memory has no such operation.
static LaneMask findRefusedLanes(Execution &e, const DoubleWords &addresses) {
  if (getSpace(e) != Space::Generic || e.instruction.opcode == Opcode::ATOM_CAS)
    return 0;
  bool sharedCan = e.has(Mod::U32) || e.has(Mod::S32) || e.has(Mod::EXCH);
  return e.lanes & findLanes([&](unsigned lane) {
           uint64_t address = addresses[lane];
           return isLocalAddress(address) ||
                  (!sharedCan && isSharedAddress(address) &&
                   isOwnShared(e, address));
         });
}

/// Calls `update(lane, memory)` lane by lane, and gives the old values.
template <typename Update>
static void runAtomic(Execution &e, Update update) {
  Space space = getSpace(e);
  DoubleWords addresses = e.readAddress(space);
  LaneMask refused = findRefusedLanes(e, addresses);
  if (refused && !e.instruction.dests[1].isRegister())
    return e.fail(getFirstLane(refused),
                  "the memory at this generic address cannot do this atomic");
  std::array<uint8_t, 16> old;
  e.writeLoaded(e.get(Field::Type), [&](unsigned lane, unsigned size) {
    old.fill(poisonByte);
    if (contains(refused, lane))
      return old.data();
    uint8_t *memory = e.access(space, addresses[lane], size, lane);
    std::memcpy(old.data(), memory, size);
    update(lane, memory);
    if (std::memcmp(old.data(), memory, size))
      e.grid.noteProgress();
    return old.data();
  });
  e.writePredicate(~refused, 1);
}

static void atomic(Execution &e) {
  LaneBytes data = e.readBytes(getLastSlot(e));
  Mod operation = e.get(Field::Operation), type = e.get(Field::Type);
  runAtomic(e, [&](unsigned lane, uint8_t *memory) {
    reduce(operation, type, memory, data[lane].data());
  });
}

static void increment(Execution &e) {
  runAtomic(e, [](unsigned, uint8_t *memory) {
    storeAs(memory, loadAs<uint32_t>(memory) + 1);
  });
}

static void compareAndSwap(Execution &e) {
  LaneBytes expected = e.readBytes(getLastSlot(e) - 1),
            data = e.readBytes(getLastSlot(e));
  unsigned size = getNumBytes(e.get(Field::Type));
  DoubleWords stored = {};
  runAtomic(e, [&](unsigned lane, uint8_t *memory) {
    stored[lane] = !std::memcmp(memory, expected[lane].data(), size);
    if (stored[lane])
      std::memcpy(memory, data[lane].data(), size);
  });
  if (e.get(Field::Mode) != Mod::None)
    e.writeWide(stored);
}

Semantics sim::findMemorySemantics(Opcode opcode) {
  switch (opcode) {
  case Opcode::LDG:
  case Opcode::LD:
  case Opcode::LDS:
  case Opcode::LDL:
    return load;
  case Opcode::STG:
  case Opcode::ST:
  case Opcode::STS:
  case Opcode::STL:
    return store;
  case Opcode::LDGMC:
  case Opcode::LDGMC_FLOAT:
    return loadMulticast;
  case Opcode::LDC:
    return loadConstant;
  case Opcode::QSPC:
    return querySpace;
  case Opcode::ATOMG:
  case Opcode::ATOMG_FLOAT:
  case Opcode::REDG:
  case Opcode::REDG_FLOAT:
  case Opcode::ATOM:
  case Opcode::ATOM_FLOAT:
  case Opcode::ATOMS:
    return atomic;
  case Opcode::ATOMG_CAS:
  case Opcode::ATOM_CAS:
  case Opcode::ATOMS_CAS:
    return compareAndSwap;
  case Opcode::ATOMS_POPC:
    return increment;
  case Opcode::MEMBAR:
  case Opcode::ERRBAR:
  case Opcode::FENCE:
  case Opcode::CCTL_IVALL:
  case Opcode::CCTL:
    return doNothing;
  default:
    return nullptr;
  }
}

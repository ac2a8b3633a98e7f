//===- Execution.cpp - One instruction on one path of a warp --------------===//

#include "Execution.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/Support/FormatVariadic.h"

using namespace ptxopt;
using namespace ptxopt::sim;
using sass::RegisterFile;

static Opcode getVectorTwin(Opcode opcode) {
  for (const sass::InstructionInfo &row : sass::instructionTable)
    if (row.uniformTwin == opcode)
      return row.opcode;
  return opcode;
}

Step::Step(const sass::Instruction &instruction, uint64_t functionAddress,
           const TargetInfo &target)
    : instruction(instruction), functionAddress(functionAddress),
      timing(instruction, target) {
  Opcode opcode = getVectorTwin(instruction.opcode);
  for (auto *find :
       {findIntegerSemantics, findFloatSemantics, findConversionSemantics,
        findMemorySemantics, findWarpSemantics, findControlSemantics,
        findTensorSemantics, findAsyncSemantics, findTextureSemantics})
    if (!semantics)
      semantics = find(opcode);
}

Execution::Execution(Grid &grid, Warp &warp, const Step &step, uint64_t address)
    : grid(grid), warp(warp), step(step), instruction(step.instruction),
      address(address), pathLanes(warp.paths.getCurrent().lanes),
      lanes(pathLanes & test(instruction.guard)) {}

Rounding Execution::getRounding() const {
  switch (get(Field::Rounding)) {
  case Mod::RZ:
  case Mod::TRUNC:
    return Rounding::Zero;
  case Mod::RM:
  case Mod::FLOOR:
    return Rounding::Down;
  case Mod::RP:
  case Mod::CEIL:
    return Rounding::Up;
  default:
    return Rounding::Nearest;
  }
}

void Execution::requireConverged(LaneMask needed) {
  if (LaneMask missing = needed & warp.paths.getLiveLanes() & ~pathLanes)
    fail(llvm::formatv("the warp has not converged: lanes {0:x8} are elsewhere",
                       missing));
}

//===----------------------------------------------------------------------===//
// Registers
//===----------------------------------------------------------------------===//

Words Execution::read(unsigned slot, unsigned word) {
  const Operand &source = getSource(slot);
  if (source.isRegister() && source.file == RegisterFile::General)
    return warp.registers[source.value + word];
  uint32_t value = 0;
  if (source.isRegister())
    value = warp.uniformRegisters[source.value + word];
  else if (source.isImmediate() && word == 0)
    value = source.value;
  else if (source.isConstant())
    value = loadAs<uint32_t>(accessConstant(
        source.bank, source.value + 4 * word, 4, getFirstLane(lanes)));
  return broadcast(value);
}

DoubleWords Execution::readWide(unsigned slot) {
  Words low = read(slot);
  Words high = instruction.getSourceWidth(slot) > 1 ? read(slot, 1) : Words{};
  return mapLanes<uint64_t>(
      [&](unsigned lane) { return uint64_t(high[lane]) << 32 | low[lane]; });
}

Words Execution::readInteger(unsigned slot) {
  Words value = read(slot);
  bool negates = getSource(slot).has(Operand::Negate);
  if (!negates && !getSource(slot).has(Operand::Not))
    return value;
  return mapLanes([&](unsigned lane) { return ~value[lane] + negates; });
}

LaneMask Execution::test(const Operand &predicate) const {
  LaneMask value = allLanes;
  if (predicate.isRegister())
    value = predicate.file == RegisterFile::Predicate
                ? warp.predicates[predicate.value]
                : warp.uniformPredicates[predicate.value];
  return predicate.has(Operand::Not) ? ~value : value;
}

void Execution::noteUniformWrite(RegisterId id, bool changes) {
  Warp::Clobber &clobber = warp.clobbers[id.getIndex()];
  if (changes)
    clobber = {~pathLanes, address};
  else
    clobber.lanes &= ~pathLanes;
}

void Execution::write(const Words &value, unsigned slot, unsigned word) {
  const Operand &dest = instruction.dests[slot];
  if (!dest.isRegister())
    return;
  unsigned number = dest.value + word;
  if (dest.file == RegisterFile::Uniform) {
    uint32_t first = value[getFirstLane(lanes)];
    noteUniformWrite({dest.file, number},
                     std::exchange(warp.uniformRegisters[number], first) !=
                         first);
  } else if (lanes == allLanes) {
    warp.registers[number] = value;
  } else {
    for (unsigned lane : EachLane{lanes})
      warp.registers[number][lane] = value[lane];
  }
}

void Execution::writeWide(const DoubleWords &value, unsigned slot) {
  for (unsigned word = 0; word < instruction.dests[slot].getNumRegisters();
       ++word)
    write(mapLanes([&](unsigned lane) { return value[lane] >> 32 * word; }),
          slot, word);
}

void Execution::writePredicate(LaneMask value, const Operand &dest) {
  if (!dest.isRegister())
    return;
  if (dest.file == RegisterFile::Predicate) {
    LaneMask &predicate = warp.predicates[dest.value];
    predicate = (predicate & ~lanes) | (value & lanes);
    return;
  }
  value = contains(value, getFirstLane(lanes)) ? allLanes : 0;
  noteUniformWrite({dest.file, dest.value},
                   std::exchange(warp.uniformPredicates[dest.value], value) !=
                       value);
}

//===----------------------------------------------------------------------===//
// Memory
//===----------------------------------------------------------------------===//

DoubleWords Execution::readAddress(Space space, unsigned first) {
  DoubleWords index = readWide(first), base = readWide(first + 1);
  int64_t offset = int32_t(getImmediate(first + 2));
  Mod stride = get(Field::Stride);
  unsigned shift = stride == Mod::X4    ? 2
                   : stride == Mod::X8  ? 3
                   : stride == Mod::X16 ? 4
                                        : 0;
  bool isWindow = space == Space::Shared || space == Space::Local;
  uint64_t mask = isWindow ? UINT32_MAX : UINT64_MAX;
  return mapLanes<uint64_t>([&](unsigned lane) {
    return ((index[lane] << shift) + base[lane] + offset) & mask;
  });
}

/// `memory` is null if the bytes are out of bounds.
uint8_t *Execution::checkAccess(uint8_t *memory, llvm::StringRef space,
                                uint64_t address, unsigned size,
                                unsigned lane) {
  assert(llvm::isPowerOf2_32(size) && size <= scratch.size());
  if (memory && (address & (size - 1)) == 0)
    return memory;
  fail(lane, llvm::formatv("{0} access to {1} bytes of {2} memory at {3:x}",
                           memory ? "misaligned" : "out-of-bounds", size, space,
                           address));
  scratch = {};
  return scratch.data();
}

uint8_t *Execution::accessCluster(uint32_t address, unsigned size,
                                  unsigned lane) {
  uint32_t rank = address >> windowBits, offset = address % (1 << windowBits);
  std::deque<Block> &blocks = warp.block.cluster.blocks;
  uint8_t *memory = nullptr;
  if (rank < blocks.size()) {
    Block &block = rank == warp.block.rank ? warp.block : blocks[rank];
    if (offset >= grid.target.firstSharedAddress &&
        offset + size <= block.shared.size() && block.numLiveWarps)
      memory = &block.shared[offset];
  }
  return checkAccess(memory, "shared", address, size, lane);
}

uint8_t *Execution::access(Space space, uint64_t address, unsigned size,
                           unsigned lane) {
  if (space == Space::Generic) {
    if (isSharedAddress(address))
      return accessCluster(address - getSharedWindow(grid.target), size, lane);
    if (isLocalAddress(address))
      return access(Space::Local, address - localWindow, size, lane);
  }
  if (space == Space::Shared) {
    if (address >> windowBits != warp.block.rank)
      return checkAccess(nullptr, "shared", address, size, lane);
    return accessCluster(address, size, lane);
  }
  if (space != Space::Local)
    return checkAccess(grid.memory.find(address, size), "global", address, size,
                       lane);

  if (warp.stacks.empty())
    warp.stacks.assign(size_t(warpSize) * warp.stackBytes, poisonByte);
  uint64_t depth = stackTop - address;
  uint8_t *top = warp.stacks.data() + size_t(lane + 1) * warp.stackBytes;
  return checkAccess(depth >= size && depth <= warp.stackBytes ? top - depth
                                                               : nullptr,
                     "local", address, size, lane);
}

const uint8_t *Execution::accessConstant(unsigned bank, uint32_t offset,
                                         unsigned size, unsigned lane) {
  offset &= 0xffff;
  if (bank < grid.constantBanks.size() && offset % size == 0 &&
      offset + size <= grid.constantBanks[bank].size())
    return &grid.constantBanks[bank][offset];
  return checkAccess(offset % size ? scratch.data() : nullptr, "constant",
                     offset, size, lane);
}

LaneBytes Execution::readBytes(unsigned slot) {
  LaneBytes data;
  for (unsigned word = 0, width = instruction.getSourceWidth(slot);
       word < width; ++word) {
    Words value = read(slot, word);
    for (unsigned lane = 0; lane < warpSize; ++lane)
      storeAs(&data[lane][4 * word], value[lane]);
  }
  return data;
}

void Execution::writeLoaded(
    Mod type, llvm::function_ref<const uint8_t *(unsigned, unsigned)> find) {
  unsigned size = getNumBytes(type), width = std::max(size / 4, 1U);
  bool isSigned = isSignedType(type);
  std::array<Words, 4> result = {};
  for (unsigned lane : EachLane{lanes}) {
    const uint8_t *memory = find(lane, size);
    if (size == 1)
      result[0][lane] = isSigned ? loadAs<int8_t>(memory) : *memory;
    else if (size == 2)
      result[0][lane] =
          isSigned ? loadAs<int16_t>(memory) : loadAs<uint16_t>(memory);
    else
      for (unsigned word = 0; word < width; ++word)
        result[word][lane] = loadAs<uint32_t>(memory + 4 * word);
  }
  for (unsigned word = 0;
       word < std::min<unsigned>(width, instruction.dests[0].width); ++word)
    write(result[word], 0, word);
}

//===- Latency.cpp - How long instructions take ---------------------------===//
//
// The distances from a write to a read are the smallest that ptxas leaves, or,
// for pairs that it was not seen to make, those that Mesa documents for sm_80.
// `bench/latency` confirms them on a GPU and measures the expected latencies.
//
// No distance to a read is shorter than Mesa's, so one table serves every
// target. `PipelineInfo` says what a generation needs besides.
//
//===----------------------------------------------------------------------===//

#include "PtxOpt/Analysis/Latency.h"
#include "PtxOpt/Support/TargetInfo.h"

#include <algorithm>

using namespace ptxopt;
using namespace ptxopt::sass;

namespace {
using W = WriteTiming;
using R = ReadTiming;

template <unsigned Columns>
using DistanceTable = std::array<std::array<uint8_t, Columns>, numWriteTimings>;
} // namespace

// A row for each write and a column for each read, in the order of the enums.
// clang-format off
static constexpr DistanceTable<numReadTimings> dataDistances = {{
  //ALU FMA Fac AdH Hlf HfO F64 Ten Spe Mem Uni UMv Dis
  {  4,  5,  5,  3,  5,  5,  6,  7,  4,  5,  7,  7,  7}, // ALU
  {  5,  4,  4,  2,  5,  5,  6,  7,  4,  5,  7,  7,  7}, // FMA
  {  3,  4,  4,  4,  3,  3,  6,  7,  4,  5,  7,  7,  7}, // WideLow
  {  5,  4,  6,  4,  5,  5,  6,  7,  4,  5,  7,  7,  7}, // WideHigh
  {  5,  5,  5,  3,  4,  5,  6,  7,  4,  5,  7,  7,  7}, // Half
  {  5,  5,  5,  3,  5,  5,  6,  7,  4,  5,  7,  7,  7}, // HalfOther
  { 10, 10, 10,  8, 10, 10,  8, 11,  6,  7, 11, 11, 11}, // F64
  {  6,  6,  6,  4,  6,  6,  6,  7,  4,  5,  7,  7,  7}, // Pair
  { 16, 16, 16, 14, 16, 16, 16, 16, 14, 15, 16, 16, 16}, // ShortTensor
  { 24, 24, 24, 22, 24, 24, 24, 24, 22, 23, 24, 24, 24}, // Tensor
  { 25, 25, 25, 23, 25, 25, 25, 26, 23, 24, 26, 26, 26}, // DoubleTensor
  {  6,  6,  6,  6,  6,  6,  9,  9,  9,  9,  4,  7, 12}, // Uniform
  {  2,  2,  2,  2,  2,  2,  2,  2,  2,  2,  2,  2,  5}, // UniformMove
  { 13, 13, 13, 13, 13, 13, 13, 13, 13, 15, 13, 16, 16}, // ToUniform
  {  1,  1,  1,  1,  1,  1,  1,  1,  1,  1,  1,  1,  1}, // Late
}};
// clang-format on

/// Only the integer pipes forward predicates. Every other reader, like a guard,
/// takes them from the dispatch stage.
static constexpr unsigned getPredicateDistance(W first, R second) {
  bool intoALU = second == R::ALU;
  bool intoFMA = second == R::FMA || second == R::WideFactor ||
                 second == R::WideAddendHigh;
  switch (first) {
  case W::ALU:
    return intoALU ? 4 : intoFMA ? 5 : 13;
  case W::FMA:
  case W::WideLow:
  case W::WideHigh:
    return intoALU ? 5 : intoFMA ? 4 : 13;
  case W::Half:
  case W::HalfOther:
    return intoALU || intoFMA ? 5 : 13;
  case W::F64:
    return intoALU || intoFMA || second == R::F64 ? 6 : 14;
  case W::Uniform:
    return second == R::Uniform ? 4 : intoALU ? 6 : 11;
  case W::UniformMove:
    return second == R::Uniform || intoALU ? 2 : 6;
  case W::Late:
    return 1;
  default:
    return 15;
  }
}

static constexpr auto predicateDistances = [] {
  DistanceTable<numReadTimings> table = {};
  for (unsigned write = 0; write != numWriteTimings; ++write)
    for (unsigned read = 0; read != numReadTimings; ++read)
      table[write][read] = getPredicateDistance(W(write), R(read));
  return table;
}();

/// A second write may issue once no reader that waits for it can be too early
/// for the first, whose value stays in the lanes that a guard turns off.
static constexpr auto
deriveOverwrites(const DistanceTable<numReadTimings> &reads) {
  DistanceTable<numWriteTimings> table = {};
  for (unsigned first = 0; first != numWriteTimings; ++first)
    for (unsigned second = 0; second != numWriteTimings; ++second) {
      // These two are slow to forward, which says nothing of when they land.
      bool landsEarly = W(second) == W::HalfOther || W(second) == W::Pair;
      int distance = 1;
      for (unsigned read = 0; read != numReadTimings; ++read) {
        int own = reads[second][read];
        if (landsEarly)
          own = std::min<int>(own, reads[unsigned(W::Half)][read]);
        distance = std::max(distance, reads[first][read] - own);
      }
      table[first][second] = distance;
    }
  return table;
}
static constexpr auto dataOverwrites = deriveOverwrites(dataDistances);
static constexpr auto predicateOverwrites =
    deriveOverwrites(predicateDistances);

static bool isTensor(W timing) {
  return timing == W::ShortTensor || timing == W::Tensor;
}

unsigned ptxopt::sass::getDistance(RegisterFile file, W first, R second) {
  return (isPredicateFile(file)
              ? predicateDistances
              : dataDistances)[unsigned(first)][unsigned(second)];
}

unsigned ptxopt::sass::getDistance(RegisterFile file, W first, W second) {
  if (isTensor(first) && isTensor(second))
    return first == W::Tensor ? 16 : 8;
  if (isPredicateFile(file) && second == W::HalfOther && first != second &&
      first != W::Late)
    return 10;
  if (isPredicateFile(file) && second == W::UniformMove && first == W::Uniform)
    return 7;
  if (first == W::ToUniform && second == W::UniformMove)
    return 16;
  return (isPredicateFile(file)
              ? predicateOverwrites
              : dataOverwrites)[unsigned(first)][unsigned(second)];
}

unsigned ptxopt::sass::getDistance(RegisterFile file, R first, W second) {
  if (file == RegisterFile::General) {
    bool isSlowWrite = second == W::Late || isTensor(second);
    if (first == R::Tensor)
      return isSlowWrite ? 2 : maxOverwriteDistance;
    return isSlowWrite && first < R::Tensor ? 2 : 1;
  }
  if (second != W::UniformMove)
    return 1;
  return first == R::Uniform ? 3 : isPredicateFile(file) ? 2 : 1;
}

unsigned ptxopt::sass::getLongestDistance(RegisterFile file, W first) {
  return getDistance(file, first, R::Dispatch);
}

/// The MMAs that take half the time read a single register of B.
static bool isShortTensor(const Instruction &instruction) {
  return instruction.getSourceWidth(0) <= 2 &&
         instruction.getSourceWidth(1) == 1;
}

static bool isPlainHalf(const Instruction &instruction) {
  Opcode opcode = instruction.opcode;
  return (opcode == Opcode::HADD2 || opcode == Opcode::HMUL2 ||
          opcode == Opcode::HFMA2) &&
         !instruction.has(Mod::F32);
}

static bool isLateOn(const TargetInfo &target, const Instruction &instruction) {
  Pipe pipe = instruction.getInfo().pipe;
  if (pipe == Pipe::ToUniform)
    return target.pipeline.hasLateUniformCopies;
  return pipe == Pipe::F64 && target.pipeline.hasLateDoubles &&
         instruction.opcode != Opcode::HFMA2_MMA;
}

bool ptxopt::sass::writesLate(const Instruction &instruction,
                              const TargetInfo &target) {
  return instruction.getInfo().is(InstructionInfo::WritesLate) ||
         isLateOn(target, instruction);
}

bool ptxopt::sass::readsLate(const Instruction &instruction,
                             const TargetInfo &target) {
  return instruction.getInfo().is(InstructionInfo::ReadsLate) ||
         isLateOn(target, instruction);
}

/// As the row has it, whatever the target.
static W getUsualWriteTiming(const Instruction &instruction, unsigned word) {
  const InstructionInfo &info = instruction.getInfo();
  if (info.is(InstructionInfo::WritesLate))
    return W::Late;
  if (info.opcode == Opcode::CS2R || info.opcode == Opcode::LEPC)
    return W::Pair;
  // It takes longer than the rest of its pipe; this is the next slower row.
  if (info.opcode == Opcode::CLMAD)
    return W::ShortTensor;
  switch (info.pipe) {
  case Pipe::FMA:
  case Pipe::FMAHeavy:
    return W::FMA;
  case Pipe::FMAWide:
    return word == 0 && instruction.getDestWidth(0) == 2 ? W::WideLow
                                                         : W::WideHigh;
  case Pipe::Half:
    return isPlainHalf(instruction) ? W::Half : W::HalfOther;
  case Pipe::F64:
    return W::F64;
  case Pipe::Tensor:
    return isShortTensor(instruction) ? W::ShortTensor : W::Tensor;
  case Pipe::Warpgroup:
    return W::Late;
  case Pipe::Uniform:
    return W::Uniform;
  case Pipe::UniformMove:
    return W::UniformMove;
  case Pipe::ToUniform:
    return W::ToUniform;
  default:
    return W::ALU;
  }
}

W ptxopt::sass::getWriteTiming(const Instruction &instruction,
                               const TargetInfo &target, unsigned word) {
  if (instruction.opcode == Opcode::DMMA && target.pipeline.hasLateDoubles)
    return W::DoubleTensor;
  if (instruction.opcode == Opcode::R2UR && isLateOn(target, instruction))
    return W::Late;
  return getUsualWriteTiming(instruction, word);
}

R ptxopt::sass::getReadTiming(const Instruction &instruction, unsigned slot,
                              unsigned word) {
  const InstructionInfo &info = instruction.getInfo();
  const Operand &source = instruction.sources[slot];
  bool isGeneral = source.file == RegisterFile::General;
  if (info.is(InstructionInfo::Convergent) && isPredicateFile(source.file))
    return R::Dispatch;
  if (info.space == Space::Constant && !isGeneral)
    return R::Dispatch;
  switch (info.pipe) {
  case Pipe::None:
  case Pipe::ALU:
  case Pipe::ToUniform:
    return R::ALU;
  case Pipe::FMA:
  case Pipe::FMAHeavy:
    return R::FMA;
  case Pipe::FMAWide:
    return slot < 2 ? R::WideFactor : word == 0 ? R::FMA : R::WideAddendHigh;
  case Pipe::Half:
    return isPlainHalf(instruction) ? R::Half : R::HalfOther;
  case Pipe::F64:
    return R::F64;
  case Pipe::Tensor:
    return R::Tensor;
  case Pipe::Uniform:
    return R::Uniform;
  case Pipe::UniformMove:
    return R::UniformMove;
  case Pipe::Special:
    return R::Special;
  case Pipe::Memory:
    return isGeneral || readsInOrder(instruction) ? R::Memory : R::Dispatch;
  case Pipe::Warpgroup:
  case Pipe::Branch:
    return R::Dispatch;
  }
  return R::Dispatch;
}

bool ptxopt::sass::readsInOrder(const Instruction &instruction) {
  switch (instruction.opcode) {
  case Opcode::LD:
  case Opcode::LDG:
  case Opcode::LDL:
  case Opcode::LDS:
  case Opcode::LDSM:
  case Opcode::LDGSTS:
  case Opcode::LDGSTS_BASED:
  case Opcode::ST:
  case Opcode::STG:
  case Opcode::STL:
  case Opcode::STS:
  case Opcode::STSM:
  case Opcode::SHFL:
    return true;
  default:
    return false;
  }
}

unsigned ptxopt::sass::getExpectedLatency(const Instruction &instruction) {
  const InstructionInfo &info = instruction.getInfo();
  if (!info.is(InstructionInfo::WritesLate))
    return getDistance(RegisterFile::General,
                       getUsualWriteTiming(instruction, 1),
                       info.pipe == Pipe::F64 ? R::F64 : R::ALU);
  if (info.pipe == Pipe::Special)
    return 17;
  switch (info.space) {
  case Space::Generic:
  case Space::Global:
    return globalLatency;
  case Space::Local:
    return 32;
  case Space::Constant:
    return 28;
  default:
    return 27 + 2 * (info.dests.empty() ? 0 : instruction.getDestWidth(0));
  }
}

unsigned ptxopt::sass::getExpectedReadLatency(const Instruction &instruction) {
  return instruction.getInfo().pipe == Pipe::Special ? 8 : 14;
}

unsigned ptxopt::sass::getLatency(const Instruction &producer,
                                  RegisterFile file, R reader) {
  if (producer.getInfo().is(InstructionInfo::WritesLate))
    return getExpectedLatency(producer);
  return getDistance(file, getUsualWriteTiming(producer, 1), reader);
}

static unsigned getNumColumns(const Instruction &product) {
  return product.getDestWidth(0) *
         (product.get(Field::DestType) == Mod::F16 ? 4 : 2);
}

unsigned ptxopt::sass::getWarpgroupCycles(const Instruction &instruction) {
  if (instruction.getInfo().pipe != Pipe::Warpgroup ||
      instruction.getDests().empty())
    return 0;
  // A column takes half a cycle, but another warpgroup usually has a turn too.
  return std::max(getNumColumns(instruction), 64u);
}

bool ptxopt::sass::awaitsMMAs(const Instruction &instruction) {
  return instruction.opcode == Opcode::WARPGROUP_DEPBAR &&
         instruction.sources[0].value == 0;
}

static unsigned getWarpgroupInterval(const Instruction &instruction) {
  if (instruction.getDests().empty())
    return instruction.opcode == Opcode::WARPGROUP_ARRIVE ? 6 : 2;
  return std::max(getNumColumns(instruction) / 8, 8u) - 4;
}

unsigned ptxopt::sass::getIssueInterval(const Instruction &instruction) {
  const InstructionInfo &info = instruction.getInfo();
  switch (info.pipe) {
  case Pipe::None:
  case Pipe::FMA:
  case Pipe::UniformMove:
    return 1;
  case Pipe::FMAWide:
  case Pipe::Branch:
    return 4;
  case Pipe::Memory:
    return instruction.guard == Operand::truth(false) ? 1 : 4;
  case Pipe::Special:
    return 8;
  case Pipe::Tensor:
    if (info.is(InstructionInfo::WritesLate))
      return 16;
    return isShortTensor(instruction) ? 4 : 6;
  case Pipe::Warpgroup:
    return getWarpgroupInterval(instruction);
  default:
    return 2;
  }
}

unsigned ptxopt::sass::getMinimumStall(const Instruction &instruction) {
  const InstructionInfo &info = instruction.getInfo();
  switch (info.opcode) {
  case Opcode::BSSY:
    return 1;
  case Opcode::WARPGROUP_DEPBAR:
    return 2;
  case Opcode::DEPBAR:
    return 4;
  case Opcode::BAR:
  case Opcode::BAR_RED:
  case Opcode::MEMBAR:
  case Opcode::UCGABAR_ARV:
    return 6;
  // ptxas leaves 6 before an access, but 8 before a cluster barrier.
  case Opcode::CGAERRBAR:
    return 8;
  case Opcode::LEPC:
    return 7;
  case Opcode::CCTL:
    return instruction.has(Mod::PF2) ? 1 : 11;
  case Opcode::CCTL_IVALL:
    return 11;
  default:
    return info.is(InstructionInfo::Pseudo) ? 0
           : info.pipe == Pipe::Branch      ? 5
                                            : 1;
  }
}

/// The pipe whose turn it takes. Loads from a constant bank bypass the queue of
/// the other accesses.
static Pipe getUnit(const Instruction &instruction) {
  const InstructionInfo &info = instruction.getInfo();
  if (info.pipe == Pipe::Memory && info.space == Space::Constant)
    return Pipe::Special;
  return info.pipe;
}

static unsigned getIndex(Pipe pipe) {
  bool isHeavy = pipe == Pipe::FMAWide || pipe == Pipe::Half;
  return unsigned(isHeavy ? Pipe::FMAHeavy : pipe);
}

int PipeTracker::getFreeCycle(Pipe pipe) const {
  int cycle = freeCycles[getIndex(pipe)];
  return pipe == Pipe::FMA ? std::min(cycle, getFreeCycle(Pipe::FMAHeavy))
                           : cycle;
}

int PipeTracker::getFreeCycle(const Instruction &instruction) const {
  return getFreeCycle(getUnit(instruction));
}

void PipeTracker::issue(const Instruction &instruction, int cycle) {
  Pipe unit = getUnit(instruction);
  int &light = freeCycles[getIndex(Pipe::FMA)];
  if (unit == Pipe::FMA)
    (light <= cycle ? light : freeCycles[getIndex(Pipe::FMAHeavy)]) = cycle + 2;
  else if (unit != Pipe::None)
    freeCycles[getIndex(unit)] = cycle + getIssueInterval(instruction);
}

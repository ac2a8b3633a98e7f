//===- Timing.cpp - When registers are read and written -------------------===//
//
// Each latency is the shortest distance that ptxas was seen to leave.
//
//===----------------------------------------------------------------------===//

#include "Timing.h"

#include "llvm/ADT/STLExtras.h"

using namespace ptxopt;
using namespace ptxopt::sim;
using namespace ptxopt::sass;
using Row = InstructionInfo;

RegisterId::RegisterId(RegisterFile file, unsigned number) {
  static constexpr std::array<unsigned, 4> starts = {
      firstGeneral, 0, firstUniform, numPredicates};
  index = starts[unsigned(file)] + number;
}

std::string RegisterId::getName() const {
  RegisterFile file = isGeneral()     ? RegisterFile::General
                      : !isUniform()  ? RegisterFile::Predicate
                      : isPredicate() ? RegisterFile::UniformPredicate
                                      : RegisterFile::Uniform;
  static constexpr std::array prefixes = {"R", "P", "UR", "UP"};
  return prefixes[unsigned(file)] +
         std::to_string(index - RegisterId(file, 0).index);
}

unsigned sim::getLatency(Producer producer, Consumer consumer) {
  // clang-format off
  static constexpr uint8_t latencies[unsigned(Producer::Late) + 1][12] = {
      //                   ALU FMA Fac Add Hlf F64 Spc Mem MMA Uni UMv Dsp
      /*ALU*/              { 4,  5,  5,  3,  5,  6,  4,  5,  7,  0,  0,  0},
      /*FMA*/              { 5,  4,  4,  2,  5,  6,  4,  5,  7,  0,  0,  0},
      /*WideLow*/          { 3,  4,  4,  2,  3,  4,  2,  5,  7,  0,  0,  0},
      /*WideHigh*/         { 5,  4,  6,  2,  5,  6,  4,  5,  7,  0,  0,  0},
      /*Half*/             { 5,  5,  5,  3,  4,  6,  4,  5,  7,  0,  0,  0},
      /*F64*/              {10, 10, 10,  8, 10,  8,  6,  7, 11,  0,  0,  0},
      /*CarrylessProduct*/ {12, 12, 12, 10, 12, 10,  8,  9, 13,  0,  0,  0},
      /*TinyMMA*/          {13, 13, 13, 11, 13, 13, 11, 12, 13,  0,  0,  0},
      /*ShortMMA*/         {16, 16, 16, 14, 16, 16, 14, 15, 16,  0,  0,  0},
      /*LongMMA*/          {24, 24, 24, 22, 24, 24, 22, 23, 24,  0,  0,  0},
      /*Pair*/             { 6,  6,  6,  4,  6,  6,  4,  5,  7,  0,  0,  0},
      /*Uniform*/          { 6,  6,  6,  6,  6,  6,  9,  9,  9,  4,  7,  9},
      /*UniformMove*/      { 2,  2,  2,  2,  2,  2,  2,  2,  2,  2,  2,  2},
      /*ToUniform*/        {13, 13, 13, 13, 13, 13, 13, 13, 13, 13, 13, 13},
      /*ALUPredicate*/     { 4,  5,  5,  5,  5,  6, 13, 13, 13,  0, 13, 13},
      /*FMAPredicate*/     { 5,  4,  4,  4,  5,  6, 13, 13, 13,  0, 13, 13},
      /*HalfPredicate*/    { 5,  5,  5,  5,  4,  6, 13, 13, 13,  0, 13, 13},
      /*F64Predicate*/     { 6,  6,  6,  6,  6,  6, 14, 14, 14,  0, 14, 14},
      /*UniformPredicate*/ { 6,  6,  6,  6,  6,  6,  9,  9,  9,  4,  4, 11},
      /*VotePredicate*/    { 2,  2,  2,  2,  2,  2,  2,  2,  2,  1,  1,  5},
      /*CopyPredicate*/    { 8,  8,  8,  8,  8,  8, 13, 13, 13,  0, 13, 13},
      /*Late*/             {}};
  // clang-format on
  return latencies[unsigned(producer)][unsigned(consumer)];
}

/// When a result reaches its register, give or take a constant for each file.
static int getLanding(Producer producer) {
  switch (producer) {
  case Producer::F64:
  case Producer::Uniform:
    return 5;
  case Producer::CarrylessProduct:
    return 7;
  case Producer::TinyMMA:
    return 8;
  case Producer::ToUniform:
    return 9;
  case Producer::ShortMMA:
    return 11;
  case Producer::LongMMA:
    return 19;
  default:
    return 0;
  }
}

unsigned sim::getOverwriteLatency(Producer first, Producer second) {
  return std::max(getLanding(first) - getLanding(second), 0) + 1;
}

static Producer getPredicateProducer(Pipe pipe) {
  switch (pipe) {
  case Pipe::FMAWide:
    return Producer::FMAPredicate;
  case Pipe::Half:
    return Producer::HalfPredicate;
  case Pipe::F64:
    return Producer::F64Predicate;
  case Pipe::Uniform:
    return Producer::UniformPredicate;
  case Pipe::UniformMove:
    return Producer::VotePredicate;
  case Pipe::ToUniform:
    return Producer::CopyPredicate;
  default:
    return Producer::ALUPredicate;
  }
}

/// Whether it is late on this target, though not on all.
static bool isDecoupled(const Instruction &instruction,
                        const TargetInfo &target) {
  using enum Opcode;
  return target.kind == Generation::Ampere &&
         llvm::is_contained({DADD, DMUL, DFMA, DSETP, CLMAD, R2UR},
                            instruction.opcode);
}

static Producer getProducer(const Instruction &instruction, const Operand &dest,
                            unsigned word) {
  const Row &row = instruction.getInfo();
  if (row.is(Row::WritesLate) || row.pipe == Pipe::Warpgroup)
    return Producer::Late;
  if (isPredicateFile(dest.file))
    return getPredicateProducer(row.pipe);
  switch (row.pipe) {
  case Pipe::FMA:
  case Pipe::FMAHeavy:
    return Producer::FMA;
  case Pipe::FMAWide:
    return word + 1 < dest.width ? Producer::WideLow : Producer::WideHigh;
  case Pipe::Half:
    return Producer::Half;
  case Pipe::F64:
    return instruction.opcode == Opcode::CLMAD ? Producer::CarrylessProduct
                                               : Producer::F64;
  case Pipe::Tensor:
    return instruction.getSourceWidth(0) == 1   ? Producer::TinyMMA
           : instruction.getSourceWidth(0) == 2 ? Producer::ShortMMA
                                                : Producer::LongMMA;
  case Pipe::Uniform:
    return Producer::Uniform;
  case Pipe::ToUniform:
    return Producer::ToUniform;
  default:
    return dest.file == RegisterFile::Uniform ? Producer::UniformMove
           : dest.width > 1                   ? Producer::Pair
                                              : Producer::ALU;
  }
}

/// A generic atomic knows whether it can run as soon as it has its address.
static bool comesWithReads(const Instruction &instruction,
                           const Operand &dest) {
  const Row &row = instruction.getInfo();
  return row.space == Space::Generic && row.is(Row::Stores) &&
         dest.file == RegisterFile::Predicate && row.dests.size() > 1;
}

static Consumer getConsumer(const Instruction &instruction, unsigned slot,
                            unsigned word) {
  if (instruction.opcode == Opcode::VOTE || instruction.opcode == Opcode::VOTEU)
    return Consumer::Dispatch;
  switch (instruction.getInfo().pipe) {
  case Pipe::FMA:
  case Pipe::FMAHeavy:
    return Consumer::FMA;
  case Pipe::FMAWide:
    return slot < 2    ? Consumer::WideFactor
           : word == 1 ? Consumer::WideAddend
                       : Consumer::FMA;
  case Pipe::Half:
    return Consumer::Half;
  case Pipe::F64:
    return Consumer::F64;
  case Pipe::Tensor:
    return Consumer::MMA;
  case Pipe::Uniform:
    return Consumer::Uniform;
  case Pipe::UniformMove:
    return Consumer::UniformMove;
  case Pipe::Special:
  case Pipe::Branch:
    return Consumer::Special;
  case Pipe::Memory:
    return llvm::is_contained({Opcode::LDC, Opcode::MATCH,
                               Opcode::SYNCS_PHASECHK, Opcode::SYNCS_ARRIVE,
                               Opcode::BMOV_RESTORE},
                              instruction.opcode)
               ? Consumer::Special
               : Consumer::Memory;
  case Pipe::Warpgroup:
    return Consumer::Memory;
  default:
    return Consumer::ALU;
  }
}

/// The queues of its reads and of its writes.
static std::pair<Queue, Queue> getQueues(const Instruction &instruction) {
  switch (instruction.opcode) {
  case Opcode::LDS:
  case Opcode::LDSM:
  case Opcode::ATOMS:
  case Opcode::ATOMS_CAS:
  case Opcode::SHFL:
  case Opcode::MOVM:
    return {Queue::Memory, Queue::Memory};
  case Opcode::S2R:
  case Opcode::S2UR:
    return {Queue::Unordered, Queue::State};
  case Opcode::QSPC:
    return {Queue::Memory, Queue::Query};
  case Opcode::LDC:
    return {Queue::Unordered, Queue::Unordered};
  case Opcode::TEX:
  case Opcode::TLD:
  case Opcode::TLD4:
  case Opcode::TXD:
  case Opcode::TXQ:
  case Opcode::SULD:
  case Opcode::SULD_BINDLESS:
    return {Queue::Texture, Queue::Texture};
  case Opcode::UTMALDG:
  case Opcode::UTMASTG:
  case Opcode::UTMAREDG:
  case Opcode::UTMAPF:
  case Opcode::UTMACCTL:
  case Opcode::UTMACMDFLUSH:
  case Opcode::UBLKCP:
  case Opcode::UBLKRED:
  case Opcode::UBLKPF:
    return {Queue::Copy, Queue::Unordered};
  default:
    break;
  }
  switch (instruction.getInfo().pipe) {
  case Pipe::Special:
    return {Queue::Special, Queue::Special};
  case Pipe::Memory:
    return {Queue::Memory, Queue::Unordered};
  case Pipe::F64:
    return {Queue::Double, Queue::Double};
  case Pipe::Warpgroup:
    return {Queue::Warpgroup, Queue::Warpgroup};
  default:
    return {Queue::Unordered, Queue::Unordered};
  }
}

static void addReads(Timing &timing, const Instruction &instruction,
                     unsigned slot, bool isDecoupled) {
  const Operand &source = instruction.sources[slot];
  const Row &row = instruction.getInfo();
  bool isGeneral = source.file == RegisterFile::General;
  bool isWarpgroup = row.pipe == Pipe::Warpgroup;
  bool isLate = isGeneral ? row.is(Row::ReadsLate) || isWarpgroup || isDecoupled
                          : source.file == RegisterFile::Uniform &&
                                (timing.readQueue == Queue::Copy ||
                                 row.opcode == Opcode::SYNCS_EXCH);
  // With A in registers, a warpgroup multiply ignores A's descriptor.
  unsigned first =
      isWarpgroup && slot == 1 && !instruction.sources[0].isNone() ? 2 : 0;
  int port = isGeneral && !isLate ? row.sources[slot].reusePort : -1;
  for (unsigned word = first; word < source.getNumRegisters(); ++word)
    timing.reads.push_back(
        {.id = {source.file, source.value + word},
         .consumer = row.opcode == Opcode::R2UR && isDecoupled
                         ? Consumer::Special
                         : getConsumer(instruction, slot, word),
         .isLate = isLate,
         .port = int8_t(word < 2 ? port : -1),
         .isKept = source.has(Operand::Reuse)});
}

/// P2R and R2P name predicates by a mask.
static void addPredicateFile(Timing &timing, const Instruction &instruction) {
  Opcode opcode = instruction.opcode;
  bool reads = opcode == Opcode::P2R || opcode == Opcode::UP2UR;
  if (!reads && opcode != Opcode::R2P && opcode != Opcode::UR2UP)
    return;
  Pipe pipe = instruction.getInfo().pipe;
  RegisterFile file = pipe == Pipe::Uniform ? RegisterFile::UniformPredicate
                                            : RegisterFile::Predicate;
  const Operand &mask = instruction.sources[1];
  for (unsigned number = 0; number + 1 < RegisterId::numPredicates; ++number) {
    if (mask.isImmediate() && !(mask.value >> number & 1))
      continue;
    if (reads)
      timing.reads.push_back(
          {{file, number},
           pipe == Pipe::Uniform ? Consumer::UniformMove : Consumer::ALU});
    else
      // R2P takes a cycle longer than a comparison on its pipe.
      timing.writes.push_back(
          {{file, number},
           getPredicateProducer(opcode == Opcode::R2P ? Pipe::Half : pipe)});
  }
}

static void checkRegisters(Timing &timing, const Instruction &instruction,
                           const Operand &operand) {
  if (!operand.isRegister())
    return;
  unsigned end = operand.value + operand.width;
  if (operand.file == RegisterFile::General) {
    timing.numRegisters = std::max(timing.numRegisters, end);
    // A DMMA faults on an H100 unless its tuples are aligned to their width.
    if (operand.value % (instruction.opcode == Opcode::DMMA
                             ? operand.width
                             : std::min(getTupleAlignment(operand.width), 4U)))
      timing.defect = "a register tuple is misaligned";
  } else if (end >= RegisterId::numUniform) {
    timing.defect = "a tuple runs past the last uniform register";
  }
  if (operand.has(Operand::Reuse) && instruction.control.yield)
    timing.defect = "a reuse flag is set on an instruction that yields";
}

Timing::Timing(const Instruction &instruction, const TargetInfo &target) {
  bool decoupled = isDecoupled(instruction, target);
  std::tie(readQueue, writeQueue) = getQueues(instruction);
  if (const Operand &guard = instruction.guard; guard.isRegister())
    reads.push_back({.id = {guard.file, guard.value},
                     .consumer = Consumer::Dispatch,
                     .isGuard = true});
  for (auto [slot, source] : llvm::enumerate(instruction.getSources())) {
    checkRegisters(*this, instruction, source);
    addReads(*this, instruction, slot, decoupled);
  }
  for (const Operand &dest : instruction.getDests()) {
    checkRegisters(*this, instruction, dest);
    for (unsigned word = 0; word < dest.getNumRegisters(); ++word)
      writes.push_back(
          {{dest.file, dest.value + word},
           decoupled ? Producer::Late : getProducer(instruction, dest, word),
           comesWithReads(instruction, dest)});
  }
  addPredicateFile(*this, instruction);
}

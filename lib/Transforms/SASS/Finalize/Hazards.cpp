//===- Hazards.cpp - Physical registers that code touches -----------------===//
//
// The rules on fences and drains were read from ptxas's output.
//
//===----------------------------------------------------------------------===//

#include "Hazards.h"
#include "PtxOpt/Support/ModuleTarget.h"

using namespace ptxopt;
using namespace ptxopt::sass;

static uint16_t getIndex(const Operand &operand, unsigned word) {
  static constexpr std::array<uint16_t, 4> firstIndices = {
      0, firstPredicateIndex, firstUniformIndex, firstUniformPredicateIndex};
  return firstIndices[unsigned(operand.file)] + operand.value + word;
}

/// Calls start from a clean state, an invalidation must follow the load that
/// acquires, and registers must be at rest when they change hands.
static bool drains(const Instruction &instruction) {
  // Lanes may run a partner's copy of a collective, with the partner's waits.
  if (instruction.opcode == Opcode::WARPSYNC)
    return instruction.has(Mod::COLLECTIVE);
  if (instruction.opcode == Opcode::DEPBAR)
    return !instruction.has(Mod::LE);
  return llvm::is_contained({Opcode::CALL, Opcode::CALL_ABS, Opcode::RET,
                             Opcode::RET_ABS, Opcode::CCTL_IVALL,
                             Opcode::UTMACCTL, Opcode::USETMAXREG,
                             Opcode::ENDCOLLECTIVE},
                            instruction.opcode);
}

/// Adds the accesses to state other than registers.
static void addOrdering(const Instruction &instruction,
                        SmallVectorImpl<Read> &reads,
                        SmallVectorImpl<Write> &writes) {
  const InstructionInfo &info = instruction.getInfo();
  auto readLate = [&](uint16_t index) {
    reads.push_back({index, RegisterFile::General, ReadTiming::Memory, true});
  };
  auto write = [&](uint16_t index, bool isLate) {
    writes.push_back({index, RegisterFile::General, WriteTiming::Late, isLate});
  };

  if (llvm::any_of(reads, [](const Read &read) {
        return read.isLate && read.file == RegisterFile::Uniform;
      }))
    readLate(sharedReadIndex);
  if (info.pipe == Pipe::Branch && info.opcode != Opcode::BAR)
    write(sharedReadIndex, false);

  bool isMemory = info.is(InstructionInfo::Loads | InstructionInfo::Stores) &&
                  info.space != Space::Constant && info.space != Space::Local;
  if (!isMemory && !info.is(InstructionInfo::Ordered))
    return;
  bool isLoad =
      info.is(InstructionInfo::Loads) && info.is(InstructionInfo::WritesLate);
  // An arrival acquires nothing, so nothing needs to wait for its answer.
  if (isLoad && writes.empty() && info.opcode != Opcode::SYNCS_ARRIVE)
    write(discardedIndex, true);
  if (info.opcode == Opcode::MEMBAR || info.opcode == Opcode::UTMACCTL)
    readLate(fenceIndex);
  // No invalidation follows a load that acquires within its block.
  bool isFence = llvm::is_contained({Opcode::FENCE, Opcode::SYNCS_EXCH,
                                     Opcode::SYNCS_CCTL, Opcode::USETMAXREG},
                                    info.opcode) ||
                 (isLoad && instruction.has(Mod::STRONG_SM));
  write(fenceIndex, isFence);
}

static void collectAccesses(const Instruction &instruction,
                            const TargetInfo &target,
                            SmallVectorImpl<Read> &reads,
                            SmallVectorImpl<Write> &writes) {
  const InstructionInfo &info = instruction.getInfo();
  // Warpgroup instructions have waits of their own instead of scoreboards.
  bool usesScoreboards = info.pipe != Pipe::Warpgroup;
  bool readsLate = usesScoreboards && sass::readsLate(instruction, target);
  bool writesLate = usesScoreboards && sass::writesLate(instruction, target);

  if (const Operand &guard = instruction.guard; guard.isRegister())
    reads.push_back(
        {getIndex(guard, 0), guard.file, ReadTiming::Dispatch, false});
  for (auto [slot, source] : llvm::enumerate(instruction.getSources())) {
    bool isLate =
        readsLate &&
        (source.file == RegisterFile::General ||
         (source.file == RegisterFile::Uniform && !readsInOrder(instruction)));
    for (unsigned word = 0; word != source.getNumRegisters(); ++word)
      reads.push_back({getIndex(source, word), source.file,
                       info.opcode == Opcode::PIN
                           ? ReadTiming::Dispatch
                           : getReadTiming(instruction, slot, word),
                       isLate});
  }
  for (const Operand &dest : instruction.getDests())
    for (unsigned word = 0; word != dest.getNumRegisters(); ++word)
      writes.push_back({getIndex(dest, word), dest.file,
                        info.is(InstructionInfo::Pseudo)
                            ? WriteTiming::Late
                            : getWriteTiming(instruction, target, word),
                        writesLate});
  // It is slower than a comparison, so it counts as one of the F64 pipe. ptxas
  // also lets the predicates outside its mask settle first.
  for (uint16_t number = 0; info.opcode == Opcode::R2P && number != 7;
       ++number) {
    uint16_t index = firstPredicateIndex + number;
    reads.push_back({index, RegisterFile::Predicate, ReadTiming::ALU, false});
    if (const Operand &mask = instruction.sources[1];
        !mask.isImmediate() || mask.value >> number & 1)
      writes.push_back(
          {index, RegisterFile::Predicate, WriteTiming::F64, false});
  }
  if (!info.is(InstructionInfo::Pseudo))
    addOrdering(instruction, reads, writes);
}

static void findPorts(const Instruction &instruction, const TargetInfo &target,
                      Step &step) {
  const InstructionInfo &info = instruction.getInfo();
  if (info.pipe == Pipe::None || info.pipe > Pipe::Tensor ||
      readsLate(instruction, target))
    return;
  for (auto [slot, source] : llvm::enumerate(instruction.getSources())) {
    int port = info.sources[slot].reusePort;
    if (port < 0)
      continue;
    if (source.isRegister() && source.file == RegisterFile::General)
      step.ports[port] = {uint8_t(slot), uint8_t(source.value),
                          uint8_t(source.width)};
    else if (port == 2 && !source.isZero())
      step.ports[1].isDisplaced = true;
  }
}

bool Step::overwrites(Port port) const {
  return llvm::any_of(writes, [&](const Write &write) {
    return unsigned(write.index - port.number) < port.width;
  });
}

/// A warp hands its registers to the tensor core when it arrives, and not when
/// it issues each MMA: an H100 overwrote one that a store had yet to read.
static void addHandedOver(Inst arrive, SmallVectorImpl<Read> &reads,
                          SmallVectorImpl<Write> &writes) {
  SmallVector<Read, 0> productReads;
  for (Operation *op = arrive->getNextNode();
       op && !Inst(op).is(Opcode::WARPGROUP_ARRIVE); op = op->getNextNode())
    if (Inst inst(op);
        inst.getInfo().pipe == Pipe::Warpgroup && inst->getNumResults())
      collectAccesses(inst.resolve(), getTarget(arrive), productReads, writes);
  llvm::copy_if(productReads, std::back_inserter(reads), [](const Read &read) {
    return read.file == RegisterFile::General;
  });
}

StepList::StepList(const ControlFlow &flow, bool keepPseudo) {
  const TargetInfo &target = getTarget(flow.getBlock(0)->getParentOp());
  SmallVector<Read, 16> reads;
  SmallVector<Write, 16> writes;
  for (Block *block : flow.getBlocks()) {
    starts.push_back(steps.size());
    for (Inst inst : getInsts(*block)) {
      Instruction &instruction = inst.getInstruction();
      const InstructionInfo &info = instruction.getInfo();
      reads.clear();
      writes.clear();
      if (info.is(InstructionInfo::Pseudo) && !keepPseudo)
        continue;
      Instruction resolved = inst.resolve();
      collectAccesses(resolved, target, reads, writes);
      if (info.opcode == Opcode::WARPGROUP_ARRIVE && !keepPseudo)
        addHandedOver(inst, reads, writes);
      steps.push_back({inst, &instruction, ArrayRef(reads).copy(allocator),
                       ArrayRef(writes).copy(allocator), drains(instruction),
                       readsInOrder(instruction),
                       target.pipeline.overwriteMargin});
      findPorts(resolved, target, steps.back());
    }
  }
  starts.push_back(steps.size());
}

int HazardTracker::getOperandCycle(const Step &step) const {
  int cycle = step.drains ? quietCycle : 0;
  for (const Read &read : step.reads) {
    const History &history = histories[read.index];
    cycle = std::max<int>(
        cycle, history.writeCycle +
                   getDistance(read.file, history.writeTiming, read.timing));
  }
  for (const Write &write : step.writes) {
    const History &history = histories[write.index];
    // A late result may land at any time, whatever its pipe.
    WriteTiming own = write.isLate ? WriteTiming::Late : write.timing;
    cycle = std::max<int>(
        cycle, history.writeCycle + step.overwriteMargin +
                   getDistance(write.file, history.writeTiming, own));
    if (history.lastReadCycle + int(maxOverwriteDistance) <= lastCycle)
      continue;
    for (auto [timing, readCycle] : llvm::enumerate(history.readCycles))
      if (readCycle + int(maxOverwriteDistance) > lastCycle)
        cycle = std::max<int>(
            cycle,
            readCycle + getDistance(write.file, ReadTiming(timing), own));
  }
  return cycle;
}

int HazardTracker::getReleaseCycle(const Step &step) const {
  int cycle = 0;
  for (const Read &read : step.reads)
    cycle = std::max(cycle, histories[read.index].lateWriteCycle);
  for (const Write &write : step.writes) {
    const History &history = histories[write.index];
    if (write.index != discardedIndex)
      cycle = std::max(cycle, history.lateWriteCycle);
    if (!step.isQueued || !history.isLateReadQueued)
      cycle = std::max(cycle, history.lateReadCycle);
  }
  return cycle;
}

void HazardTracker::issue(const Step &step, int cycle) {
  lastCycle = cycle;
  pipes.issue(*step.instruction, cycle);
  for (const Read &read : step.reads) {
    History &history = histories[read.index];
    history.lastReadCycle = history.readCycles[unsigned(read.timing)] = cycle;
    if (read.isLate) {
      history.lateReadCycle = cycle + getExpectedReadLatency(*step.instruction);
      history.isLateReadQueued = step.isQueued;
    }
    quietCycle = std::max<int>(quietCycle, cycle + maxOverwriteDistance);
  }
  for (const Write &write : step.writes) {
    History &history = histories[write.index];
    history.writeCycle = cycle;
    history.writeTiming = write.timing;
    if (write.isLate)
      history.lateWriteCycle = cycle + getExpectedLatency(*step.instruction);
    quietCycle = std::max<int>(
        quietCycle, cycle + step.overwriteMargin +
                        getLongestDistance(write.file, write.timing));
  }
}

int HazardTracker::issueAsExpected(const Step &step, int cycle) {
  cycle = std::max({cycle, getEarliestCycle(step), getReleaseCycle(step)});
  issue(step, cycle);
  return cycle;
}

LogicalResult sass::verifyAllocated(Region &body) {
  auto isAssigned = [](Value value) {
    return getRegisterType(value).isAssigned();
  };
  for (Inst inst : body.getOps<Inst>())
    if (!llvm::all_of(inst->getOperands(), isAssigned) ||
        !llvm::all_of(inst->getResults(), isAssigned))
      return inst.emitOpError("has a value without a register");
  return success();
}

//===- SetControlBits.cpp - Stalls, scoreboards and reuse flags -----------===//
//
// Needs physical registers and laid-out blocks, with no copy or call left.
// Leaves code that the hardware runs correctly, and no `pin` or `unpin`.
//
// After scoreboards and waits, each block is timed as if nothing were in flight
// on entry. Its last instruction then stalls for whatever the first few cycles
// of its successors still need. Linear in the number of instructions.
//
//===----------------------------------------------------------------------===//

#include "ControlBits.h"
#include "PtxOpt/Dialect/SASS/Stage.h"
#include "PtxOpt/Support/ModuleTarget.h"
#include "PtxOpt/Support/SettingAttr.h"
#include "PtxOpt/Transforms/SASS/Finalize/Passes.h"

namespace ptxopt::sass {
#define GEN_PASS_DEF_SETCONTROLBITS
#include "PtxOpt/Transforms/SASS/Finalize/Passes.h.inc"
} // namespace ptxopt::sass

using namespace ptxopt;
using namespace ptxopt::sass;

/// A stall of more cycles than this is only obeyed together with a yield.
static constexpr unsigned maxStallWithoutYield = 11;
static constexpr unsigned maxStallWithReuse = 6;
/// How many instructions are searched for the next use of an operand.
static constexpr unsigned reuseReach = 5;

namespace {
/// Sets stalls without regard to the width of their field.
class StallSetter {
public:
  StallSetter(const ControlFlow &flow, const StepList &steps, bool isCautious)
      : flow(flow), steps(steps), isCautious(isCautious) {}
  void run();

private:
  void timeBlock(unsigned block);
  int findShortfall(unsigned block, int cycle);

  const ControlFlow &flow;
  const StepList &steps;
  bool isCautious;
  HazardTracker tracker;
  int clock = HazardTracker::firstCycle;
};

struct SetControlBits : sass::impl::SetControlBitsBase<SetControlBits> {
  using Base::Base;
  void runOnOperation() override;
};
} // namespace

/// A scoreboard counts up a cycle after issue, too late for the very next step.
static bool mustSettle(const Step &step, const Step *next) {
  const Control &control = step.instruction->control;
  unsigned set = 1 << control.writeScoreboard | 1 << control.readScoreboard;
  unsigned all = (1 << Control::numScoreboards) - 1;
  bool mayWaitForAny = !next || next->instruction->opcode == Opcode::DEPBAR;
  return set & (mayWaitForAny ? all : next->instruction->control.waitMask);
}

/// How much later than `cycle` the successors of `block` must begin.
int StallSetter::findShortfall(unsigned block, int cycle) {
  int shortfall = 0;
  // Branches take time, so the walk is short unless it meets a jump table.
  SmallVector<std::pair<unsigned, int>> pending = {{block, cycle}};
  for (unsigned budget = 32; !pending.empty();) {
    auto [from, start] = pending.pop_back_val();
    for (unsigned successor : flow.getSuccessors(from)) {
      if (!budget--)
        return tracker.getQuietCycle() - cycle;
      int now = start;
      for (const Step &step : steps.getSteps(successor)) {
        if (now >= tracker.getQuietCycle())
          break;
        shortfall = std::max(shortfall, tracker.getEarliestCycle(step) - now);
        now += step.instruction->control.stall;
      }
      if (now < tracker.getQuietCycle())
        pending.emplace_back(successor, now);
    }
  }
  return shortfall;
}

void StallSetter::timeBlock(unsigned block) {
  Control *previous = nullptr;
  auto delay = [&](int cycles) {
    if (previous && cycles > 0) {
      previous->stall += cycles;
      clock += cycles;
    }
  };
  for (const Step &step : steps.getSteps(block)) {
    delay(tracker.getEarliestCycle(step) - clock);
    tracker.issue(step, clock);
    previous = &step.instruction->control;
    clock += previous->stall;
    if (isCautious)
      delay(tracker.getQuietCycle() - clock);
  }
  if (previous)
    delay(findShortfall(block, clock));
  clock += HazardTracker::firstCycle;
}

void StallSetter::run() {
  for (unsigned block = 0; block != flow.size(); ++block) {
    ArrayRef<Step> list = steps.getSteps(block);
    for (const Step &step : list) {
      const Step *next = &step == &list.back() ? nullptr : &step + 1;
      step.instruction->control.stall = std::max(
          getMinimumStall(*step.instruction), mustSettle(step, next) ? 2u : 1u);
    }
  }
  // Stalls only grow, so what a block assumes of a later one stays true.
  for (unsigned block = flow.size(); block--;)
    timeBlock(block);
}

static bool sharesCache(const Step &first, const Step &second) {
  Pipe from = first.instruction->getInfo().pipe;
  Pipe to = second.instruction->getInfo().pipe;
  return from == to || std::max(from, to) <= Pipe::Half;
}

/// Whether one of the next steps finds the operand that the first reads through
/// port `index` still in that port's cache.
static bool isReused(ArrayRef<Step> steps, unsigned index) {
  const Step &first = steps.front();
  Step::Port kept = first.ports[index];
  for (const Step &step : steps.take_front(reuseReach)) {
    Step::Port read = step.ports[index];
    if (&step != &first && read.width && read.getBank() == kept.getBank())
      return read.number == kept.number && read.width == kept.width &&
             read.isDisplaced == kept.isDisplaced && sharesCache(first, step);
    if (kept.isDisplaced && &step != &first && step.ports[2].width)
      break;
    // Another warp would empty the cache, and a write does not reach it.
    if (step.instruction->control.stall > maxStallWithReuse ||
        step.instruction->getInfo().pipe == Pipe::Branch ||
        step.overwrites(kept))
      break;
  }
  return false;
}

static void setReuseFlags(ArrayRef<Step> steps) {
  for (; !steps.empty(); steps = steps.drop_front()) {
    const Step &step = steps.front();
    for (auto [index, port] : llvm::enumerate(step.ports))
      if (port.width && isReused(steps, index))
        step.instruction->sources[port.slot].flags |= Operand::Reuse;
  }
}

/// An instruction that cannot wait leaves that to a NOP before it.
static void detachWaits(Inst inst, Control &control) {
  if (!control.waitMask || !inst.getInfo().is(InstructionInfo::NoScoreboards))
    return;
  OpBuilder builder(inst);
  Inst::create(builder, inst.getLoc(), Opcode::NOP).getControl() = {
      .stall = 1, .waitMask = std::exchange(control.waitMask, 0)};
}

/// The shortest stall at which a block of this size yields to other warps.
/// Warps that take turns stay in step, and share the fetches of a long block's
/// instructions. In short blocks they do better to drift apart.
static unsigned getYieldStall(size_t size) {
  constexpr size_t shortBlock = 64;
  return size > shortBlock ? 2 : maxStallWithoutYield + 1;
}

/// Moves what does not fit in the stall field to NOPs, and decides on yielding.
static void encodeStall(Inst inst, Control &control, unsigned yieldStall) {
  const Instruction &instruction = inst.getInstruction();
  bool isReusing = llvm::any_of(instruction.getSources(), [](Operand source) {
    return source.has(Operand::Reuse);
  });
  Pipe pipe = instruction.getInfo().pipe;
  bool keepsWarp = isReusing || pipe == Pipe::Memory || pipe == Pipe::Branch;
  control.yield = control.stall > maxStallWithoutYield ||
                  (!keepsWarp && control.stall >= yieldStall);
  // A stall of zero drains the pipeline.
  if (instruction.opcode == Opcode::ERRBAR) {
    control.stall = 0;
    control.yield = true;
  }
  if (control.stall <= Control::maxStall)
    return;

  // A NOP after a branch would be skipped; nothing that it reads can suffer
  // from one before it.
  OpBuilder builder(inst);
  if (!inst.getInfo().is(InstructionInfo::Terminator))
    builder.setInsertionPointAfter(inst);
  Inst nop = Inst::create(builder, inst.getLoc(), Opcode::NOP);
  nop.getControl().stall = control.stall - Control::maxStall;
  control.stall = Control::maxStall;
  encodeStall(nop, nop.getControl(), yieldStall);
}

static void idleBefore(Inst inst, unsigned numLoads) {
  OpBuilder builder(inst);
  InstSpec idle(Opcode::LDS);
  idle.dropDest(0).setGuard(Operand::truth(false));
  while (numLoads--)
    Inst::create(builder, inst.getLoc(), idle);
}

/// An asynchronous copy could overtake earlier accesses to the shared memory
/// that it overwrites. ptxas puts three idle loads between them.
static void separateAsyncCopies(Block &block) {
  bool mayFollowAccess = true;
  for (Inst inst : getInsts(block)) {
    const InstructionInfo &info = inst.getInfo();
    if (!inst.is(Opcode::LDGSTS) && !inst.is(Opcode::LDGSTS_BASED)) {
      mayFollowAccess |=
          !inst.is(Opcode::LDGDEPBAR) &&
          (info.space == Space::Shared || info.space == Space::Generic);
    } else if (std::exchange(mayFollowAccess, false)) {
      idleBefore(inst, 3);
    }
  }
}

/// What ptxas puts before a fence of a wider scope than the block: on some
/// targets idle loads, and with the mbarrier unit a fence for the block.
static void prepareFences(Region &body, const TargetInfo &target) {
  SmallVector<Inst> fences;
  bool usesMbarriers = false;
  for (Block &block : body) {
    for (Inst inst : getInsts(block)) {
      usesMbarriers |=
          llvm::is_contained({Opcode::SYNCS_ARRIVE, Opcode::SYNCS_PHASECHK,
                              Opcode::SYNCS_EXCH, Opcode::SYNCS_CCTL},
                             inst.getOpcode());
      if (inst.is(Opcode::MEMBAR) && !inst.has(Mod::CTA))
        fences.push_back(inst);
    }
  }
  for (Inst fence : fences)
    idleBefore(fence, target.pipeline.idleLoadsBeforeFence);
  if (!usesMbarriers)
    return;
  for (Inst fence : fences) {
    OpBuilder builder(fence);
    InstSpec narrow(Opcode::MEMBAR, {Mod::ALL, Mod::CTA});
    Inst::create(builder, fence.getLoc(), narrow.setGuard(fence.getGuard()));
  }
}

void SetControlBits::runOnOperation() {
  if (failed(advanceStage(getOperation(), Stage::Finished)))
    return signalPassFailure();
  FuncOp function = getOperation();
  if (function.isExternal())
    return;
  if (failed(verifyAllocated(function.getBody())))
    return signalPassFailure();
  llvm::for_each(function.getBody(), separateAsyncCopies);
  prepareFences(function.getBody(), getTarget(function));
  ControlFlow flow(function.getBody());
  StepList steps(flow, /*keepPseudo=*/false);
  for (unsigned position = 0; position != steps.size(); ++position)
    steps[position].instruction->control = {};

  assignScoreboards(flow, steps);
  placeWaits(flow, steps);
  StallSetter(flow, steps, cautious).run();
  std::optional<unsigned> wanted = getSetting(function, setting::yieldStall);
  for (unsigned block = 0; block != flow.size(); ++block) {
    if (!cautious)
      setReuseFlags(steps.getSteps(block));
    unsigned yieldStall =
        wanted.value_or(getYieldStall(steps.getSteps(block).size()));
    for (const Step &step : steps.getSteps(block)) {
      detachWaits(step.inst, step.instruction->control);
      encodeStall(step.inst, step.instruction->control, yieldStall);
    }
  }

  for (Block &block : function.getBody())
    for (Operation &op : llvm::make_early_inc_range(block))
      if (Inst inst(&op); inst.is(Opcode::PIN) || inst.is(Opcode::UNPIN)) {
        op.replaceAllUsesWith(inst.getSource(0).values);
        op.erase();
      }
}

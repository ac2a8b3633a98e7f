//===- Uniformity.cpp - What the lanes of a warp have in common -----------===//
//
// Starts from "converged and uniform" and gives that up where it must. A branch
// on a value that is not uniform leaves the warp diverged, unless the lanes on
// one side just exit. It is together again after a `warpsync` of the whole
// warp, or a convergence barrier that all lanes entered and none could slip out
// of.
//
// Diverged lanes can be in different iterations and come by different
// edges. So there, only pure functions of uniform values are uniform, and block
// arguments are not. This covers the values that depend on a divergent branch
// and those that leave a divergent loop, in any graph.
//
// A convergence barrier gives way when a lane that it waits for yields or
// blocks elsewhere. That is read from ptxas's output, which has `warpsync`
// after such regions and after no others.
//
// Time: linear. Each value and block changes its state at most twice.
//
//===----------------------------------------------------------------------===//

#include "PtxOpt/Analysis/Uniformity.h"
#include "PtxOpt/Dialect/SASS/Calls.h"
#include "PtxOpt/Dialect/SASS/Fold.h"
#include "PtxOpt/Dialect/SASS/Views.h"
#include "PtxOpt/Support/ABI.h"
#include "PtxOpt/Support/Multiprocessor.h"

using namespace ptxopt;
using namespace ptxopt::sass;

static constexpr unsigned warpSize = Multiprocessor::warpSize;
static constexpr uint32_t laneBits = warpSize - 1;

bool sass::isWholeWarpSync(Inst inst) {
  return inst.is(Opcode::WARPSYNC) && inst.get(Field::Mode) == Mod::None &&
         WarpsyncOp(inst).getMask().operand.isNone();
}

bool sass::maySwitchLanes(Inst inst) {
  return llvm::is_contained({Opcode::WARPSYNC, Opcode::BSYNC, Opcode::YIELD,
                             Opcode::NANOSLEEP, Opcode::COLLECTIVE,
                             Opcode::INVOKE},
                            inst.getOpcode());
}

bool sass::canSplitLanes(Inst terminator) {
  return terminator->getNumSuccessors() > 1 && !terminator.has(Mod::U_ANY) &&
         !terminator.has(Mod::DIV);
}

bool sass::isPoll(Inst inst) {
  if (inst.is(Opcode::INVOKE))
    return !isQuietCall(inst) &&
           !(getCallee(inst) && isDriverFunction(getCallee(inst).getValue()));
  // A failed `.cast` means that another lane's has succeeded.
  auto isCast = [](Operation *op) {
    return Inst(op).has(Mod::CAST) || Inst(op).has(Mod::CAST_SPIN);
  };
  return inst.getInfo().is(InstructionInfo::Loads) && !inst.isRemovable() &&
         !inst.getInfo().is(InstructionInfo::Convergent) &&
         !inst->use_empty() && !isCast(inst) &&
         !llvm::any_of(inst->getUsers(), [&](Operation *user) {
           return isCast(user) && user->getBlock() == inst->getBlock();
         });
}

/// Whether it is plain that nothing in memory bears on how long `loop` runs.
static bool isCounted(const ControlFlow &flow, const Loop &loop) {
  constexpr unsigned maxValues = 32, maxBlocks = 256;
  if (!loop.isReducible || loop.end - loop.header > maxBlocks)
    return false;
  unsigned latch = flow.getPredecessors(loop.header).back();
  llvm::SmallSetVector<Value, 8> inputs;
  for (unsigned block : llvm::seq(loop.header, loop.end)) {
    if (llvm::all_of(flow.getSuccessors(block),
                     [&](unsigned to) { return loop.contains(to); }))
      continue;
    if (!flow.dominates(block, latch))
      return false;
    for (OpOperand &use : getTerminator(flow.getBlock(block)).getReadOperands())
      inputs.insert(use.get());
  }
  for (unsigned next = 0; next < inputs.size(); ++next) {
    Value value = inputs[next];
    unsigned block = flow.getIndex(value.getParentBlock());
    if (!loop.contains(block))
      continue;
    Inst inst = value.getDefiningOp<Inst>();
    if (next == maxValues || (inst ? !inst.isPure() : block != loop.header))
      return false;
    if (inst)
      inputs.insert_range(inst->getOperands());
    else
      for (BlockOperand &edge : value.getParentBlock()->getUses())
        inputs.insert(cast<Inst>(edge.getOwner())
                          .getSuccessorOperands(edge.getOperandNumber())
                              [cast<BlockArgument>(value).getArgNumber()]
                          .get());
  }
  // A loop with no exit can only be waiting for something.
  return !inputs.empty();
}

Uniformity::Uniformity(FuncOp function, const ControlFlow &flow,
                       const Joins *joins)
    : flow(flow), joins(joins), isKernel(function.getKernel()) {
  for (BitVector *bits : {&enteredDiverged, &divergedOnEntry, &divergedOnExit,
                          &partlyDiverged, &splitting, &diverging})
    bits->resize(flow.size());
  if (joins) {
    spoiled.resize(joins->getRegions().size());
    wanted.resize(spoiled.size());
    countedLoops.resize(flow.size());
    for (const Loop &loop : flow.getLoops())
      countedLoops[loop.header] = isCounted(flow, loop);
  }
  if (std::optional<ArrayRef<int32_t>> required = function.getReqntid()) {
    std::array<int32_t, 3> size = {1, 1, 1};
    llvm::copy(required->take_front(size.size()), size.begin());
    bool hasWholeRows = size[0] % warpSize == 0;
    isWarpAligned = {hasWholeRows || size[1] * size[2] == 1,
                     hasWholeRows || size[1] == 1,
                     size[0] * size[1] % warpSize == 0 || size[2] == 1};
  }
  if (!isKernel) {
    divergedOnEntry.set(0);
    raise(flow.getBlock(0)->getArguments(), Divergence::Divergent);
  }

  for (; numVisited < flow.size(); ++numVisited)
    visitBlock(numVisited);
  while (!changedValues.empty() || !changedBlocks.empty()) {
    if (changedValues.empty()) {
      visitBlock(changedBlocks.pop_back_val());
      continue;
    }
    for (OpOperand &use : changedValues.pop_back_val().getUses())
      visitUser(use);
  }
}

//===----------------------------------------------------------------------===//
// Values
//===----------------------------------------------------------------------===//

Uniformity::Divergence Uniformity::getDivergence(const Source &source) const {
  Divergence divergence = Divergence::Uniform;
  for (Value value : source.values)
    divergence = std::max(divergence, divergences.lookup(value));
  return divergence;
}

/// The bits of `source` that can differ within a warp, seen through a few
/// shifts and masks of tid.x.
uint32_t Uniformity::getVaryingBits(const Source &source,
                                    unsigned depth) const {
  constexpr unsigned maxDepth = 3;
  Value value = source.getPlainValue();
  Inst inst = value ? value.getDefiningOp<Inst>() : Inst();
  if (!inst || inst.isGuarded() || depth > maxDepth)
    return ~0u;
  if (inst.is(Opcode::S2R))
    return inst.has(Mod::SR_TID_X) ? laneBits : ~0u;
  if (!inst.is(Opcode::SHF) && !inst.is(Opcode::LOP3))
    return ~0u;
  std::optional<uint32_t> constant = getImmediate(inst.getSource(1));
  if (!constant)
    return ~0u;
  if (inst.is(Opcode::SHF) && inst.has(Mod::R) && inst.has(Mod::U32) &&
      inst.has(Mod::HI) && *constant < 32)
    return getVaryingBits(ShfOp(inst).getC(), depth + 1) >> *constant;
  if (inst.is(Opcode::LOP3) && inst->getNumOperands() == 1 &&
      getImmediate(Lop3Op(inst).getTable()) == (lutA & lutB))
    return getVaryingBits(Lop3Op(inst).getA(), depth + 1) & *constant;
  return ~0u;
}

/// Whether `inst` uses only the part of tid.x that names the warp.
bool Uniformity::isLaneInvariant(Inst inst) const {
  if (!isWarpAligned[0] || inst->getNumOperands() != 1 ||
      inst->getNumResults() == 0)
    return false;
  if (!inst.is(Opcode::ISETP))
    return !getVaryingBits(inst->getResult(0));
  std::optional<uint32_t> bound = getImmediate(IsetpOp(inst).getB());
  // With `.ex`, the low words decide for the one lane that equals the bound.
  if (!bound || inst.has(Mod::EX) ||
      getVaryingBits(IsetpOp(inst).getA()) > laneBits)
    return false;
  if (inst.has(Mod::LT) || inst.has(Mod::GE))
    return (*bound & laneBits) == 0;
  return (inst.has(Mod::GT) || inst.has(Mod::LE)) &&
         (*bound & laneBits) == laneBits;
}

/// Whether every lane of a `shfl` reads the lane that it names.
static bool isBroadcast(Inst inst) {
  return inst.is(Opcode::SHFL) && inst.has(Mod::IDX) && !inst.isGuarded() &&
         getImmediate(ShflOp(inst).getClamp()) == laneBits;
}

/// How far the results differ because the operands do.
Uniformity::Divergence Uniformity::getOperandDivergence(Inst inst) const {
  if (isBroadcast(inst))
    return getDivergence(ShflOp(inst).getLane());
  if (inst.getInfo().is(InstructionInfo::Convergent) && !inst.isGuarded())
    return Divergence::Uniform;
  Divergence divergence = Divergence::Uniform;
  for (Value operand : inst->getOperands())
    divergence = std::max(divergence, divergences.lookup(operand));
  return divergence != Divergence::Uniform && isLaneInvariant(inst)
             ? Divergence::Uniform
             : divergence;
}

/// How far the results differ even if the operands do not.
Uniformity::Divergence Uniformity::getOwnDivergence(Inst inst,
                                                    bool converged) const {
  Divergence ofOneIssue =
      converged ? Divergence::Uniform : Divergence::PerGroup;
  switch (inst.get(Field::SpecialRegister)) {
  case Mod::None:
    break;
  case Mod::SR_TID_Y:
    return isWarpAligned[1] ? Divergence::Uniform : Divergence::Divergent;
  case Mod::SR_TID_Z:
    return isWarpAligned[2] ? Divergence::Uniform : Divergence::Divergent;
  case Mod::SR_CTAID_X:
  case Mod::SR_CTAID_Y:
  case Mod::SR_CTAID_Z:
  case Mod::SR_CGACTAID:
  case Mod::SR_SWINHI:
  case Mod::SR_SMEMSZ:
  case Mod::SRZ:
    return Divergence::Uniform;
  case Mod::SR_CLOCKLO:
  case Mod::SR_CLOCKHI:
  case Mod::SR_GLOBALTIMERLO:
  case Mod::SR_GLOBALTIMERHI:
    return ofOneIssue;
  default:
    return inst.is(Opcode::S2UR) ? ofOneIssue : Divergence::Divergent;
  }

  // The test of an mbarrier is one read, like a load.
  if (isBroadcast(inst) || inst.is(Opcode::SYNCS_PHASECHK))
    return ofOneIssue;
  auto isStackPointer = [](const Operand &operand) {
    return operand.kind == Operand::Kind::StackPointer;
  };
  if (inst.getInfo().is(InstructionInfo::Divergent) ||
      llvm::any_of(inst.getInstruction().sources, isStackPointer))
    return Divergence::Divergent;
  return inst.isPure() || inst.isInvariantLoad() ? Divergence::Uniform
                                                 : ofOneIssue;
}

void Uniformity::raise(ValueRange values, Divergence divergence) {
  if (divergence == Divergence::Uniform)
    return;
  for (Value value : values) {
    Divergence &known = divergences[value];
    if (known >= divergence)
      continue;
    known = divergence;
    // The first sweep reaches the users of all other values by itself.
    if (numVisited == flow.size() ||
        (isa<BlockArgument>(value) &&
         flow.getIndex(value.getParentBlock()) <= numVisited))
      changedValues.push_back(value);
  }
}

void Uniformity::visitUser(OpOperand &use) {
  auto inst = cast<Inst>(use.getOwner());
  if (!flow.isReachable(inst->getBlock()))
    return;
  if (inst.is(Opcode::WARPSYNC) || inst.is(Opcode::NANOSLEEP)) {
    if (inst.has(Mod::EXCLUSIVE) || inst.is(Opcode::NANOSLEEP))
      changedBlocks.insert(flow.getIndex(inst->getBlock()));
  } else if (!inst->hasSuccessors()) {
    raise(inst->getResults(), getOperandDivergence(inst));
  } else if (use.getOperandNumber() < inst.getReadOperands().size()) {
    visitEdges(flow.getIndex(inst->getBlock()));
  } else {
    for (unsigned index : {0u, inst->getNumSuccessors() - 1}) {
      auto [first, count] = inst.getSuccessorOperandSpan(index);
      unsigned position = use.getOperandNumber() - first;
      if (position < count)
        raise(inst->getSuccessor(index)->getArgument(position),
              divergences.lookup(use.get()));
    }
  }
}

//===----------------------------------------------------------------------===//
// Blocks
//===----------------------------------------------------------------------===//

Uniformity::Divergence Uniformity::getReadDivergence(Inst inst) const {
  Divergence divergence = Divergence::Uniform;
  for (OpOperand &operand : inst.getReadOperands())
    divergence = std::max(divergence, divergences.lookup(operand.get()));
  return divergence != Divergence::Uniform && inst->hasAttr(uniformAttrName)
             ? Divergence::Uniform
             : divergence;
}

SmallVector<Inst> Uniformity::findUniformControl() const {
  auto mayDiverge = [](Inst inst) {
    return inst->hasSuccessors()
               ? canSplitLanes(inst)
               : inst.is(Opcode::NANOSLEEP) || inst.is(Opcode::WARPSYNC);
  };
  SmallVector<Inst> found;
  for (Block *block : flow.getBlocks())
    for (Inst inst : getInsts(*block))
      if (mayDiverge(inst) && !inst.getReadOperands().empty() &&
          getReadDivergence(inst) == Divergence::Uniform)
        found.push_back(inst);
  return found;
}

bool Uniformity::isConvergedAfter(Inst inst, bool convergedBefore) const {
  switch (inst.getOpcode()) {
  case Opcode::WARPSYNC:
    if (inst.has(Mod::EXCLUSIVE))
      return convergedBefore && getReadDivergence(inst) == Divergence::Uniform;
    return convergedBefore || isWholeWarpSync(inst);
  case Opcode::NANOSLEEP:
    // Lanes wake at their own times; ptxas has a `warpsync` after it, too.
    return convergedBefore && getReadDivergence(inst) == Divergence::Uniform;
  case Opcode::BSYNC:
    return convergedBefore || inst->hasAttr(convergesAttrName);
  case Opcode::INVOKE:
    return convergedBefore && isKernel && isQuietCall(inst);
  case Opcode::COLLECTIVE:
    return false;
  default:
    return convergedBefore;
  }
}

bool Uniformity::isConvergedOnEdge(unsigned from, unsigned to) const {
  if (divergedOnExit[from])
    return false;
  if (!splitting[from])
    return true;
  // Block layout turns a two-way branch to an exit into a guarded `exit`.
  ArrayRef<unsigned> successors = flow.getSuccessors(from);
  return getTerminator(flow.getBlock(from)).is(Opcode::BRA) &&
         !isBareExit(flow.getBlock(to)) &&
         isBareExit(flow.getBlock(successors[successors[0] == to]));
}

void Uniformity::visitBlock(unsigned block) {
  bool converged = !divergedOnEntry[block];
  const JoinRegion *region = joins ? joins->getRegionAround(block) : nullptr;
  for (Inst inst : getInsts(*flow.getBlock(block))) {
    if (inst->getNumResults())
      raise(inst->getResults(), std::max(getOwnDivergence(inst, converged),
                                         getOperandDivergence(inst)));
    if (!converged) {
      partlyDiverged.set(block);
      if (joins && isPoll(inst))
        visitPoll(inst, block);
    }
    bool convergedAfter = isConvergedAfter(inst, converged);
    if (!(converged && convergedAfter) && maySwitchLanes(inst) &&
        !isQuietCall(inst))
      spoilOutward(region);
    converged = convergedAfter;
  }
  divergedOnExit[block] = !converged;
  visitEdges(block);
}

void Uniformity::visitPoll(Inst poll, unsigned block) {
  const Loop *loop = flow.getLoop(block);
  while (loop && countedLoops[loop->header])
    loop = loop->parent;
  if (!loop)
    return;
  // If the warp meets in each iteration, no lane is kept from running.
  if (!divergedOnEntry[loop->header]) {
    pollsOfLoop[loop->header].push_back(poll);
    return;
  }
  starvingPolls.insert(poll);
  spoilOutward(joins->getRegionAround(block));
}

void Uniformity::visitEdges(unsigned block) {
  Inst terminator = getTerminator(flow.getBlock(block));
  if (canSplitLanes(terminator)) {
    Divergence divergence = getReadDivergence(terminator);
    splitting[block] = divergence != Divergence::Uniform;
    if (divergence == Divergence::Divergent ||
        (splitting[block] && !divergedOnExit[block]))
      markDiverging(block);
  }
  if (joins && divergedOnExit[block])
    for (const JoinRegion *region = joins->getRegionAfter(block);
         region && region->begin == block; region = region->parent)
      spoil(region);

  for (auto [index, successor] : llvm::enumerate(flow.getSuccessors(block))) {
    for (auto [passed, argument] :
         llvm::zip(terminator.getSuccessorOperands(index),
                   flow.getBlock(successor)->getArguments()))
      raise(argument, divergences.lookup(passed.get()));
    if (isConvergedOnEdge(block, successor))
      continue;
    if (joins)
      for (const JoinRegion *region : joins->getRegionsLeft(block, successor))
        spoil(region);
    if (enteredDiverged[successor])
      continue;
    enteredDiverged.set(successor);
    raise(flow.getBlock(successor)->getArguments(),
          flow.isLoopHeader(successor) ? Divergence::PerGroup
                                       : Divergence::Divergent);
    visitEntry(successor);
  }
}

void Uniformity::visitEntry(unsigned block) {
  const JoinRegion *region = joins ? joins->getRegionEndingAt(block) : nullptr;
  if (divergedOnEntry[block] || !enteredDiverged[block] ||
      (region && !spoiled[region->index]))
    return;
  divergedOnEntry.set(block);
  if (block <= numVisited)
    changedBlocks.insert(block);
  for (Inst poll : pollsOfLoop.lookup(block))
    changedBlocks.insert(flow.getIndex(poll->getBlock()));
}

//===----------------------------------------------------------------------===//
// Regions
//===----------------------------------------------------------------------===//

void Uniformity::markDiverging(unsigned block) {
  diverging.set(block);
  auto goesOn = [&](unsigned to) { return !isBareExit(flow.getBlock(to)); };
  if (!joins || llvm::count_if(flow.getSuccessors(block), goesOn) < 2)
    return;
  for (const JoinRegion *region = joins->getRegionAfter(block); region;
       region = region->hasSideExit ? region->parent : nullptr)
    wanted.set(region->index);
}

void Uniformity::spoil(const JoinRegion *region) {
  spoiled.set(region->index);
  visitEntry(region->end);
}

void Uniformity::spoilOutward(const JoinRegion *region) {
  for (; region; region = region->parent)
    spoil(region);
}

bool Uniformity::needsBarrier(const JoinRegion &region) const {
  return enteredDiverged[region.end] &&
         (wanted[region.index] || !spoiled[region.index]);
}

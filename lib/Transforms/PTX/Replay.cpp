//===- Replay.cpp - Values that follow from the launch --------------------===//

#include "Replay.h"
#include "Loops.h"
#include "PtxOpt/Analysis/PTX/Match.h"
#include "PtxOpt/Dialect/PTX/Views.h"

using namespace ptxopt;
using namespace ptxopt::ptx;

static constexpr unsigned maxDepth = 32, maxBlocks = 64;

static bool canCopy(Inst inst) {
  using enum SpecialRegister;
  if (inst.getGuard())
    return false;
  switch (inst.getOpcode()) {
  case Opcode::Sreg:
    return llvm::is_contained({TidX, TidY, TidZ, NtidX, NtidY, NtidZ, CtaidX,
                               CtaidY, CtaidZ, NctaidX, NctaidY, NctaidZ},
                              inst.getSpecialRegister());
  case Opcode::Ld:
    return inst.has(Mod::Param) && getDefiningInst<ParamOp>(inst.getSource(0));
  case Opcode::Undef:
    return false;
  default:
    return inst.isPure();
  }
}

Replay::Copy Replay::copyArgument(BlockArgument argument, unsigned depth) {
  unsigned block = flow.getIndex(argument.getOwner());
  const Loop *loop = flow.getLoop(block);
  BlockOperand *entry =
      flow.isLoopHeader(block) ? getEntryEdge(flow, *loop) : nullptr;
  if (!entry)
    return {};
  Copy initial = copy(getPassedValue(*entry, argument), block, depth + 1);
  initial.loop = loop;
  return initial;
}

void Replay::copyInstruction(Inst inst, unsigned depth) {
  if (!canCopy(inst))
    return;
  Copy result;
  SmallVector<Value, 4> operands;
  for (Value operand : inst->getOperands()) {
    Copy input = copy(operand, flow.getIndex(inst->getBlock()), depth + 1);
    if (!input.value)
      return;
    operands.push_back(input.value);
    if (input.loop && (!result.loop || result.loop->depth < input.loop->depth))
      result.loop = input.loop;
  }
  Operation *clone = builder.clone(*inst);
  clone->setOperands(operands);
  for (auto [original, value] :
       llvm::zip(inst->getResults(), clone->getResults())) {
    result.value = value;
    copies[original] = result;
  }
}

Replay::Copy Replay::copy(Value value, unsigned block, unsigned depth) {
  if (depth < maxDepth && copies.try_emplace(value).second) {
    if (auto argument = dyn_cast<BlockArgument>(value))
      copies.insert_or_assign(value, copyArgument(argument, depth));
    else
      copyInstruction(value.getDefiningOp<Inst>(), depth);
  }
  // After a loop, its values are those of the last iteration.
  Copy found = copies.lookup(value);
  return found.loop && !found.loop->contains(block) ? Copy() : found;
}

/// A callee may end the thread.
static bool hasCall(Block::iterator begin, Block::iterator end) {
  return std::any_of(begin, end,
                     [](Operation &op) { return Inst(&op).is(Opcode::Call); });
}

static bool hasCall(Block *block) {
  return hasCall(block->begin(), block->end());
}

bool Replay::alwaysLeadsTo(unsigned first, unsigned last) const {
  return llvm::all_of(llvm::seq(first, last), [&](unsigned block) {
    ArrayRef<unsigned> successors = flow.getSuccessors(block);
    return !flow.dominates(first, block) ||
           (!successors.empty() && !hasCall(flow.getBlock(block)) &&
            llvm::all_of(successors, [&](unsigned to) {
              return to == last ||
                     (first < to && to < last && flow.dominates(first, to));
            }));
  });
}

Value Replay::getEdgeCondition(unsigned from, unsigned to) {
  auto branch = dyn_cast<BraOp>(flow.getBlock(from)->back());
  const Loop *loop = flow.getLoop(from);
  if (!conditions[from] || !branch || hasCall(flow.getBlock(from)) ||
      (loop && !loop->contains(to)))
    return nullptr;
  if (!branch.getCondition())
    return conditions[from];
  Value taken = copy(branch.getCondition(), branch);
  if (!taken)
    return nullptr;
  if (branch->getSuccessor(0) != flow.getBlock(to))
    taken = builder.complement(taken);
  return builder.logic(Opcode::And, conditions[from], taken);
}

Value Replay::findCondition(unsigned block) {
  if (!block)
    return builder.constant(1, true);
  // What follows a loop is reached from what precedes it.
  unsigned above = flow.getImmediateDominator(block);
  while (flow.getLoop(above) && !flow.getLoop(above)->contains(block))
    above = flow.getImmediateDominator(flow.getLoop(above)->header);
  if (conditions[above] && alwaysLeadsTo(above, block))
    return conditions[above];

  Value any;
  for (unsigned from : flow.getPredecessors(block))
    if (Value edge = from < block ? getEdgeCondition(from, block) : nullptr)
      any = any ? builder.logic(Opcode::Or, any, edge) : edge;
  return any;
}

Value Replay::getCondition(Inst inst) {
  unsigned block = flow.getIndex(inst->getBlock());
  if (block >= maxBlocks ||
      hasCall(inst->getBlock()->begin(), inst->getIterator()))
    return nullptr;
  while (conditions.size() <= block)
    conditions.push_back(findCondition(conditions.size()));
  if (!conditions[block] || !inst.getGuard())
    return conditions[block];
  Value guard = copy(inst.getGuard(), inst);
  return guard ? builder.logic(Opcode::And, conditions[block], guard) : nullptr;
}

//===- SSABuilder.cpp - From registers to values --------------------------===//
//
// Within a block, a read gets the last value written. A register that some
// block reads before writing it gets a placeholder, and `SSARepair` later
// replaces its uses, adding block arguments only where different values meet
// and are needed. Most registers never leave their block, and cost nothing
// here.
//
//===----------------------------------------------------------------------===//

#include "SSABuilder.h"
#include "PtxOpt/Transforms/Utils/Edges.h"
#include "PtxOpt/Transforms/Utils/SSARepair.h"

using namespace ptxopt;
using namespace ptxopt::ptx;

SSABuilder::SSABuilder(FuncOp function)
    : InstBuilder(function.getLoc(), function.getContext()),
      body(function.getBody()) {
  Block *entry = addBlock(), *first = addBlock();
  for (Type type : function.getFunctionType().getInputs())
    entry->addArgument(type, getLoc());
  setInsertionPointToEnd(entry);
  branch({first});
  setInsertionPointToEnd(first);
}

unsigned SSABuilder::addRegisters(unsigned count, unsigned width) {
  registers.resize(registers.size() + count, {getIntegerType(width)});
  return registers.size() - count;
}

Value SSABuilder::read(unsigned reg) {
  Register &state = registers[reg];
  if (state.block == getBlock())
    return state.value;
  if (!state.placeholder)
    state.placeholder = atEntry().undef(state.type.getIntOrFloatBitWidth());
  return state.placeholder;
}

void SSABuilder::write(unsigned reg, Value value) {
  Register &state = registers[reg];
  assert(value.getType() == state.type);
  if (std::exchange(state.block, getBlock()) != getBlock())
    written.push_back(reg);
  state.value = value;
}

Value SSABuilder::getConstant(unsigned width, uint64_t bits) {
  Value &value = constants[{width, bits}];
  if (!value)
    value = constant(width, bits);
  return value;
}

Value SSABuilder::getUndefined(unsigned width) {
  Value &value = undefined[width];
  if (!value)
    value = atEntry().undef(width);
  return value;
}

Value SSABuilder::joinBytes(Value low, Value high) {
  return value(Opcode::Or, {Mod::B16},
               {value(Opcode::And, {Mod::B16}, {low, getConstant(16, 0xFF)}),
                value(Opcode::Shl, {Mod::B16}, {high, getConstant(32, 8)})});
}

Value SSABuilder::getByte(Value pair, bool isHigh) {
  return isHigh ? value(Opcode::Shr, {Mod::U16}, {pair, getConstant(32, 8)})
                : pair;
}

Block *SSABuilder::addBlock() { return &body.emplaceBlock(); }

void SSABuilder::recordWrites() {
  auto &[block, list] = writes.emplace_back();
  block = getBlock();
  for (unsigned reg : written)
    list.push_back({reg, registers[reg].value});
  written.clear();
}

void SSABuilder::startBlock(Block *block) {
  recordWrites();
  constants.clear();
  body.getBlocks().splice(std::next(getBlock()->getIterator()),
                          body.getBlocks(), block);
  setInsertionPointToEnd(block);
}

/// Labels that nothing jumps to, such as a debugger's, leave no trace.
void SSABuilder::mergeStraightLines() {
  for (Block &block : body) {
    while (true) {
      Inst jump = getTerminator(&block);
      if (!jump.is(Opcode::Bra) || jump.getSource(0))
        break;
      Block *next = jump->getSuccessor(0);
      if (!next->hasOneUse())
        break;
      jump.erase();
      block.getOperations().splice(block.end(), next->getOperations());
      next->erase();
    }
  }
}

void SSABuilder::finish() {
  recordWrites();
  ControlFlow flow(body);
  SSARepair repair(flow);
  // A value may be written to a register long after it is defined, so each
  // block ends in one op that copies what it leaves in the registers. The
  // terminator's operands go through it too: they were read before those
  // copies.
  SmallVector<Operation *> copies;
  for (auto &[block, list] : writes) {
    llvm::erase_if(
        list, [&](Write write) { return !registers[write.reg].placeholder; });
    if (list.empty() || !flow.isReachable(block))
      continue;
    Operation *terminator = block->getTerminator();
    SmallVector<Value> values(
        llvm::map_range(list, std::mem_fn(&Write::value)));
    llvm::append_range(values, terminator->getOperands());
    setInsertionPoint(terminator);
    Operation *copy = copies.emplace_back(UnrealizedConversionCastOp::create(
        *this, ValueRange(values).getTypes(), values));
    terminator->setOperands(copy->getResults().drop_front(list.size()));
    for (auto [write, result] : llvm::zip(list, copy->getResults()))
      repair.addDefinition(registers[write.reg].placeholder, result);
  }
  removeUnreachableBlocks(body);
  repair.run();

  for (Operation *copy : copies) {
    for (OpOperand &operand : copy->getOpOperands())
      copy->getResult(operand.getOperandNumber())
          .replaceAllUsesWith(operand.get());
    copy->erase();
  }
  for (Operation &op : llvm::make_early_inc_range(body.front()))
    if (Inst(&op).is(Opcode::Undef) && op.use_empty())
      op.erase();
  mergeStraightLines();
}

//===- Control.cpp - Branches, calls and traps ----------------------------===//

#include "Memory.h"

using namespace ptxopt;
using namespace ptxopt::sass;

static constexpr unsigned instructionBytes = 16;
/// An edge that passes more constants than this gets a block to make them in.
static constexpr int maxSpeculatedMoves = 8;

static Source fillHoles(Selector &s, Words passed) {
  for (Source &word : passed)
    if (word.operand.isNone())
      word = s.undef();
  return Source(ValueRange(s.toRegisters(passed)));
}

Words sass::emitCall(Selector &s, FlatSymbolRefAttr callee,
                     ArrayRef<Source> target, Words arguments,
                     unsigned numResults) {
  Source address(ValueRange(s.toRegisters(target)));
  InstSpec spec(Opcode::INVOKE, {},
                {fillHoles(s, std::move(arguments)), address});
  if (numResults)
    spec.addDest(0, RegisterFile::General, numResults);
  else
    spec.dropDest(0);
  Inst invoke = s.emit(std::move(spec));
  if (callee)
    invoke->setAttr("callee", callee);
  return getWords(invoke->getResults());
}

static void selectCall(Selector &s, ptx::Inst call) {
  Words arguments = s.get(call.getSources(1));
  unsigned numResults = getNumWords(call->getResultTypes());
  Source area;
  if (returnsInMemory(numResults)) {
    area = s.getResultArea(4 * numResults);
    arguments.insert(arguments.begin(), area);
  }
  if (arguments.size() > std::numeric_limits<decltype(Operand::width)>::max())
    return s.fail("a call passes less than 256 KiB");
  Words results = emitCall(s, call.getSymbol(), s.get(call.getSources(0)),
                           std::move(arguments), area ? 0 : numResults);
  if (Attribute prototype = call->getAttr(prototypeName))
    s.getBlock()->back().setAttr(prototypeName, prototype);
  for (int32_t offset = 0; results.size() < numResults; offset += 4)
    results.push_back(loadWord(s, {Space::Local, area, offset}));
  s.set(call->getResults(), results);
}

static void selectReturn(Selector &s, ptx::Inst ret) {
  Words results = s.get(ret.getSources(0));
  if (returnsInMemory(results.size())) {
    Value area = s.getFunction().getBody().getArgument(0);
    for (auto [index, word] : llvm::enumerate(results))
      storeWord(s, {Space::Local, area, int32_t(4 * index)}, word);
    results.clear();
  }
  s.emit({Opcode::RETURN, {}, Source(ValueRange(s.toRegisters(results)))});
}

static void selectBranch(Selector &s, ptx::Inst branch) {
  auto getSuccessor = [&](unsigned index) {
    MutableArrayRef<OpOperand> passed = branch.getSuccessorOperands(index);
    OperandRange arguments(passed.data(), passed.size());
    Block *target = branch->getSuccessor(index);
    if (!branch.getSource(0) || llvm::count_if(arguments, [](Value each) {
                                  return ptx::getConstant(each);
                                }) <= maxSpeculatedMoves)
      return s.getSuccessor(target, arguments);
    OpBuilder::InsertionGuard restore(s);
    Block *edge = s.createBlock(&s.getFunction().getBody(),
                                std::next(s.getBlock()->getIterator()));
    Successor next = s.getSuccessor(target, arguments);
    createBranch(s, s.getLocation(), next.block, next.arguments);
    return Successor{edge, {}};
  };
  Successor first = getSuccessor(0);
  if (Value condition = branch.getSource(0))
    s.emitBranch(
        s.getWord(condition), first, getSuccessor(1),
        ptx::Inst(&branch->getSuccessor(0)->front()).is(ptx::Opcode::Cold));
  else
    createBranch(s, s.getLocation(), first.block, first.arguments);
}

/// The emitter follows a BRX with a branch to each of its successors.
static void selectIndexedBranch(Selector &s, ptx::Inst branch) {
  Source offset = s.mul(s.getWord(branch.getSource(0)), imm(instructionBytes));
  InstSpec spec(Opcode::BRX, {},
                Source(ValueRange(s.toRegisters({offset, imm(0)}))));
  for (Block *target : branch->getSuccessors())
    spec.successors.push_back(s.getSuccessor(target, {}));
  s.emit(std::move(spec));
}

static void selectEvent(Selector &s, ptx::Inst inst) {
  uint64_t given = inst.getConstantSource(0);
  bool isMask = inst.has(ptx::Mod::Mask);
  if (given > (isMask ? 0xffff : 15))
    return s.fail("there are 16 events");
  s.emitGuarded({Opcode::PMTRIG, {}, imm(isMask ? given : 1 << given)});
}

bool sass::selectControl(Selector &s, ptx::Inst inst) {
  switch (inst.getOpcode()) {
  case ptx::Opcode::Bra:
    selectBranch(s, inst);
    return true;
  case ptx::Opcode::Brx:
    selectIndexedBranch(s, inst);
    return true;
  case ptx::Opcode::Call:
    selectCall(s, inst);
    return true;
  case ptx::Opcode::Ret:
    selectReturn(s, inst);
    return true;
  case ptx::Opcode::Exit:
    s.emit(Opcode::EXIT);
    return true;
  case ptx::Opcode::Trap:
  case ptx::Opcode::Brkpt:
    s.emitGuarded(Opcode::BPT);
    return true;
  case ptx::Opcode::Nanosleep:
    s.emitGuarded({Opcode::NANOSLEEP, {}, s.getWord(inst.getSource(0))});
    return true;
  case ptx::Opcode::Pmevent:
    selectEvent(s, inst);
    return true;
  case ptx::Opcode::Cold:
  case ptx::Opcode::Nounroll:
    return true;
  default:
    return false;
  }
}

//===- LowerCalls.cpp - Stack frames and the calling convention -----------===//
//
// Needs physical registers, no copies, and nothing in a register across a call.
// Leaves no `invoke`, `return` or entry argument, and the final `frame_bytes`.
//
// The convention is that of ptxas's relocatable code. The first twelve words of
// arguments and of results are in R4 to R15, and the rest on top of the
// caller's stack. The return address is in R20 and R21. From R1 up, a frame
// holds:
//
//   locals and spills | saved registers | the words passed by the caller
//
// Linear in the number of instructions.
//
//===----------------------------------------------------------------------===//

#include "Moves.h"
#include "PtxOpt/Transforms/SASS/Finalize/Passes.h"

#include <bitset>

namespace ptxopt::sass {
#define GEN_PASS_DEF_LOWERCALLS
#include "PtxOpt/Transforms/SASS/Finalize/Passes.h.inc"
} // namespace ptxopt::sass

using namespace ptxopt;
using namespace ptxopt::sass;

static constexpr unsigned firstArgumentRegister = 4, numArgumentRegisters = 12;
static constexpr unsigned targetRegister = 16, returnAddressRegister = 20;
static constexpr unsigned stackAlignment = 16;
static constexpr Operand initialStackPointer = Operand::constant(0, 0x28);

static bool isPreservedByCallee(unsigned number) {
  return number == 2 || (number >= 16 && number < 32) ||
         (number >= 32 && number % 8 >= 4);
}

namespace {
class FrameLowering {
public:
  explicit FrameLowering(FuncOp function) : function(function) {}
  void run(bool relocatable);

private:
  void scan();
  void chooseSavedRegisters(bool relocatable);
  Type getRegister(unsigned number) const;
  void send(MoveBuilder &builder, ValueRange words, unsigned offset,
            SmallVectorImpl<Value> *target = nullptr);
  void receive(MoveBuilder &builder, ValueRange words, unsigned offset);
  void lowerArguments(Inst invoke);
  void lowerResults(Inst invoke);
  void lowerEntry();
  void lowerReturn(Inst terminator);

  FuncOp function;
  SmallVector<Inst> invokes, returns;
  std::bitset<256> written;
  unsigned nextLabel = 0;
  SmallVector<unsigned> savedRegisters;
  unsigned savedOffset = 0, frameBytes = 0;
};

struct LowerCalls : sass::impl::LowerCallsBase<LowerCalls> {
  using Base::Base;
  void runOnOperation() override {
    if (!getOperation().isExternal())
      FrameLowering(getOperation()).run(relocatable);
  }
};
} // namespace

static void moveStackPointer(MoveBuilder &builder, int bytes) {
  if (!bytes)
    return;
  InstSpec add(Opcode::IADD3, {},
               {Operand::stackPointer(), Operand::immediate(bytes)});
  add.instruction.dests[0] = Operand::stackPointer();
  builder.emit(add);
}

static InstSpec accessStack(Opcode opcode, unsigned offset) {
  return {opcode,
          {},
          {Operand::stackPointer(), Operand(), Operand::immediate(offset)}};
}

static void store(MoveBuilder &builder, Value word, unsigned offset) {
  InstSpec spec = accessStack(Opcode::STL, offset);
  spec.sources.back() = word;
  builder.emit(spec);
}

static Value load(MoveBuilder &builder, Type place, unsigned offset) {
  return builder.emit(accessStack(Opcode::LDL, offset), place)->getResult(0);
}

/// The stack that a call takes for the words that registers do not hold.
static unsigned getOverflowBytes(Inst invoke) {
  unsigned numWords =
      std::max<unsigned>({unsigned(invoke.getSourceOperands(0).size()),
                          invoke->getNumResults(), numArgumentRegisters});
  return llvm::alignTo(4 * (numWords - numArgumentRegisters), stackAlignment);
}

Type FrameLowering::getRegister(unsigned number) const {
  return RegisterType::get(function->getContext(), RegisterFile::General,
                           number);
}

void FrameLowering::scan() {
  auto noteWritten = [&](ValueRange values) {
    for (Value value : values)
      if (getFile(value) == RegisterFile::General)
        written.set(getRegisterType(value).getNumber());
  };
  noteWritten(function.getBody().getArguments());
  for (Block &block : function.getBody()) {
    for (Inst inst : getInsts(block)) {
      if (!function.getKernel())
        noteWritten(inst->getResults());
      if (inst.is(Opcode::INVOKE))
        invokes.push_back(inst);
      else if (inst.is(Opcode::RETURN))
        returns.push_back(inst);
      else if (inst.is(Opcode::LABEL))
        nextLabel = std::max(nextLabel, inst.getSource(0).operand.value + 1);
    }
  }
}

void FrameLowering::chooseSavedRegisters(bool relocatable) {
  if (returns.empty())
    return;
  for (Inst invoke : invokes) {
    written.set(returnAddressRegister).set(returnAddressRegister + 1);
    if (!invoke.getSourceOperands(1).empty())
      written.set(targetRegister).set(targetRegister + 1);
  }
  for (unsigned number = 0; number != written.size(); ++number)
    if (written[number] &&
        (relocatable ? isPreservedByCallee(number)
                     : number / 2 == returnAddressRegister / 2))
      savedRegisters.push_back(number);
}

/// Puts `words` where the other side expects them, with those for the stack
/// from `offset`. An indirect call's `target` moves out of their way.
void FrameLowering::send(MoveBuilder &builder, ValueRange words,
                         unsigned offset, SmallVectorImpl<Value> *target) {
  SmallVector<Value> values;
  SmallVector<Type> places;
  for (auto [index, word] : llvm::enumerate(words)) {
    if (getDefiningInst(word, Opcode::UNDEF))
      continue;
    if (index >= numArgumentRegisters) {
      store(builder, word, offset + 4 * (index - numArgumentRegisters));
      continue;
    }
    values.push_back(word);
    places.push_back(getRegister(firstArgumentRegister + index));
  }
  for (unsigned index = 0; target && index != target->size(); ++index) {
    values.push_back((*target)[index]);
    places.push_back(getRegister(targetRegister + index));
  }
  values = builder.moveAll(values, places);
  if (target)
    target->assign(values.end() - target->size(), values.end());
}

/// Replaces the used `words` by what the other side has sent.
void FrameLowering::receive(MoveBuilder &builder, ValueRange words,
                            unsigned offset) {
  SmallVector<Value> sent, wanted;
  for (auto [index, word] :
       llvm::enumerate(words.take_front(numArgumentRegisters))) {
    if (word.use_empty())
      continue;
    sent.push_back(builder.name(getRegister(firstArgumentRegister + index)));
    wanted.push_back(word);
  }
  sent = builder.moveAll(sent, ValueRange(wanted).getTypes());
  for (auto [word, value] : llvm::zip_equal(wanted, sent))
    word.replaceAllUsesWith(value);
  for (unsigned index = numArgumentRegisters; index < words.size(); ++index)
    if (Value word = words[index]; !word.use_empty())
      word.replaceAllUsesWith(
          load(builder, word.getType(),
               offset + 4 * (index - numArgumentRegisters)));
}

void FrameLowering::lowerArguments(Inst invoke) {
  MoveBuilder builder(invoke);
  moveStackPointer(builder, -getOverflowBytes(invoke));
  Source target = invoke.getSource(1);
  send(builder, invoke.getSource(0).values, 0, &target.values);

  Operand label = Operand::label(nextLabel++);
  builder.emit({Opcode::LEPC, {}, {label}},
               {getRegister(returnAddressRegister),
                getRegister(returnAddressRegister + 1)});
  builder.emit({Opcode::CALL_ABS, {}, {target}})
      ->setDiscardableAttrs(invoke->getDiscardableAttrDictionary());
  builder.emit({Opcode::LABEL, {}, {label}});
}

void FrameLowering::lowerResults(Inst invoke) {
  MoveBuilder builder(invoke);
  receive(builder, invoke->getResults(), 0);
  moveStackPointer(builder, getOverflowBytes(invoke));
  invoke.erase();
}

void FrameLowering::lowerReturn(Inst terminator) {
  MoveBuilder builder(terminator);
  send(builder, terminator.getSource(0).values, frameBytes);
  for (auto [index, number] : llvm::enumerate(savedRegisters))
    load(builder, getRegister(number), savedOffset + 4 * index);
  moveStackPointer(builder, frameBytes);
  SmallVector<Value, 2> address = {
      builder.name(getRegister(returnAddressRegister)),
      builder.name(getRegister(returnAddressRegister + 1))};
  builder.emit({Opcode::RET_ABS, {}, {Source(address)}});
  terminator.erase();
}

void FrameLowering::lowerEntry() {
  Block &entry = function.getBody().front();
  MoveBuilder builder(&entry.front());
  if (function.getKernel() && (frameBytes || !invokes.empty())) {
    InstSpec start(Opcode::MOV, {}, {initialStackPointer});
    start.instruction.dests[0] = Operand::stackPointer();
    builder.emit(start);
  }
  moveStackPointer(builder, -frameBytes);
  for (auto [index, number] : llvm::enumerate(savedRegisters))
    store(builder, builder.name(getRegister(number)), savedOffset + 4 * index);
  receive(builder, entry.getArguments(), frameBytes);
  entry.eraseArguments(0, entry.getNumArguments());
}

void FrameLowering::run(bool relocatable) {
  scan();
  chooseSavedRegisters(relocatable);
  savedOffset = llvm::alignTo(function.getFrameBytes(), 4);
  frameBytes =
      llvm::alignTo(savedOffset + 4 * savedRegisters.size(), stackAlignment);

  // All is sent before anything is received, since a received word is named by
  // an `undef` and would look like padding.
  unsigned overflowBytes = 0;
  for (Inst invoke : invokes) {
    overflowBytes = std::max(overflowBytes, getOverflowBytes(invoke));
    lowerArguments(invoke);
  }
  for (Inst terminator : returns)
    lowerReturn(terminator);
  for (Inst invoke : invokes)
    lowerResults(invoke);
  lowerEntry();
  if (frameBytes + overflowBytes)
    function.setFrameBytes(frameBytes + overflowBytes);
}

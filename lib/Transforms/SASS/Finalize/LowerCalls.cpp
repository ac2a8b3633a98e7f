//===- LowerCalls.cpp - Stack frames and the calling convention -----------===//
//
// Needs physical registers, no copies, and on each call the registers it
// `saves`. Leaves no `invoke`, `return` or entry argument, and the final
// `frame_bytes`.
//
// Needs `sass-pass-on-stack` to have run. Linear in the number of instructions.
//
//===----------------------------------------------------------------------===//

#include "Hazards.h"
#include "Moves.h"
#include "PtxOpt/Analysis/Uniformity.h"
#include "PtxOpt/Dialect/SASS/Stage.h"
#include "PtxOpt/Dialect/SASS/Views.h"
#include "PtxOpt/Support/DriverBank.h"
#include "PtxOpt/Transforms/SASS/Finalize/Passes.h"
#include "PtxOpt/Transforms/SASS/Utils/CallingConvention.h"

namespace ptxopt::sass {
#define GEN_PASS_DEF_LOWERCALLS
#include "PtxOpt/Transforms/SASS/Finalize/Passes.h.inc"
} // namespace ptxopt::sass

using namespace ptxopt;
using namespace ptxopt::sass;

/// Holds nothing at a function's entry or return, or once a call's words are
/// sent.
static constexpr unsigned scratchRegister = 0;

namespace {
class FrameLowering {
public:
  explicit FrameLowering(FuncOp function) : function(function) {}
  void run(bool relocatable);

private:
  void scan();
  void chooseSavedRegisters(bool relocatable);
  RegisterType getRegister(unsigned number,
                           RegisterFile file = RegisterFile::General) const;
  void send(MoveBuilder &builder, ValueRange words,
            SmallVectorImpl<Value> *target = nullptr);
  void receive(MoveBuilder &builder, ValueRange words);
  void save(MoveBuilder &builder, Inst invoke, RegisterFile file);
  void restore(MoveBuilder &builder, Inst invoke, RegisterFile file);
  void lowerArguments(InvokeOp invoke);
  void lowerResults(Inst invoke);
  void lowerEntry();
  void lowerReturn(ReturnOp terminator);

  FuncOp function;
  SmallVector<Inst> invokes, returns, callerAccesses;
  /// Found first, since a word that is passed on in place loses its use.
  DenseSet<Value> unused;
  RegisterSet written, writtenUniform;
  unsigned nextLabel = 0;
  SmallVector<RegisterType> savedRegisters;
  unsigned callSavesOffset = 0, savedOffset = 0, frameBytes = 0;
};

struct LowerCalls : sass::impl::LowerCallsBase<LowerCalls> {
  using Base::Base;
  void runOnOperation() override {
    if (failed(advanceStage(getOperation(), Stage::CallsLowered)))
      return signalPassFailure();
    if (failed(verifyAllocated(getOperation().getBody())))
      return signalPassFailure();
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

/// In a function with `alloca`, the word of the frame at `alloca_cursor` holds
/// the true top of the stack, and the word there holds the frame's address.
static void loadStackPointer(MoveBuilder &builder, int offset) {
  InstSpec spec = loadFromStack(offset);
  spec.instruction.dests[0] = Operand::stackPointer();
  builder.emit(spec);
}

static unsigned getStackBytes(Inst invoke) {
  auto bytes = invoke->getAttrOfType<IntegerAttr>(stackBytesKey);
  return bytes ? bytes.getInt() : 0;
}

static SmallVector<RegisterType> getSaves(Inst invoke) {
  SmallVector<RegisterType> saves;
  if (auto list = invoke->getAttrOfType<ArrayAttr>(savesAttrName))
    for (auto entry : llvm::make_filter_range(list, llvm::IsaPred<TypeAttr>))
      if (auto type = dyn_cast<RegisterType>(cast<TypeAttr>(entry).getValue()))
        saves.push_back(type);
  return saves;
}

RegisterType FrameLowering::getRegister(unsigned number,
                                        RegisterFile file) const {
  return RegisterType::get(function->getContext(), file, number);
}

void FrameLowering::scan() {
  auto noteWritten = [&](ValueRange values) {
    for (Value value : values)
      if (getFile(value) == RegisterFile::General)
        written.set(getRegisterType(value).getNumber());
      else if (getFile(value) == RegisterFile::Uniform)
        writtenUniform.set(getRegisterType(value).getNumber());
  };
  auto noteUnused = [&](ValueRange words) {
    unused.insert_range(
        llvm::make_filter_range(words, std::mem_fn(&Value::use_empty)));
  };
  noteWritten(function.getBody().getArguments());
  noteUnused(function.getBody().getArguments());
  for (Block &block : function.getBody()) {
    for (Inst inst : getInsts(block)) {
      if (!function.getKernel())
        noteWritten(inst->getResults());
      if (inst.is(Opcode::INVOKE))
        invokes.push_back(inst);
      else if (inst.is(Opcode::RETURN))
        returns.push_back(inst);
      else if (inst.getProperties().object == CallerWordsObject)
        callerAccesses.push_back(inst);
      else if (inst.is(Opcode::LABEL))
        nextLabel =
            std::max(nextLabel, LabelOp(inst).getId().operand.value + 1);
    }
  }
  for (Inst invoke : invokes)
    noteUnused(invoke->getResults());
}

void FrameLowering::chooseSavedRegisters(bool relocatable) {
  if (returns.empty())
    return;
  for (Inst invoke : invokes) {
    written.set(returnAddressRegister).set(returnAddressRegister + 1);
    if (!InvokeOp(invoke).getTarget().values.empty())
      written.set(targetRegister).set(targetRegister + 1);
  }
  for (unsigned number = 0; number != written.size(); ++number)
    if (written[number] &&
        (relocatable ? isPreservedByABI(number)
                     : number / 2 == returnAddressRegister / 2))
      savedRegisters.push_back(getRegister(number));
  for (unsigned number = firstPreservedUniformRegister;
       relocatable && number != writtenUniform.size(); ++number)
    if (writtenUniform[number])
      savedRegisters.push_back(getRegister(number, RegisterFile::Uniform));
}

/// Puts `words` where the other side expects them. An indirect call's `target`
/// moves out of their way.
void FrameLowering::send(MoveBuilder &builder, ValueRange words,
                         SmallVectorImpl<Value> *target) {
  SmallVector<Value> values;
  SmallVector<Type> places;
  for (auto [index, word] : llvm::enumerate(words)) {
    if (getDefiningInst(word, Opcode::UNDEF))
      continue;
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
void FrameLowering::receive(MoveBuilder &builder, ValueRange words) {
  SmallVector<Value> sent, wanted;
  for (auto [index, word] : llvm::enumerate(words)) {
    if (unused.contains(word))
      continue;
    sent.push_back(builder.name(getRegister(firstArgumentRegister + index)));
    wanted.push_back(word);
  }
  sent = builder.moveAll(sent, ValueRange(wanted).getTypes());
  for (auto [word, value] : llvm::zip_equal(wanted, sent))
    word.replaceAllUsesWith(value);
}

void FrameLowering::save(MoveBuilder &builder, Inst invoke, RegisterFile file) {
  for (auto [index, saved] : llvm::enumerate(getSaves(invoke))) {
    if (saved.getFile() != file)
      continue;
    Value word = builder.name(saved);
    if (file == RegisterFile::Predicate)
      word = builder
                 .emit(MoveBuilder::getMove(word, RegisterFile::General),
                       getRegister(scratchRegister))
                 ->getResult(0);
    builder.emit(storeToStack(word, callSavesOffset + 4 * index));
  }
}

void FrameLowering::restore(MoveBuilder &builder, Inst invoke,
                            RegisterFile file) {
  for (auto [index, saved] : llvm::enumerate(getSaves(invoke))) {
    if (saved.getFile() != file)
      continue;
    bool isPredicate = file == RegisterFile::Predicate;
    Inst load =
        builder.emit(loadFromStack(callSavesOffset + 4 * index),
                     isPredicate ? getRegister(scratchRegister) : saved);
    if (isPredicate)
      builder.emit(MoveBuilder::getMove(load->getResult(0), file), saved);
  }
}

void FrameLowering::lowerArguments(InvokeOp invoke) {
  MoveBuilder builder(invoke);
  save(builder, invoke, RegisterFile::General);
  Source target = invoke.getTarget();
  send(builder, invoke.getArguments().values, &target.values);
  save(builder, invoke, RegisterFile::Predicate);
  if (auto cursor = function->getAttrOfType<IntegerAttr>(allocaCursorName))
    loadStackPointer(builder, cursor.getInt());
  moveStackPointer(builder, -getStackBytes(invoke));

  Operand label = Operand::label(nextLabel++);
  Operand barrier = Operand::immediate(lastBarrier), rejoined;
  if (invoke->hasAttr(convergesAttrName))
    builder.emit(
        {Opcode::BSSY, {}, {barrier, rejoined = Operand::label(nextLabel++)}});
  builder.emit({Opcode::LEPC, {}, {label}},
               {getRegister(returnAddressRegister),
                getRegister(returnAddressRegister + 1)});
  Inst call = builder.emit({Opcode::CALL_ABS, {}, {target}});
  for (StringRef name : {"callee", prototypeName})
    if (Attribute value = invoke->getAttr(name))
      call->setAttr(name, value);
  builder.emit({Opcode::LABEL, {}, {label}});
  if (rejoined.isNone())
    return;
  builder.emit({Opcode::BSYNC, {}, {barrier}})
      ->setAttr(convergesAttrName, builder.getUnitAttr());
  builder.emit({Opcode::LABEL, {}, {rejoined}});
}

void FrameLowering::lowerResults(Inst invoke) {
  MoveBuilder builder(invoke);
  moveStackPointer(builder, getStackBytes(invoke));
  if (function->hasAttr(allocaCursorName))
    loadStackPointer(builder, 0);
  restore(builder, invoke, RegisterFile::Predicate);
  receive(builder, invoke->getResults());
  restore(builder, invoke, RegisterFile::General);
  // The paths that skip the call should not have to wait for these loads.
  if (!getSaves(invoke).empty())
    builder.emit(InstSpec(Opcode::DEPBAR));
  invoke.erase();
}

void FrameLowering::lowerReturn(ReturnOp terminator) {
  MoveBuilder builder(terminator);
  send(builder, terminator.getValues().values);
  for (auto [index, saved] : llvm::enumerate(savedRegisters)) {
    bool isUniform = saved.getFile() == RegisterFile::Uniform;
    Inst load = builder.emit(loadFromStack(savedOffset + 4 * index),
                             isUniform ? getRegister(scratchRegister) : saved);
    if (isUniform)
      builder.emit({Opcode::R2UR, {}, {load->getResult(0)}}, saved);
  }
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
    InstSpec start(Opcode::MOV, {},
                   {Operand::constant(0, DriverBank::stackTop)});
    start.instruction.dests[0] = Operand::stackPointer();
    builder.emit(start);
  }
  moveStackPointer(builder, -frameBytes);
  for (auto [index, saved] : llvm::enumerate(savedRegisters)) {
    Value word = builder.name(saved);
    if (saved.getFile() == RegisterFile::Uniform)
      word =
          builder.emit({Opcode::MOV, {}, {word}}, getRegister(scratchRegister))
              ->getResult(0);
    builder.emit(storeToStack(word, savedOffset + 4 * index));
  }
  receive(builder, entry.getArguments());
  entry.eraseArguments(0, entry.getNumArguments());
}

void FrameLowering::run(bool relocatable) {
  scan();
  chooseSavedRegisters(relocatable);
  savedOffset = callSavesOffset = llvm::alignTo(function.getFrameBytes(), 4);
  for (Inst invoke : invokes)
    savedOffset = std::max<unsigned>(
        savedOffset, callSavesOffset + 4 * getSaves(invoke).size());
  frameBytes = savedOffset + 4 * savedRegisters.size();
  if (auto above = function->getAttrOfType<IntegerAttr>(moduleLocalsName))
    frameBytes += above.getInt();
  frameBytes = llvm::alignTo(
      frameBytes, function.getKernel() ? stackAlignment : calleeStackAlignment);

  for (Inst access : callerAccesses)
    access.getInstruction()
        .sources[*access.getInfo().findSource(
            access.is(Opcode::IADD3) ? "b" : "offset")]
        .value += frameBytes;

  // All is sent before anything is received, since a received word is named by
  // an `undef` and would look like padding.
  unsigned overflowBytes = 0;
  for (Inst invoke : invokes) {
    overflowBytes = std::max(overflowBytes, getStackBytes(invoke));
    lowerArguments(InvokeOp(invoke));
  }
  for (Inst terminator : returns)
    lowerReturn(ReturnOp(terminator));
  for (Inst invoke : invokes)
    lowerResults(invoke);
  lowerEntry();
  if (frameBytes + overflowBytes)
    function.setFrameBytes(frameBytes + overflowBytes);
}

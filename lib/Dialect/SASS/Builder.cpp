//===- Builder.cpp - Making any operands fit an instruction ---------------===//

#include "PtxOpt/Dialect/SASS/Builder.h"
#include "PtxOpt/Support/ModuleTarget.h"

using namespace ptxopt;
using namespace ptxopt::sass;

const TargetInfo &sass::Builder::getTarget() {
  if (!target)
    target = &ptxopt::getTarget(getBlock()->getParentOp());
  return *target;
}

Inst sass::Builder::emit(InstSpec spec) {
  legalize(spec);
  return Inst::create(*this, location, spec);
}

Source sass::Builder::compute(Opcode opcode, ArrayRef<Mod> modifiers,
                              ArrayRef<Source> sources) {
  InstSpec spec(opcode, modifiers, sources);
  if (Source folded = fold(spec))
    return folded;
  return emit(std::move(spec))->getResult(0);
}

Words sass::Builder::computeWords(Opcode opcode, ArrayRef<Mod> modifiers,
                                  ArrayRef<Source> sources) {
  return getWords(emit({opcode, modifiers, sources}).getDest(0));
}

/// Zero has a spelling for each register file and one as an immediate.
static void respellZero(Operand &operand, const SlotInfo &slot) {
  if (!operand.isZero() || slot.takes(operand.file))
    return;
  if (slot.takes(getDefaultFile(slot)))
    operand.file = getDefaultFile(slot);
  else
    operand = Operand::immediate(0);
}

static bool takes(const SlotInfo &slot, const Operand &operand) {
  if (operand.isImmediate())
    return slot.accepts & SlotInfo::Immediate;
  if (operand.isConstant())
    return slot.accepts & SlotInfo::Constant;
  return !operand.isRegister() || slot.takes(operand.file);
}

void sass::Builder::legalize(InstSpec &spec) {
  const InstructionInfo &info = spec.instruction.getInfo();
  for (auto [source, slot] : llvm::zip(spec.sources, info.sources))
    respellZero(source.operand, slot);
  if (arrangeSources(spec))
    return;

  // Only one of the slots that take general registers can hold anything else.
  // Wide ones cost the most to fill, so they are the last to go.
  SmallVector<unsigned, 4> loose;
  for (auto [index, slot] : llvm::enumerate(info.sources)) {
    const Operand &operand = spec.sources[index].operand;
    if (!slot.takes(RegisterFile::General)) {
      if (!takes(slot, operand))
        moveToRegisters(spec, index, getDefaultFile(slot));
    } else if (operand.isImmediate() || operand.isConstant() ||
               (operand.isRegister() &&
                operand.file == RegisterFile::Uniform)) {
      loose.push_back(index);
    }
  }
  llvm::stable_sort(loose, [&](unsigned a, unsigned b) {
    return spec.instruction.getSourceWidth(a) <
           spec.instruction.getSourceWidth(b);
  });
  for (unsigned slot : loose) {
    if (arrangeSources(spec))
      return;
    moveToRegisters(spec, slot, RegisterFile::General);
  }
  if (!arrangeSources(spec))
    llvm::reportFatalInternalError("no instruction word for " +
                                   Twine(toString(spec.getInstruction())));
}

void sass::Builder::moveToRegisters(InstSpec &spec, unsigned slot,
                                    RegisterFile file) {
  Source &source = spec.sources[slot];
  Operand operand = source.operand;
  if (operand.isImmediate() && operand.value == 0) {
    source.operand.kind = Operand::Kind::Zero;
    source.operand.file = file;
    return;
  }
  unsigned width = std::max(1u, spec.instruction.getSourceWidth(slot));
  Words words = getWords(source.values);
  if (operand.isConstant()) {
    for (unsigned index = 0; index < width; ++index)
      words.push_back(
          Operand::constant(operand.bank, operand.value + 4 * index));
  } else if (operand.isImmediate()) {
    // A wide immediate is the high word of an f64.
    words.assign(width, imm(0));
    words.back() = imm(operand.value);
  }
  source = Source(ValueRange(llvm::map_to_vector(
      words, [&](const Source &word) { return toRegister(word, file); })));
  source.operand.flags = operand.flags;
  source.operand.swizzle = operand.swizzle;
}

Value sass::Builder::toRegister(const Source &word, RegisterFile file) {
  if (Value value = word.getPlainValue(); value && getFile(value) == file)
    return value;
  auto resultOf = [&](const InstSpec &spec) {
    return emit(spec)->getResult(0);
  };
  const Operand &operand = word.operand;
  switch (file) {
  case RegisterFile::Predicate:
    return resultOf(
        {Opcode::PLOP3, {}, {truth(true), truth(true), word, imm(lutC)}});
  case RegisterFile::UniformPredicate:
    return resultOf(
        InstSpec(Opcode::VOTEU, Mod::ANY, word).dropDest(0).addDest(1));
  case RegisterFile::Uniform:
    if (operand.isConstant())
      return resultOf({Opcode::ULDC, {}, word});
    return resultOf(
        {getImmediate(word) ? Opcode::UMOV : Opcode::R2UR, {}, word});
  default:
    return resultOf({Opcode::MOV, {}, word});
  }
}

Value sass::Builder::toRegister(const Source &word) {
  return toRegister(word, isPredicateFile(word.operand.file)
                              ? RegisterFile::Predicate
                              : RegisterFile::General);
}

Source sass::Builder::tuple(ArrayRef<Source> words, RegisterFile file) {
  if (words.size() == 1)
    return words[0];
  if (llvm::all_of(words, isZero))
    return Operand::zero(file);
  const Operand &first = words[0].operand;
  if (words.size() == 2 && first.isConstant() && first.value % 8 == 0 &&
      words[1].operand == Operand::constant(first.bank, first.value + 4))
    return first;
  return Source(ValueRange(llvm::map_to_vector(
      words, [&](const Source &word) { return toRegister(word, file); })));
}

Source sass::Builder::undef(RegisterFile file) {
  return emit(InstSpec(Opcode::UNDEF).addDest(0, file))->getResult(0);
}

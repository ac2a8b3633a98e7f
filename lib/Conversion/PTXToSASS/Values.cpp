//===- Values.cpp - Constants, packing, choices and integer conversions ---===//

#include "Selector.h"

using namespace ptxopt;
using namespace ptxopt::sass;

static Words selectConstant(ptx::Inst inst) {
  Type type = inst.getResult().getType();
  if (type.isInteger(1))
    return {truth(inst.getImmediate())};
  Words words = imm64(inst.getImmediate());
  words.resize(getNumWords(type), imm(0));
  return words;
}

static Words selectUndefined(Selector &s, Type type) {
  if (type.isInteger(1))
    return {s.undef(RegisterFile::Predicate)};
  Words words;
  for (unsigned count = getNumWords(type); count; --count)
    words.push_back(s.undef());
  return words;
}

static Words selectPack(Selector &s, ptx::Inst inst) {
  Words parts = s.get(inst.getSources(0));
  if (ptx::getWidth(inst.getSource(0)) != 16)
    return parts;
  Words words;
  for (unsigned index = 0; index < parts.size(); index += 2)
    words.push_back(s.permute(parts[index], parts[index + 1], 0x5410));
  return words;
}

static Words selectUnpack(Selector &s, ptx::Inst inst) {
  Words words = s.get(inst.getSource(0));
  if (ptx::getWidth(inst.getResult()) != 16)
    return words;
  Words halves;
  for (const Source &word : words)
    halves.append({word, s.shiftRight(word, imm(16), /*isSigned=*/false)});
  return halves;
}

/// A guarded instruction's results are undefined where it does not run, so it
/// can as well keep there what the choice `inst` would put in their place.
static bool keepOldValue(Selector &s, ptx::Inst inst, const Source &condition) {
  auto guarded = inst.getSource(0).getDefiningOp<ptx::Inst>();
  if (guarded && guarded.is(ptx::Opcode::Cvt))
    guarded = guarded.getSource(0).getDefiningOp<ptx::Inst>();
  if (!guarded || !guarded.getGuard() ||
      guarded->getBlock() != inst->getBlock())
    return false;
  Words fresh = s.get(inst.getSource(0)), old = s.get(inst.getSource(1));
  Operation *oldWriter = inst.getSource(1).getDefiningOp();
  if (!getImmediate(old) && oldWriter &&
      oldWriter->getBlock() == inst->getBlock() &&
      !oldWriter->isBeforeInBlock(guarded))
    return false;

  Inst writer;
  for (const Source &word : fresh) {
    auto result = dyn_cast_if_present<OpResult>(word.getPlainValue());
    if (!result || (writer && writer != result.getOwner()))
      return false;
    writer = Inst(result.getOwner());
    MutableArrayRef<OpOperand> tied = writer.getTiedOperands();
    if (writer.getGuard() != condition ||
        !(tied.empty() ||
          getDefiningInst(tied[result.getResultNumber()].get(), Opcode::UNDEF)))
      return false;
  }

  OpBuilder::InsertionGuard restore(s);
  s.setInsertionPoint(writer);
  SmallVector<Value, 2> tied = writer.getSpec().tied;
  for (Value result : writer->getResults().drop_front(tied.size()))
    tied.push_back(s.undef(getFile(result)).getValue());
  for (auto [word, kept] : llvm::zip_equal(fresh, old))
    tied[cast<OpResult>(word.getValue()).getResultNumber()] =
        s.toRegister(kept);
  writer.setGuard(condition, tied);
  return true;
}

static Words selectChoice(Selector &s, ptx::Inst inst,
                          const Source &condition) {
  Words a = s.get(inst.getSource(0)), b = s.get(inst.getSource(1));
  if (ptx::getDefiningInst(inst.getSource(1), ptx::Opcode::Undef) ||
      keepOldValue(s, inst, condition))
    return a;
  if (inst.getType() != ptx::Mod::Pred)
    return s.selectWords(condition, a, b);
  return {
      s.predicateLogic((lutA & lutC) | (lutB & ~lutC), a[0], b[0], condition)};
}

/// Clamps `words`, an extended integer of type `from`, to the range of `to`.
static Words saturate(Selector &s, Words words, ptx::Mod from, ptx::Mod to) {
  bool isSigned = ptx::isSigned(from);
  auto clamp = [&](Mod beyond, uint64_t bound) {
    Words limit = imm64(bound);
    if (words.size() == 2)
      words = s.selectWords(s.compareWords(beyond, words, limit, isSigned),
                            limit, words);
    else
      words[0] = beyond == Mod::LT ? s.max(words[0], limit[0], isSigned)
                                   : s.min(words[0], limit[0], isSigned);
  };
  unsigned fromBits = ptx::getBitWidth(from) - isSigned;
  unsigned toBits = ptx::getBitWidth(to) - ptx::isSigned(to);
  uint64_t largest = llvm::maxUIntN(toBits);
  if (isSigned && (!ptx::isSigned(to) || toBits < fromBits))
    clamp(Mod::LT, ptx::isSigned(to) ? ~largest : 0);
  if (toBits < fromBits)
    clamp(Mod::GT, largest);
  return words;
}

static Words selectIntegerConversion(Selector &s, ptx::Inst inst) {
  ptx::Mod to = inst.getType(0), from = inst.getType(1);
  unsigned bits = ptx::getBitWidth(to);
  bool saturates = inst.has(ptx::Mod::Sat);
  Words words = saturates || bits > ptx::getBitWidth(from)
                    ? s.getExtended(inst.getSource(0), from)
                    : s.get(inst.getSource(0));
  if (saturates)
    words = saturate(s, words, from, to);
  if (bits == 64)
    return words.size() == 2 ? words
                             : s.extend64(words[0], ptx::isSigned(from));
  // A byte travels in 16 bits.
  return {bits == 8 && !saturates ? s.extend(words[0], 8, ptx::isSigned(to))
                                  : words[0]};
}

static Words selectSaturatingPack(Selector &s, ptx::Inst inst) {
  Mod type = *symbolizeMod(ptx::getKeyword(inst.getType()));
  return {s.compute(Opcode::I2IP, type, s.get(inst->getOperands()))};
}

/// Empty if `inst` is of another family.
static Words selectWords(Selector &s, ptx::Inst inst) {
  switch (inst.getOpcode()) {
  case ptx::Opcode::Const:
    return selectConstant(inst);
  case ptx::Opcode::Undef:
    return selectUndefined(s, inst.getResult().getType());
  case ptx::Opcode::Pack:
    return selectPack(s, inst);
  case ptx::Opcode::Unpack:
    return selectUnpack(s, inst);
  case ptx::Opcode::Selp:
    return selectChoice(s, inst, s.getWord(inst.getSource(2)));
  case ptx::Opcode::Slct: {
    Source c = s.getWord(inst.getSource(2));
    Mod flush = inst.has(ptx::Mod::Ftz) ? Mod::FTZ : Mod::None;
    return selectChoice(
        s, inst,
        inst.getType(1) == ptx::Mod::S32
            ? s.compare(Mod::GE, c, imm(0), /*isSigned=*/true)
            : s.compute(Opcode::FSETP, {Mod::GE, flush}, {c, imm(0)}));
  }
  case ptx::Opcode::Cvt:
    if (ptx::isFloat(inst.getType(0)) || ptx::isFloat(inst.getType(1)))
      return {};
    return selectIntegerConversion(s, inst);
  case ptx::Opcode::CvtPack:
    return selectSaturatingPack(s, inst);
  default:
    return {};
  }
}

bool sass::selectValue(Selector &s, ptx::Inst inst) {
  return s.setResults(selectWords(s, inst));
}

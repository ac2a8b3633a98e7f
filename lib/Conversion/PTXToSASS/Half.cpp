//===- Half.cpp - Selection of f16 and bf16 arithmetic --------------------===//
//
// Every instruction works on two lanes. For a scalar, the upper lane computes
// whatever the upper halves hold, and nothing reads its result.
//
//===----------------------------------------------------------------------===//

#include "FloatBuilder.h"

using namespace ptxopt;
using namespace ptxopt::sass;

namespace {

class HalfSelector {
public:
  HalfSelector(Selector &s, ptx::Inst inst, ptx::Mod type)
      : s(s), inst(inst), type(type),
        format(modIf(translate(type) == Mod::BF16, Mod::BF16_V2)),
        flush(carry(inst, ptx::Mod::Ftz)) {}

  /// The words of the results; none if the instruction is not arithmetic.
  Words select();

private:
  /// Source `slot`, after the sign changes in `signs`.
  Source read(unsigned slot, Real signs = {});
  Words compute(Opcode opcode, ArrayRef<Source> sources, Mod first = {},
                Mod second = {}, Mod third = {});
  Words changeSigns(const Real &signs);
  InstSpec getComparison(Opcode opcode, Mod option = {});
  Words selectScalarComparison();
  Words selectSet();

  Selector &s;
  ptx::Inst inst;
  ptx::Mod type;
  Mod format, flush;
};

} // namespace

Source HalfSelector::read(unsigned slot, Real signs) {
  Value value = inst.getSource(slot);
  // `.xorsign` reads the signs that the registers hold.
  if (inst.has(ptx::Mod::Xorsign))
    return Source(s.toRegister(s.getWord(value))).abs();
  value = stripSigns(value, type, flush != Mod::None, signs);
  Source source = s.getWord(value);
  ptx::Inst pack = ptx::getDefiningInst(value, ptx::Opcode::Pack);
  if (!ptx::isPacked(type)) {
    source = readHalf(s, value).getSource();
  } else if (pack && llvm::all_equal(pack.getSources(0))) {
    Half half = readHalf(s, pack.getSource(0));
    if (half.word.operand.isRegister())
      source = half.word.swizzled(half.isHigh ? Swizzle::H1H1 : Swizzle::H0H0);
  }
  return signs.applySigns(source, 0x80008000);
}

Words HalfSelector::compute(Opcode opcode, ArrayRef<Source> sources, Mod first,
                            Mod second, Mod third) {
  return s.computeWords(opcode, {format, flush, first, second, third}, sources);
}

Words HalfSelector::changeSigns(const Real &signs) {
  if (s.has(Opcode::HADD2, format))
    return compute(Opcode::HADD2, {read(0, signs), -imm(0)});
  constexpr uint32_t brainOnes = 0x3f803f80;
  return compute(Opcode::HFMA2, {read(0, signs), imm(brainOnes), -imm(0)});
}

InstSpec HalfSelector::getComparison(Opcode opcode, Mod option) {
  Value other = inst.getSource(2);
  return {opcode,
          {format, flush, option, carry(inst, ptx::Field::Compare),
           carry(inst, ptx::Field::Logic)},
          {read(0), read(1), other ? s.getWord(other) : truth(true)}};
}

Words HalfSelector::selectScalarComparison() {
  Words holds = compute(Opcode::HSETP2, {read(0), read(1)},
                        carry(inst, ptx::Field::Compare));
  return finishComparison(s, inst, holds[0]);
}

Words HalfSelector::selectSet() {
  ptx::Mod result = inst.getType();
  if (ptx::isPacked(type) || result == type)
    return getWords(
        s.emit(getComparison(Opcode::HSET2, modIf(result == type, Mod::BF)))
            ->getResults());
  return selectScalarComparison();
}

Words HalfSelector::select() {
  Mod saturate = carry(inst, ptx::Mod::Sat);
  Real negated = -Real(), absolute = Real().abs();
  switch (inst.getOpcode()) {
  case ptx::Opcode::Add:
    return compute(Opcode::HADD2, {read(0), read(1)}, saturate);
  case ptx::Opcode::Sub:
    return compute(Opcode::HADD2, {read(0), read(1, negated)}, saturate);
  case ptx::Opcode::Mul:
    return compute(Opcode::HMUL2, {read(0), read(1)}, saturate);
  case ptx::Opcode::Fma:
    return compute(Opcode::HFMA2, {read(0), read(1), read(2)}, saturate,
                   carry(inst, ptx::Mod::Relu),
                   modIf(inst.has(ptx::Mod::Oob), Mod::OOB));
  case ptx::Opcode::Neg:
    return changeSigns(negated);
  case ptx::Opcode::Abs:
    return changeSigns(absolute);
  case ptx::Opcode::Min:
  case ptx::Opcode::Max:
    return compute(Opcode::HMNMX2,
                   {read(0), read(1), truth(inst.is(ptx::Opcode::Min))},
                   carry(inst, ptx::Mod::NaN), carry(inst, ptx::Mod::Xorsign));
  case ptx::Opcode::Set:
    return selectSet();
  case ptx::Opcode::Setp: {
    if (!ptx::isPacked(type))
      return selectScalarComparison();
    InstSpec spec = getComparison(Opcode::HSETP2);
    if (inst->getNumResults() == 2)
      spec.addDest(1);
    return getWords(s.emit(spec)->getResults());
  }
  default:
    return {};
  }
}

bool sass::selectHalf(Selector &s, ptx::Inst inst) {
  ptx::Mod type = inst.getType(inst.is(ptx::Opcode::Set));
  if (!ptx::isFloat(type) || ptx::getInfo(type).laneBits != 16)
    return false;
  return s.setResults(HalfSelector(s, inst, type).select());
}

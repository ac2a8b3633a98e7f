//===- FloatConversion.cpp - Selection of `cvt` to and from floats --------===//

#include "FloatBuilder.h"

using namespace ptxopt;
using namespace ptxopt::sass;

/// PTX's `.ftz` leaves alone an f32 that becomes an f16.
static bool flushes(ptx::Inst conversion) {
  return conversion.has(ptx::Mod::Ftz) && conversion.getType() != ptx::Mod::F16;
}

namespace {

class Converter {
public:
  Converter(Selector &s, ptx::Inst inst)
      : s(s), math(s, flushes(inst)), inst(inst), to(inst.getType(0)),
        from(inst.getType(1)), rounding(translate(inst.getRounding())) {}

  Words convert();
  /// Converts by F2FP, in one of its modes.
  Source pack(Mod mode, const Source &a, const Source &b);

private:
  /// The operand, for an instruction that reads either half and changes signs.
  Source readFloat();
  Mod getFlush() {
    return modIf(from == ptx::Mod::F32 && math.flushes(), Mod::FTZ);
  }

  Words toInteger();
  Words fromInteger();
  Words toSameType();
  Words toOtherFloat();
  Source toTF32();
  Words saturate(const Words &words);

  Selector &s;
  FloatBuilder math;
  ptx::Inst inst;
  ptx::Mod to, from;
  Mod rounding;
};

} // namespace

Source Converter::readFloat() {
  if (ptx::getBitWidth(from) != 16)
    return math.getSource(math.read(inst.getSource(0)));
  Half half = readHalf(s, inst.getSource(0));
  half.word = s.toRegister(half.word);
  return half.getSource();
}

Words Converter::toInteger() {
  // The 64-bit converter neither flushes nor has to be told to make NaNs zero.
  bool isWide = from == ptx::Mod::F64 || ptx::getBitWidth(to) == 64;
  Source source = isWide && getFlush() != Mod::None
                      ? math.getSource(math.pass(math.read(inst.getSource(0))))
                      : readFloat();
  Words words =
      s.computeWords(Opcode::F2I,
                     {translate(to), translate(from), rounding,
                      modIf(!isWide, getFlush()), modIf(!isWide, Mod::NTZ)},
                     {source});
  if (ptx::getBitWidth(to) == 8 && from != ptx::Mod::F32)
    return {s.extend(words[0], 8, ptx::isSigned(to))};
  return words;
}

Words Converter::fromInteger() {
  // Extending and converting on the ALU is twice as quick as the special unit.
  if (to == ptx::Mod::F32 && ptx::getBitWidth(from) < 32)
    return math
        .fromInteger(s.getExtended(inst.getSource(0), from), Mod::S32, Mod::F32)
        .words;
  return math
      .fromInteger(s.get(inst.getSource(0)), translate(from), translate(to),
                   rounding)
      .words;
}

Words Converter::toSameType() {
  if (rounding != Mod::None)
    return s.computeWords(Opcode::FRND, {translate(to), rounding, getFlush()},
                          {readFloat()});
  if (getFlush() != Mod::None)
    return math.pass(math.read(inst.getSource(0))).words;
  return s.get(inst.getSource(0));
}

Source Converter::pack(Mod mode, const Source &a, const Source &b) {
  return s.compute(Opcode::F2FP,
                   {translate(to), translate(from), mode, rounding,
                    carry(inst, ptx::Mod::Satfinite),
                    carry(inst, ptx::Mod::Relu)},
                   {a, b});
}

Source Converter::toTF32() {
  Source word = s.getWord(inst.getSource(0));
  if (!inst.has(ptx::Mod::Rna))
    return pack(Mod::PACK_B, imm(0), word);
  // Rounds the magnitude's bits, where they are those of a number that may
  // grow.
  constexpr uint32_t unit = 1 << 13;
  constexpr float largest = 0x1.ffcp127F;
  Real x = {{word}};
  if (inst.has(ptx::Mod::Satfinite)) {
    x = math.pick(/*isMinimum=*/true, x, f32(largest), {Mod::NaN});
    x = math.pick(/*isMinimum=*/false, x, f32(-largest), {Mod::NaN});
  }
  Source rounded = s.select(math.compare(Mod::NUM, x, x),
                            s.add(x.words[0], imm(unit / 2)), x.words[0]);
  return s.bitAnd(rounded, imm(~(unit - 1)));
}

/// Whether `inst` is a conversion of one f32 to a half that F2FP can make.
static bool isQuickNarrowing(ptx::Inst inst) {
  ptx::Mod to = inst.getType();
  return (to == ptx::Mod::F16 ||
          (to == ptx::Mod::Bf16 && !inst.has(ptx::Mod::Ftz))) &&
         inst.getType(1) == ptx::Mod::F32 &&
         (inst.has(ptx::Mod::Rn) || inst.has(ptx::Mod::Rz));
}

Words Converter::toOtherFloat() {
  Value a = inst.getSource(0);
  if (to == ptx::Mod::Tf32)
    return {toTF32()};
  if (Value b = inst.getSource(1))
    return {
        pack(ptx::getBitWidth(to) == 16 ? Mod::PACK_AB_MERGE_C : Mod::PACK_AB,
             s.getWord(a), s.getWord(b))};
  if (from == ptx::Mod::F16x2)
    return {pack(Mod::UNPACK_B_MERGE_C, imm(0), s.getWord(a))};
  if (ptx::isPacked(from))
    return {pack(Mod::UNPACK_B, imm(0), readFloat())};
  if (isQuickNarrowing(inst))
    return {pack(Mod::PACK_AB, imm(0), s.getWord(a))};
  if (from == ptx::Mod::F32 && to == ptx::Mod::F64)
    return math.widen(math.read(a)).words;
  if (from == ptx::Mod::F64 && to == ptx::Mod::F32)
    return math.narrow(math.read(a), rounding).words;
  if (to == ptx::Mod::F32) {
    Real wide = widenHalf(s, readHalf(s, a), from);
    bool mayBeSubnormal = from == ptx::Mod::Bf16;
    return (math.flushes() && mayBeSubnormal ? math.pass(wide) : wide).words;
  }
  return s.computeWords(Opcode::F2F,
                        {translate(to), translate(from), rounding, getFlush()},
                        {readFloat()});
}

Words Converter::saturate(const Words &words) {
  if (ptx::getBitWidth(to) != 16)
    return math.saturate({words}).words;
  return s.computeWords(Opcode::HADD2,
                        {Mod::SAT, modIf(to == ptx::Mod::Bf16, Mod::BF16_V2)},
                        {words[0], -imm(0)});
}

Words Converter::convert() {
  if (!ptx::isFloat(to))
    return toInteger();
  Words words = !ptx::isFloat(from) ? fromInteger()
                : from == to        ? toSameType()
                                    : toOtherFloat();
  return inst.has(ptx::Mod::Sat) ? saturate(words) : words;
}

/// Two halves that are converted alike and then packed take one instruction.
static bool selectPackedConversion(Selector &s, ptx::Inst pack) {
  if (pack.getType() != ptx::Mod::B32)
    return false;
  ptx::Inst low = ptx::getDefiningInst(pack->getOperand(0), ptx::Opcode::Cvt);
  ptx::Inst high = ptx::getDefiningInst(pack->getOperand(1), ptx::Opcode::Cvt);
  if (!low || !high || low.getModifiers() != high.getModifiers() ||
      !isQuickNarrowing(low) || low.has(ptx::Mod::Sat))
    return false;
  s.set(pack.getResult(),
        Converter(s, low).pack(Mod::PACK_AB, s.getWord(high.getSource(0)),
                               s.getWord(low.getSource(0))));
  return true;
}

bool sass::selectFloatConversion(Selector &s, ptx::Inst inst) {
  if (inst.is(ptx::Opcode::Pack))
    return selectPackedConversion(s, inst);
  if (!inst.is(ptx::Opcode::Cvt) ||
      (!ptx::isFloat(inst.getType(0)) && !ptx::isFloat(inst.getType(1))))
    return false;
  return s.setResults(Converter(s, inst).convert());
}

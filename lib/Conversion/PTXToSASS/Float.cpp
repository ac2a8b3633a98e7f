//===- Float.cpp - Selection of f32 and f64 arithmetic --------------------===//

#include "FloatBuilder.h"

using namespace ptxopt;
using namespace ptxopt::sass;

/// Gives no words if `inst` is not arithmetic.
static Real selectArithmetic(Selector &s, ptx::Inst inst) {
  FloatBuilder math(s, inst);
  auto operand = [&](unsigned slot) { return math.read(inst.getSource(slot)); };
  Mod rounding = translate(inst.getRounding());
  Mod saturate = carry(inst, ptx::Mod::Sat);
  switch (inst.getOpcode()) {
  case ptx::Opcode::Add:
    return math.add(operand(0), operand(1), rounding, saturate);
  case ptx::Opcode::Sub:
    return math.add(operand(0), -operand(1), rounding, saturate);
  case ptx::Opcode::Mul:
    return math.mul(operand(0), operand(1), rounding, saturate);
  case ptx::Opcode::Fma:
    return math.fma(operand(0), operand(1), operand(2), rounding, saturate);
  case ptx::Opcode::Neg:
    return math.pass(-operand(0));
  case ptx::Opcode::Abs:
    return math.pass(operand(0).abs());
  case ptx::Opcode::Min:
  case ptx::Opcode::Max: {
    bool isMinimum = inst.is(ptx::Opcode::Min);
    Mod keepNaN = carry(inst, ptx::Mod::NaN);
    // `.xorsign` reads the signs that the registers hold.
    auto size = [&](unsigned slot) {
      Source word = s.getWord(inst.getSource(slot));
      return Real{{s.toRegister(word)}}.abs();
    };
    if (inst.has(ptx::Mod::Xorsign))
      return math.pick(isMinimum, size(0), size(1), {keepNaN, Mod::XORSIGN});
    return math.pick(isMinimum, operand(0), operand(1), {keepNaN});
  }
  case ptx::Opcode::Copysign: {
    Words words = s.get(inst.getSource(1));
    words.back() = s.logic((lutA & ~lutB) | (lutC & lutB), words.back(),
                           imm(1u << 31), s.get(inst.getSource(0)).back());
    return Real{words};
  }
  default:
    return {};
  }
}

static Source selectClassTest(Selector &s, ptx::Inst inst) {
  FloatBuilder math(s);
  Real size = math.read(inst.getSource(0)).abs();
  Real infinity = size.like(HUGE_VAL);
  if (inst.has(ptx::Mod::Finite))
    return math.compare(Mod::LT, size, infinity);
  if (inst.has(ptx::Mod::Infinite))
    return math.compare(Mod::EQ, size, infinity);
  if (inst.has(ptx::Mod::Number))
    return math.compare(Mod::NUM, size, size);
  if (inst.has(ptx::Mod::Notanumber))
    return math.compare(Mod::NaN, size, size);
  Source isSubnormal = math.compare(
      Mod::LT, size, size.isDouble() ? f64(0x1p-1022) : f32(minNormal),
      math.compare(Mod::GT, size, size.like(0)));
  // PTX counts zeros as normal.
  return inst.has(ptx::Mod::Subnormal)
             ? isSubnormal
             : math.compare(Mod::LT, size, infinity, ~isSubnormal);
}

static Words selectComparison(Selector &s, ptx::Inst inst) {
  FloatBuilder math(s, inst);
  Mod test = carry(inst, ptx::Field::Compare);
  Real a = math.read(inst.getSource(0)), b = math.read(inst.getSource(1));
  if (inst.getType(0) == ptx::Mod::F32 && inst.getType(1) == ptx::Mod::F32 &&
      !inst.getSource(2))
    return s.computeWords(Opcode::FSET, {test, carry(inst, ptx::Mod::Ftz)},
                          {math.getSource(a), math.getSource(b)});
  return finishComparison(s, inst, math.compare(test, a, b));
}

bool sass::selectFloat(Selector &s, ptx::Inst inst) {
  ptx::Mod type = inst.getType(inst.is(ptx::Opcode::Set));
  if (type != ptx::Mod::F32 && type != ptx::Mod::F64)
    return false;
  if (inst.is(ptx::Opcode::Testp))
    return s.setResults(selectClassTest(s, inst));
  if (inst.is(ptx::Opcode::Set) || inst.is(ptx::Opcode::Setp))
    return s.setResults(selectComparison(s, inst));
  return s.setResults(selectArithmetic(s, inst).words);
}

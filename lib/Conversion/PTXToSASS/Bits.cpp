//===- Bits.cpp - Logic, shifts and bit fields ----------------------------===//

#include "Selector.h"

using namespace ptxopt;
using namespace ptxopt::sass;

uint8_t sass::getLogicTable(ptx::Mod operation) {
  return operation == ptx::Mod::And  ? lutA & lutB
         : operation == ptx::Mod::Or ? lutA | lutB
                                     : lutA ^ lutB;
}

static Mod getSignedness(ptx::Inst inst) {
  return ptx::isSigned(inst.getType()) ? Mod::S32 : Mod::U32;
}

static Mod getWrapping(ptx::Inst inst) {
  return inst.has(ptx::Mod::Wrap) ? Mod::W : Mod::None;
}

/// `table` applied to one or two operands.
static Words selectLogic(Selector &s, ptx::Inst inst, uint8_t table) {
  Words a = s.get(inst.getSource(0)), b = s.get(inst->getOperands().back());
  if (inst.getType() == ptx::Mod::Pred)
    return {s.predicateLogic(table, a[0], b[0])};
  for (auto [x, y] : llvm::zip_equal(a, b))
    x = s.logic(table, x, y);
  return a;
}

static Words selectLogicalNot(Selector &s, ptx::Inst inst) {
  Words a = s.getExtended(inst.getSource(0), inst.getType());
  Words result(a.size(), imm(0));
  Source isClear = s.compareWords(Mod::EQ, a, result, /*isSigned=*/false);
  result[0] = s.select(isClear, imm(1), imm(0));
  return result;
}

static Words selectTable(Selector &s, ptx::Inst inst) {
  Words in = s.get(inst->getOperands());
  Source result = s.logic(inst.getConstantSource(3), in[0], in[1], in[2]);
  if (!inst.getSource(4))
    return {result};
  return {result,
          s.predicateLogic(getLogicTable(inst.get(ptx::Field::Logic)),
                           s.compare(Mod::NE, result, imm(0), true), in[4])};
}

static Words selectShift(Selector &s, ptx::Inst inst) {
  Source amount = s.getWord(inst.getSource(1));
  if (inst.is(ptx::Opcode::Shl)) {
    Words a = s.get(inst.getSource(0));
    return a.size() == 2 ? s.shiftLeft64(a, amount)
                         : Words{s.shiftLeft(a[0], amount)};
  }
  Words a = s.getExtended(inst.getSource(0), inst.getType());
  bool isSigned = ptx::isSigned(inst.getType());
  return a.size() == 2 ? s.shiftRight64(a, amount, isSigned)
                       : Words{s.shiftRight(a[0], amount, isSigned)};
}

static Words selectFunnelShift(Selector &s, ptx::Inst inst) {
  Words in = s.get(inst->getOperands());
  bool isLeft = inst.has(ptx::Mod::L);
  return {s.compute(Opcode::SHF,
                    {isLeft ? Mod::L : Mod::R, getWrapping(inst), Mod::U32,
                     isLeft ? Mod::HI : Mod::None},
                    {in[0], in[2], in[1]})};
}

static Words selectPermutation(Selector &s, ptx::Inst inst) {
  Words in = s.get(inst->getOperands());
  ptx::Mod last = inst.getModifiers().end()[-1];
  Mod mode =
      last == ptx::Mod::B32 ? Mod::None : *symbolizeMod(ptx::getKeyword(last));
  return {s.compute(Opcode::PRMT, mode, {in[0], in[2], in[1]})};
}

/// The position of the highest set bit, or -1.
static Source findHighestBit(Selector &s, ArrayRef<Source> a) {
  if (a.size() == 1 || isZero(a[1]))
    return s.compute(Opcode::FLO, Mod::U32, a[0]);
  Source inHigh = s.compare(Mod::NE, a[1], imm(0), /*isSigned=*/false);
  return s.add(s.compute(Opcode::FLO, Mod::U32, s.select(inHigh, a[1], a[0])),
               s.select(inHigh, imm(32), imm(0)));
}

static Words selectFind(Selector &s, ptx::Inst inst) {
  Words a = s.get(inst.getSource(0));
  bool givesShift = inst.has(ptx::Mod::Shiftamt);
  if (a.size() == 1)
    return {s.compute(Opcode::FLO,
                      {getSignedness(inst), givesShift ? Mod::SH : Mod::None},
                      a)};
  if (ptx::isSigned(inst.getType())) {
    Source sign = s.shiftRight(a[1], imm(31), /*isSigned=*/true);
    a = {s.bitXor(a[0], sign), s.bitXor(a[1], sign)};
  }
  Source position = findHighestBit(s, a);
  if (!givesShift)
    return {position};
  return {s.select(s.compare(Mod::LT, position, imm(0), /*isSigned=*/true),
                   position, s.sub(imm(63), position))};
}

/// A search downwards is one upwards in the reversed word. The answer is the
/// most low bits that hold fewer ones than wanted, found by bisection.
static Words selectNthSetBit(Selector &s, ptx::Inst inst) {
  Words in = s.get(inst->getOperands());
  const Source &base = in[1], &offset = in[2];
  Source isDown = s.compare(Mod::LT, offset, imm(0), /*isSigned=*/true);
  auto mirror = [&](const Source &position) {
    return s.select(isDown, s.sub(imm(31), position), position);
  };
  Source length =
      s.select(s.compare(Mod::EQ, offset, imm(0), true), imm(1), imm(32));
  Source candidates =
      s.bitAnd(s.select(isDown, s.compute(Opcode::BREV, {}, in[0]), in[0]),
               s.compute(Opcode::BMSK, {}, {mirror(base), length}));
  Source wanted = s.max(s.compute(Opcode::IABS, {}, offset), imm(1), false);
  auto hasTooFew = [&](const Source &word) {
    return s.compare(Mod::LT, s.compute(Opcode::POPC, {}, word), wanted, false);
  };

  Source position = imm(0);
  for (unsigned step = 16; step; step /= 2) {
    Source next = s.add(position, imm(step));
    Source below = s.compute(Opcode::SGXT, Mod::U32, {candidates, next});
    position = s.select(hasTooFew(below), next, position);
  }
  return {s.select(hasTooFew(candidates), imm(~0u), mirror(position))};
}

/// Only the low byte of a field's position or length counts.
static Source getFieldBound(Selector &s, Value bound) {
  return s.extend(s.getWord(bound), 8, /*isSigned=*/false);
}

static Words selectExtraction(Selector &s, ptx::Inst inst) {
  Words a = s.get(inst.getSource(0));
  Source position = getFieldBound(s, inst.getSource(1));
  Source length = getFieldBound(s, inst.getSource(2));
  bool isSigned = ptx::isSigned(inst.getType());
  auto keep = [&](const Source &word, const Source &count) {
    return s.compute(Opcode::SGXT, getSignedness(inst), {word, count});
  };
  if (a.size() == 1)
    return {keep(s.shiftRight(a[0], position, isSigned), length)};
  a = s.shiftRight64(a, position, isSigned);
  Words field = s.extend64(keep(a[0], length), isSigned);
  field[1] = s.select(s.compare(Mod::GT, length, imm(32), /*isSigned=*/false),
                      keep(a[1], s.sub(length, imm(32))), field[1]);
  return field;
}

static Words selectInsertion(Selector &s, ptx::Inst inst) {
  Words field = s.get(inst.getSource(0)), whole = s.get(inst.getSource(1));
  Source position = getFieldBound(s, inst.getSource(2));
  Source length = getFieldBound(s, inst.getSource(3));
  Words mask;
  if (whole.size() == 1) {
    mask = {s.compute(Opcode::BMSK, {}, {position, length})};
    field = {s.shiftLeft(field[0], position)};
  } else {
    Words above = s.shiftLeft64(imm64(~0ull), length);
    mask = s.shiftLeft64({s.bitNot(above[0]), s.bitNot(above[1])}, position);
    field = s.shiftLeft64(field, position);
  }
  for (auto [word, bits, where] : llvm::zip_equal(whole, field, mask))
    word = s.logic((lutA & lutB) | (lutC & ~lutB), bits, where, word);
  return whole;
}

/// Empty if `inst` is of another family.
static Words selectWords(Selector &s, ptx::Inst inst) {
  Words words;
  switch (inst.getOpcode()) {
  case ptx::Opcode::And:
    return selectLogic(s, inst, lutA & lutB);
  case ptx::Opcode::Or:
    return selectLogic(s, inst, lutA | lutB);
  case ptx::Opcode::Xor:
    return selectLogic(s, inst, lutA ^ lutB);
  case ptx::Opcode::Not:
    return selectLogic(s, inst, uint8_t(~lutA));
  case ptx::Opcode::Cnot:
    return selectLogicalNot(s, inst);
  case ptx::Opcode::Lop3:
    return selectTable(s, inst);
  case ptx::Opcode::Shl:
  case ptx::Opcode::Shr:
    return selectShift(s, inst);
  case ptx::Opcode::Shf:
    return selectFunnelShift(s, inst);
  case ptx::Opcode::Prmt:
    return selectPermutation(s, inst);
  case ptx::Opcode::Popc:
    words = {imm(0)};
    for (const Source &word : s.get(inst.getSource(0)))
      words[0] = s.add(words[0], s.compute(Opcode::POPC, {}, word));
    return words;
  case ptx::Opcode::Clmad:
    return s.computeWords(
        Opcode::CLMAD, inst.has(ptx::Mod::Hi) ? Mod::HI : Mod::LO,
        {s.tuple(s.get(inst.getSource(0))), s.tuple(s.get(inst.getSource(1))),
         s.tuple(s.get(inst.getSource(2)))});
  case ptx::Opcode::Brev:
    for (const Source &word : s.get(inst.getSource(0)))
      words.insert(words.begin(), s.compute(Opcode::BREV, {}, word));
    return words;
  case ptx::Opcode::Clz:
    return {s.sub(imm(ptx::getBitWidth(inst.getType()) - 1),
                  findHighestBit(s, s.get(inst.getSource(0))))};
  case ptx::Opcode::Bfind:
    return selectFind(s, inst);
  case ptx::Opcode::Fns:
    return selectNthSetBit(s, inst);
  case ptx::Opcode::Bfe:
    return selectExtraction(s, inst);
  case ptx::Opcode::Bfi:
    return selectInsertion(s, inst);
  case ptx::Opcode::Szext:
    return {s.compute(Opcode::SGXT, {getWrapping(inst), getSignedness(inst)},
                      s.get(inst->getOperands()))};
  case ptx::Opcode::Bmsk:
    return {
        s.compute(Opcode::BMSK, getWrapping(inst), s.get(inst->getOperands()))};
  default:
    return {};
  }
}

bool sass::selectBits(Selector &s, ptx::Inst inst) {
  return s.setResults(selectWords(s, inst));
}

//===- BuilderArithmetic.cpp - Integers of one word and of several --------===//

#include "PtxOpt/Dialect/SASS/Builder.h"

using namespace ptxopt;
using namespace ptxopt::sass;

static Mod getWordType(bool isSigned) { return isSigned ? Mod::S32 : Mod::U32; }

//===----------------------------------------------------------------------===//
// One word
//===----------------------------------------------------------------------===//

Source sass::Builder::add(const Source &a, const Source &b, const Source &c) {
  return compute(Opcode::IADD3, {}, {a, b, c});
}

Source sass::Builder::sub(const Source &a, const Source &b) {
  return add(a, negate(b));
}

Source sass::Builder::mul(const Source &a, const Source &b,
                          const Source &addend) {
  return compute(Opcode::IMAD, {}, {a, b, addend});
}

Source sass::Builder::mulHigh(const Source &a, const Source &b, bool isSigned) {
  return compute(Opcode::IMAD_HI, getWordType(isSigned), {a, b});
}

Source sass::Builder::min(const Source &a, const Source &b, bool isSigned) {
  return compute(Opcode::VIMNMX, getWordType(isSigned), {a, b, truth(true)});
}

Source sass::Builder::max(const Source &a, const Source &b, bool isSigned) {
  return compute(Opcode::VIMNMX, getWordType(isSigned), {a, b, truth(false)});
}

Source sass::Builder::logic(uint8_t table, const Source &a, const Source &b,
                            const Source &c) {
  return compute(Opcode::LOP3, {}, {a, b, c, imm(table)});
}

Source sass::Builder::bitAnd(const Source &a, const Source &b) {
  return logic(lutA & lutB, a, b);
}

Source sass::Builder::bitOr(const Source &a, const Source &b) {
  return logic(lutA | lutB, a, b);
}

Source sass::Builder::bitXor(const Source &a, const Source &b) {
  return logic(lutA ^ lutB, a, b);
}

Source sass::Builder::bitNot(const Source &a) { return bitXor(a, imm(~0u)); }

Source sass::Builder::shiftLeft(const Source &a, const Source &amount) {
  return compute(Opcode::SHF, {Mod::L, Mod::U32}, {a, amount});
}

Source sass::Builder::shiftRight(const Source &a, const Source &amount,
                                 bool isSigned) {
  return compute(Opcode::SHF, {Mod::R, getWordType(isSigned), Mod::HI},
                 {imm(0), amount, a});
}

Source sass::Builder::funnel(const Source &low, const Source &high,
                             unsigned amount) {
  return compute(Opcode::SHF, {Mod::R, Mod::U32}, {low, imm(amount), high});
}

Source sass::Builder::permute(const Source &a, const Source &b,
                              uint16_t selector) {
  return compute(Opcode::PRMT, {}, {a, imm(selector), b});
}

Source sass::Builder::extend(const Source &a, unsigned bits, bool isSigned) {
  return compute(Opcode::SGXT, getWordType(isSigned), {a, imm(bits)});
}

Source sass::Builder::select(const Source &condition, const Source &a,
                             const Source &b) {
  return compute(Opcode::SEL, {}, {a, b, condition});
}

Source sass::Builder::compare(Mod test, const Source &a, const Source &b,
                              bool isSigned) {
  // One spelling for equality lets more comparisons be shared.
  isSigned |= test == Mod::EQ || test == Mod::NE;
  return compute(Opcode::ISETP, {test, getWordType(isSigned)}, {a, b});
}

Source sass::Builder::predicateLogic(uint8_t table, const Source &a,
                                     const Source &b, const Source &c) {
  return compute(Opcode::PLOP3, {}, {a, b, c, imm(table)});
}

//===----------------------------------------------------------------------===//
// Several words
//===----------------------------------------------------------------------===//

/// `a + b + carry`, or `a + ~b + carry`.
Source sass::Builder::addWithCarry(const Source &a, const Source &b,
                                   bool subtracts, Source &carry,
                                   bool needsCarry) {
  std::optional<bool> known = getTruth(carry);
  std::optional<uint32_t> x = getImmediate(a), y = getImmediate(b);
  if (known && x && y) {
    uint64_t sum = uint64_t(*x) + (subtracts ? ~*y : *y) + *known;
    carry = truth(sum >> 32);
    return imm(sum);
  }
  // The carry with which a chain starts takes no `.x`.
  bool startsChain = known == subtracts;
  if (startsChain && (y == 0u || (x == 0u && !subtracts)))
    return y == 0u ? a : b;
  if (startsChain && !needsCarry)
    return subtracts ? sub(a, b) : add(a, b);

  InstSpec spec =
      startsChain ? InstSpec(Opcode::IADD3, {}, {a, subtracts ? negate(b) : b})
                  : InstSpec(Opcode::IADD3, Mod::X,
                             {a, subtracts ? complement(b) : b, imm(0), carry});
  // Two zeros and a carry cannot carry again.
  bool mayCarry = needsCarry && !(x == 0u && isZero(spec.sources[1]));
  if (mayCarry)
    spec.addDest(1);
  Inst sum = emit(std::move(spec));
  carry = mayCarry ? Source(sum->getResult(1)) : truth(false);
  return sum->getResult(0);
}

Words sass::Builder::addOrSubtract(ArrayRef<Source> a, ArrayRef<Source> b,
                                   bool subtracts, Source *carry) {
  Source current = carry && *carry ? *carry : truth(subtracts);
  Words sum;
  for (auto [x, y] : llvm::zip_equal(a, b))
    sum.push_back(addWithCarry(x, y, subtracts, current,
                               carry || sum.size() + 1 < a.size()));
  if (carry)
    *carry = current;
  return sum;
}

Words sass::Builder::addWords(ArrayRef<Source> a, ArrayRef<Source> b,
                              Source *carry) {
  return addOrSubtract(a, b, /*subtracts=*/false, carry);
}

Words sass::Builder::subWords(ArrayRef<Source> a, ArrayRef<Source> b,
                              Source *carry) {
  return addOrSubtract(a, b, /*subtracts=*/true, carry);
}

Words sass::Builder::selectWords(const Source &condition, ArrayRef<Source> a,
                                 ArrayRef<Source> b) {
  Words chosen;
  for (auto [x, y] : llvm::zip_equal(a, b))
    chosen.push_back(select(condition, x, y));
  return chosen;
}

Source sass::Builder::compareWords(Mod test, ArrayRef<Source> a,
                                   ArrayRef<Source> b, bool isSigned) {
  if (a.size() == 1)
    return compare(test, a[0], b[0], isSigned);
  if (a.back() == b.back())
    return compareWords(test, a.drop_back(), b.drop_back(), /*isSigned=*/false);
  if (a.size() == 2 && isExtended(a, true) && isExtended(b, true))
    return compare(test, a[0], b[0], isSigned);
  // The low word cannot tip these comparisons.
  std::optional<uint32_t> low = getImmediate(b[0]);
  if ((low == 0u && (test == Mod::LT || test == Mod::GE)) ||
      (low == ~0u && (test == Mod::GT || test == Mod::LE)))
    return compareWords(test, a.drop_front(), b.drop_front(), isSigned);
  Source lowWords =
      compareWords(test, a.drop_back(), b.drop_back(), /*isSigned=*/false);
  return compute(Opcode::ISETP, {test, getWordType(isSigned), Mod::EX},
                 {a.back(), b.back(), truth(true), lowWords});
}

//===----------------------------------------------------------------------===//
// Two words
//===----------------------------------------------------------------------===//

bool sass::isExtended(ArrayRef<Source> pair, bool isSigned) {
  if (isZero(pair[1]))
    return !isSigned || isExtended(pair[0], 31, /*isSigned=*/false);
  if (!isSigned)
    return false;
  if (std::optional<uint64_t> bits = getImmediate(pair))
    return llvm::isInt<32>(*bits);
  std::optional<Funnel> sign = getFunnel(pair[1]);
  return sign && sign->isSigned && sign->amount == 31 && sign->low == pair[0];
}

Words sass::Builder::extend64(const Source &a, bool isSigned) {
  return {a, isSigned ? shiftRight(a, imm(31), isSigned) : imm(0)};
}

Words sass::Builder::mulWide(const Source &a, const Source &b, bool isSigned,
                             ArrayRef<Source> addend) {
  std::optional<uint32_t> x = getImmediate(a), y = getImmediate(b);
  if (x == 0u || y == 0u)
    return Words(addend);
  if (x && y)
    return addWords(imm64(isSigned ? int64_t(int32_t(*x)) * int32_t(*y)
                                   : uint64_t(*x) * *y),
                    addend);
  if (getImmediate(addend) == 0u &&
      uint64_t(getPossibleBits(a)) * getPossibleBits(b) <= INT32_MAX)
    return {mul(a, b), imm(0)};
  return computeWords(Opcode::IMAD_WIDE, getWordType(isSigned),
                      {a, b, tuple(addend)});
}

Words sass::Builder::mul64(ArrayRef<Source> a, ArrayRef<Source> b,
                           ArrayRef<Source> addend) {
  bool isSigned = isExtended(a, true) && isExtended(b, true);
  Words product = mulWide(a[0], b[0], isSigned, addend);
  if (!isSigned)
    product[1] = mul(a[1], b[0], mul(a[0], b[1], product[1]));
  return product;
}

Words sass::Builder::mulHigh64(ArrayRef<Source> a, ArrayRef<Source> b,
                               bool isSigned) {
  // The two middle products take 65 bits. Their low word only matters for the
  // carry that it makes with the lowest product.
  Words first = mulWide(a[1], b[0], /*isSigned=*/false);
  Inst middle =
      emit(InstSpec(Opcode::IMAD_WIDE, Mod::U32, {a[0], b[1], tuple(first)})
               .addDest(1));
  Source carry;
  addWords(Source(middle->getResult(0)),
           mulHigh(a[0], b[0], /*isSigned=*/false), &carry);
  Source top = select(middle->getResult(2), imm(1), imm(0));
  Words high =
      computeWords(Opcode::IMAD_WIDE, {Mod::U32, Mod::X},
                   {a[1], b[1], tuple({middle->getResult(1), top}), carry});
  if (!isSigned)
    return high;

  // A negative factor was read as 2^64 too large.
  for (auto [factor, other] : {std::pair(a, b), {b, a}}) {
    Source sign = shiftRight(factor[1], imm(31), isSigned);
    high = subWords(high, {bitAnd(other[0], sign), bitAnd(other[1], sign)});
  }
  return high;
}

Words sass::Builder::shiftLeft64(ArrayRef<Source> a, const Source &amount) {
  return {
      shiftLeft(a[0], amount),
      compute(Opcode::SHF, {Mod::L, Mod::U64, Mod::HI}, {a[0], amount, a[1]})};
}

Words sass::Builder::shiftRight64(ArrayRef<Source> a, const Source &amount,
                                  bool isSigned) {
  if (isSigned && isExtended(a, isSigned))
    return extend64(shiftRight(a[0], amount, isSigned), isSigned);
  return {compute(Opcode::SHF, {Mod::R, isSigned ? Mod::S64 : Mod::U64},
                  {a[0], amount, a[1]}),
          isZero(a[1]) ? a[1] : shiftRight(a[1], amount, isSigned)};
}

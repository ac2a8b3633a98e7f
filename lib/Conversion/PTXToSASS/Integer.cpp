//===- Integer.cpp - Integer arithmetic and comparisons -------------------===//
//
// Sums of one word are left simple for `sass-combine` to merge. Those of two
// are merged here, while their halves are still known to belong together.
//
//===----------------------------------------------------------------------===//

#include "Selector.h"

using namespace ptxopt;
using namespace ptxopt::sass;

namespace {
/// One instruction whose operands are integers.
class IntegerSelector {
public:
  IntegerSelector(Selector &s, ptx::Inst inst, ptx::Mod type)
      : s(s), inst(inst), type(type), isSigned(ptx::isSigned(type)),
        bits(ptx::getBitWidth(type)) {}
  /// The words of the results; none if `inst` is of another family.
  Words select();

private:
  Words get(unsigned slot) { return s.get(inst.getSource(slot)); }
  Source getWord(unsigned slot) { return s.getWord(inst.getSource(slot)); }
  Words getExtended(unsigned slot) {
    return s.getExtended(inst.getSource(slot), type);
  }
  /// The same type as an instruction's modifier.
  Mod getMachineType() const;

  Words addSaturated(const Source &a, const Source &b, bool subtracts);
  Words addScaled(ArrayRef<Source> base, Value term);
  Words addThree(ArrayRef<Source> base, Value term);
  Words selectSum();
  Words multiply(ArrayRef<Source> addend);
  Words selectProduct();
  Words selectProduct24();
  Words selectWideStep();
  Words selectCarryStep();
  Words selectExtreme();
  Words selectDistance();
  Words selectDotProduct();
  Words selectComparison();

  Selector &s;
  ptx::Inst inst;
  ptx::Mod type;
  bool isSigned;
  unsigned bits;
};
} // namespace

Mod IntegerSelector::getMachineType() const {
  if (ptx::isPacked(type))
    return isSigned ? Mod::S16x2 : Mod::U16x2;
  return isSigned ? Mod::S32 : Mod::U32;
}

//===----------------------------------------------------------------------===//
// Sums
//===----------------------------------------------------------------------===//

/// An overflow gives the sum a sign that neither term has.
Words IntegerSelector::addSaturated(const Source &a, const Source &b,
                                    bool subtracts) {
  Source sum = subtracts ? s.sub(a, b) : s.add(a, b);
  uint8_t term = subtracts ? uint8_t(~lutB) : lutB;
  Source signs = s.logic((lutA ^ lutC) & (term ^ lutC), a, b, sum);
  Source limit = s.bitXor(s.shiftRight(a, imm(31), true), imm(INT32_MAX));
  return {s.select(s.compare(Mod::LT, signs, imm(0), true), limit, sum)};
}

static bool isNarrow(ArrayRef<Source> pair) {
  return isExtended(pair, /*isSigned=*/true) ||
         isExtended(pair, /*isSigned=*/false);
}

/// `base + (index << shift)`, for a shift below 31.
static Words addShifted(Selector &s, ArrayRef<Source> base,
                        ArrayRef<Source> index, unsigned shift) {
  if (isNarrow(index))
    return s.mul64(index, imm64(1u << shift), base);
  Inst low =
      s.emit(InstSpec(Opcode::LEA, {}, {index[0], base[0], imm(0), imm(shift)})
                 .addDest(1));
  return {low->getResult(0), s.compute(Opcode::LEA, {Mod::HI, Mod::X},
                                       {index[0], base[1], index[1], imm(shift),
                                        low->getResult(1)})};
}

/// `base + term`, if `term` is a product that costs nothing to fold in.
Words IntegerSelector::addScaled(ArrayRef<Source> base, Value term) {
  if (ptx::Inst shift = ptx::getDefiningInst(term, ptx::Opcode::Shl)) {
    std::optional<uint64_t> amount = ptx::getConstant(shift.getSource(1));
    if (amount && *amount < 31)
      return addShifted(s, base, s.get(shift.getSource(0)), *amount);
  }
  ptx::Inst product = ptx::getDefiningInst(term, ptx::Opcode::Mul);
  if (!product || ptx::isFloat(product.getType()) || product.has(ptx::Mod::Hi))
    return {};
  bool isLocal = term.hasOneUse() && product->getBlock() == inst->getBlock();
  if (!isLocal &&
      !(product.has(ptx::Mod::Wide) && ptx::getConstant(product.getSource(1))))
    return {};
  return IntegerSelector(s, product, product.getType()).multiply(base);
}

/// `base + term`, if `term` is a sum that nothing else needs.
Words IntegerSelector::addThree(ArrayRef<Source> base, Value term) {
  Words sum = s.get(term);
  Inst low = getProducer(sum[0], Opcode::IADD3);
  Inst high = getProducer(sum[1], Opcode::IADD3);
  if (!low || !high || low->getNumResults() != 2 || !term.hasOneUse() ||
      !ptx::getDefiningInst(term, ptx::Opcode::Add) ||
      low->getBlock() != s.getBlock() || low.has(Mod::X) ||
      high.getSource(3) != Source(low->getResult(1)))
    return {};
  low = s.emit(
      InstSpec(Opcode::IADD3, {}, {low.getSource(0), low.getSource(1), base[0]})
          .addDest(1)
          .addDest(2));
  return {low->getResult(0),
          s.compute(Opcode::IADD3, Mod::X,
                    {high.getSource(0), high.getSource(1), base[1],
                     low->getResult(1), low->getResult(2)})};
}

Words IntegerSelector::selectSum() {
  bool subtracts = inst.is(ptx::Opcode::Sub);
  Words terms[] = {get(0), get(1)};
  if (ptx::isPacked(type))
    return {s.compute(Opcode::VIADD, Mod::U16x2, {terms[0][0], terms[1][0]})};
  if (inst.has(ptx::Mod::Sat))
    return addSaturated(terms[0][0], terms[1][0], subtracts);
  if (subtracts)
    return s.subWords(terms[0], terms[1]);
  if (bits < 64)
    return s.addWords(terms[0], terms[1]);
  // Nothing carries between the words of a rotation that is written as a sum.
  if (!(getPossibleBits(terms[0][0]) & getPossibleBits(terms[1][0])))
    return {s.add(terms[0][0], terms[1][0]), s.add(terms[0][1], terms[1][1])};

  // An immediate addend of a product would take two registers.
  for (unsigned slot : {1, 0})
    if (!getImmediate(terms[!slot]))
      if (Words sum = addScaled(terms[!slot], inst.getSource(slot));
          !sum.empty())
        return sum;
  for (unsigned slot : {1, 0})
    if (!isZero(terms[slot][1]) && isExtended(terms[slot], true) &&
        !getImmediate(terms[slot]) && !isNarrow(terms[!slot]))
      return s.mulWide(terms[slot][0], imm(1), true, terms[!slot]);
  for (unsigned slot : {0, 1})
    if (Words sum = addThree(terms[!slot], inst.getSource(slot)); !sum.empty())
      return sum;
  return s.addWords(terms[0], terms[1]);
}

//===----------------------------------------------------------------------===//
// Products
//===----------------------------------------------------------------------===//

/// The part of the product that the modifiers name, plus `addend`.
Words IntegerSelector::multiply(ArrayRef<Source> addend) {
  if (inst.has(ptx::Mod::Lo) && bits < 64)
    return {s.mul(getWord(0), getWord(1), addend[0])};
  Words a = getExtended(0), b = getExtended(1);
  if (inst.has(ptx::Mod::Wide))
    return bits == 16 ? Words{s.mul(a[0], b[0], addend[0])}
                      : s.mulWide(a[0], b[0], isSigned, addend);
  if (inst.has(ptx::Mod::Lo)) {
    uint64_t factor = getImmediate(b).value_or(0);
    if (!llvm::isPowerOf2_64(factor) || isNarrow(a))
      return s.mul64(a, b, addend);
    if (factor <= INT32_MAX && !getImmediate(addend))
      return addShifted(s, addend, a, llvm::Log2_64(factor));
    return s.addWords(s.shiftLeft64(a, imm(llvm::Log2_64(factor))), addend);
  }

  Words high = bits == 64 ? s.mulHigh64(a, b, isSigned)
               : bits == 32
                   ? Words{s.mulHigh(a[0], b[0], isSigned)}
                   : Words{s.shiftRight(s.mul(a[0], b[0]), imm(16), isSigned)};
  if (inst.has(ptx::Mod::Sat))
    return addSaturated(high[0], addend[0], /*subtracts=*/false);
  return s.addWords(high, addend);
}

Words IntegerSelector::selectProduct() {
  if (inst.is(ptx::Opcode::Mad))
    return multiply(get(2));
  return multiply(Words(getNumWords(inst.getResult().getType()), imm(0)));
}

Words IntegerSelector::selectProduct24() {
  Source a = s.extend(getWord(0), 24, isSigned);
  Source b = s.extend(getWord(1), 24, isSigned);
  Source addend = inst.is(ptx::Opcode::Mad24) ? getWord(2) : imm(0);
  if (inst.has(ptx::Mod::Lo))
    return {s.mul(a, b, addend)};
  Words product = s.mulWide(a, b, isSigned);
  Source high = s.funnel(product[0], product[1], 16);
  if (inst.has(ptx::Mod::Sat))
    return addSaturated(high, addend, /*subtracts=*/false);
  return {s.add(high, addend)};
}

Words IntegerSelector::selectDotProduct() {
  bool isFour = inst.is(ptx::Opcode::Dp4a);
  Mod mode = isFour                   ? Mod::DP4A
             : inst.has(ptx::Mod::Lo) ? Mod::DP2A_LO
                                      : Mod::DP2A_HI;
  Mod first = isFour ? (isSigned ? Mod::S8 : Mod::U8)
                     : (isSigned ? Mod::S16 : Mod::U16);
  Mod second = ptx::isSigned(inst.getType(1)) ? Mod::S8 : Mod::U8;
  return {s.compute(Opcode::IDP, {mode, first, second},
                    s.get(inst->getOperands()))};
}

//===----------------------------------------------------------------------===//
// Carry chains
//===----------------------------------------------------------------------===//

/// Whether `pair` begins with the high word of a wide product. It is then in an
/// odd register, and two adds are cheaper than the moves that would make it an
/// addend.
static bool straddlesProducts(ArrayRef<Source> pair) {
  Inst product = getDefiningInst(pair[0].getValue(), Opcode::IMAD_WIDE);
  return product && product.getDest(0).back() == pair[0].getValue();
}

/// If `inst` adds the high half of a product right after its low half was
/// added, one wide instruction does both, and replaces the earlier step.
Words IntegerSelector::selectWideStep() {
  if (!inst.is(ptx::Opcode::Madc) || !inst.has(ptx::Mod::Hi) || bits != 32)
    return {};
  auto low = inst.getSource(3).getDefiningOp<ptx::Inst>();
  if (!low || !(low.is(ptx::Opcode::MadCc) || low.is(ptx::Opcode::Madc)) ||
      !low.has(ptx::Mod::Lo) || low->getBlock() != inst->getBlock())
    return {};
  Words factors = s.get(ValueRange{low.getSource(0), low.getSource(1)});
  if (!std::ranges::is_permutation(factors, Words{getWord(0), getWord(1)}))
    return {};

  Source carry =
      low.is(ptx::Opcode::Madc) ? s.getWord(low.getSource(3)) : truth(false);
  Words addend = {s.getWord(low.getSource(2)), getWord(2)};
  if (straddlesProducts(addend)) {
    Words results =
        s.addWords(s.mulWide(factors[0], factors[1], isSigned), addend, &carry);
    s.set(low.getResult(), results[0]);
    return inst.has(ptx::Mod::Cc) ? Words{results[1], carry}
                                  : Words{results[1]};
  }
  InstSpec spec(
      Opcode::IMAD_WIDE,
      {getMachineType(), getTruth(carry) == false ? Mod::None : Mod::X},
      {factors[0], factors[1], s.tuple(addend), carry});
  if (inst.has(ptx::Mod::Cc))
    spec.addDest(1);
  Words results = getWords(s.emit(std::move(spec))->getResults());
  s.set(low.getResult(), results[0]);
  return Words(llvm::drop_begin(results));
}

/// After a subtraction PTX keeps the borrow, and the machine its complement.
Words IntegerSelector::selectCarryStep() {
  if (Words results = selectWideStep(); !results.empty())
    return results;
  bool subtracts = inst.is(ptx::Opcode::SubCc) || inst.is(ptx::Opcode::Subc);
  bool multiplies = inst.is(ptx::Opcode::MadCc) || inst.is(ptx::Opcode::Madc);
  Value last = inst->getOperands().back();
  Source carry = ptx::getWidth(last) == 1 ? s.getWord(last) : truth(false);
  if (subtracts)
    carry = ~carry;
  Words a = multiplies ? multiply(Words(bits / 32, imm(0))) : get(0);
  Words b = get(multiplies ? 2 : 1);
  Words results =
      subtracts ? s.subWords(a, b, &carry) : s.addWords(a, b, &carry);
  results.push_back(subtracts ? ~carry : carry);
  return results;
}

//===----------------------------------------------------------------------===//
// Comparisons
//===----------------------------------------------------------------------===//

Words IntegerSelector::selectExtreme() {
  bool isMinimum = inst.is(ptx::Opcode::Min);
  Words a = getExtended(0), b = getExtended(1);
  if (bits == 64)
    return s.selectWords(
        s.compareWords(isMinimum ? Mod::LT : Mod::GT, a, b, isSigned), a, b);
  Mod relu = inst.has(ptx::Mod::Relu) ? Mod::RELU : Mod::None;
  return {s.compute(Opcode::VIMNMX, {getMachineType(), relu},
                    {a[0], b[0], truth(isMinimum)})};
}

/// `abs` and `sad`.
Words IntegerSelector::selectDistance() {
  bool isAbsolute = inst.is(ptx::Opcode::Abs);
  Words a = getExtended(0), b = isAbsolute ? imm64(0) : getExtended(1);
  if (bits < 64)
    return {isAbsolute ? s.compute(Opcode::IABS, {}, a)
                       : s.compute(Opcode::VABSDIFF, getMachineType(),
                                   {a[0], b[0], getWord(2)})};
  Source isLess = s.compareWords(Mod::LT, a, b, isSigned);
  Words distance = s.selectWords(isLess, s.subWords(b, a), s.subWords(a, b));
  return isAbsolute ? distance : s.addWords(distance, get(2));
}

Words IntegerSelector::selectComparison() {
  Mod test = *symbolizeMod(ptx::getKeyword(inst.get(ptx::Field::Compare)));
  // Zeros are the cheaper extension, and equality does not mind which.
  if (bits == 16 && (test == Mod::EQ || test == Mod::NE))
    type = ptx::Mod::U16;
  Source holds = s.compareWords(test, getExtended(0), getExtended(1), isSigned);
  return finishComparison(s, inst, holds);
}

Words sass::finishComparison(Selector &s, ptx::Inst inst, const Source &holds) {
  auto combine = [&](const Source &answer) {
    Value other = inst.getSource(2);
    return other ? s.predicateLogic(getLogicTable(inst.get(ptx::Field::Logic)),
                                    answer, s.getWord(other))
                 : answer;
  };
  if (inst.is(ptx::Opcode::Setp))
    return inst->getNumResults() == 1 ? Words{combine(holds)}
                                      : Words{combine(holds), combine(~holds)};
  ptx::Mod type = inst.getType();
  uint32_t whenTrue = type == ptx::Mod::F32    ? 0x3f800000
                      : type == ptx::Mod::F16  ? 0x3c00
                      : type == ptx::Mod::Bf16 ? 0x3f80
                                               : ~0u;
  return {s.select(combine(holds), imm(whenTrue), imm(0))};
}

Words IntegerSelector::select() {
  switch (inst.getOpcode()) {
  case ptx::Opcode::Add:
  case ptx::Opcode::Sub:
    return selectSum();
  case ptx::Opcode::Neg:
    return s.subWords(Words(get(0).size(), imm(0)), get(0));
  case ptx::Opcode::Mul:
  case ptx::Opcode::Mad:
    return selectProduct();
  case ptx::Opcode::Mul24:
  case ptx::Opcode::Mad24:
    return selectProduct24();
  case ptx::Opcode::Dp4a:
  case ptx::Opcode::Dp2a:
    return selectDotProduct();
  case ptx::Opcode::AddCc:
  case ptx::Opcode::Addc:
  case ptx::Opcode::SubCc:
  case ptx::Opcode::Subc:
  case ptx::Opcode::MadCc:
  case ptx::Opcode::Madc:
    return selectCarryStep();
  case ptx::Opcode::Min:
  case ptx::Opcode::Max:
    return selectExtreme();
  case ptx::Opcode::Abs:
  case ptx::Opcode::Sad:
    return selectDistance();
  case ptx::Opcode::Set:
  case ptx::Opcode::Setp:
    return selectComparison();
  default:
    return {};
  }
}

bool sass::selectInteger(Selector &s, ptx::Inst inst) {
  ptx::Mod type = inst.getType(inst.is(ptx::Opcode::Set) ? 1 : 0);
  return !ptx::isFloat(type) &&
         s.setResults(IntegerSelector(s, inst, type).select());
}

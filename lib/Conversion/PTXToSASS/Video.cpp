//===- Video.cpp - Selection of the video instructions --------------------===//
//
// The machine has kept only one of them, the absolute difference of bytes. The
// others follow PTX's definitions: parts are extended until nothing overflows,
// to 64 bits for a scalar and to 32 for a lane, and narrowed at the end.
//
// Where programs have only ever seen ptxas's results, and those differ from the
// manual's, the scalar instructions give ptxas's: see docs/selection-math.md.
//
//===----------------------------------------------------------------------===//

#include "Modifiers.h"
#include "Selector.h"

using namespace ptxopt;
using namespace ptxopt::sass;

namespace {

/// Signed arithmetic on integers of one or two words.
class VideoSelector {
public:
  VideoSelector(Selector &s, ptx::Inst inst)
      : s(s), inst(inst), isComparison(inst.getType(2) == ptx::Mod::None) {}

  Source selectScalar(ptx::Opcode operation);
  Source selectMultiplyAdd();
  Source selectLanes(ptx::Opcode operation, unsigned numLanes);

private:
  Source getOperand(unsigned slot) { return s.getWord(inst.getSource(slot)); }
  /// Of operand `a` (0) or `b` (1), or of the result (-1).
  bool isSigned(int operand) {
    return ptx::isSigned(inst.getType(operand + !isComparison));
  }
  bool isResultSigned() { return !isComparison && isSigned(-1); }

  Source extract(const Source &low, const Source &high, unsigned index,
                 unsigned bytes, bool isSigned);
  Source insert(const Source &whole, const Source &part, unsigned index,
                unsigned bytes);
  Words readScalar(unsigned operand);
  Words pick(Mod test, ArrayRef<Source> a, ArrayRef<Source> b);
  Words clamp(ArrayRef<Source> value, unsigned bits, bool isSigned);
  Words apply(ptx::Opcode operation, ArrayRef<Source> a, ArrayRef<Source> b);

  Selector &s;
  ptx::Inst inst;
  /// A comparison has no result type.
  bool isComparison;
};

/// The constant sources that follow `a`, `b` and `c`.
enum : uint8_t { DestSelect = 3, FirstSelect = 4, Negations = 6 };

/// A part of a word: the `index`-th of `bytes` bytes.
struct Part {
  explicit Part(uint64_t code) {
    auto which = ptx::VideoSelector(code);
    bytes = which == ptx::VideoSelector::Word ? 4
            : which >= ptx::VideoSelector::H0 ? 2
                                              : 1;
    index = code % (4 / bytes);
  }
  unsigned index, bytes;
};

} // namespace

/// Part `index` of `high:low`, extended to a word.
Source VideoSelector::extract(const Source &low, const Source &high,
                              unsigned index, unsigned bytes, bool isSigned) {
  const Source &word = index * bytes < 4 ? low : high;
  unsigned first = index * bytes % 4;
  // PRMT repeats a byte's sign for 8 plus its number; byte 4 is zero here.
  unsigned fill = isSigned ? 8 + first + bytes - 1 : 4;
  uint16_t nibbles = 0;
  for (unsigned byte = 0; byte < 4; ++byte)
    nibbles |= (byte < bytes ? first + byte : fill) << 4 * byte;
  return s.permute(word, imm(0), nibbles);
}

Source VideoSelector::insert(const Source &whole, const Source &part,
                             unsigned index, unsigned bytes) {
  uint16_t nibbles = 0;
  for (unsigned byte = 0; byte < 4; ++byte)
    nibbles |= (byte / bytes == index ? 4 + byte % bytes : byte) << 4 * byte;
  return s.permute(whole, part, nibbles);
}

Words VideoSelector::readScalar(unsigned operand) {
  Part part(inst.getConstantSource(FirstSelect + operand));
  bool isSigned = this->isSigned(operand);
  return s.extend64(
      extract(getOperand(operand), {}, part.index, part.bytes, isSigned),
      isSigned);
}

/// `a` if it passes `test` against `b`, else `b`.
Words VideoSelector::pick(Mod test, ArrayRef<Source> a, ArrayRef<Source> b) {
  if (a.size() == 1)
    return {test == Mod::LT ? s.min(a[0], b[0], true)
                            : s.max(a[0], b[0], true)};
  return s.selectWords(s.compareWords(test, a, b, true), a, b);
}

Words VideoSelector::clamp(ArrayRef<Source> value, unsigned bits,
                           bool isSigned) {
  Words least = imm64(isSigned ? llvm::minIntN(bits) : 0);
  Words most = imm64(isSigned ? llvm::maxIntN(bits) : llvm::maxUIntN(bits));
  least.truncate(value.size());
  most.truncate(value.size());
  return pick(Mod::LT, pick(Mod::GT, value, least), most);
}

Words VideoSelector::apply(ptx::Opcode operation, ArrayRef<Source> a,
                           ArrayRef<Source> b) {
  switch (operation) {
  case ptx::Opcode::Vadd:
    return s.addWords(a, b);
  case ptx::Opcode::Vsub:
    return s.subWords(a, b);
  case ptx::Opcode::Vmin:
    return pick(Mod::LT, a, b);
  case ptx::Opcode::Vmax:
    return pick(Mod::GT, a, b);
  case ptx::Opcode::Vabsdiff: {
    Words larger = pick(Mod::GT, a, b);
    return s.subWords(larger, pick(Mod::LT, a, b));
  }
  case ptx::Opcode::Vavrg2: {
    // Halves round away from zero.
    Source sum = s.add(a[0], b[0]);
    Source bias = s.shiftRight(sum, imm(31), true);
    return {s.shiftRight(s.add(sum, imm(1), bias), imm(1), true)};
  }
  case ptx::Opcode::Vset: {
    Words result(a.size(), imm(0));
    result[0] =
        s.select(s.compareWords(carry(inst, ptx::Field::Compare), a, b, true),
                 imm(1), imm(0));
    return result;
  }
  default:
    Source amount = inst.has(ptx::Mod::Clamp) ? s.min(b[0], imm(32), false)
                                              : s.bitAnd(b[0], imm(31));
    if (operation == ptx::Opcode::Vshr)
      return s.shiftRight64(a, amount, true);
    Words shifted = s.shiftLeft64(a, amount);
    // An unsigned word shifted by 32 must not turn negative.
    if (!isSigned(0))
      shifted[1] = s.min(shifted[1], imm(INT32_MAX), false);
    return shifted;
  }
}

Source VideoSelector::selectScalar(ptx::Opcode operation) {
  Words a = readScalar(0);
  Words result = apply(operation, a, readScalar(1));
  Part part(inst.getConstantSource(DestSelect));
  bool isSum = operation == ptx::Opcode::Vadd || operation == ptx::Opcode::Vsub;
  if (!inst.has(ptx::Mod::Sat))
    result = isSum ? s.extend64(result[0], /*isSigned=*/true) : result;
  else if (part.bytes == 4 && !isResultSigned() &&
           operation != ptx::Opcode::Vshl)
    result = {pick(Mod::GT, result, imm64(0))[0], imm(0)};
  else
    result = clamp(result, 8 * part.bytes, isResultSigned());
  if (!inst.getSource(2))
    return result[0];

  Source c = getOperand(2);
  if (inst.has(ptx::Mod::Add))
    return s.add(result[0], c);
  if (inst.has(ptx::Mod::Min) || inst.has(ptx::Mod::Max)) {
    bool isSigned = ptx::isSigned(inst.getType());
    Source wins = s.compareWords(inst.has(ptx::Mod::Min) ? Mod::LT : Mod::GT,
                                 result, s.extend64(c, isSigned), isSigned);
    return s.select(wins, result[0], c);
  }
  if (part.bytes == 2 && part.index == 1 && !inst.has(ptx::Mod::Sat))
    return s.permute(c, result[0], 0x7610);
  return insert(c, result[0], part.index, part.bytes);
}

Source VideoSelector::selectMultiplyAdd() {
  uint64_t negations = inst.getConstantSource(Negations);
  bool negatesProduct = (negations ^ negations >> 1) & 1;
  bool negatesAddend = negations & 4;
  bool isSumSigned =
      isSigned(0) || isSigned(1) || negatesProduct || negatesAddend;

  Source a = readScalar(0)[0];
  Words product = s.mulWide(a, readScalar(1)[0], /*isSigned=*/true);
  Words c = s.extend64(getOperand(2), /*isSigned=*/true);
  Source plusOne = truth(inst.has(ptx::Mod::Po));
  Words sum = negatesProduct  ? s.subWords(c, product)
              : negatesAddend ? s.subWords(product, c)
                              : s.addWords(product, c, &plusOne);
  unsigned shift = inst.has(ptx::Mod::Shr7)    ? 7
                   : inst.has(ptx::Mod::Shr15) ? 15
                                               : 0;
  sum = s.shiftRight64(sum, imm(shift), isSumSigned);
  return inst.has(ptx::Mod::Sat) ? clamp(sum, 32, isSumSigned)[0] : sum[0];
}

Source VideoSelector::selectLanes(ptx::Opcode operation, unsigned numLanes) {
  Source a = getOperand(0), b = getOperand(1), result = getOperand(2);
  uint64_t mask = inst.getConstantSource(DestSelect);
  auto getLanes = [&](unsigned operand) {
    return inst.getConstantSource(FirstSelect + operand);
  };
  bool accumulates = inst.has(ptx::Mod::Add);
  bool saturates = inst.has(ptx::Mod::Sat);
  if (operation == ptx::Opcode::Vabsdiff && mask == 0xf &&
      isSigned(0) == isSigned(1) && !(saturates && isResultSigned()))
    return s.compute(
        Opcode::VABSDIFF4,
        {isSigned(0) ? Mod::S8 : Mod::U8, modIf(accumulates, Mod::ACC)},
        {s.permute(a, b, getLanes(0)), s.permute(a, b, getLanes(1)),
         accumulates ? result : imm(0)});

  unsigned bytes = 4 / numLanes;
  for (unsigned lane = 0; lane < numLanes; ++lane) {
    if (!(mask >> lane & 1))
      continue;
    auto read = [&](unsigned operand) {
      return extract(a, b, getLanes(operand) >> 4 * lane & 7, bytes,
                     isSigned(operand));
    };
    Source first = read(0);
    Words value = apply(operation, first, read(1));
    if (saturates)
      value = clamp(value, 8 * bytes, isResultSigned());
    result = accumulates ? s.add(result, value[0])
                         : insert(result, value[0], lane, bytes);
  }
  return result;
}

bool sass::selectVideo(Selector &s, ptx::Inst inst) {
  using enum ptx::Opcode;
  // By the number of lanes: 1, 2 and 4. The first names the operation.
  static constexpr std::array<ptx::Opcode, 3> families[] = {
      {Vadd, Vadd2, Vadd4},     {Vsub, Vsub2, Vsub4},
      {Vmin, Vmin2, Vmin4},     {Vmax, Vmax2, Vmax4},
      {Vset, Vset2, Vset4},     {Vabsdiff, Vabsdiff2, Vabsdiff4},
      {Vavrg2, Vavrg2, Vavrg4}, {Vshl, Vshl, Vshl},
      {Vshr, Vshr, Vshr},       {Vmad, Vmad, Vmad}};
  for (auto [scalar, halves, bytes] : families) {
    if (!inst.is(scalar) && !inst.is(halves) && !inst.is(bytes))
      continue;
    VideoSelector video(s, inst);
    bool isScalar = inst.is(scalar) && scalar != Vavrg2;
    s.set(inst.getResult(),
          scalar == Vmad ? video.selectMultiplyAdd()
          : isScalar     ? video.selectScalar(scalar)
                         : video.selectLanes(scalar, inst.is(bytes) ? 4 : 2));
    return true;
  }
  return false;
}

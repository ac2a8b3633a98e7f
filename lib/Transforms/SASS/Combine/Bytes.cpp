//===- Bytes.cpp - Peepholes that move whole bytes, and rotations ---------===//
//
// Masks, shifts, merges and permutations that keep bytes whole all say where
// each byte of their result comes from. Two of them in a row are one PRMT if
// those bytes come from at most two words.
//
//===----------------------------------------------------------------------===//

#include "Combine.h"
#include "PtxOpt/Dialect/SASS/Views.h"

using namespace ptxopt;
using namespace ptxopt::sass;

namespace {
struct Byte {
  /// RZ for a byte that is zero.
  Source word = imm(0);
  unsigned index = 0;
  /// Eight copies of that byte's sign.
  bool isSign = false;
};
using Bytes = std::array<Byte, 4>;
} // namespace

static uint8_t getByte(uint32_t bits, unsigned index) {
  return bits >> 8 * index;
}

/// The two words of a LOP3 or IADD3 that has no third, in which at most one of
/// two corresponding bits being set makes it an or.
static std::optional<std::pair<Source, Source>> getMergedWords(Inst inst) {
  if (!inst.getInstruction().sources[2].isZero() || inst.has(Mod::X))
    return std::nullopt;
  Source a = inst.getSource(0), b = inst.getSource(1);
  if (!a.getPlainValue() || !b.getPlainValue())
    return std::nullopt;
  if (inst.is(Opcode::LOP3)) {
    uint8_t table =
        applyTable(Lop3Op(inst).getTable().operand.value, lutA, lutB, 0);
    if (table != (lutA | lutB) && table != (lutA ^ lutB))
      return std::nullopt;
  }
  return std::pair(a, b);
}

static std::optional<Bytes> describeLogic(Lop3Op inst) {
  Bytes bytes;
  if (auto merged = getMergedWords(inst)) {
    uint32_t a = getPossibleBits(merged->first);
    if (a == ~0u)
      return std::nullopt;
    uint32_t b = getPossibleBits(merged->second);
    for (unsigned index = 0; index < 4; ++index) {
      if (getByte(a, index) && getByte(b, index))
        return std::nullopt;
      if (getByte(a | b, index))
        bytes[index] = {getByte(a, index) ? merged->first : merged->second,
                        index};
    }
    return bytes;
  }
  std::optional<uint32_t> mask = getMask(inst);
  if (!mask)
    return std::nullopt;
  for (unsigned index = 0; index < 4; ++index) {
    if (getByte(*mask, index) == 0xff)
      bytes[index] = {inst.getA(), index};
    else if (getByte(*mask, index))
      return std::nullopt;
  }
  return bytes;
}

/// Where the bytes of `word` come from, if its producer keeps them whole.
static std::optional<Bytes> describe(const Source &word) {
  Bytes bytes;
  if (auto inst = getProducer<Lop3Op>(word))
    return describeLogic(inst);
  if (auto inst = getProducer<PrmtOp>(word)) {
    std::optional<uint32_t> selector = getImmediate(inst.getB());
    if (!selector || inst.get(Field::Mode) != Mod::None)
      return std::nullopt;
    for (auto [index, byte] : llvm::enumerate(bytes)) {
      unsigned choice = *selector >> 4 * index;
      byte = {inst.getSource(choice & 4 ? 2 : 0), choice & 3, bool(choice & 8)};
    }
    return bytes;
  }
  std::optional<Funnel> shift = getFunnel(word);
  if (!shift || shift->amount % 8)
    return std::nullopt;
  for (auto [index, byte] : llvm::enumerate(bytes)) {
    unsigned from = index + shift->amount / 8;
    byte = from < 4          ? Byte{shift->low, from}
           : shift->isSigned ? Byte{shift->low, 3, true}
                             : Byte{shift->high, from - 4};
  }
  return bytes;
}

/// The PRMT that gathers `bytes`, if there is one.
static std::optional<InstSpec> gather(Bytes bytes) {
  Words words;
  for (const Byte &byte : bytes)
    if (!isZero(byte.word) && !llvm::is_contained(words, byte.word))
      words.push_back(byte.word);
  if (words.size() > 2)
    return std::nullopt;
  words.resize(2, imm(0));

  // A zero can come from any byte that is known to be one.
  uint64_t possible = 0;
  if (llvm::any_of(bytes, [](const Byte &byte) { return isZero(byte.word); }))
    possible =
        uint64_t(getPossibleBits(words[1])) << 32 | getPossibleBits(words[0]);
  uint32_t selector = 0;
  for (auto [index, byte] : llvm::enumerate(bytes)) {
    unsigned choice = byte.index + (byte.word == words[0] ? 0 : 4);
    if (isZero(byte.word)) {
      // Its own place comes first, so that a word left as it is shows.
      choice = index;
      while (choice < index + 8 && uint8_t(possible >> choice % 8 * 8))
        ++choice;
      if (choice == index + 8)
        return std::nullopt;
    }
    selector |= (choice % 8 | byte.isSign << 3) << 4 * index;
  }
  return InstSpec(Opcode::PRMT, {},
                  {words[0], Operand::immediate(selector), words[1]});
}

bool sass::combineBytes(Combiner &combiner) {
  Inst root = combiner.getRoot();
  auto isCandidate = [&](Value operand) {
    Inst producer(operand.getDefiningOp());
    return producer && producer->getBlock() == root->getBlock() &&
           (root.is(Opcode::PRMT) || operand.hasOneUse()) &&
           (producer.is(Opcode::PRMT) || producer.is(Opcode::SHF) ||
            producer.is(Opcode::LOP3));
  };
  if (llvm::none_of(root->getOperands(), isCandidate))
    return false;
  std::optional<Bytes> outer = describe(root->getResult(0));
  if (!outer)
    return false;
  for (Value operand :
       llvm::make_filter_range(root->getOperands(), isCandidate)) {
    std::optional<Bytes> inner = describe(operand);
    if (!inner)
      continue;
    Bytes bytes = *outer;
    for (Byte &byte : bytes) {
      if (byte.word.getValue() != operand)
        continue;
      bool isSign = byte.isSign;
      byte = (*inner)[byte.index];
      byte.isSign |= isSign;
    }
    if (std::optional<InstSpec> spec = gather(bytes);
        spec && combiner.replaceWith(std::move(*spec)))
      return true;
  }
  return false;
}

/// A narrow store does not need the rest of its word cleared or extended.
bool sass::narrowStoredData(Combiner &combiner) {
  Inst store = combiner.getRoot();
  Mod size = store.get(Field::Size);
  unsigned count = size == Mod::U8 ? 1 : size == Mod::U16 ? 2 : 0;
  if (!count)
    return false;
  InstSpec spec = store.getSpec();
  std::optional<Bytes> bytes = describe(spec.sources.back());
  if (!bytes)
    return false;
  spec.sources.back() = bytes->front().word;
  for (auto [index, byte] : llvm::enumerate(ArrayRef(*bytes).take_front(count)))
    if (byte.word != spec.sources.back() || byte.index != index || byte.isSign)
      return false;
  return combiner.replaceWith(std::move(spec));
}

/// Two shifts that fill each other's gaps are one funnel shift.
bool sass::combineRotation(Combiner &combiner) {
  Inst root = combiner.getRoot();
  auto isShift = [](Value word) {
    return bool(getDefiningInst(word, Opcode::SHF));
  };
  auto merged = llvm::all_of(root->getOperands(), isShift)
                    ? getMergedWords(root)
                    : std::nullopt;
  if (!merged)
    return false;
  std::optional<Funnel> right = getFunnel(merged->first);
  std::optional<Funnel> left = getFunnel(merged->second);
  if (!right || !left)
    return false;
  if (isZero(right->low))
    std::swap(right, left);
  return isZero(left->low) && isZero(right->high) && !right->isSigned &&
         left->amount == right->amount &&
         combiner.replaceWith(
             InstSpec(Opcode::SHF, {Mod::R, Mod::U32},
                      {right->low, imm(right->amount), left->high}));
}

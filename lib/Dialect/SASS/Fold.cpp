//===- Fold.cpp - Constants, identities and the order of sources ----------===//

#include "PtxOpt/Dialect/SASS/Fold.h"

using namespace ptxopt;
using namespace ptxopt::sass;

//===----------------------------------------------------------------------===//
// Sources
//===----------------------------------------------------------------------===//

std::optional<uint32_t> sass::getImmediate(const Source &source) {
  const Operand &operand = source.operand;
  bool isNumber = operand.isImmediate() ||
                  (operand.isZero() && !isPredicateFile(operand.file));
  if (!isNumber || operand.flags)
    return std::nullopt;
  return operand.value;
}

std::optional<uint64_t> sass::getImmediate(ArrayRef<Source> words) {
  uint64_t bits = 0;
  for (const Source &word : llvm::reverse(words)) {
    std::optional<uint32_t> part = getImmediate(word);
    if (!part)
      return std::nullopt;
    bits = bits << 32 | *part;
  }
  return bits;
}

std::optional<bool> sass::getTruth(const Source &source) {
  if (!source.operand.isZero() || !isPredicateFile(source.operand.file))
    return std::nullopt;
  return !source.operand.has(Operand::Not);
}

Source sass::negate(const Source &source) {
  std::optional<uint32_t> bits = getImmediate(source);
  return bits ? imm(-*bits) : -source;
}

Source sass::complement(const Source &source) {
  std::optional<uint32_t> bits = getImmediate(source);
  return bits ? imm(~*bits) : ~source;
}

Inst sass::getProducer(const Source &source, Opcode opcode) {
  Value value = source.getPlainValue();
  Inst inst = getDefiningInst(value, opcode);
  bool isFirst = inst && inst.getInstruction().dests[0].isRegister() &&
                 inst->getResult(0) == value;
  return isFirst && !inst.isGuarded() ? inst : Inst();
}

std::optional<Funnel> sass::getFunnel(const Source &source) {
  Inst shift = getProducer(source, Opcode::SHF);
  if (!shift || shift.has(Mod::U64) || shift.has(Mod::S64))
    return std::nullopt;
  std::optional<uint32_t> amount = getImmediate(shift.getSource(1));
  if (!amount || *amount == 0 || *amount >= 32)
    return std::nullopt;
  Source a = shift.getSource(0), c = shift.getSource(2);
  if (shift.has(Mod::L))
    return shift.has(Mod::HI) ? Funnel{a, c, 32 - *amount}
                              : Funnel{imm(0), a, 32 - *amount};
  return shift.has(Mod::HI) ? Funnel{c, imm(0), *amount, shift.has(Mod::S32)}
                            : Funnel{a, c, *amount};
}

uint32_t sass::applyTable(uint8_t table, uint32_t a, uint32_t b, uint32_t c) {
  uint32_t result = 0;
  for (unsigned row = 0; row < 8; ++row)
    if (table >> row & 1)
      result |= (row & 4 ? a : ~a) & (row & 2 ? b : ~b) & (row & 1 ? c : ~c);
  return result;
}

//===----------------------------------------------------------------------===//
// The order of sources
//===----------------------------------------------------------------------===//

Mod sass::getMirroredTest(Mod test) {
  static constexpr std::pair<Mod, Mod> mirrors[] = {{Mod::LT, Mod::GT},
                                                    {Mod::LE, Mod::GE},
                                                    {Mod::LTU, Mod::GTU},
                                                    {Mod::LEU, Mod::GEU}};
  for (auto [less, greater] : mirrors)
    if (test == less || test == greater)
      return test == less ? greater : less;
  return test;
}

/// Changes the rest of `spec` to suit a swap of two sources, if that is enough.
static bool prepareSwap(InstSpec &spec, unsigned first, unsigned second) {
  Instruction &instruction = spec.instruction;
  bool areFirstTwo = first == 0 && second == 1;
  switch (instruction.opcode) {
  case Opcode::IADD3:
  case Opcode::VIMNMX3:
    return true;
  case Opcode::LOP3: {
    uint8_t inputs[] = {lutA, lutB, lutC};
    std::swap(inputs[first], inputs[second]);
    spec.sources[3] = Operand::immediate(uint8_t(applyTable(
        spec.sources[3].operand.value, inputs[0], inputs[1], inputs[2])));
    return true;
  }
  case Opcode::SEL:
  case Opcode::FSEL:
    if (areFirstTwo)
      spec.sources[2] = ~spec.sources[2];
    return areFirstTwo;
  case Opcode::PRMT: {
    Operand &selector = spec.sources[1].operand;
    if (first != 0 || second != 2 || !selector.isImmediate() ||
        instruction.get(Field::Mode) != Mod::None)
      return false;
    selector.value ^= 0x4444;
    return true;
  }
  default:
    break;
  }
  Mod test = instruction.get(Field::Compare);
  if (!areFirstTwo || test == Mod::MIN || test == Mod::MAX)
    return false;
  if (test == Mod::None)
    return instruction.getInfo().is(InstructionInfo::Commutative);
  instruction.set(Field::Compare, getMirroredTest(test));
  return true;
}

static bool swapSources(InstSpec &spec, unsigned first, unsigned second) {
  if (second >= spec.sources.size() || !prepareSwap(spec, first, second))
    return false;
  std::swap(spec.sources[first], spec.sources[second]);
  return true;
}

bool sass::arrangeSources(InstSpec &spec) {
  if (spec.isEncodable())
    return true;
  for (auto [first, second] : {std::pair(0, 1), {1, 2}, {0, 2}}) {
    if (!swapSources(spec, first, second))
      continue;
    if (spec.isEncodable())
      return true;
    swapSources(spec, first, second);
  }
  return false;
}

//===----------------------------------------------------------------------===//
// Folding
//===----------------------------------------------------------------------===//

/// `source`, if it can stand for a result.
static Source ifPlain(const Source &source) {
  return source.operand.flags ? Source() : source;
}

/// Afterwards the terms that are no immediates come first, then at most one
/// immediate, then zeros.
static Source foldAdd(InstSpec &spec) {
  SmallVector<Source, 3> terms;
  uint32_t constant = 0;
  for (const Source &term : ArrayRef(spec.sources).take_front(3)) {
    if (std::optional<uint32_t> bits = getImmediate(term))
      constant += *bits;
    else if (auto *opposite = llvm::find(terms, -term); opposite != terms.end())
      terms.erase(opposite);
    else
      terms.push_back(term);
  }
  if (terms.empty())
    return imm(constant);
  if (constant)
    terms.push_back(imm(constant));
  Source only = terms.size() == 1 ? ifPlain(terms[0]) : Source();
  terms.resize(3, imm(0));
  llvm::move(terms, spec.sources.begin());
  return only;
}

static Source foldMultiply(InstSpec &spec) {
  Source a = spec.sources[0], b = spec.sources[1], c = spec.sources[2];
  if (getImmediate(a))
    std::swap(a, b);
  std::optional<uint32_t> x = getImmediate(a), factor = getImmediate(b);
  if (!factor)
    return {};
  if (x || *factor == 0)
    spec = {Opcode::IADD3, {}, {imm(x.value_or(0) * *factor), c}};
  else if (*factor == 1 || (*factor == ~0u && !c.operand.flags))
    spec = {Opcode::IADD3, {}, {*factor == 1 ? a : -a, c}};
  else if (llvm::isPowerOf2_32(*factor) && isZero(c))
    spec = {Opcode::SHF, {Mod::L, Mod::U32}, {a, imm(llvm::Log2_32(*factor))}};
  else
    return {};
  return fold(spec);
}

/// Moves constants, complements and repeats among the three inputs of a LOP3 or
/// PLOP3 into its table. The inputs that matter come first; gives their number.
static unsigned simplifyTable(InstSpec &spec, const Source &unused) {
  SmallVector<Source, 3> inputs;
  uint8_t columns[3];
  for (unsigned slot = 0; slot < 3; ++slot) {
    Source input = spec.sources[slot];
    uint8_t inversion = input.operand.has(Operand::Not) ? 0xff : 0;
    input.operand.flags = 0;
    if (isZero(input)) {
      columns[slot] = inversion;
    } else if (getTruth(input) || getImmediate(input) == ~0u) {
      columns[slot] = ~inversion;
    } else {
      unsigned index = llvm::find(inputs, input) - inputs.begin();
      if (index == inputs.size())
        inputs.push_back(input);
      columns[slot] = lutInputs[index] ^ inversion;
    }
  }
  uint8_t table = applyTable(spec.sources[3].operand.value, columns[0],
                             columns[1], columns[2]);

  unsigned count = 0;
  for (unsigned slot = 0; slot < 3; ++slot) {
    uint8_t column = lutInputs[slot];
    bool matters = (table & column) >> (4 >> slot) != (table & ~column);
    columns[slot] = matters ? lutInputs[count] : 0;
    if (matters)
      spec.sources[count++] = inputs[slot];
  }
  std::fill(&spec.sources[count], &spec.sources[3], unused);
  spec.sources[3] = Operand::immediate(
      uint8_t(applyTable(table, columns[0], columns[1], columns[2])));
  return count;
}

static Source foldLogic(InstSpec &spec) {
  simplifyTable(spec, imm(0));
  uint8_t table = spec.sources[3].operand.value;
  if (table == lutA)
    return spec.sources[0];

  // With at most one unknown input, each bit is kept, flipped, set or cleared.
  uint32_t whereClear[3], whereSet[3];
  const Source *unknown = nullptr;
  for (unsigned slot = 0; slot < 3; ++slot) {
    std::optional<uint32_t> bits = getImmediate(spec.sources[slot]);
    if (!bits && std::exchange(unknown, &spec.sources[slot]))
      return {};
    whereClear[slot] = bits.value_or(0);
    whereSet[slot] = bits.value_or(~0u);
  }
  uint32_t base =
      applyTable(table, whereClear[0], whereClear[1], whereClear[2]);
  uint32_t mask =
      applyTable(table, whereSet[0], whereSet[1], whereSet[2]) ^ base;
  uint32_t possible = unknown ? getPossibleBits(*unknown) : 0;
  if (!(mask & possible))
    return imm(base);
  if (!base && !(possible & ~mask))
    return *unknown;
  auto rewrite = [&](uint8_t operation, uint32_t bits) {
    spec = {Opcode::LOP3, {}, {*unknown, imm(bits), imm(0), imm(operation)}};
  };
  if (!base)
    rewrite(lutA & lutB, mask);
  else if (base == ~mask)
    rewrite(lutA | lutB, base);
  else if (mask == ~0u && base != ~0u)
    rewrite(lutA ^ lutB, base);
  return {};
}

static Source foldPredicateLogic(InstSpec &spec) {
  unsigned count = simplifyTable(spec, truth(true));
  uint8_t table = spec.sources[3].operand.value;
  if (count == 0)
    return truth(table);
  if (count == 1)
    return table == lutA ? spec.sources[0] : ~spec.sources[0];
  return {};
}

/// Afterwards a shift by a constant has a 32-bit type and moves by 1 to 31.
static Source foldShift(InstSpec &spec) {
  Instruction &instruction = spec.instruction;
  std::optional<uint32_t> given = getImmediate(spec.sources[1]);
  if (!given)
    return {};
  Mod type = instruction.get(Field::Type);
  unsigned limit = type == Mod::U64 || type == Mod::S64 ? 64 : 32;
  unsigned amount =
      instruction.has(Mod::W) ? *given % limit : std::min(*given, limit);

  // The result starts at bit `start` of 0:0:a:c:fill:fill, from the low end.
  bool isLeft = instruction.has(Mod::L);
  bool isSigned = !isLeft && (type == Mod::S32 || type == Mod::S64);
  unsigned start = instruction.has(Mod::HI) ? 96 : 64;
  start = isLeft ? start - amount : start + amount;
  if (isSigned)
    start = std::min(start, 127u);
  Source zero = imm(0);
  Source words[] = {zero, zero, spec.sources[0], spec.sources[2], zero,
                    zero, zero};
  const Source &low = words[start / 32], &high = words[start / 32 + 1];
  amount = start % 32;
  isSigned &= start > 96;
  if (amount == 0)
    return low;
  if (std::optional<uint64_t> bits = getImmediate({low, high}))
    return imm(isSigned ? int32_t(*bits) >> amount : *bits >> amount);

  if (isZero(low)) {
    spec = {Opcode::SHF, {Mod::L, Mod::U32}, {high, imm(32 - amount)}};
  } else if (isZero(high)) {
    uint32_t possible = getPossibleBits(low);
    if (possible >> amount == 0)
      return zero;
    type = isSigned && possible >> 31 ? Mod::S32 : Mod::U32;
    spec = {Opcode::SHF, {Mod::R, type, Mod::HI}, {zero, imm(amount), low}};
  } else {
    spec = {Opcode::SHF, {Mod::R, Mod::U32}, {low, imm(amount), high}};
  }
  return {};
}

static Source foldPermute(InstSpec &spec) {
  std::optional<uint32_t> selector = getImmediate(spec.sources[1]);
  if (!selector || spec.instruction.get(Field::Mode) != Mod::None)
    return {};
  const Source &a = spec.sources[0], &c = spec.sources[2];
  if (uint16_t(*selector) == 0x3210 || uint16_t(*selector) == 0x7654)
    return *selector & 4 ? c : a;
  std::optional<uint64_t> bytes = getImmediate({a, c});
  if (!bytes)
    return {};
  uint32_t result = 0;
  for (unsigned index = 0; index < 4; ++index) {
    unsigned choice = *selector >> 4 * index;
    int8_t byte = *bytes >> 8 * (choice & 7);
    result |= uint32_t(uint8_t(choice & 8 ? byte >> 7 : byte)) << 8 * index;
  }
  return imm(result);
}

static Source foldSelect(const InstSpec &spec) {
  if (std::optional<bool> condition = getTruth(spec.sources[2]))
    return spec.sources[*condition ? 0 : 1];
  return spec.sources[0] == spec.sources[1] ? spec.sources[0] : Source();
}

/// How two sources compare, if both are immediates.
static std::optional<std::strong_ordering> getOrdering(const InstSpec &spec) {
  std::optional<uint32_t> a = getImmediate(spec.sources[0]);
  std::optional<uint32_t> b = getImmediate(spec.sources[1]);
  if (!a || !b)
    return std::nullopt;
  return spec.instruction.has(Mod::S32) ? int32_t(*a) <=> int32_t(*b)
                                        : *a <=> *b;
}

static Source foldCompare(const InstSpec &spec) {
  const Instruction &instruction = spec.instruction;
  std::optional<std::strong_ordering> order = getOrdering(spec);
  if (!order || !instruction.has(Mod::AND) || getTruth(spec.sources[2]) != true)
    return {};
  if (*order == 0 && instruction.has(Mod::EX))
    return spec.sources[3];
  Mod test = instruction.get(Field::Compare);
  if (*order == 0)
    return truth(llvm::is_contained({Mod::EQ, Mod::LE, Mod::GE, Mod::T}, test));
  return truth(llvm::is_contained({Mod::NE, Mod::LT, Mod::LE, Mod::T},
                                  *order < 0 ? test : getMirroredTest(test)));
}

static Source foldMinMax(const InstSpec &spec) {
  const Instruction &instruction = spec.instruction;
  std::optional<std::strong_ordering> order = getOrdering(spec);
  std::optional<bool> isMinimum = getTruth(spec.sources[2]);
  if (!order || !isMinimum || instruction.has(Mod::RELU) ||
      !(instruction.has(Mod::S32) || instruction.has(Mod::U32)))
    return {};
  return spec.sources[(*order < 0) == *isMinimum ? 0 : 1];
}

static Source foldExtension(InstSpec &spec) {
  std::optional<uint32_t> given = getImmediate(spec.sources[1]);
  if (!given)
    return {};
  unsigned bits = spec.instruction.has(Mod::W) ? *given % 32 : *given;
  bool isSigned = spec.instruction.has(Mod::S32);
  Source a = spec.sources[0];
  if (bits == 0)
    return imm(0);
  if (isExtended(a, bits, isSigned))
    return a;
  if (!isSigned) {
    uint32_t mask = llvm::maskTrailingOnes<uint32_t>(bits);
    spec = {Opcode::LOP3, {}, {a, imm(mask), imm(0), imm(lutA & lutB)}};
    return foldLogic(spec);
  }
  if (std::optional<uint32_t> value = getImmediate(a))
    return imm(llvm::SignExtend32(*value, bits));
  if (bits == 8 || bits == 16)
    spec = {Opcode::PRMT, {}, {a, imm(bits == 8 ? 0x8880 : 0x9910)}};
  return {};
}

static Source foldMask(const InstSpec &spec) {
  std::optional<uint32_t> position = getImmediate(spec.sources[0]);
  std::optional<uint32_t> length = getImmediate(spec.sources[1]);
  if (!position || !length)
    return {};
  auto limit = [&](uint32_t count) {
    return spec.instruction.has(Mod::W) ? count % 32 : std::min(count, 32u);
  };
  return imm(llvm::maskTrailingOnes<uint64_t>(limit(*length))
             << limit(*position));
}

Source sass::fold(InstSpec &spec) {
  const Instruction &instruction = spec.instruction;
  if (spec.guard || !instruction.dests[0].isRegister() ||
      instruction.dests[1].isRegister() || instruction.dests[2].isRegister())
    return {};
  switch (instruction.opcode) {
  case Opcode::IADD3:
    return instruction.has(Mod::X) ? Source() : foldAdd(spec);
  case Opcode::IMAD:
    return instruction.has(Mod::X) ? Source() : foldMultiply(spec);
  case Opcode::LOP3:
    return foldLogic(spec);
  case Opcode::PLOP3:
    return foldPredicateLogic(spec);
  case Opcode::SHF:
    return foldShift(spec);
  case Opcode::PRMT:
    return foldPermute(spec);
  case Opcode::SEL:
    return foldSelect(spec);
  case Opcode::ISETP:
    return foldCompare(spec);
  case Opcode::VIMNMX:
    return foldMinMax(spec);
  case Opcode::SGXT:
    return foldExtension(spec);
  case Opcode::BMSK:
    return foldMask(spec);
  default:
    return {};
  }
}

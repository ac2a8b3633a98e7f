//===- Integer.cpp - Integer arithmetic, logic and moves ------------------===//

#include "../Execution.h"

#include "llvm/ADT/bit.h"
#include "llvm/Support/MathExtras.h"

using namespace ptxopt;
using namespace ptxopt::sim;

static int64_t extend(uint32_t value, unsigned bits, bool isSigned) {
  return isSigned ? llvm::SignExtend64(value, bits)
                  : value & llvm::maskTrailingOnes<uint32_t>(bits);
}

//===----------------------------------------------------------------------===//
// Sums and products
//===----------------------------------------------------------------------===//

/// Adds a source as the adder sees it: `-x` is `~x + 1`, whose carry counts.
static void addTerm(DoubleWords &sum, const Words &term,
                    const Operand &source) {
  bool negates = source.has(Operand::Negate);
  uint32_t flip = negates || source.has(Operand::Not) ? UINT32_MAX : 0;
  for (unsigned lane = 0; lane < warpSize; ++lane)
    sum[lane] += uint64_t(term[lane] ^ flip) + negates;
}

static void addCarry(DoubleWords &sum, LaneMask carry) {
  for (unsigned lane : EachLane{carry})
    ++sum[lane];
}

/// The carry results say whether there is at least one carry, and two.
static void writeSum(Execution &e, const DoubleWords &sum) {
  e.compute([&](unsigned lane) { return sum[lane]; });
  for (unsigned slot : {1, 2})
    if (e.instruction.dests[slot].isRegister())
      e.writePredicate(
          findLanes([&](unsigned lane) { return sum[lane] >> 32 >= slot; }),
          slot);
}

static void addThree(Execution &e) {
  DoubleWords sum = {};
  for (unsigned slot : {0, 1, 2})
    addTerm(sum, e.read(slot), e.getSource(slot));
  if (e.has(Mod::X))
    for (unsigned slot : {3, 4})
      addCarry(sum, e.test(slot));
  writeSum(e, sum);
}

static void addThreeWide(Execution &e) {
  uint64_t sum = 0;
  for (unsigned slot : {0, 1, 2}) {
    const Operand &source = e.getSource(slot);
    uint64_t term =
        source.isImmediate() ? int32_t(source.value) : e.readWide(slot)[0];
    sum += source.has(Operand::Negate) ? -term : term;
  }
  e.writeWide(broadcast(sum));
}

static void shiftAndAdd(Execution &e) {
  Words low = e.read(0), high = e.read(2);
  if (e.has(Mod::SX32))
    high = mapLanes([&](unsigned lane) { return int32_t(low[lane]) >> 31; });
  unsigned shift = e.getImmediate(3), drop = e.has(Mod::HI) ? 32 : 0;
  DoubleWords sum = {};
  addTerm(sum, mapLanes([&](unsigned lane) {
            return llvm::Make_64(high[lane], low[lane]) << shift >> drop;
          }),
          e.getSource(0));
  addTerm(sum, e.read(1), e.getSource(1));
  if (e.has(Mod::X))
    addCarry(sum, e.test(4));
  writeSum(e, sum);
}

static void multiplyAdd(Execution &e) {
  Words a = e.read(0), b = e.read(1), c = e.readInteger(2);
  for (unsigned lane : EachLane{e.has(Mod::X) ? e.test(3) : 0})
    ++c[lane];
  e.compute([&](unsigned lane) { return a[lane] * b[lane] + c[lane]; });
}

static void multiplyAddWide(Execution &e) {
  Words a = e.read(0), b = e.read(1);
  DoubleWords c = e.readWide(2);
  bool isSigned = e.has(Mod::S32),
       negates = e.getSource(2).has(Operand::Negate);
  uint64_t flip = negates || e.getSource(2).has(Operand::Not) ? UINT64_MAX : 0;
  LaneMask carryIn = negates ? allLanes : e.has(Mod::X) ? e.test(3) : 0;
  unsigned drop = e.instruction.opcode == Opcode::IMAD_HI ? 32 : 0;
  LaneMask carryOut = 0;
  e.writeWide(mapLanes<uint64_t>([&](unsigned lane) {
    uint64_t product = uint64_t(extend(a[lane], 32, isSigned)) *
                       uint64_t(extend(b[lane], 32, isSigned));
    __uint128_t sum =
        __uint128_t(product) + (c[lane] ^ flip) + contains(carryIn, lane);
    carryOut |= LaneMask(sum >> 64) << lane;
    return uint64_t(sum) >> drop;
  }));
  e.writePredicate(carryOut, 1);
}

static void dotProduct(Execution &e) {
  Words a = e.read(0), b = e.read(1), c = e.readInteger(2);
  unsigned bits = e.has(Mod::DP4A) ? 8 : 16,
           first = e.has(Mod::DP2A_HI) ? 2 : 0;
  bool signedA = isSignedType(e.get(Field::TypeA));
  bool signedB = isSignedType(e.get(Field::TypeB));
  e.compute([&](unsigned lane) {
    int64_t sum = c[lane];
    for (unsigned i = 0; i < 32 / bits; ++i)
      sum += extend(a[lane] >> bits * i, bits, signedA) *
             extend(b[lane] >> 8 * (first + i), 8, signedB);
    return sum;
  });
}

/// Applies `function(lane, x, y, z)` to each element of three packed sources.
template <typename Function>
static Words mapElements(Execution &e, unsigned numSources, Function function) {
  Mod type = e.get(Field::Type);
  unsigned bits = type == Mod::U16x2 || type == Mod::S16x2 ? 16
                  : type == Mod::U8 || type == Mod::S8     ? 8
                                                           : 32;
  bool isSigned = isSignedType(type),
       negates = e.getSource(1).has(Operand::Negate);
  Words a = e.read(0), b = e.read(1), c = numSources > 2 ? e.read(2) : Words{};
  auto wrap = [&](int64_t value) { return extend(value, bits, isSigned); };
  return mapLanes([&](unsigned lane) {
    uint32_t result = 0;
    for (unsigned shift = 0; shift < 32; shift += bits) {
      int64_t y = wrap(b[lane] >> shift);
      int64_t element = function(lane, wrap(a[lane] >> shift), negates ? -y : y,
                                 wrap(c[lane] >> shift), wrap);
      result |= extend(element, bits, false) << shift;
    }
    return result;
  });
}

static void addPacked(Execution &e) {
  e.write(mapElements(e, 2, [](unsigned, int64_t a, int64_t b, int64_t, auto) {
    return a + b;
  }));
}

static void minOrMax(Execution &e) {
  Opcode opcode = e.instruction.opcode;
  unsigned numSources = opcode == Opcode::VIMNMX ? 2 : 3;
  LaneMask takesMinimum = e.test(numSources);
  int64_t floor = e.has(Mod::RELU) ? 0 : INT64_MIN;
  e.write(mapElements(
      e, numSources,
      [&](unsigned lane, int64_t a, int64_t b, int64_t c, auto wrap) {
        if (opcode == Opcode::VIMNMX)
          c = b;
        else if (opcode == Opcode::VIADDMNMX)
          a = b = wrap(a + b);
        return std::max(floor, contains(takesMinimum, lane)
                                   ? std::min({a, b, c})
                                   : std::max({a, b, c}));
      }));
}

static void absoluteDifference(Execution &e) {
  Words result =
      mapElements(e, 2, [](unsigned, int64_t a, int64_t b, int64_t, auto) {
        return std::abs(a - b);
      });
  Words c = e.read(2);
  bool isPacked = e.instruction.opcode == Opcode::VABSDIFF4;
  bool sumsBytes = e.has(Mod::ACC);
  e.compute([&](unsigned lane) {
    if (!sumsBytes)
      return result[lane] + (isPacked ? 0 : c[lane]);
    uint32_t sum = c[lane];
    for (unsigned shift = 0; shift < 32; shift += 8)
      sum += uint8_t(result[lane] >> shift);
    return sum;
  });
}

//===----------------------------------------------------------------------===//
// Comparisons and logic
//===----------------------------------------------------------------------===//

static void compare(Execution &e) {
  Words a = e.read(0), b = e.read(1);
  uint32_t bias = e.has(Mod::S32) ? 1U << 31 : 0;
  Ordering ordering;
  ordering.less =
      findLanes([&](unsigned lane) { return a[lane] + bias < b[lane] + bias; });
  ordering.equal = findLanes([&](unsigned lane) { return a[lane] == b[lane]; });
  LaneMask holds = ordering.satisfies(e.get(Field::Compare));
  if (e.has(Mod::EX) && !e.has(Mod::F) && !e.has(Mod::T))
    holds = (holds & ~ordering.equal) | (e.test(3) & ordering.equal);
  e.writeComparison(holds, ~holds);
}

static void select(Execution &e) {
  Words a = e.read(0), b = e.read(1);
  LaneMask takesA = e.test(2);
  e.compute([&](unsigned lane) {
    return contains(takesA, lane) ? a[lane] : b[lane];
  });
}

static uint32_t lookUp(unsigned table, uint32_t a, uint32_t b, uint32_t c) {
  auto choose = [](uint32_t mask, uint32_t ones, uint32_t zeros) {
    return (mask & ones) | (~mask & zeros);
  };
  auto pair = [&](unsigned row) {
    return choose(c, -(table >> (row + 1) & 1), -(table >> row & 1));
  };
  return choose(a, choose(b, pair(6), pair(4)), choose(b, pair(2), pair(0)));
}

static void logic(Execution &e) {
  Words a = e.read(0), b = e.read(1), c = e.read(2);
  unsigned table = e.getImmediate(3);
  Words result = mapLanes(
      [&](unsigned lane) { return lookUp(table, a[lane], b[lane], c[lane]); });
  e.write(result);
  if (!e.instruction.dests[1].isRegister())
    return;
  LaneMask nonzero = findLanes([&](unsigned lane) { return result[lane]; });
  e.writePredicate(e.has(Mod::PAND) ? nonzero & e.test(4) : nonzero | e.test(4),
                   1);
}

static void predicateLogic(Execution &e) {
  auto getInput = [&](unsigned slot) {
    if (e.instruction.opcode == Opcode::PLOP3 ||
        e.instruction.opcode == Opcode::UPLOP3)
      return e.test(slot);
    Words value = e.read(slot);
    return findLanes([&](unsigned lane) { return value[lane] >> 31; });
  };
  LaneMask a = getInput(0), b = getInput(1), c = getInput(2);
  for (unsigned slot : {0, 1})
    e.writePredicate(lookUp(e.getImmediate(3 + slot), a, b, c), slot);
}

/// Predicate `number` of the file that P2R, R2P or their twins name.
static Operand getPredicate(Execution &e, unsigned number) {
  return Operand::reg(e.instruction.getInfo().pipe == sass::Pipe::Uniform
                          ? sass::RegisterFile::UniformPredicate
                          : sass::RegisterFile::Predicate,
                      number);
}

static unsigned getByteShift(Execution &e) {
  return e.has(Mod::B1) ? 8 : e.has(Mod::B2) ? 16 : e.has(Mod::B3) ? 24 : 0;
}

static void packPredicates(Execution &e) {
  Words a = e.read(0), mask = e.read(1);
  unsigned shift = getByteShift(e);
  e.compute([&](unsigned lane) {
    uint32_t bits = 0;
    for (unsigned number = 0; number + 1 < RegisterId::numPredicates; ++number)
      bits |= contains(e.test(getPredicate(e, number)), lane) << number;
    uint32_t field = (mask[lane] & 0xff) << shift;
    return (a[lane] & ~field) | (bits << shift & field);
  });
}

static void unpackPredicates(Execution &e) {
  Words a = e.read(0), mask = e.read(1);
  unsigned shift = getByteShift(e);
  for (unsigned number = 0; number + 1 < RegisterId::numPredicates; ++number) {
    LaneMask chosen =
        findLanes([&](unsigned lane) { return mask[lane] >> number & 1; });
    LaneMask bits = findLanes(
        [&](unsigned lane) { return a[lane] >> (shift + number) & 1; });
    Operand predicate = getPredicate(e, number);
    if (chosen)
      e.writePredicate((bits & chosen) | (e.test(predicate) & ~chosen),
                       predicate);
  }
}

//===----------------------------------------------------------------------===//
// Shifts and bit fields
//===----------------------------------------------------------------------===//

static void funnelShift(Execution &e) {
  Words low = e.read(0), amount = e.read(1), high = e.read(2);
  Mod type = e.get(Field::Type);
  unsigned limit = 8 * getNumBytes(type), drop = e.has(Mod::HI) ? 32 : 0;
  bool wraps = e.has(Mod::W), goesLeft = e.has(Mod::L),
       isSigned = isSignedType(type);
  e.compute([&](unsigned lane) {
    unsigned shift =
        wraps ? amount[lane] & (limit - 1) : std::min(amount[lane], limit);
    uint64_t value = llvm::Make_64(high[lane], low[lane]);
    uint64_t fill = isSigned && !goesLeft ? int64_t(value) >> 63 : 0;
    if (shift == 64)
      return fill;
    return (goesLeft ? value << shift : ((value ^ fill) >> shift) ^ fill) >>
           drop;
  });
}

/// The ordinary selector that a mode makes of the low two bits of its own.
static uint32_t expandSelector(Mod mode, uint32_t selector) {
  auto pick = [&](std::array<uint16_t, 4> choices) {
    return choices[selector % 4];
  };
  switch (mode) {
  case Mod::F4E:
    return pick({0x3210, 0x4321, 0x5432, 0x6543});
  case Mod::B4E:
    return pick({0x5670, 0x6701, 0x7012, 0x0123});
  case Mod::RC8:
    return pick({0x0000, 0x1111, 0x2222, 0x3333});
  case Mod::ECL:
    return pick({0x3210, 0x3211, 0x3222, 0x3333});
  case Mod::ECR:
    return pick({0x0000, 0x1110, 0x2210, 0x3210});
  case Mod::RC16:
    return pick({0x1010, 0x3232, 0x1010, 0x3232});
  default:
    return selector;
  }
}

static void permute(Execution &e) {
  Words low = e.read(0), selectors = e.read(1), high = e.read(2);
  Mod mode = e.get(Field::Mode);
  e.compute([&](unsigned lane) {
    uint64_t bytes = llvm::Make_64(high[lane], low[lane]);
    uint32_t selector = expandSelector(mode, selectors[lane]), result = 0;
    for (unsigned shift = 0; shift < 32; shift += 8, selector >>= 4) {
      auto byte = int8_t(bytes >> 8 * (selector % 8));
      result |= uint32_t(uint8_t(selector & 8 ? byte >> 7 : byte)) << shift;
    }
    return result;
  });
}

static Words readBitCount(Execution &e, unsigned slot) {
  Words count = e.read(slot);
  bool wraps = e.has(Mod::W);
  return mapLanes([&](unsigned lane) {
    return wraps ? count[lane] % 32 : std::min(count[lane], 32U);
  });
}

static void extendField(Execution &e) {
  Words a = e.read(0), bits = readBitCount(e, 1);
  bool isSigned = e.has(Mod::S32);
  e.compute(
      [&](unsigned lane) { return extend(a[lane], bits[lane], isSigned); });
}

static void makeMask(Execution &e) {
  Words start = readBitCount(e, 0), bits = readBitCount(e, 1);
  e.compute([&](unsigned lane) {
    return llvm::maskTrailingOnes<uint64_t>(bits[lane]) << start[lane];
  });
}

static void findLeadingOne(Execution &e) {
  Words value = e.readInteger(0);
  if (e.has(Mod::S32))
    for (uint32_t &word : value)
      word ^= int32_t(word) >> 31;
  bool givesShift = e.has(Mod::SH);
  e.compute([&](unsigned lane) {
    int zeros = std::countl_zero(value[lane]);
    return givesShift && value[lane] ? zeros : 31 - zeros;
  });
  e.writePredicate(findLanes([&](unsigned lane) { return value[lane]; }), 1);
}

template <auto function>
static void unary(Execution &e) {
  Words value = e.readInteger(0);
  e.compute([&](unsigned lane) { return function(value[lane]); });
}

static uint32_t absolute(uint32_t value) {
  return int32_t(value) < 0 ? -value : value;
}
static uint32_t countOnes(uint32_t value) { return std::popcount(value); }

static void multiplyCarryless(Execution &e) {
  DoubleWords a = e.readWide(0), b = e.readWide(1), c = e.readWide(2);
  e.writeWide(mapLanes<uint64_t>([&](unsigned lane) {
    unsigned __int128 product = 0;
    for (unsigned bit = 0; bit < 64; ++bit)
      if (b[lane] >> bit & 1)
        product ^= static_cast<unsigned __int128>(a[lane]) << bit;
    return uint64_t(e.has(Mod::HI) ? product >> 64 : product) ^ c[lane];
  }));
}

Semantics sim::findIntegerSemantics(Opcode opcode) {
  switch (opcode) {
  case Opcode::CLMAD:
    return multiplyCarryless;
  case Opcode::MOV:
    return [](Execution &e) { e.write(e.read(0)); };
  case Opcode::SEL:
    return select;
  case Opcode::IADD3:
    return addThree;
  case Opcode::UIADD3_64:
    return addThreeWide;
  case Opcode::LEA:
    return shiftAndAdd;
  case Opcode::IMAD:
    return multiplyAdd;
  case Opcode::IMAD_WIDE:
  case Opcode::IMAD_HI:
    return multiplyAddWide;
  case Opcode::VIADD:
    return addPacked;
  case Opcode::IDP:
    return dotProduct;
  case Opcode::ISETP:
    return compare;
  case Opcode::IABS:
    return unary<absolute>;
  case Opcode::VIMNMX:
  case Opcode::VIMNMX3:
  case Opcode::VIADDMNMX:
    return minOrMax;
  case Opcode::VABSDIFF:
  case Opcode::VABSDIFF4:
    return absoluteDifference;
  case Opcode::LOP3:
    return logic;
  case Opcode::PLOP3:
  case Opcode::PLOP3_SIGN:
    return predicateLogic;
  case Opcode::SHF:
    return funnelShift;
  case Opcode::PRMT:
    return permute;
  case Opcode::SGXT:
    return extendField;
  case Opcode::BMSK:
    return makeMask;
  case Opcode::FLO:
    return findLeadingOne;
  case Opcode::BREV:
    return unary<llvm::reverseBits<uint32_t>>;
  case Opcode::POPC:
    return unary<countOnes>;
  case Opcode::P2R:
    return packPredicates;
  case Opcode::R2P:
    return unpackPredicates;
  default:
    return nullptr;
  }
}

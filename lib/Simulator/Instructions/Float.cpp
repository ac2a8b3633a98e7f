//===- Float.cpp - Arithmetic on f32, f64 and halves ----------------------===//

#include "../Execution.h"

#include <numbers>

using namespace ptxopt;
using namespace ptxopt::sim;

using Numbers = PerLane<double>;

static bool flushes(Execution &e) { return e.has(Mod::FTZ) || e.has(Mod::FMZ); }

/// Rounds results, and applies `.ftz`, `.sat` and `.relu`.
static Words finish(Execution &e, const Numbers &values, FloatFormat format) {
  Rounding rounding = e.getRounding();
  Words result = format == f32 && rounding == Rounding::Nearest
                     ? mapLanes([&](unsigned lane) {
                         return getBits(float(values[lane]));
                       })
                     : mapLanes([&](unsigned lane) {
                         return narrow(values[lane], format, rounding);
                       });
  if (flushes(e))
    for (unsigned lane = 0; lane < warpSize; ++lane)
      if (isTiny(values[lane], format, rounding))
        result[lane] &= format.getSignBit();
  if (e.has(Mod::SAT))
    for (uint32_t &bits : result)
      bits =
          bits > format.getInfinity() ? 0 : std::min(bits, narrow(1, format));
  if (e.has(Mod::RELU))
    for (uint32_t &bits : result)
      bits = bits & format.getSignBit() ? 0 : bits;
  return result;
}

/// The format of an instruction that works on one f32 or on two halves.
static FloatFormat getFormat(Execution &e) {
  bool isPacked = e.instruction.getInfo().pipe == sass::Pipe::Half ||
                  e.instruction.opcode == Opcode::HFMA2_MMA;
  return !isPacked ? f32 : e.has(Mod::BF16_V2) ? bf16 : f16;
}

/// Writes `function(format, half)` to each element of the result.
template <typename Function>
static void computeElements(Execution &e, Function function) {
  FloatFormat format = getFormat(e);
  Words result = function(format, 0);
  if (format != f32) {
    Words high = function(format, 1);
    result = mapLanes(
        [&](unsigned lane) { return high[lane] << 16 | result[lane]; });
  }
  e.write(result);
}

static void add(Execution &e) {
  auto getSum = [&](FloatFormat format, unsigned half) {
    Numbers a = e.readNumbers(0, format, half),
            b = e.readNumbers(1, format, half);
    Rounding rounding = e.getRounding();
    // f64 is wide enough that a sum survives two roundings to nearest.
    if (rounding == Rounding::Nearest)
      return mapLanes<double>([&](unsigned lane) { return a[lane] + b[lane]; });
    return mapLanes<double>(
        [&](unsigned lane) { return addToOdd(a[lane], b[lane], rounding); });
  };
  if (e.get(Field::Format) == Mod::F32)
    return e.write(finish(e, getSum(f16, 0), f32));
  computeElements(e, [&](FloatFormat format, unsigned half) {
    return finish(e, getSum(format, half), format);
  });
}

static double getScale(Mod scale) {
  switch (scale) {
  case Mod::D8:
    return 0.125;
  case Mod::D4:
    return 0.25;
  case Mod::D2:
    return 0.5;
  case Mod::M2:
    return 2;
  case Mod::M4:
    return 4;
  case Mod::M8:
    return 8;
  default:
    return 1;
  }
}

/// The exact product of the first two sources.
static Numbers getProduct(Execution &e, FloatFormat format, unsigned half) {
  Numbers a = e.readNumbers(0, format, half),
          b = e.readNumbers(1, format, half);
  if (e.has(Mod::FMZ))
    for (unsigned lane = 0; lane < warpSize; ++lane)
      if (a[lane] == 0 || b[lane] == 0)
        a[lane] = b[lane] = 0;
  double scale = getScale(e.get(Field::Scale));
  return mapLanes<double>(
      [&](unsigned lane) { return a[lane] * b[lane] * scale; });
}

static void multiply(Execution &e) {
  computeElements(e, [&](FloatFormat format, unsigned half) {
    return finish(e, getProduct(e, format, half), format);
  });
}

static void multiplyAdd(Execution &e) {
  computeElements(e, [&](FloatFormat format, unsigned half) {
    Numbers product = getProduct(e, format, half),
            c = e.readNumbers(2, format, half);
    Rounding rounding = e.getRounding();
    Words result = finish(e, mapLanes<double>([&](unsigned lane) {
                            return addToOdd(product[lane], c[lane], rounding);
                          }),
                          format);
    // `.oob` gives zero for the NaN that pads a tensor.
    for (unsigned slot = 0; slot < 2 && e.has(Mod::OOB); ++slot)
      for (auto [bits, factor] :
           llvm::zip(result, e.readElement(slot, format, half)))
        if ((factor & format.getNaN()) == outOfBoundsNaN)
          bits = 0;
    return result;
  });
}

static void minOrMax(Execution &e) {
  unsigned numSources = e.instruction.getSources().size() - 1;
  LaneMask takesMinimum = e.test(numSources);
  bool propagatesNaN = e.has(Mod::NaN), xorsSigns = e.has(Mod::XORSIGN);
  computeElements(e, [&](FloatFormat format, unsigned half) {
    Numbers best = e.readNumbers(0, format, half);
    Words signs = e.readElement(0, format, half);
    for (unsigned slot = 1; slot < numSources; ++slot) {
      Numbers other = e.readNumbers(slot, format, half);
      Words bits = e.readElement(slot, format, half);
      for (unsigned lane = 0; lane < warpSize; ++lane) {
        double x = best[lane], y = other[lane];
        bool keeps = std::isunordered(x, y)
                         ? std::isnan(x) == propagatesNaN
                         : isBelow(x, y) == contains(takesMinimum, lane);
        best[lane] = keeps ? x : y;
        signs[lane] ^= bits[lane];
      }
    }
    for (unsigned lane : EachLane{xorsSigns ? allLanes : 0})
      best[lane] = std::copysign(
          best[lane], signs[lane] & format.getSignBit() ? -1.0 : 1.0);
    return finish(e, best, format);
  });
}

static void select(Execution &e) {
  Words a = e.readFloatBits(0, f32), b = e.readFloatBits(1, f32);
  LaneMask takesA = e.test(2);
  e.compute([&](unsigned lane) {
    return contains(takesA, lane) ? a[lane] : b[lane];
  });
}

//===----------------------------------------------------------------------===//
// Comparisons
//===----------------------------------------------------------------------===//

static LaneMask compare(Execution &e, const Numbers &a, const Numbers &b) {
  Ordering ordering = {
      findLanes([&](unsigned lane) { return a[lane] < b[lane]; }),
      findLanes([&](unsigned lane) { return a[lane] == b[lane]; }),
      findLanes(
          [&](unsigned lane) { return std::isunordered(a[lane], b[lane]); })};
  return ordering.satisfies(e.get(Field::Compare));
}

static LaneMask compareElement(Execution &e, unsigned half) {
  FloatFormat format = getFormat(e);
  return compare(e, e.readNumbers(0, format, half),
                 e.readNumbers(1, format, half));
}

static void compareToPredicates(Execution &e) {
  LaneMask low = compareElement(e, 0);
  if (getFormat(e) == f32)
    return e.writeComparison(low, ~low);
  LaneMask high = compareElement(e, 1);
  if (e.has(Mod::H_AND))
    return e.writeComparison(low & high, ~(low & high));
  e.writeComparison(low, high);
}

static void compareToRegister(Execution &e) {
  computeElements(e, [&](FloatFormat format, unsigned half) {
    LaneMask holds = e.combine(compareElement(e, half));
    uint32_t truth =
        format == f32 || e.has(Mod::BF) ? narrow(1, format) : 0xffff;
    return mapLanes(
        [&](unsigned lane) { return contains(holds, lane) ? truth : 0; });
  });
}

//===----------------------------------------------------------------------===//
// f64
//===----------------------------------------------------------------------===//

static void computeDouble(Execution &e) {
  Opcode opcode = e.instruction.opcode;
  Numbers a = e.readDoubles(0), b = e.readDoubles(1);
  Numbers c = opcode == Opcode::DFMA ? e.readDoubles(2) : Numbers{};
  Rounding rounding = e.getRounding();
  // The zero that leaves the sign of a product alone.
  double zero = rounding == Rounding::Down ? 0.0 : -0.0;
  e.writeWide(mapLanes<uint64_t>([&](unsigned lane) {
    double x = a[lane], y = b[lane], z = c[lane];
    double result =
        opcode == Opcode::DADD
            ? fusedMultiplyAdd(x, 1, y, rounding)
            : fusedMultiplyAdd(x, y, opcode == Opcode::DMUL ? zero : z,
                               rounding);
    return getBits(propagateNaN(result, {y, z, x}));
  }));
}

static void compareDoubles(Execution &e) {
  Numbers a = e.readDoubles(0), b = e.readDoubles(1);
  bool isMin = e.has(Mod::MIN);
  if (!isMin && !e.has(Mod::MAX)) {
    LaneMask holds = compare(e, a, b);
    return e.writeComparison(holds, ~holds);
  }
  // These give whether to take `a`, and whether both are NaN.
  LaneMask aIsNaN =
      findLanes([&](unsigned lane) { return std::isnan(a[lane]); });
  LaneMask bIsNaN =
      findLanes([&](unsigned lane) { return std::isnan(b[lane]); });
  LaneMask aWins = findLanes(
      [&](unsigned lane) { return isBelow(a[lane], b[lane]) == isMin; });
  e.writeComparison(~aIsNaN & (bIsNaN | aWins), aIsNaN & bIsNaN);
}

//===----------------------------------------------------------------------===//
// Approximations
//===----------------------------------------------------------------------===//

static double evaluate(Mod function, double x) {
  switch (function) {
  case Mod::COS:
  case Mod::SIN: {
    // The argument counts whole turns.
    double angle = 2 * std::numbers::pi * std::remainder(x, 1);
    return function == Mod::COS ? std::cos(angle) : std::sin(angle);
  }
  case Mod::EX2:
    return std::exp2(x);
  case Mod::LG2:
    return std::log2(x);
  case Mod::RCP:
  case Mod::RCP64H:
    return 1 / x;
  case Mod::RSQ:
  case Mod::RSQ64H:
    return 1 / std::sqrt(x);
  case Mod::SQRT:
    return std::sqrt(x);
  default:
    return std::tanh(x);
  }
}

/// The hardware's tables are not known, so a result that `fractionBits` cannot
/// hold goes to either neighbour, by a hash. Code that counts on more than that
/// shows it here.
static double approximate(Mod function, double x, unsigned fractionBits) {
  uint64_t bits = getBits(evaluate(function, x));
  if (!std::isfinite(asDouble(bits)))
    return asDouble(bits);
  uint64_t unit = uint64_t(1) << (52 - fractionBits);
  bool goesUp = (getBits(x) >> 29) * 0x9e3779b97f4a7c15 >> 63;
  // ptxas's division counts on this for a significand of all ones.
  goesUp |= function == Mod::RCP && (~getBits(x) >> 29 & 0x7fffff) == 0;
  return asDouble((bits + (goesUp ? unit - 1 : 0)) & -unit);
}

/// Works on the high word of an f64, and flushes subnormal numbers.
static uint32_t approximateHighWord(Mod function, uint32_t word) {
  constexpr FloatFormat highWord{11, 20};
  double result =
      approximate(function, asDouble(uint64_t(highWord.flush(word)) << 32),
                  highWord.fractionBits);
  return std::isnan(result) ? highWord.getNaN()
                            : highWord.flush(getBits(result) >> 32);
}

static void approximate(Execution &e) {
  Mod function = e.get(Field::Function);
  FloatFormat format = getFloatFormat(e.get(Field::Type));
  Words source = e.readFloatBits(0, format), result = {};
  bool keepsSubnormals = format == f16 || function == Mod::TANH;
  auto flush = [&](uint32_t bits) {
    return keepsSubnormals ? bits : format.flush(bits);
  };
  for (unsigned lane : EachLane{e.lanes})
    result[lane] =
        function == Mod::RCP64H || function == Mod::RSQ64H
            ? approximateHighWord(function, source[lane])
            : flush(narrow(approximate(function,
                                       widen(flush(source[lane]), format),
                                       format.fractionBits),
                           format));
  e.write(result);
}

/// Whether an operand, the quotient or its remainder is near the ends of f32.
static void checkDivision(Execution &e) {
  Words a = e.read(0), b = e.read(1);
  e.writePredicate(findLanes([&](unsigned lane) {
    auto getExponent = [](uint32_t bits) {
      return int(uint8_t(bits >> f32.fractionBits)) - f32.getBias();
    };
    int above = getExponent(a[lane]), below = getExponent(b[lane]);
    return above <= -103 || above > 127 || std::abs(below) >= 125 ||
           std::abs(above - below) >= 125;
  }));
}

Semantics sim::findFloatSemantics(Opcode opcode) {
  switch (opcode) {
  case Opcode::FADD:
  case Opcode::HADD2:
    return add;
  case Opcode::FMUL:
  case Opcode::HMUL2:
    return multiply;
  case Opcode::FFMA:
  case Opcode::HFMA2:
  case Opcode::HFMA2_MMA:
    return multiplyAdd;
  case Opcode::FMNMX:
  case Opcode::HMNMX2:
  case Opcode::VHMNMX:
    return minOrMax;
  case Opcode::FSEL:
    return select;
  case Opcode::FSETP:
  case Opcode::HSETP2:
    return compareToPredicates;
  case Opcode::FSET:
  case Opcode::HSET2:
    return compareToRegister;
  case Opcode::DADD:
  case Opcode::DMUL:
  case Opcode::DFMA:
    return computeDouble;
  case Opcode::DSETP:
    return compareDoubles;
  case Opcode::MUFU:
    return approximate;
  case Opcode::FCHK:
    return checkDivision;
  default:
    return nullptr;
  }
}

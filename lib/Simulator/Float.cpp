//===- Float.cpp - Floating-point formats and rounding --------------------===//

#include "PtxOpt/Simulator/Float.h"

#include "llvm/ADT/APFloat.h"

#include <algorithm>
#include <array>
#include <limits>

using namespace ptxopt;

static constexpr int doubleFractionBits = 52;
static constexpr int doubleBias = 1023;

double sim::widen(uint32_t bits, FloatFormat format) {
  uint32_t magnitude = bits & format.getNaN();
  int exponent = int(magnitude >> format.fractionBits);
  uint32_t hiddenBit = 1U << format.fractionBits;
  uint32_t significand = magnitude % hiddenBit + (exponent ? hiddenBit : 0);
  int scale =
      std::max(exponent, 1) - format.getBias() - int(format.fractionBits);
  double value = significand *
                 asDouble(uint64_t(scale + doubleBias) << doubleFractionBits);
  if (magnitude > format.getLargest())
    value = magnitude == format.getInfinity()
                ? std::numeric_limits<double>::infinity()
                : std::numeric_limits<double>::quiet_NaN();
  return bits & format.getSignBit() ? -value : value;
}

uint32_t sim::narrow(double value, FloatFormat format, Rounding rounding,
                     bool finite) {
  if (std::isnan(value))
    return format.getNaN();
  uint32_t sign = std::signbit(value) ? format.getSignBit() : 0;
  uint32_t limit = format.getLargest() + !finite;
  if (value == 0 || std::isinf(value))
    return sign | (value == 0 ? 0 : limit);

  uint64_t bits = getBits(std::abs(value));
  uint64_t hiddenBit = uint64_t(1) << doubleFractionBits;
  uint64_t significand = bits % hiddenBit | hiddenBit;
  int exponent =
      int(bits >> doubleFractionBits) - doubleBias + format.getBias();
  int dropped = std::min(doubleFractionBits - int(format.fractionBits) +
                             std::max(1 - exponent, 0),
                         60);
  uint64_t unit = uint64_t(1) << dropped;
  bool isAway = rounding == (sign ? Rounding::Down : Rounding::Up);
  if (rounding == Rounding::Nearest)
    significand += unit / 2 - 1 + (significand >> dropped & 1);
  else if (isAway)
    significand += unit - 1;
  else
    limit = format.getLargest();
  // The hidden bit, and a carry out of the fraction, add to the exponent.
  uint64_t magnitude =
      (uint64_t(std::max(exponent - 1, 0)) << format.fractionBits) +
      (significand >> dropped);
  return sign | uint32_t(std::min<uint64_t>(magnitude, limit));
}

double sim::fusedMultiplyAdd(double a, double b, double c, Rounding rounding) {
  if (rounding == Rounding::Nearest)
    return std::fma(a, b, c);
  static constexpr std::array modes = {
      llvm::RoundingMode::NearestTiesToEven, llvm::RoundingMode::TowardZero,
      llvm::RoundingMode::TowardNegative, llvm::RoundingMode::TowardPositive};
  llvm::APFloat result(a);
  result.fusedMultiplyAdd(llvm::APFloat(b), llvm::APFloat(c),
                          modes[unsigned(rounding)]);
  return result.convertToDouble();
}

double sim::roundToIntegral(double value, Rounding rounding) {
  switch (rounding) {
  case Rounding::Zero:
    return std::trunc(value);
  case Rounding::Down:
    return std::floor(value);
  case Rounding::Up:
    return std::ceil(value);
  case Rounding::Nearest:
    break;
  }
  return std::nearbyint(value);
}

//===- Float.h - Floating-point formats and rounding ------------*- C++ -*-===//
//
// Every format narrower than f64 is computed in f64 and rounded once. The code
// is separate from the compiler's folder, so that it can judge the folder.
//
//===----------------------------------------------------------------------===//

#ifndef PTXOPT_SIMULATOR_FLOAT_H
#define PTXOPT_SIMULATOR_FLOAT_H

#include <bit>
#include <cmath>
#include <cstdint>
#include <initializer_list>

namespace ptxopt::sim {

enum class Rounding : uint8_t { Nearest, Zero, Down, Up };

struct FloatFormat {
  unsigned exponentBits;
  unsigned fractionBits;
  /// Without infinities, the top exponent holds numbers and a single NaN.
  bool hasInfinity = true;

  constexpr unsigned getWidth() const {
    return 1 + exponentBits + fractionBits;
  }
  constexpr int getBias() const { return (1 << (exponentBits - 1)) - 1; }
  constexpr uint32_t getSignBit() const { return 1U << (getWidth() - 1); }
  /// The only NaN that the GPU's arithmetic makes.
  constexpr uint32_t getNaN() const { return getSignBit() - 1; }
  constexpr uint32_t getInfinity() const {
    return getNaN() >> fractionBits << fractionBits;
  }
  constexpr uint32_t getLargest() const {
    return (hasInfinity ? getInfinity() : getNaN()) - 1;
  }
  /// `bits`, with a subnormal number replaced by zero of its sign.
  constexpr uint32_t flush(uint32_t bits) const {
    return bits & getInfinity() ? bits : bits & getSignBit();
  }
  bool operator==(const FloatFormat &) const = default;
};

inline constexpr FloatFormat f32{8, 23}, tf32{8, 10}, bf16{8, 7}, f16{5, 10},
    e5m2{5, 2}, e4m3{4, 3, false};

/// In an f64: what makes a NaN quiet, and the NaN of an invalid operation.
inline constexpr uint64_t quietBit = uint64_t(1) << 51;
inline constexpr uint64_t defaultNaN = 0xfff8'0000'0000'0000;

/// What a tensor copy reads outside its tensor, in each 16 bits.
inline constexpr uint16_t outOfBoundsNaN = 0x7ff7;

inline float asFloat(uint32_t bits) { return std::bit_cast<float>(bits); }
inline double asDouble(uint64_t bits) { return std::bit_cast<double>(bits); }
inline uint32_t getBits(float value) {
  return std::isnan(value) ? f32.getNaN() : std::bit_cast<uint32_t>(value);
}
inline uint64_t getBits(double value) { return std::bit_cast<uint64_t>(value); }

/// The value of the low bits of `bits`. It is exact.
double widen(uint32_t bits, FloatFormat format);

/// Rounds `value`. With `finite`, the largest number stands for infinity.
uint32_t narrow(double value, FloatFormat format,
                Rounding rounding = Rounding::Nearest, bool finite = false);

/// Whether `.ftz` flushes the result: whether it is below the normal range when
/// rounded to full precision.
inline bool isTiny(double value, FloatFormat format, Rounding rounding) {
  return std::abs(value) < 0x1p-14 &&
         (narrow(2 * value, format, rounding) & format.getNaN()) >>
             format.fractionBits < 2;
}

/// `a + b` with its last bit set if it is inexact, so that `narrow` rounds it
/// as it would the exact sum. `rounding` decides the sign of a zero.
inline double addToOdd(double a, double b,
                       Rounding rounding = Rounding::Nearest) {
  double sum = a + b;
  if (sum == 0)
    return rounding == Rounding::Down ? -(-a - b) : sum;
  // Knuth's two-sum gives the rounding error exactly.
  double partOfB = sum - a;
  double error = (a - (sum - partOfB)) + (b - partOfB);
  if (error == 0 || !std::isfinite(sum))
    return sum;
  return asDouble((getBits(sum) - ((error < 0) != (sum < 0))) | 1);
}

/// `a * b + c` in f64, rounded once.
double fusedMultiplyAdd(double a, double b, double c, Rounding rounding);

double roundToIntegral(double value, Rounding rounding);

/// Whether `a` is below `b`, with -0 below +0.
inline bool isBelow(double a, double b) {
  return a < b || (a == b && std::signbit(a));
}

/// A NaN source passes its payload on: the first in `sources` that is one.
inline double propagateNaN(double result,
                           std::initializer_list<double> sources) {
  if (!std::isnan(result))
    return result;
  for (double source : sources)
    if (std::isnan(source))
      return asDouble(getBits(source) | quietBit);
  return asDouble(defaultNaN);
}

} // namespace ptxopt::sim

#endif // PTXOPT_SIMULATOR_FLOAT_H

// Sums of hashes of quotients, remainders and roots, for the script to compare
// between two compilers. Each thread takes the cases numbered from its index in
// the grid, a grid apart. A warp's lanes get operands of the same kind, since
// one unusual lane can send the whole warp down a slow path.

#include <stdint.h>

#define ROUNDINGS(FORM, op, type)                                              \
  FORM(op ".rn" type)                                                          \
  FORM(op ".rz" type) FORM(op ".rm" type) FORM(op ".rp" type)
#define F32_MODES(FORM, op)                                                    \
  ROUNDINGS(FORM, op, ".f32") ROUNDINGS(FORM, op, ".ftz.f32")

// The script reads the forms' names, in order, from the comments in the PTX.
#define CHECK(Word, constraint, form, operands)                                \
  {                                                                            \
    Word result;                                                               \
    asm volatile(form " %0, " operands "; // check: " form " " operands        \
                 : "=" constraint(result)                                      \
                 : constraint(a), constraint(b));                              \
    sums[next++] += mix(number ^ digest(result));                              \
  }
#define F32_UNARY(form) CHECK(float, "f", form, "%1")
#define F32_BINARY(form) CHECK(float, "f", form, "%1, %2")
#define F64_UNARY(form) CHECK(double, "d", form, "%1")
#define F64_BINARY(form) CHECK(double, "d", form, "%1, %2")

namespace {

constexpr int maxForms = 64;

__device__ uint64_t mix(uint64_t x) {
  x = (x ^ x >> 31) * 0x9e3779b97f4a7c15;
  x = (x ^ x >> 29) * 0xd6e8feb86659fd93;
  return x ^ x >> 32;
}

// PTX does not say which NaN a result is.
__device__ uint64_t digest(float x) { return x == x ? __float_as_uint(x) : 1; }
__device__ uint64_t digest(double x) {
  return x == x ? __double_as_longlong(x) : 1;
}
__device__ uint64_t digest(uint32_t x) { return x; }
__device__ uint64_t digest(uint64_t x) { return x; }

struct Random {
  uint64_t state;
  __device__ uint64_t operator()() { return mix(state += 0x2545f4914f6cdd1d); }
};

// Bits that are random, or random only at one end and alike elsewhere.
__device__ uint64_t pattern(Random &random, int width) {
  uint64_t choice = random(), ones = ~0ull >> (64 - width);
  uint64_t low = ones >> (choice >> 8 & 63), bits = random();
  if (choice & 1)
    bits &= choice & 2 ? low : ~low;
  return (choice & 4 ? ~bits : bits) & ones;
}

template <int precision, int exponentBits>
struct Format {
  static constexpr uint64_t hidden = 1ull << (precision - 1);
  static constexpr int maxExponent = (1 << exponentBits) - 1,
                       bias = maxExponent / 2;

  __device__ static uint64_t pack(uint64_t sign, int exponent,
                                  uint64_t digits) {
    return ((sign & 1) << exponentBits | (exponent & maxExponent)) * hidden |
           digits % hidden;
  }

  // Digits whose quotient is as near to a rounding boundary as can be: with
  // b * m = k modulo 2^(precision + 1), m is odd and a / b is nearly m / 2.
  __device__ static void findHardQuotient(Random &random, uint64_t &a,
                                          uint64_t &b) {
    b |= hidden | 1;
    uint64_t inverse = b;
    for (int step = 0; step < 5; ++step)
      inverse *= 2 - b * inverse;
    int64_t k = int64_t(random() & 7) - 4;
    uint64_t m = inverse * k % (4 * hidden) | 2 * hidden;
    unsigned __int128 product = (unsigned __int128)b * m - k;
    a = product >> precision;
    a >>= a >= 2 * hidden;
  }

  __device__ static void getOperands(Random &random, int kind, uint64_t &a,
                                     uint64_t &b) {
    a = pattern(random, precision), b = pattern(random, precision);
    if (kind & 1)
      findHardQuotient(random, a, b);
    uint64_t choice = random();
    int first = choice >> 8 & maxExponent, second = choice >> 24 & maxExponent;
    int nearby = int(choice >> 40 & 127) - 64;
    switch (kind >> 1 & 7) {
    case 0: // Any.
      break;
    case 1: // Zeros, subnormals, the largest numbers, infinities and NaNs.
      first = first % 8 - 4, second = choice & 4 ? second % 8 - 4 : second;
      break;
    case 2:
      second = second % 8 - 4;
      break;
    case 3: // Quotients near underflow.
      first = second - bias + nearby;
      break;
    case 4: // And near overflow.
      first = second + bias + nearby / 16;
      break;
    case 5: // The largest divisors that have a normal reciprocal.
      first = maxExponent - 16 - first % 16, second = maxExponent - 3;
      break;
    default:
      first = bias + nearby, second = bias + second % 32 - 16;
    }
    a = pack(choice, first, a), b = pack(choice >> 1, second, b);
  }
};

// The f64 nearest to m^2, where m is a rounding boundary and m^2 is within a
// small k of an f64.
__device__ double findHardRoot(Random &random) {
  uint64_t choice = random(), k = 8 * (int64_t(choice >> 8 & 255) - 128) + 1,
           m = 1;
  for (int bit = 3; bit < 55; ++bit)
    m += (m * m - k >> bit & 1) << (bit - 1);
  m = (choice & 1 ? -m : m) % (1ull << 53) | 1ull << 53;
  return double(uint64_t((unsigned __int128)m * m >> 50));
}

// A numerator that is any number, or next to a multiple of the divisor.
template <typename Word>
__device__ void getIntegers(Random &random, Word &a, Word &b) {
  constexpr int width = 8 * sizeof(Word);
  uint64_t choice = random();
  b = pattern(random, width) >> (choice >> 8) % width;
  b = choice & 1 ? -b : b;
  b = b + 1 < 2 ? 1 : b; // Neither 0 nor -1, which can overflow.
  a = pattern(random, width);
  if (choice & 2)
    a = (a >> (choice >> 16) % width) * b - (choice >> 2 & 1);
}

} // namespace

// `totals` has a row of `maxForms` for each block.
extern "C" __global__ void __launch_bounds__(256)
    checksums(unsigned long long *totals, uint64_t cases, uint32_t f32Step) {
  uint32_t sums[maxForms] = {};
  for (uint64_t number = blockIdx.x * blockDim.x + threadIdx.x; number < cases;
       number += gridDim.x * blockDim.x) {
    Random random = {mix(number)};
    int kind = mix(number / 32) & 255, next = 0;
    uint64_t first, second;
    {
      float a = __uint_as_float(number * f32Step), b = 0;
      F32_MODES(F32_UNARY, "rcp")
      F32_MODES(F32_UNARY, "sqrt")
          Format<24, 8>::getOperands(random, kind, first, second);
      a = __uint_as_float(first), b = __uint_as_float(second);
      F32_MODES(F32_BINARY, "div")
      CHECK(float, "f", "div.rn.f32", "%1, 0f40400000")
      CHECK(float, "f", "div.rn.f32", "%1, 0f2fffffff")
      CHECK(float, "f", "div.rn.f32", "0f40400000, %2")
    }
    {
      Format<53, 11>::getOperands(random, kind, first, second);
      double a = __longlong_as_double(first), b = __longlong_as_double(second);
      ROUNDINGS(F64_BINARY, "div", ".f64")
      CHECK(double, "d", "div.rn.f64", "%1, 0d4008000000000000")
      CHECK(double, "d", "div.rn.f64", "%1, 0d3dffffffffffffff")
      a = b;
      ROUNDINGS(F64_UNARY, "rcp", ".f64")
      if (kind == 0)
        a = findHardRoot(random);
      ROUNDINGS(F64_UNARY, "sqrt", ".f64")
    }
    {
      uint32_t a, b;
      getIntegers(random, a, b);
      CHECK(uint32_t, "r", "div.u32", "%1, %2")
      CHECK(uint32_t, "r", "rem.u32", "%1, %2")
          CHECK(uint32_t, "r", "div.s32", "%1, %2")
              CHECK(uint32_t, "r", "rem.s32", "%1, %2")
    }
    {
      uint64_t a, b;
      getIntegers(random, a, b);
      CHECK(uint64_t, "l", "div.u64", "%1, %2")
      CHECK(uint64_t, "l", "rem.u64", "%1, %2")
          CHECK(uint64_t, "l", "div.s64", "%1, %2")
              CHECK(uint64_t, "l", "rem.s64", "%1, %2")
    }
  }
#pragma unroll
  for (int form = 0; form < maxForms; ++form)
    atomicAdd(&totals[blockIdx.x * maxForms + form], sums[form]);
}

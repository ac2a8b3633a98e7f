//===- Conversion.cpp - Conversions between formats -----------------------===//

#include "../Execution.h"

#include "llvm/Support/MathExtras.h"

using namespace ptxopt;
using namespace ptxopt::sim;

using Numbers = PerLane<double>;

namespace {

struct IntegerType {
  explicit IntegerType(Mod type)
      : bits(type == Mod::U2 || type == Mod::S2   ? 2
             : type == Mod::U4 || type == Mod::S4 ? 4
                                                  : 8 * getNumBytes(type)),
        isSigned(isSignedType(type)) {}

  __int128_t getMin() const { return isSigned ? llvm::minIntN(bits) : 0; }
  __int128_t getMax() const { return llvm::maxUIntN(bits - isSigned); }
  uint64_t saturate(__int128_t value) const {
    return std::clamp(value, getMin(), getMax());
  }
  /// `value` must be a whole number or infinite.
  uint64_t saturateFloat(double value) const {
    return saturate(__int128_t(std::clamp(value, -0x1p65, 0x1p65)));
  }
  /// `high` and `low` side by side, below what fits of `rest`.
  uint32_t pack(uint64_t rest, uint64_t high, uint64_t low) const {
    uint64_t mask = llvm::maxUIntN(bits);
    return (rest << bits | (high & mask)) << bits | (low & mask);
  }

  unsigned bits;
  bool isSigned;
};

} // namespace

static Numbers readFloat(Execution &e, Mod type) {
  return type == Mod::F64 ? e.readDoubles(0)
                          : e.readNumbers(0, getFloatFormat(type));
}

static void writeFloat(Execution &e, const Numbers &values, Mod type,
                       bool keepsPayload = false) {
  if (type == Mod::F64)
    return e.writeWide(mapLanes<uint64_t>([&](unsigned lane) {
      return getBits(values[lane]) | (std::isnan(values[lane]) ? quietBit : 0);
    }));
  FloatFormat format = getFloatFormat(type);
  Rounding rounding = e.getRounding();
  bool flushes = e.has(Mod::FTZ) && format == f32;
  e.compute([&](unsigned lane) {
    uint32_t bits = narrow(values[lane], format, rounding);
    if (keepsPayload && std::isnan(values[lane])) {
      uint64_t wide = getBits(values[lane]) | quietBit;
      return uint32_t((wide >> 63) * format.getSignBit() |
                      (wide >> (52 - format.fractionBits) & format.getNaN()));
    }
    return flushes && isTiny(values[lane], format, rounding)
               ? bits & format.getSignBit()
               : bits;
  });
}

static void floatToFloat(Execution &e) {
  Mod from = e.get(Field::SourceType);
  writeFloat(e, readFloat(e, from), e.get(Field::DestType),
             /*keepsPayload=*/from == Mod::F64);
}

static void roundFloat(Execution &e) {
  Numbers values = readFloat(e, e.get(Field::Type));
  for (double &value : values)
    value = roundToIntegral(value, e.getRounding());
  writeFloat(e, values, e.get(Field::Type));
}

static void floatToInteger(Execution &e) {
  Numbers values = readFloat(e, e.get(Field::SourceType));
  IntegerType type(e.get(Field::DestType));
  Rounding rounding = e.getRounding();
  uint64_t forNaN = e.has(Mod::NTZ) ? 0 : uint64_t(1) << (type.bits - 1);
  e.writeWide(mapLanes<uint64_t>([&](unsigned lane) {
    return std::isnan(values[lane])
               ? forNaN
               : type.saturateFloat(roundToIntegral(values[lane], rounding));
  }));
}

static void integerToFloat(Execution &e) {
  DoubleWords source = e.readWide(0);
  IntegerType type(e.get(Field::SourceType));
  Mod destType =
      e.instruction.opcode == Opcode::I2FP ? Mod::F32 : e.get(Field::DestType);
  Rounding rounding = e.getRounding();
  unsigned shift = getSwizzleShift(e.getSource(0).swizzle, 0);
  writeFloat(e, mapLanes<double>([&](unsigned lane) {
               uint64_t bits =
                   source[lane] >> shift & llvm::maxUIntN(type.bits);
               if (type.isSigned)
                 bits = llvm::SignExtend64(bits, type.bits);
               // Either word converts exactly.
               double high = type.isSigned ? double(int32_t(bits >> 32))
                                           : double(bits >> 32);
               double low = uint32_t(bits);
               if (bits == 0)
                 return 0.0;
               return destType == Mod::F64
                          ? fusedMultiplyAdd(high, 0x1p32, low, rounding)
                          : addToOdd(high * 0x1p32, low);
             }),
             destType);
}

static void packFloats(Execution &e) {
  FloatFormat from = getFloatFormat(e.get(Field::SourceType));
  FloatFormat to = getFloatFormat(e.get(Field::DestType));
  Rounding rounding = e.getRounding();
  bool isFinite = e.has(Mod::SATFINITE), rectifies = e.has(Mod::RELU);
  auto convert = [&](uint32_t bits) {
    uint32_t result = narrow(widen(bits, from), to, rounding, isFinite);
    return rectifies && result & to.getSignBit() ? 0 : result;
  };
  Words a = e.read(0), b = e.read(1), c = e.read(2);
  Mod mode = e.get(Field::Mode);
  unsigned shift = getSwizzleShift(e.getSource(1).swizzle, 0);
  e.compute([&](unsigned lane) -> uint32_t {
    uint32_t low = b[lane] >> shift;
    if (mode == Mod::PACK_B)
      return convert(low) << (32 - to.getWidth());
    if (mode == Mod::MERGE_C)
      return c[lane] << 16 | convert(low);
    uint32_t high = from == f32 ? a[lane] : low >> from.getWidth();
    return (uint64_t(c[lane]) << to.getWidth() | convert(high))
               << to.getWidth() |
           convert(low);
  });
}

static void packFloatsAsBytes(Execution &e) {
  Numbers a = e.readNumbers(0, f32), b = e.readNumbers(1, f32);
  Words c = e.read(2);
  IntegerType type(e.get(Field::DestType));
  auto convert = [&](double value) -> uint64_t {
    if (std::isnan(value))
      return e.has(Mod::NTZ) ? 0 : 0x80;
    if (value < 0 && e.has(Mod::RELU))
      return 0;
    return type.saturateFloat(roundToIntegral(value, e.getRounding()));
  };
  e.compute([&](unsigned lane) {
    return type.pack(c[lane], convert(a[lane]), convert(b[lane]));
  });
}

static void narrowInteger(Execution &e) {
  Words value = e.read(0);
  IntegerType type(e.get(Field::DestType));
  e.compute([&](unsigned lane) { return type.saturate(int32_t(value[lane])); });
}

static void packIntegers(Execution &e) {
  Words a = e.read(0), b = e.read(1), c = e.read(2);
  IntegerType type(e.get(Field::DestType));
  e.compute([&](unsigned lane) {
    return type.pack(c[lane], type.saturate(int32_t(a[lane])),
                     type.saturate(int32_t(b[lane])));
  });
}

Semantics sim::findConversionSemantics(Opcode opcode) {
  switch (opcode) {
  case Opcode::F2F:
    return floatToFloat;
  case Opcode::FRND:
    return roundFloat;
  case Opcode::F2I:
    return floatToInteger;
  case Opcode::I2F:
  case Opcode::I2FP:
    return integerToFloat;
  case Opcode::F2FP:
    return packFloats;
  case Opcode::F2IP:
    return packFloatsAsBytes;
  case Opcode::I2I:
    return narrowInteger;
  case Opcode::I2IP:
    return packIntegers;
  default:
    return nullptr;
  }
}

//===- Operands.cpp - What modifiers say about operands -------------------===//

#include "Execution.h"

using namespace ptxopt;
using namespace ptxopt::sim;
using sass::Swizzle;

unsigned sim::getNumBytes(Mod type) {
  switch (type) {
  case Mod::U8:
  case Mod::S8:
  case Mod::E4M3:
  case Mod::E5M2:
    return 1;
  case Mod::U16:
  case Mod::S16:
  case Mod::F16:
  case Mod::BF16:
    return 2;
  case Mod::B64:
  case Mod::U64:
  case Mod::S64:
  case Mod::F64:
  case Mod::F16x4:
  case Mod::BF16x4:
  case Mod::F32x2:
  case Mod::F32x2_NOFTZ:
    return 8;
  case Mod::B128:
  case Mod::F16x8:
  case Mod::BF16x8:
  case Mod::F32x4:
  case Mod::F32x4_NOFTZ:
    return 16;
  default:
    return 4;
  }
}

bool sim::isSignedType(Mod type) {
  return llvm::is_contained(
      {Mod::S2, Mod::S4, Mod::S8, Mod::S16, Mod::S16x2, Mod::S32, Mod::S64},
      type);
}

FloatFormat sim::getFloatFormat(Mod type) {
  switch (type) {
  case Mod::F16:
  case Mod::F16x2:
  case Mod::F16x4:
  case Mod::F16x8:
    return f16;
  case Mod::BF16:
  case Mod::BF16x2:
  case Mod::BF16x4:
  case Mod::BF16x8:
    return bf16;
  case Mod::TF32:
    return tf32;
  case Mod::E4M3:
    return e4m3;
  case Mod::E5M2:
    return e5m2;
  default:
    return f32;
  }
}

unsigned sim::getSwizzleShift(Swizzle swizzle, unsigned half) {
  switch (swizzle) {
  case Swizzle::None:
    return 16 * half;
  case Swizzle::B1:
    return 8;
  case Swizzle::H1H1:
  case Swizzle::B2:
    return 16;
  case Swizzle::B3:
    return 24;
  default:
    return 0;
  }
}

LaneMask Ordering::satisfies(Mod comparison) const {
  LaneMask greater = ~(less | equal | unordered);
  switch (comparison) {
  case Mod::LT:
    return less;
  case Mod::EQ:
    return equal;
  case Mod::LE:
    return less | equal;
  case Mod::GT:
    return greater;
  case Mod::NE:
    return less | greater;
  case Mod::GE:
    return equal | greater;
  case Mod::NUM:
    return ~unordered;
  case Mod::NaN:
    return unordered;
  case Mod::LTU:
    return less | unordered;
  case Mod::EQU:
    return equal | unordered;
  case Mod::LEU:
    return ~greater;
  case Mod::GTU:
    return greater | unordered;
  case Mod::NEU:
    return ~equal;
  case Mod::GEU:
    return ~less;
  case Mod::T:
    return allLanes;
  default:
    return 0;
  }
}

LaneMask Execution::combine(LaneMask holds) const {
  LaneMask other = test(2);
  return has(Mod::AND)  ? holds & other
         : has(Mod::OR) ? holds | other
                        : holds ^ other;
}

void Execution::writeComparison(LaneMask first, LaneMask second) {
  second = combine(second);
  writePredicate(combine(first), 0);
  writePredicate(second, 1);
}

Words Execution::readElement(unsigned slot, FloatFormat format, unsigned half) {
  Words value = read(slot);
  if (format == f32)
    return value;
  unsigned shift = getSwizzleShift(getSource(slot).swizzle, half);
  return mapLanes(
      [&](unsigned lane) { return uint16_t(value[lane] >> shift); });
}

Words Execution::readFloatBits(unsigned slot, FloatFormat format,
                               unsigned half) {
  Words value = readElement(slot, format, half);
  const Operand &source = getSource(slot);
  uint32_t clear = source.has(Operand::Absolute) ? format.getSignBit() : 0;
  uint32_t flip = source.has(Operand::Negate) ? format.getSignBit() : 0;
  if (source.flags)
    for (uint32_t &bits : value)
      bits = (bits & ~clear) ^ flip;
  if (has(Mod::FTZ) || has(Mod::FMZ))
    for (uint32_t &bits : value)
      bits = format.flush(bits);
  return value;
}

PerLane<double> Execution::readNumbers(unsigned slot, FloatFormat format,
                                       unsigned half) {
  Words bits = readFloatBits(slot, format, half);
  if (format == f32)
    return mapLanes<double>([&](unsigned lane) { return asFloat(bits[lane]); });
  return mapLanes<double>(
      [&](unsigned lane) { return widen(bits[lane], format); });
}

PerLane<double> Execution::readDoubles(unsigned slot) {
  const Operand &source = getSource(slot);
  DoubleWords bits = source.isImmediate()
                         ? broadcast(uint64_t(source.value) << 32)
                         : readWide(slot);
  return mapLanes<double>([&](unsigned lane) {
    double value = asDouble(bits[lane]);
    if (std::isnan(value))
      return value;
    value = source.has(Operand::Absolute) ? std::abs(value) : value;
    return source.has(Operand::Negate) ? -value : value;
  });
}

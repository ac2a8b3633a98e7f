//===- FloatBuilder.h - Writing f32 and f64 formulas ------------*- C++ -*-===//

#ifndef PTXOPT_CONVERSION_PTXTOSASS_FLOATBUILDER_H
#define PTXOPT_CONVERSION_PTXTOSASS_FLOATBUILDER_H

#include "Modifiers.h"
#include "Selector.h"

namespace ptxopt::sass {

/// An f32 of one word or an f64 of two, with the sign changes that float
/// instructions make for free. Two packed halves may stand in for an f32.
struct Real {
  Words words;
  bool isNegated = false;
  bool isAbsolute = false;

  Real operator-() const { return {words, !isNegated, isAbsolute}; }
  Real abs() const { return {words, false, true}; }
  bool isDouble() const { return words.size() == 2; }
  /// The word with the sign and the exponent, read as an f32.
  Real high() const { return {{words.back()}, isNegated, isAbsolute}; }
  /// `value` in the same precision.
  Real like(double value) const;
  /// The value of an f32 or f64 made of immediates.
  std::optional<double> getConstant() const;
  /// `source` with the sign changes; `signBits` are those of an immediate.
  Source applySigns(Source source, uint32_t signBits = 1u << 31) const;
};

inline Real f32(float value) {
  return {{imm(llvm::bit_cast<uint32_t>(value))}};
}
inline Real f64(double value) {
  return {imm64(llvm::bit_cast<uint64_t>(value))};
}

/// The smallest normal f32.
inline constexpr float minNormal = 0x1p-126F;

/// Looks through the `neg` and `abs` that define `value`, as far as an
/// instruction on `type` can do their work. Gives what they apply to, and their
/// effect in `signs`.
Value stripSigns(Value value, ptx::Mod type, bool flushes, Real &signs);

/// Each operation takes its precision from its operands.
class FloatBuilder {
public:
  /// With `flushes`, f32 operations read and write subnormals as zeros.
  explicit FloatBuilder(Selector &s, bool flushes = false)
      : s(s), flush(modIf(flushes, Mod::FTZ)) {}
  FloatBuilder(Selector &s, ptx::Inst inst)
      : FloatBuilder(s, inst.has(ptx::Mod::Ftz)) {}

  bool flushes() const { return flush != Mod::None; }
  /// The f32 or f64 that a ptx value holds.
  Real read(Value value);
  /// `x` as an operand.
  Source getSource(const Real &x);
  /// The bits of `x`, with its sign changes made.
  Words getBits(const Real &x);

  Real add(const Real &a, const Real &b, Mod rounding = {}, Mod saturate = {});
  Real mul(const Real &a, const Real &b, Mod rounding = {}, Mod saturate = {});
  Real fma(const Real &a, const Real &b, const Real &c, Mod rounding = {},
           Mod saturate = {});
  /// `x` through the adder, which changes signs and flushes.
  Real pass(const Real &x);
  /// `x` clamped to [0, 1], and 0 for a NaN.
  Real saturate(const Real &x);
  /// The minimum or the maximum. A NaN loses, unless `options` has `NaN`.
  Real pick(bool isMinimum, const Real &a, const Real &b,
            ArrayRef<Mod> options = {});
  Real select(const Source &condition, const Real &a, const Real &b);

  /// `x * factor` or `x + term` where `condition` holds, else `x`.
  Real mulIf(const Source &condition, const Real &x, const Real &factor);
  Real addIf(const Source &condition, const Real &x, const Real &term);

  /// The comparison, and `other`.
  Source compare(Mod test, const Real &a, const Real &b,
                 const Source &other = truth(true));

  /// `|x| >= limit && other`. An f64 is compared by its high word, which keeps
  /// the f64 unit free and also takes the very largest values for NaNs.
  Source isAtLeast(const Real &x, double limit,
                   const Source &other = truth(true));
  /// `quick` if `isRight` holds in every lane, which is almost always. Else the
  /// whole warp runs `general`, so it needs no convergence barrier.
  Real keepIf(const Source &isRight, const Real &quick,
              function_ref<Real()> general);

  /// A function of the special function unit, which flushes subnormals. For an
  /// f64 it has RCP and RSQ, which read and write only the high word: their
  /// relative error is below 2^-18.
  Real approximate(Mod function, const Real &x);

  /// The f64 whose low word is zero.
  Real fromHighWord(const Source &high);
  /// An f32 as an f64.
  Real widen(const Real &x);
  /// An f64 as an f32.
  Real narrow(const Real &x, Mod rounding);
  /// The float nearest to an integer of `type`.
  Real fromInteger(ArrayRef<Source> words, Mod type, Mod floatType,
                   Mod rounding = {});

private:
  InstSpec getSpec(Opcode single, Opcode twin, ArrayRef<Real> operands,
                   Mod rounding = {}, Mod saturate = {});
  Real emit(const InstSpec &spec);
  Real emitIf(const Source &condition, InstSpec spec, const Real &otherwise);

  Selector &s;
  Mod flush;
};

/// A 16-bit float in one half of a word.
struct Half {
  Source word;
  bool isHigh = false;

  /// For an instruction that reads the low half unless told otherwise.
  Source getSource() const {
    return isHigh ? word.swizzled(Swizzle::H1H1) : word;
  }
};
/// Where an i16 can be read without moving it.
Half readHalf(Selector &s, Value value);
/// The low halves of two words, as one.
inline Source packHalves(Builder &builder, const Source &low,
                         const Source &high) {
  return builder.permute(low, high, 0x5410);
}
/// An f16 or bf16 as an f32.
Real widenHalf(Selector &s, const Half &half, ptx::Mod type);

} // namespace ptxopt::sass

#endif // PTXOPT_CONVERSION_PTXTOSASS_FLOATBUILDER_H

//===- Fold.h - What can be told from an instruction's operands -*- C++ -*-===//

#ifndef PTXOPT_DIALECT_SASS_FOLD_H
#define PTXOPT_DIALECT_SASS_FOLD_H

#include "PtxOpt/Dialect/SASS/Inst.h"

namespace ptxopt::sass {

/// An immediate, or RZ for 0.
inline Source imm(uint32_t bits) {
  return bits ? Operand::immediate(bits) : Operand::zero();
}
/// PT or !PT.
inline Source truth(bool value) { return Operand::truth(value); }

/// The bits of an immediate or of RZ that has no flags.
std::optional<uint32_t> getImmediate(const Source &source);
/// The bits of one or two words that are all immediates.
std::optional<uint64_t> getImmediate(ArrayRef<Source> words);
/// The value of PT or !PT.
std::optional<bool> getTruth(const Source &source);
inline bool isZero(const Source &source) { return getImmediate(source) == 0u; }

/// `-source` and `~source` for an integer instruction: a flag, or other bits.
Source negate(const Source &source);
Source complement(const Source &source);

/// The unguarded `opcode` that has `source`, without flags, as its first
/// result.
Inst getProducer(const Source &source, Opcode opcode);

/// The truth tables of the inputs of LOP3 and PLOP3. Any bitwise expression of
/// them is the table of that function.
inline constexpr uint8_t lutA = 0xf0, lutB = 0xcc, lutC = 0xaa;
inline constexpr uint8_t lutInputs[] = {lutA, lutB, lutC};
/// Applies the function with truth table `table` to each bit of the inputs.
uint32_t applyTable(uint8_t table, uint32_t a, uint32_t b, uint32_t c);

/// The comparison that holds for `b, a` where `test` holds for `a, b`.
Mod getMirroredTest(Mod test);

/// A shift or rotation by a constant: bits `amount` and up of `high:low`.
struct Funnel {
  Source low, high;
  unsigned amount;
  /// `high` is not read; the sign of `low` takes its place.
  bool isSigned = false;
};
/// What `source` is, if an SHF that `fold` has seen makes it.
std::optional<Funnel> getFunnel(const Source &source);

/// The bits of `source` that are not known to be zero.
uint32_t getPossibleBits(const Source &source);
/// Whether `source` is known to be the extension of its low `bits` bits.
bool isExtended(const Source &source, unsigned bits, bool isSigned);

/// Swaps sources, and makes up for it in the rest of `spec`, until it can be
/// encoded. False, with the same meaning left, if no order will do.
bool arrangeSources(InstSpec &spec);

/// Puts `spec` in its simplest form. Gives its only result, if that takes no
/// instruction; the answer has no flag but for `!` on a predicate.
Source fold(InstSpec &spec);

} // namespace ptxopt::sass

#endif // PTXOPT_DIALECT_SASS_FOLD_H

//===- Builder.h - Creating instructions from any operands ------*- C++ -*-===//
//
// Callers name the computation, and the builder finds an instruction word for
// it: it folds what is constant, swaps operands and moves them to registers.
//
//===----------------------------------------------------------------------===//

#ifndef PTXOPT_DIALECT_SASS_BUILDER_H
#define PTXOPT_DIALECT_SASS_BUILDER_H

#include "PtxOpt/Dialect/SASS/Inst.h"

namespace ptxopt::sass {

/// The 32-bit pieces of a value, low word first.
using Words = SmallVector<Source, 2>;

/// An immediate, or RZ for 0.
inline Source imm(uint32_t bits) {
  return bits ? Operand::immediate(bits) : Operand::zero();
}
inline Words imm64(uint64_t bits) { return {imm(bits), imm(bits >> 32)}; }
/// PT or !PT.
inline Source truth(bool value) { return Operand::truth(value); }

/// The bits of an immediate or of RZ that has no flags.
std::optional<uint32_t> getImmediate(const Source &source);
/// The bits of one or two words that are all immediates.
std::optional<uint64_t> getImmediate(ArrayRef<Source> words);
/// The value of PT or !PT.
std::optional<bool> getTruth(const Source &source);

/// The results of a dest slot, or any other values, as a word each.
inline Words getWords(ValueRange values) {
  return {values.begin(), values.end()};
}

/// The truth tables of the inputs of LOP3 and PLOP3. Any bitwise expression of
/// them is the table of that function.
inline constexpr uint8_t lutA = 0xf0, lutB = 0xcc, lutC = 0xaa;
/// Applies the function with truth table `table` to each bit of the inputs.
uint32_t applyTable(uint8_t table, uint32_t a, uint32_t b, uint32_t c);

/// Swaps two sources and makes up for it in the rest of `spec`. False, with
/// nothing changed, if the operation does not allow it.
bool swapSources(InstSpec &spec, unsigned first, unsigned second);

/// What the only result of `spec` is, if that takes no instruction. It has no
/// flags, but for `!` on a predicate.
Source fold(const InstSpec &spec);

class Builder : public OpBuilder {
public:
  explicit Builder(MLIRContext *context)
      : OpBuilder(context), location(getUnknownLoc()) {}

  /// The location of the instructions created from now on.
  void setLocation(Location newLocation) { location = newLocation; }
  Location getLocation() const { return location; }

  /// Creates `spec`. A source that its slot cannot hold is swapped or moved to
  /// a register of a file that the slot takes; its flags stay, so they must be
  /// ones that the slot has. A move to a uniform register reads a single lane.
  Inst emit(InstSpec spec);
  /// The result of a one-word or predicate operation, folded where possible.
  Source compute(Opcode opcode, ArrayRef<Mod> modifiers,
                 ArrayRef<Source> sources);
  /// The words of dest 0.
  Words computeWords(Opcode opcode, ArrayRef<Mod> modifiers,
                     ArrayRef<Source> sources);

  /// A value of `file` that holds `word`, which has no flag but for `!`.
  Value toRegister(const Source &word, RegisterFile file);
  /// The same in a general register or a predicate, whichever `word` is.
  Value toRegister(const Source &word);
  /// The source for a wide slot: RZ, one constant, or registers of `file`.
  Source tuple(ArrayRef<Source> words,
               RegisterFile file = RegisterFile::General);
  Source undef(RegisterFile file = RegisterFile::General);

  // Integers of one word. Shift amounts above 32 count as 32.
  Source add(const Source &a, const Source &b, const Source &c = imm(0));
  Source sub(const Source &a, const Source &b);
  Source mul(const Source &a, const Source &b, const Source &addend = imm(0));
  Source mulHigh(const Source &a, const Source &b, bool isSigned);
  Source min(const Source &a, const Source &b, bool isSigned);
  Source max(const Source &a, const Source &b, bool isSigned);
  Source logic(uint8_t table, const Source &a, const Source &b,
               const Source &c = imm(0));
  Source bitAnd(const Source &a, const Source &b);
  Source bitOr(const Source &a, const Source &b);
  Source bitXor(const Source &a, const Source &b);
  Source shiftLeft(const Source &a, const Source &amount);
  Source shiftRight(const Source &a, const Source &amount, bool isSigned);
  /// The bytes of `a` (0-3) and `b` (4-7) that the nibbles of `selector` name.
  Source permute(const Source &a, const Source &b, uint16_t selector);
  /// The low `bits` bits of `a`, extended to a word.
  Source extend(const Source &a, unsigned bits, bool isSigned);
  Source select(const Source &condition, const Source &a, const Source &b);

  // Predicates. `test` is one of EQ, NE, LT, LE, GT and GE.
  Source compare(Mod test, const Source &a, const Source &b, bool isSigned);
  Source predicateLogic(uint8_t table, const Source &a, const Source &b,
                        const Source &c = truth(true));

  // Integers of any number of words, the same in each operand.
  /// `carry`, if given, is the carry in (empty for none) and then the carry
  /// out. A subtraction carries when it does not borrow.
  Words addWords(ArrayRef<Source> a, ArrayRef<Source> b,
                 Source *carry = nullptr);
  Words subWords(ArrayRef<Source> a, ArrayRef<Source> b,
                 Source *carry = nullptr);
  Words selectWords(const Source &condition, ArrayRef<Source> a,
                    ArrayRef<Source> b);
  Source compareWords(Mod test, ArrayRef<Source> a, ArrayRef<Source> b,
                      bool isSigned);

  // Integers of two words. Shift amounts above 64 count as 64.
  Words extend64(const Source &a, bool isSigned);
  /// The whole product of two words, plus `addend`.
  Words mulWide(const Source &a, const Source &b, bool isSigned,
                ArrayRef<Source> addend = imm64(0));
  Words mul64(ArrayRef<Source> a, ArrayRef<Source> b,
              ArrayRef<Source> addend = imm64(0));
  Words mulHigh64(ArrayRef<Source> a, ArrayRef<Source> b, bool isSigned);
  Words shiftLeft64(ArrayRef<Source> a, const Source &amount);
  Words shiftRight64(ArrayRef<Source> a, const Source &amount, bool isSigned);

private:
  void legalize(InstSpec &spec);
  void moveToRegisters(InstSpec &spec, unsigned slot, RegisterFile file);

  Location location;
};

} // namespace ptxopt::sass

#endif // PTXOPT_DIALECT_SASS_BUILDER_H

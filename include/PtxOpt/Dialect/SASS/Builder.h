//===- Builder.h - Creating instructions from any operands ------*- C++ -*-===//
//
// Callers name the computation, and the builder finds an instruction word for
// it: it folds what is constant, swaps operands and moves them to registers.
//
//===----------------------------------------------------------------------===//

#ifndef PTXOPT_DIALECT_SASS_BUILDER_H
#define PTXOPT_DIALECT_SASS_BUILDER_H

#include "PtxOpt/Dialect/SASS/Fold.h"

namespace ptxopt::sass {

/// The 32-bit pieces of a value, low word first.
using Words = SmallVector<Source, 2>;

inline Words imm64(uint64_t bits) { return {imm(bits), imm(bits >> 32)}; }

/// The results of a dest slot, or any other values, as a word each.
inline Words getWords(ValueRange values) {
  return {values.begin(), values.end()};
}

/// Whether the high word of `pair` is known to extend the low one.
bool isExtended(ArrayRef<Source> pair, bool isSigned);

class Builder : public OpBuilder {
public:
  explicit Builder(MLIRContext *context)
      : OpBuilder(context), location(getUnknownLoc()) {}

  /// The location of the instructions created from now on.
  void setLocation(Location newLocation) { location = newLocation; }
  Location getLocation() const { return location; }

  /// That of the function in which it inserts.
  const TargetInfo &getTarget();
  bool has(Opcode opcode, Mod modifier = Mod::None) {
    return isAvailable(opcode, getTarget(), modifier);
  }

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
  Source bitNot(const Source &a);
  Source shiftLeft(const Source &a, const Source &amount);
  Source shiftRight(const Source &a, const Source &amount, bool isSigned);
  /// Bits `amount` and up of `high:low`.
  Source funnel(const Source &low, const Source &high, unsigned amount);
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
  Source addWithCarry(const Source &a, const Source &b, bool subtracts,
                      Source &carry, bool needsCarry);
  Words addOrSubtract(ArrayRef<Source> a, ArrayRef<Source> b, bool subtracts,
                      Source *carry);

  Location location;
  const TargetInfo *target = nullptr;
};

} // namespace ptxopt::sass

#endif // PTXOPT_DIALECT_SASS_BUILDER_H

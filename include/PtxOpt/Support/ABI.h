//===- ABI.h - The sizes in ptxas's calling convention ----------*- C++ -*-===//
//
// Read from ptxas's relocatable code. `docs/finalizing.md` has the rules.
//
//===----------------------------------------------------------------------===//

#ifndef PTXOPT_SUPPORT_ABI_H
#define PTXOPT_SUPPORT_ABI_H

namespace ptxopt {

/// The words of arguments, and of results, that registers can carry.
inline constexpr unsigned numArgumentRegisters = 12;

/// What our own frames keep the stack pointer a multiple of, and what ptxas's
/// do.
inline constexpr unsigned stackAlignment = 16, foreignStackAlignment = 8;

/// A function with `alloca` has this attribute: the offset of the word of its
/// frame that holds the true top of the stack.
inline constexpr char allocaCursorName[] = "alloca_cursor";

/// A function with this attribute is called with any number of words in place
/// of its last input, which lies past the registers. That input is then their
/// local address.
inline constexpr char variadicName[] = "variadic";

/// Whether a function writes results of that many words to memory. A word ahead
/// of its arguments then holds their local address.
constexpr bool returnsInMemory(unsigned numWords) {
  return numWords > numArgumentRegisters;
}

} // namespace ptxopt

#endif // PTXOPT_SUPPORT_ABI_H

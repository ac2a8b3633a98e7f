//===- CallingConvention.h - Where arguments and results go -----*- C++ -*-===//
//
// The convention is that of ptxas's relocatable code. Results and the first
// twelve words of arguments are in R4 to R15, and the rest on top of the
// caller's stack. The return address is in R20 and R21. From R1 up, a frame
// holds:
//
//   locals and spills | saved around calls | saved for the caller | arguments
//
//===----------------------------------------------------------------------===//

#ifndef PTXOPT_TRANSFORMS_SASS_UTILS_CALLINGCONVENTION_H
#define PTXOPT_TRANSFORMS_SASS_UTILS_CALLINGCONVENTION_H

#include "PtxOpt/Dialect/SASS/Calls.h"
#include "PtxOpt/Support/ABI.h"

namespace ptxopt::sass {

/// On an `invoke`: how much of the stack below R1 holds its words.
inline constexpr StringLiteral stackBytesKey = "stack_bytes";

inline InstSpec loadFromStack(int offset) {
  return {Opcode::LDL,
          {},
          {Operand::stackPointer(), Operand(), Operand::immediate(offset)}};
}

inline InstSpec storeToStack(Value word, int offset) {
  return {
      Opcode::STL,
      {},
      {Operand::stackPointer(), Operand(), Operand::immediate(offset), word}};
}

} // namespace ptxopt::sass

#endif // PTXOPT_TRANSFORMS_SASS_UTILS_CALLINGCONVENTION_H

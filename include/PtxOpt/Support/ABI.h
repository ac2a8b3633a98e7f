//===- ABI.h - The sizes in ptxas's calling convention ----------*- C++ -*-===//
//
// Read from ptxas's relocatable code. `docs/finalizing.md` has the rules.
//
//===----------------------------------------------------------------------===//

#ifndef PTXOPT_SUPPORT_ABI_H
#define PTXOPT_SUPPORT_ABI_H

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/StringRef.h"

namespace ptxopt {

/// The words of arguments, and of results, that registers can carry.
inline constexpr unsigned numArgumentRegisters = 12;

/// A callee keeps the uniform registers, and the convergence barriers, from
/// these on.
inline constexpr unsigned firstPreservedUniformRegister = 36,
                          firstPreservedBarrier = 6;

/// What the stack pointer is a multiple of in a kernel, and in a device
/// function.
inline constexpr unsigned stackAlignment = 16, calleeStackAlignment = 8;

/// A function with `alloca` has this attribute: the offset of the word of its
/// frame that holds the true top of the stack.
inline constexpr char allocaCursorName[] = "alloca_cursor";

/// A function with this attribute is called with any number of words in place
/// of its last input, which lies past the registers. That input is then their
/// local address.
inline constexpr char variadicName[] = "variadic";

/// On a device function or an indirect call: its signature as nvlink spells it,
/// such as `#vil` for `void(int, long)`. nvlink counts the registers and the
/// stack of a function for the indirect calls that have its prototype.
inline constexpr char prototypeName[] = "prototype";

/// On a device function: its other names in an object, each with its linkage.
inline constexpr char aliasesName[] = "aliases";

/// On a kernel: the bytes at the top of the stack that hold the module's
/// `.local` variables. Its frame lies below them.
inline constexpr char moduleLocalsName[] = "module_local_bytes";

/// On a `ptx.local` of an inlined function: its place in the part of the frame
/// that such variables share. Two that overlap there are never live together.
inline constexpr char stackOffsetName[] = "stack_offset";

/// Whether the driver supplies it to a cubin that is not linked further.
inline bool isDriverFunction(llvm::StringRef name) {
  static constexpr llvm::StringLiteral names[] = {
      "vprintf",
      "vfprintf",
      "malloc",
      "free",
      "__assertfail",
      "__profile",
      "cudaGraphLaunch",
      "cudaGraphSetConditional",
      "cudaGraphKernelNodeSetEnabled",
      "cudaGraphKernelNodeSetGridDim",
      "cudaGraphKernelNodeSetParam",
      "cudaGraphKernelNodeUpdatesApply"};
  return llvm::is_contained(names, name) || name.starts_with("__cuda_syscall");
}

/// Whether a function writes results of that many words to memory. A word ahead
/// of its arguments then holds their local address.
constexpr bool returnsInMemory(unsigned numWords) {
  return numWords > numArgumentRegisters;
}

} // namespace ptxopt

#endif // PTXOPT_SUPPORT_ABI_H

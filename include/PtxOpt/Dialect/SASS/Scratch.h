//===- Scratch.h - Shared memory that the compiler adds ---------*- C++ -*-===//

#ifndef PTXOPT_DIALECT_SASS_SCRATCH_H
#define PTXOPT_DIALECT_SASS_SCRATCH_H

#include "PtxOpt/Dialect/SASS/Builder.h"
#include "PtxOpt/Support/DriverBank.h"

namespace ptxopt::sass {

inline constexpr unsigned scratchAlignment = 16;

/// Where the static bytes from `offset` on really are. They move behind the
/// launch's dynamic bytes, since a kernel may reach those by running off the
/// end of a variable. The `scratchAlignment - 1` bytes before `offset` must be
/// free.
inline Source getScratchOffset(Builder &builder, uint32_t offset) {
  return builder.bitAnd(
      builder.add(Operand::constant(0, DriverBank::dynamicSharedSize),
                  imm(offset)),
      imm(-scratchAlignment));
}

} // namespace ptxopt::sass

#endif // PTXOPT_DIALECT_SASS_SCRATCH_H

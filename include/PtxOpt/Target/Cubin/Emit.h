//===- Emit.h - A module of the sass dialect to a cubin ---------*- C++ -*-===//

#ifndef PTXOPT_TARGET_CUBIN_EMIT_H
#define PTXOPT_TARGET_CUBIN_EMIT_H

#include "PtxOpt/Support/MLIR.h"
#include "PtxOpt/Target/Cubin/Cubin.h"
#include "mlir/IR/BuiltinOps.h"

namespace ptxopt::cubin {

struct EmitOptions {
  Format format = Format::Cuda13;
  bool isRelocatable = false;
  /// Maps code to the source lines that the ops' locations carry.
  bool hasLineInfo = false;
};

/// Encodes `module`, whose registers are allocated and whose blocks are laid
/// out. Anything else in it is reported as an error.
FailureOr<Cubin> emit(ModuleOp module, const EmitOptions &options = {});

} // namespace ptxopt::cubin

#endif // PTXOPT_TARGET_CUBIN_EMIT_H

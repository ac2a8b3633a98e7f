//===- Import.h - A cubin to a module of the sass dialect -------*- C++ -*-===//

#ifndef PTXOPT_TARGET_CUBIN_IMPORT_H
#define PTXOPT_TARGET_CUBIN_IMPORT_H

#include "PtxOpt/Support/MLIR.h"
#include "PtxOpt/Target/Cubin/Cubin.h"
#include "mlir/IR/BuiltinOps.h"
#include "mlir/IR/OwningOpRef.h"

namespace ptxopt::cubin {

/// A module that `emit` turns into the same code and data. Errors are reported
/// at `location`, and give null.
OwningOpRef<ModuleOp> importCubin(const Cubin &cubin, Location location);

} // namespace ptxopt::cubin

#endif // PTXOPT_TARGET_CUBIN_IMPORT_H

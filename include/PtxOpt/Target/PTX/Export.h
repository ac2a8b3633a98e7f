//===- Export.h - The ptx dialect as PTX text -------------------*- C++ -*-===//

#ifndef PTXOPT_TARGET_PTX_EXPORT_H
#define PTXOPT_TARGET_PTX_EXPORT_H

#include "PtxOpt/Support/MLIR.h"
#include "mlir/IR/BuiltinOps.h"

namespace ptxopt::ptx {

/// Prints `module` as a whole program that ptxas takes. Nothing is printed
/// after an error.
LogicalResult exportPTX(ModuleOp module, raw_ostream &output);

} // namespace ptxopt::ptx

#endif // PTXOPT_TARGET_PTX_EXPORT_H

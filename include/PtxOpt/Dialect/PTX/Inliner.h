//===- Inliner.h - The ptx dialect for upstream's inliner -------*- C++ -*-===//

#ifndef PTXOPT_DIALECT_PTX_INLINER_H
#define PTXOPT_DIALECT_PTX_INLINER_H

#include "PtxOpt/Support/MLIR.h"
#include "mlir/IR/DialectRegistry.h"

namespace ptxopt::ptx {
void registerInlinerExtension(DialectRegistry &registry);
} // namespace ptxopt::ptx

#endif // PTXOPT_DIALECT_PTX_INLINER_H

//===- MLIR.h - Upstream names used unqualified -----------------*- C++ -*-===//

#ifndef PTXOPT_SUPPORT_MLIR_H
#define PTXOPT_SUPPORT_MLIR_H

#include "mlir/Support/LLVM.h"

namespace ptxopt {
using namespace mlir;
} // namespace ptxopt

#endif // PTXOPT_SUPPORT_MLIR_H

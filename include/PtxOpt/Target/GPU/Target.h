//===- Target.h - PtxOpt as a target of gpu.module --------------*- C++ -*-===//

#ifndef PTXOPT_TARGET_GPU_TARGET_H
#define PTXOPT_TARGET_GPU_TARGET_H

#include "PtxOpt/Support/MLIR.h"
#include "mlir/Dialect/GPU/IR/CompilationInterfaces.h"
#include "mlir/IR/BuiltinAttributes.h"
#include "mlir/IR/Dialect.h"

#include "PtxOpt/Target/GPU/Dialect.h.inc"

#define GET_ATTRDEF_CLASSES
#include "PtxOpt/Target/GPU/Target.h.inc"

#endif // PTXOPT_TARGET_GPU_TARGET_H

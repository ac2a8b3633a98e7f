//===- Registration.h - The part of InitAll.h for gpu.module ----*- C++ -*-===//

#ifndef PTXOPT_TARGET_GPU_REGISTRATION_H
#define PTXOPT_TARGET_GPU_REGISTRATION_H

#include "PtxOpt/Support/MLIR.h"

namespace mlir {
class DialectRegistry;
} // namespace mlir

namespace ptxopt {

void registerGPUTarget(DialectRegistry &registry);

/// Registers `--gpu-lower-to-ptxopt-pipeline` and its passes.
void registerGPUPipeline();

} // namespace ptxopt

#endif // PTXOPT_TARGET_GPU_REGISTRATION_H

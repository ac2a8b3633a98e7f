//===- Passes.h - From the gpu dialect to a binary --------------*- C++ -*-===//

#ifndef PTXOPT_TARGET_GPU_PASSES_H
#define PTXOPT_TARGET_GPU_PASSES_H

#include "PtxOpt/Support/MLIR.h"
#include "mlir/IR/BuiltinOps.h"
#include "mlir/Pass/Pass.h"

namespace ptxopt {

#define GEN_PASS_DECL
#define GEN_PASS_REGISTRATION
#include "PtxOpt/Target/GPU/Passes.h.inc"

struct GPUPipelineOptions {
  /// For the modules that have no `#ptxopt.target` yet.
  AttachTargetOptions target;
  /// As for `gpu-module-to-binary`; `isa` stops at PTX.
  std::string format = "bin";
  unsigned indexBitwidth = 64;
  /// Whether a memref is passed as one pointer, not as a descriptor.
  bool kernelBarePointers = false, hostBarePointers = false;
  bool allowPatternRollback = true;
};

/// Adds the passes that turn each `gpu.module` and `gpu.launch` into a
/// `gpu.binary`, and the host's code into the LLVM dialect.
void buildGPUPipeline(OpPassManager &manager,
                      const GPUPipelineOptions &options = {});

} // namespace ptxopt

#endif // PTXOPT_TARGET_GPU_PASSES_H

//===- Compile.h - The back end behind #ptxopt.target -----------*- C++ -*-===//

#ifndef LIB_TARGET_GPU_COMPILE_H
#define LIB_TARGET_GPU_COMPILE_H

#include "PtxOpt/Target/GPU/Target.h"
#include "mlir/IR/BuiltinOps.h"

namespace ptxopt {
class SourceMap;

/// On a kernel: the dynamic shared bytes that all its launches ask for.
inline constexpr StringLiteral launchedSharedName =
    "ptxopt.launched_dynamic_shared";

struct CompiledModule {
  SmallVector<char, 0> cubin;
  /// For the name of each kernel, a dictionary of what it uses.
  DictionaryAttr kernels;
};

/// Makes the PTX of a gpu.module, and a map from it to the module's locations.
using PTXGenerator = function_ref<FailureOr<SmallVector<char, 0>>(
    std::optional<SourceMap> &locations)>;

/// Compiles the gpu.module `source`. `arguments` follow the target's options.
FailureOr<CompiledModule> compileGPUModule(Operation *source, TargetAttr target,
                                           StringRef arguments,
                                           PTXGenerator generatePTX);

/// Adds to `module`, the import of the PTX of `source`, what PTX did not carry:
/// the attributes of its kernels, and the modules of ptx ops within it. With
/// `trustsLaunches`, `launchedSharedName` is the default of `dynamic_shared`.
LogicalResult linkSource(ModuleOp module, Operation *source,
                         bool trustsLaunches);

} // namespace ptxopt

#endif // LIB_TARGET_GPU_COMPILE_H

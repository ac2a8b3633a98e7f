//===- Pipeline.h - From ptx to finished sass -------------------*- C++ -*-===//

#ifndef PTXOPT_PIPELINE_PIPELINE_H
#define PTXOPT_PIPELINE_PIPELINE_H

#include "PtxOpt/Transforms/Options/Passes.h"
#include <functional>
#include <string>
#include <vector>

namespace ptxopt {

/// Where a front end's own passes run.
enum class ExtensionPoint : uint8_t {
  /// On optimized ptx, right before instructions are selected.
  PTX,
  /// On sass with virtual registers, right after selection.
  SASS,
  /// On the final instructions, before stalls and scoreboards are set.
  Allocated,
};

struct PipelineOptions {
  /// From 0, which runs only what is required, to 3.
  unsigned optLevel = 3;
  /// Whether a product and a sum may fuse where the PTX allows it.
  bool fmad = true;
  /// Whether the result is an object for nvlink.
  bool relocatable = false;
  /// Whether the code is for a debugger, where ptxas drops `setmaxnreg`.
  bool debug = false;
  /// Whether to prove spilling and register allocation right.
  bool checkAllocation = false;
  /// Whether to find the kernels that a higher ceiling would speed up.
  bool questionCeilings = false;

  /// Optional passes to leave out, by their `ptxopt-opt` flags.
  std::vector<std::string> disabledPasses;

  ptx::ApplyLimitsOptions limits;
  ptx::SetCacheOperatorsOptions caches;

  /// If set, it may add passes to a manager that runs on modules.
  std::function<LogicalResult(ExtensionPoint, OpPassManager &,
                              std::string &error)>
      extend;
  /// Stops before selection, with the optimized `ptx` dialect.
  bool keepPTX = false;
};

/// Adds every pass to `manager`, which runs on modules. Fails if an option
/// names no optional pass, or if `extend` does; `error` then says why.
LogicalResult buildPipeline(OpPassManager &manager,
                            const PipelineOptions &options, std::string &error);

void registerPipeline();

} // namespace ptxopt

#endif // PTXOPT_PIPELINE_PIPELINE_H

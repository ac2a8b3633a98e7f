//===- Pipeline.h - From ptx to finished sass -------------------*- C++ -*-===//

#ifndef PTXOPT_PIPELINE_PIPELINE_H
#define PTXOPT_PIPELINE_PIPELINE_H

#include "PtxOpt/Transforms/Options/Passes.h"
#include <string>
#include <vector>

namespace ptxopt {

struct PipelineOptions {
  /// From 0, which runs only what is required, to 3.
  unsigned optLevel = 3;
  /// Whether a product and a sum may fuse where the PTX allows it.
  bool fmad = true;
  /// Whether the result is an object for nvlink.
  bool relocatable = false;
  /// Whether to prove spilling and register allocation right.
  bool checkAllocation = false;

  /// Optional passes to leave out, by their `ptxopt-opt` flags.
  std::vector<std::string> disabledPasses;

  ptx::ApplyLimitsOptions limits;
  ptx::SetCacheOperatorsOptions caches;
};

/// Adds every pass to `manager`, which runs on modules. Fails if an option
/// names no optional pass; `error` then says which.
LogicalResult buildPipeline(OpPassManager &manager,
                            const PipelineOptions &options, std::string &error);

void registerPipeline();

} // namespace ptxopt

#endif // PTXOPT_PIPELINE_PIPELINE_H

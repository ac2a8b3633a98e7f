//===- Passes.h - Cleaning up after selection -------------------*- C++ -*-===//

#ifndef PTXOPT_TRANSFORMS_SASS_COMBINE_PASSES_H
#define PTXOPT_TRANSFORMS_SASS_COMBINE_PASSES_H

#include "PtxOpt/Dialect/SASS/SASSOps.h"
#include "mlir/Pass/Pass.h"

namespace ptxopt::sass {

#define GEN_PASS_DECL
#define GEN_PASS_REGISTRATION
#include "PtxOpt/Transforms/SASS/Combine/Passes.h.inc"

} // namespace ptxopt::sass

#endif // PTXOPT_TRANSFORMS_SASS_COMBINE_PASSES_H

//===- Passes.h - Passes after register allocation --------------*- C++ -*-===//

#ifndef PTXOPT_TRANSFORMS_SASS_FINALIZE_PASSES_H
#define PTXOPT_TRANSFORMS_SASS_FINALIZE_PASSES_H

#include "PtxOpt/Dialect/SASS/SASSOps.h"
#include "mlir/Pass/Pass.h"

namespace ptxopt::sass {

#define GEN_PASS_DECL
#define GEN_PASS_REGISTRATION
#include "PtxOpt/Transforms/SASS/Finalize/Passes.h.inc"

} // namespace ptxopt::sass

#endif // PTXOPT_TRANSFORMS_SASS_FINALIZE_PASSES_H

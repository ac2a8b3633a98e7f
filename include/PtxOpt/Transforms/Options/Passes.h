//===- Passes.h - Passes that apply options ---------------------*- C++ -*-===//

#ifndef PTXOPT_TRANSFORMS_OPTIONS_PASSES_H
#define PTXOPT_TRANSFORMS_OPTIONS_PASSES_H

#include "PtxOpt/Dialect/PTX/PTXOps.h"
#include "mlir/Pass/Pass.h"

namespace ptxopt::ptx {

#define GEN_PASS_DECL
#define GEN_PASS_REGISTRATION
#include "PtxOpt/Transforms/Options/Passes.h.inc"

} // namespace ptxopt::ptx

#endif // PTXOPT_TRANSFORMS_OPTIONS_PASSES_H

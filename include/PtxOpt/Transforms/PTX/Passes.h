//===- Passes.h - The optimizer of the ptx dialect --------------*- C++ -*-===//

#ifndef PTXOPT_TRANSFORMS_PTX_PASSES_H
#define PTXOPT_TRANSFORMS_PTX_PASSES_H

#include "PtxOpt/Dialect/PTX/PTXOps.h"
#include "mlir/Pass/Pass.h"

namespace ptxopt::ptx {

#define GEN_PASS_DECL
#define GEN_PASS_REGISTRATION
#include "PtxOpt/Transforms/PTX/Passes.h.inc"

} // namespace ptxopt::ptx

#endif // PTXOPT_TRANSFORMS_PTX_PASSES_H

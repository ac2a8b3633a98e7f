//===- Passes.h - Instruction selection -------------------------*- C++ -*-===//

#ifndef PTXOPT_CONVERSION_PTXTOSASS_PASSES_H
#define PTXOPT_CONVERSION_PTXTOSASS_PASSES_H

#include "PtxOpt/Dialect/SASS/SASSOps.h"
#include "mlir/Pass/Pass.h"

namespace ptxopt::sass {

#define GEN_PASS_DECL
#define GEN_PASS_REGISTRATION
#include "PtxOpt/Conversion/PTXToSASS/Passes.h.inc"

} // namespace ptxopt::sass

#endif // PTXOPT_CONVERSION_PTXTOSASS_PASSES_H

//===- Dialect.cpp - The ptxopt dialect -----------------------------------===//
//
// Apart from TargetAttr.cpp, which is slow to compile, so that the latter does
// not depend on the instruction tables.
//
//===----------------------------------------------------------------------===//

#include "PtxOpt/Dialect/PTX/PTXOps.h"
#include "PtxOpt/Dialect/SASS/SASSOps.h"
#include "PtxOpt/Target/GPU/Target.h"

#include "PtxOpt/Target/GPU/Dialect.cpp.inc"

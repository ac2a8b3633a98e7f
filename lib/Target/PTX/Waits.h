//===- Waits.h - What a warpgroup's wait guards -----------------*- C++ -*-===//

#ifndef PTXOPT_LIB_TARGET_PTX_WAITS_H
#define PTXOPT_LIB_TARGET_PTX_WAITS_H

#include "PtxOpt/Dialect/PTX/PTXOps.h"

namespace ptxopt::ptx {

/// Passes the results of `wgmma.mma_async` through the `wgmma.wait_group` that
/// comes last before their use, so that no pass moves the use above it.
void passAccumulatorsThroughWaits(Region &body);

} // namespace ptxopt::ptx

#endif // PTXOPT_LIB_TARGET_PTX_WAITS_H

//===- DeadCode.h - Removing what no effect depends on ----------*- C++ -*-===//

#ifndef PTXOPT_TRANSFORMS_UTILS_DEADCODE_H
#define PTXOPT_TRANSFORMS_UTILS_DEADCODE_H

#include "PtxOpt/Support/MLIR.h"
#include "mlir/IR/Region.h"

namespace ptxopt {

/// Erases the removable ops and the block arguments that nothing else needs,
/// cycles of them too. Serves both dialects, in linear time.
void removeDeadCode(Region &region,
                    function_ref<bool(Operation *)> isRemovable);

} // namespace ptxopt

#endif // PTXOPT_TRANSFORMS_UTILS_DEADCODE_H

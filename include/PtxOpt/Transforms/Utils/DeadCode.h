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

/// The same, where the dialect's class `Inst` says what is removable.
template <typename Inst>
void removeDeadCode(Region &region) {
  removeDeadCode(region, [](Operation *op) { return Inst(op).isRemovable(); });
}

} // namespace ptxopt

#endif // PTXOPT_TRANSFORMS_UTILS_DEADCODE_H

//===- Prefetch.h - Fetching ops before a walk reaches them -----*- C++ -*-===//
//
// An instruction with its results, properties and operands spans several cache
// lines. A walk over a function that has outgrown the cache would wait for each
// of them in turn.
//
//===----------------------------------------------------------------------===//

#ifndef PTXOPT_SUPPORT_PREFETCH_H
#define PTXOPT_SUPPORT_PREFETCH_H

#include "PtxOpt/Support/MLIR.h"
#include "mlir/IR/Operation.h"

namespace ptxopt {

/// `op` is not read, so it may be null or the end of a block.
inline void prefetch(const void *op) {
  constexpr int lineBytes = 64, resultBytes = 16, typicalBytes = 320;
  for (int at = -resultBytes; at < typicalBytes; at += lineBytes)
    __builtin_prefetch(reinterpret_cast<const void *>(uintptr_t(op) + at));
}

/// The ops of `block` as `InstT`, each fetched while the one before is worked
/// on.
template <typename InstT>
auto getPrefetched(Block &block) {
  return llvm::map_range(block, [](Operation &op) {
    prefetch(std::next(op.getIterator()).getNodePtr());
    return InstT(&op);
  });
}

} // namespace ptxopt

#endif // PTXOPT_SUPPORT_PREFETCH_H

//===- Edges.h - Edits of the control-flow graph ----------------*- C++ -*-===//
//
// These serve both dialects, through `BranchOpInterface`.
//
//===----------------------------------------------------------------------===//

#ifndef PTXOPT_TRANSFORMS_UTILS_EDGES_H
#define PTXOPT_TRANSFORMS_UTILS_EDGES_H

#include "PtxOpt/Support/MLIR.h"
#include "mlir/IR/Builders.h"

namespace ptxopt {

/// Creates the dialect's unconditional branch.
using BranchBuilder =
    function_ref<void(OpBuilder &, Location, Block *, ValueRange)>;

/// What `edge` passes to the arguments of its block.
MutableOperandRange getForwardedOperands(BlockOperand &edge);

/// The operands that edges pass to `argument`.
SmallVector<OpOperand *> getIncomingOperands(BlockArgument argument);

/// The block argument that `use` is passed to, or null.
BlockArgument getReceivingArgument(OpOperand &use);

/// Puts a new block on an edge and returns it. It passes the edge's arguments.
Block *splitEdge(Operation *terminator, unsigned successor,
                 BranchBuilder createBranch);

/// Afterwards a block that has several successors passes no arguments, and each
/// of its successors has no other predecessor.
void splitCriticalEdges(Region &region, BranchBuilder createBranch);

/// Returns whether there were any.
bool removeUnreachableBlocks(Region &region);

} // namespace ptxopt

#endif // PTXOPT_TRANSFORMS_UTILS_EDGES_H

//===- Loops.h - What the loop passes share ---------------------*- C++ -*-===//

#ifndef PTXOPT_TRANSFORMS_PTX_LOOPS_H
#define PTXOPT_TRANSFORMS_PTX_LOOPS_H

#include "PtxOpt/Analysis/ControlFlow.h"
#include "PtxOpt/Dialect/PTX/Inst.h"

namespace ptxopt::ptx {

/// A loop with one edge in, one edge back, and one edge out that leaves from
/// the same block as that.
struct SimpleLoop {
  /// In reverse post-order: the header is first and the latch last.
  ArrayRef<Block *> blocks;
  BlockOperand *entry, *backEdge, *exit;

  static std::optional<SimpleLoop> match(const ControlFlow &flow,
                                         const Loop &loop);

  Block *getHeader() const { return blocks.front(); }
  Inst getLatchBranch() const { return Inst(backEdge->getOwner()); }
};

/// Whether `value` is computed in `loop`. Blocks newer than `flow` are outside.
bool isDefinedIn(Value value, const ControlFlow &flow, const Loop &loop);

/// The only edge into a reducible loop, or null.
BlockOperand *getEntryEdge(const ControlFlow &flow, const Loop &loop);

/// A jump that runs exactly when `edge` is taken, and passes what it passed.
/// The edge is split if need be.
Inst getJumpOn(BlockOperand &edge);

SmallVector<Value, 4> getPassedValues(BlockOperand &edge);

/// An empty block with the arguments of `model`. `builder` is left in it.
Block *createBlockLike(OpBuilder &builder, Block *model, Block *before);

} // namespace ptxopt::ptx

#endif // PTXOPT_TRANSFORMS_PTX_LOOPS_H

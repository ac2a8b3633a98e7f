//===- Branches.h - Edits that the control-flow passes share ----*- C++ -*-===//

#ifndef PTXOPT_TRANSFORMS_SASS_UTILS_BRANCHES_H
#define PTXOPT_TRANSFORMS_SASS_UTILS_BRANCHES_H

#include "PtxOpt/Dialect/SASS/Builder.h"
#include "PtxOpt/Dialect/SASS/SASSOps.h"

namespace ptxopt::sass {

inline bool isJump(Inst inst) {
  return inst.is(Opcode::BRA) && !inst.isGuarded();
}

/// Whether `inst` is a two-way branch that each lane takes by its guard alone.
bool isPlainBranch(Inst inst);

/// Swaps the successors of a plain branch and negates its guard.
void invertBranch(InstSpec &branch);

/// Puts `spec` in the place of `terminator`.
void replaceTerminator(Inst terminator, const InstSpec &spec);

/// Ends the block before `op` with a jump to a new one that starts with it.
Block *splitBefore(Operation *op);

/// Whether `inst` has an encoding with `guard` in the place of its own.
bool takesGuard(Inst inst, const Source &guard);

/// If `block` jumps to a block that nothing else enters, makes the two one and
/// returns it; else null. Takes time in the size of `block` only, so a chain is
/// best merged from its end.
Block *mergeWithSuccessor(Block *block);

/// The immediate or constant that an unguarded `mov` puts in `value`, if any.
Source getMovedConstant(Value value);

bool hasCall(Block &block);

/// Hands out the ids that no label of a function has.
class LabelSupply {
public:
  explicit LabelSupply(FuncOp function);
  Operand take() { return Operand::label(next++); }

private:
  uint32_t next = 0;
};

/// A builder that inserts before `op`, with its location.
inline Builder getBuilderBefore(Operation *op) {
  Builder builder(op->getContext());
  builder.setInsertionPoint(op);
  builder.setLocation(op->getLoc());
  return builder;
}

} // namespace ptxopt::sass

#endif // PTXOPT_TRANSFORMS_SASS_UTILS_BRANCHES_H

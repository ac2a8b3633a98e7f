//===- Views.h - A class for each sass instruction --------------*- C++ -*-===//
//
// `LdgOp`, `ImadWideOp` and the rest are views of `Inst`, made from its
// records. Each has a getter for each slot, such as `getData()`, a setter for
// each source, and, but for terminators, a `create` that takes the modifiers
// and the sources. They serve `dyn_cast`, `walk` and `OpRewritePattern`.
//
//===----------------------------------------------------------------------===//

#ifndef PTXOPT_DIALECT_SASS_VIEWS_H
#define PTXOPT_DIALECT_SASS_VIEWS_H

#include "PtxOpt/Dialect/SASS/Fold.h"

namespace ptxopt::sass {
#include "PtxOpt/Dialect/SASS/Views.h.inc"

/// The instruction that defines `value`, if there is one and it is a `View`.
template <typename View>
View getDefiningInst(Value value) {
  return value ? value.getDefiningOp<View>() : View();
}

/// As `getProducer` with an opcode.
template <typename View>
View getProducer(const Source &source) {
  auto op = getDefiningInst<View>(source.getPlainValue());
  return op && getProducer(source, op.getOpcode()) ? op : View();
}

} // namespace ptxopt::sass

#endif // PTXOPT_DIALECT_SASS_VIEWS_H

//===- Views.h - A class for each ptx instruction ---------------*- C++ -*-===//
//
// `AddOp`, `LdOp` and the rest are views of `Inst`, made from its records. Each
// has a getter for each slot, such as `getA()`, and most have a `create` that
// takes the modifiers and the sources. They serve `dyn_cast`, `walk` and
// `OpRewritePattern`.
//
//===----------------------------------------------------------------------===//

#ifndef PTXOPT_DIALECT_PTX_VIEWS_H
#define PTXOPT_DIALECT_PTX_VIEWS_H

#include "PtxOpt/Dialect/PTX/Inst.h"

namespace ptxopt::ptx {
#include "PtxOpt/Dialect/PTX/Views.h.inc"

/// The instruction that defines `value`, if there is one and it is a `View`.
template <typename View>
View getDefiningInst(Value value) {
  return value ? value.getDefiningOp<View>() : View();
}

} // namespace ptxopt::ptx

#endif // PTXOPT_DIALECT_PTX_VIEWS_H

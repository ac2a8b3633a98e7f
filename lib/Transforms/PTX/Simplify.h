//===- Simplify.h - Simplifications that passes share -----------*- C++ -*-===//

#ifndef PTXOPT_TRANSFORMS_PTX_SIMPLIFY_H
#define PTXOPT_TRANSFORMS_PTX_SIMPLIFY_H

#include "IntegerBuilder.h"
#include "PtxOpt/Analysis/PTX/ValueFacts.h"

namespace ptxopt::ptx {

/// All of `ptx-simplify`. Other passes call it when they have changed
/// something.
void simplifyFunction(FuncOp function);

/// All of `ptx-fold-addresses`.
void foldAddresses(FuncOp function);

/// Skips empty blocks and joins straight runs of blocks.
void simplifyBranches(Region &body);

/// An i32 as an f32 or an i64 as an f64, if it is a constant.
std::optional<APFloat> getFloatConstant(Value value);

// Each of these gives a simpler equivalent of the only result of `inst`, which
// it creates before `inst`, or null.
Value simplifyInteger(Inst inst, const ValueFacts &facts);
Value narrowInteger(Inst inst, const ValueFacts &facts);
Value divideByConstant(Inst inst, const ValueFacts &facts);
Value foldFloat(Inst inst);
Value simplifyFloatTest(Inst inst);

} // namespace ptxopt::ptx

#endif // PTXOPT_TRANSFORMS_PTX_SIMPLIFY_H

//===- Remarks.h - What a pass did, or why it did not -----------*- C++ -*-===//

#ifndef PTXOPT_TRANSFORMS_PTX_REMARKS_H
#define PTXOPT_TRANSFORMS_PTX_REMARKS_H

#include "PtxOpt/Dialect/PTX/PTXOps.h"
#include "mlir/IR/Remarks.h"

namespace ptxopt::ptx {

inline remark::RemarkOpts getRemarkOptions(Operation *op, StringRef pass) {
  auto function = isa<FuncOp>(op) ? FuncOp(op) : op->getParentOfType<FuncOp>();
  return remark::RemarkOpts::name(pass).category(pass).function(
      function.getSymName());
}
inline auto remarkPassed(Operation *op, StringRef pass) {
  return remark::passed(op->getLoc(), getRemarkOptions(op, pass));
}
inline auto remarkMissed(Operation *op, StringRef pass) {
  return remark::missed(op->getLoc(), getRemarkOptions(op, pass));
}

} // namespace ptxopt::ptx

#endif // PTXOPT_TRANSFORMS_PTX_REMARKS_H

//===- Remarks.h - What a register pass did, or why not ---------*- C++ -*-===//

#ifndef PTXOPT_LIB_TRANSFORMS_SASS_REGISTERS_REMARKS_H
#define PTXOPT_LIB_TRANSFORMS_SASS_REGISTERS_REMARKS_H

#include "PtxOpt/Dialect/SASS/SASSOps.h"
#include "mlir/IR/Remarks.h"
#include "mlir/Pass/Pass.h"

namespace ptxopt::sass {

inline remark::RemarkOpts getRemarkOptions(StringRef name, const Pass &pass,
                                           FuncOp function) {
  return remark::RemarkOpts::name(name)
      .category(pass.getArgument())
      .function(function.getName());
}

} // namespace ptxopt::sass

#endif // PTXOPT_LIB_TRANSFORMS_SASS_REGISTERS_REMARKS_H

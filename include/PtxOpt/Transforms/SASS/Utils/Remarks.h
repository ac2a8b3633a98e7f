//===- Remarks.h - What a register pass did, or why not ---------*- C++ -*-===//

#ifndef PTXOPT_TRANSFORMS_SASS_UTILS_REMARKS_H
#define PTXOPT_TRANSFORMS_SASS_UTILS_REMARKS_H

#include "PtxOpt/Dialect/SASS/SASSOps.h"
#include "mlir/IR/Remarks.h"

namespace ptxopt::sass {

inline remark::RemarkOpts getRemarkOptions(StringRef name, StringRef pass,
                                           FuncOp function) {
  return remark::RemarkOpts::name(name).category(pass).function(
      function.getName());
}

} // namespace ptxopt::sass

#endif // PTXOPT_TRANSFORMS_SASS_UTILS_REMARKS_H

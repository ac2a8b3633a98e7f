//===- SourceLocation.h - The source line behind a line of PTX --*- C++ -*-===//
//
// The importer fuses the place of an instruction in the PTX with that of its
// source, as metadata. For inlined code the source is a call site, whose callee
// carries the function's name.
//
//===----------------------------------------------------------------------===//

#ifndef PTXOPT_SUPPORT_SOURCELOCATION_H
#define PTXOPT_SUPPORT_SOURCELOCATION_H

#include "PtxOpt/Support/MLIR.h"
#include "mlir/IR/Location.h"

namespace ptxopt {

/// Null if no source is known.
inline mlir::LocationAttr findSourceLocation(Location location) {
  mlir::LocationAttr source;
  location->walk([&](Location part) {
    if (auto fused = dyn_cast<FusedLoc>(part))
      source = dyn_cast_if_present<mlir::LocationAttr>(fused.getMetadata());
    return source ? WalkResult::interrupt() : WalkResult::advance();
  });
  return source;
}

/// The line itself, without its callers.
inline FileLineColLoc getSourceLine(mlir::LocationAttr source) {
  return source ? source.findInstanceOf<FileLineColLoc>() : FileLineColLoc();
}

} // namespace ptxopt

#endif // PTXOPT_SUPPORT_SOURCELOCATION_H

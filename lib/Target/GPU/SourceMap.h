//===- SourceMap.h - Carries MLIR's locations through LLVM ------*- C++ -*-===//
//
// LLVM keeps only a file, a line and a column. So each location gets a number,
// which travels as a line of an imaginary file and is looked up again after the
// PTX is imported. Names, call stacks and odd file names all survive that way.
//
//===----------------------------------------------------------------------===//

#ifndef LIB_TARGET_GPU_SOURCEMAP_H
#define LIB_TARGET_GPU_SOURCEMAP_H

#include "PtxOpt/Support/MLIR.h"
#include "mlir/IR/Diagnostics.h"

namespace ptxopt {

/// While it exists, it also moves this thread's diagnostics to their sources.
class SourceMap {
public:
  /// The name under which to import the PTX.
  static constexpr StringLiteral ptxFile = "<ptx>";

  /// Replaces the locations within `module` by their numbers.
  explicit SourceMap(Operation *module);

  /// Reads the `.loc` directives. `ptx` must outlive the map.
  void setPTX(StringRef ptx);
  /// Replaces the locations within `imported`, which are lines of the PTX.
  void restore(Operation *imported) const;

private:
  /// The source of a location in the PTX or of a number, and null for others.
  LocationAttr lookUp(Location location) const;
  LogicalResult relocate(Diagnostic &diagnostic) const;

  struct Line {
    StringRef text;
    unsigned number;
  };
  /// By number. LLVM gives 0 to code of no single origin.
  SmallVector<Location> sources;
  SmallVector<Line> lines;
  ScopedDiagnosticHandler handler;
};

} // namespace ptxopt

#endif // LIB_TARGET_GPU_SOURCEMAP_H

//===- Import.h - From PTX text to the ptx dialect --------------*- C++ -*-===//

#ifndef PTXOPT_TARGET_PTX_IMPORT_H
#define PTXOPT_TARGET_PTX_IMPORT_H

#include "PtxOpt/Support/MLIR.h"
#include "mlir/IR/BuiltinOps.h"
#include "mlir/IR/OwningOpRef.h"

namespace ptxopt::ptx {

/// The newest version of PTX that is understood, times ten.
inline constexpr unsigned newestVersion = 95;

struct ImportOptions {
  /// Whether sm_90a is the target. If unset, the file's `.target` decides.
  std::optional<bool> isArchSpecific;
  /// Whether `.loc` directives become part of the locations.
  bool sourceLocations = true;
  /// Whether the code may be linked with that of ptxas.
  bool isRelocatable = false;
  /// Is told how many bodies there are, in time to give the context threads.
  std::function<void(size_t)> beforeBodies = nullptr;
};

/// Reports the first error, if there is one, and then returns null.
OwningOpRef<ModuleOp> importPTX(StringRef text, StringRef fileName,
                                MLIRContext *context,
                                const ImportOptions &options = {});

} // namespace ptxopt::ptx

#endif // PTXOPT_TARGET_PTX_IMPORT_H

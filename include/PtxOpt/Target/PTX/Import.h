//===- Import.h - From PTX text to the ptx dialect --------------*- C++ -*-===//

#ifndef PTXOPT_TARGET_PTX_IMPORT_H
#define PTXOPT_TARGET_PTX_IMPORT_H

#include "PtxOpt/Support/MLIR.h"
#include "PtxOpt/Support/TargetInfo.h"
#include "mlir/IR/BuiltinOps.h"
#include "mlir/IR/OwningOpRef.h"

namespace ptxopt::ptx {

/// The newest version of PTX that is understood, times ten.
inline constexpr unsigned newestVersion = 95;

struct ImportOptions {
  /// If null it is the default target, with the features that the file's
  /// `.target` asks for.
  const TargetInfo *target = nullptr;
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

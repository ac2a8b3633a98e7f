//===- Collector.h - Gathers a report while the passes run ------*- C++ -*-===//

#ifndef PTXOPT_REPORT_COLLECTOR_H
#define PTXOPT_REPORT_COLLECTOR_H

#include "PtxOpt/Report/Report.h"
#include "PtxOpt/Target/Cubin/Emit.h"
#include "PtxOpt/Target/PTX/Fingerprint.h"

namespace mlir {
class PassManager;
} // namespace mlir

namespace ptxopt::report {

/// It only looks on, so the code is the same without it.
class Collector {
public:
  /// `module` has just been imported from `text`, with its source locations. If
  /// `text` is not PTX, the module is printed to stand for the PTX, and its
  /// locations gain their lines in that.
  Collector(ModuleOp module, StringRef text, StringRef fileName, bool isPTX);

  /// `manager` has no passes yet.
  void instrument(PassManager &manager);

  /// `cubin` was emitted from `module` with `options`. Overwrites the module's
  /// locations.
  Report finish(ModuleOp module, const cubin::Cubin &cubin,
                const cubin::EmitOptions &options,
                const ptx::Fingerprints &fingerprints, Format format);

private:
  class Probe;

  /// Adds what is on the stack of `function`, and what it computes again.
  void addFunction(StringRef function, Kernel &kernel);
  void addCallees(const cubin::Cubin &cubin, const cubin::Function &function,
                  Kernel &kernel);

  Report report;
  DecisionTable decisions;
  /// By the function's name.
  llvm::StringMap<Pressure> pressures;
  llvm::StringMap<Recomputation> recomputations;
};

} // namespace ptxopt::report

#endif // PTXOPT_REPORT_COLLECTOR_H

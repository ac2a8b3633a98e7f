//===- Collector.h - Gathers a report while the passes run ------*- C++ -*-===//

#ifndef PTXOPT_REPORT_COLLECTOR_H
#define PTXOPT_REPORT_COLLECTOR_H

#include "PtxOpt/Report/Report.h"
#include "PtxOpt/Target/Cubin/Emit.h"
#include "PtxOpt/Target/PTX/Fingerprint.h"
#include "mlir/IR/Remarks.h"

namespace mlir {
class PassManager;
} // namespace mlir

namespace ptxopt::report {

/// It only looks on, so the code is the same without it. The passes must run on
/// one thread.
class Collector {
public:
  /// `module` has just been imported from `text`, with its source locations.
  Collector(ModuleOp module, StringRef text, StringRef fileName);

  /// For the context's remark engine.
  std::unique_ptr<remark::detail::MLIRRemarkStreamerBase> createStreamer();
  void instrument(PassManager &manager);

  /// `cubin` was emitted from `module` with `options`. Overwrites the module's
  /// locations.
  Report finish(ModuleOp module, const cubin::Cubin &cubin,
                const cubin::EmitOptions &options,
                const ptx::Fingerprints &fingerprints, Format format);

private:
  void observe(const remark::detail::Remark &remark);
  void addCallees(const cubin::Cubin &cubin, const cubin::Function &function,
                  Kernel &kernel);

  Report report;
  /// By name. Device functions have one too, to pass on to their callers.
  llvm::StringMap<Kernel> functions;
};

} // namespace ptxopt::report

#endif // PTXOPT_REPORT_COLLECTOR_H

//===- Extensions.h - A front end's passes, as text -------------*- C++ -*-===//

#ifndef PTXOPT_PIPELINE_EXTENSIONS_H
#define PTXOPT_PIPELINE_EXTENSIONS_H

#include "PtxOpt/Support/MLIR.h"
#include "mlir/Pass/PassOptions.h"

namespace ptxopt {
enum class ExtensionPoint : uint8_t;

/// For each `ExtensionPoint`, a pipeline on modules in MLIR's syntax. It serves
/// as `PipelineOptions::extend`.
struct Extensions {
  std::string ptx, sass, allocated;

  bool empty() const {
    return ptx.empty() && sass.empty() && allocated.empty();
  }
  LogicalResult operator()(ExtensionPoint point, OpPassManager &manager,
                           std::string &error) const;
};

/// The base of the flags of a pipeline that can be extended.
template <typename Flags>
struct ExtensionFlags : PassPipelineOptions<Flags> {
  using Passes = mlir::detail::PassOptions::Option<std::string>;
  Passes ptxPasses{*this, "ptx-passes",
                   llvm::cl::desc("Passes for optimized ptx")};
  Passes sassPasses{*this, "sass-passes",
                    llvm::cl::desc("Passes for selected sass")};
  Passes allocatedPasses{*this, "allocated-passes",
                         llvm::cl::desc("Passes for allocated sass")};
};

} // namespace ptxopt

#endif // PTXOPT_PIPELINE_EXTENSIONS_H

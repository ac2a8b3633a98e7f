//===- PrintStatistics.cpp - What the passes have counted -----------------===//

#include "PtxOpt/Transforms/Options/Passes.h"
#include "llvm/ADT/Statistic.h"

namespace ptxopt::ptx {
#define GEN_PASS_DEF_PRINTSTATISTICS
#include "PtxOpt/Transforms/Options/Passes.h.inc"
} // namespace ptxopt::ptx

using namespace ptxopt;

namespace {
struct PrintStatisticsPass
    : ptx::impl::PrintStatisticsBase<PrintStatisticsPass> {
  /// Every pass is initialized before the first one runs.
  LogicalResult initialize(MLIRContext *) override {
    llvm::EnableStatistics(/*DoPrintOnExit=*/false);
    return success();
  }

  void runOnOperation() override {
    llvm::PrintStatistics(llvm::errs());
    markAllAnalysesPreserved();
  }
};
} // namespace

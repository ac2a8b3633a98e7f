//===- LimitCallees.cpp - Give callees their callers' register limit ------===//
//
// A kernel declares the most registers that any function it may call uses, so
// each device function gets the lowest limit of the kernels that make calls.
//
//===----------------------------------------------------------------------===//

#include "PtxOpt/Analysis/LaunchLimits.h"
#include "mlir/Pass/Pass.h"

namespace ptxopt::sass {
#define GEN_PASS_DEF_LIMITCALLEES
#include "PtxOpt/Transforms/SASS/Registers/Passes.h.inc"
} // namespace ptxopt::sass

using namespace ptxopt;
using namespace ptxopt::sass;
using SM = Multiprocessor;

namespace {
struct LimitCalleesPass : sass::impl::LimitCalleesBase<LimitCalleesPass> {
  void runOnOperation() override {
    auto functions = getOperation().getOps<FuncOp>();
    auto isCallee = [](FuncOp function) {
      return !function.getKernel() && !function.isExternal();
    };
    if (llvm::none_of(functions, isCallee))
      return;
    unsigned limit = SM::maxRegisters;
    for (FuncOp function : functions)
      if (LaunchLimits launch(function); function.getKernel() && launch.calls)
        limit = std::min(limit, launch.maxRegisters);
    for (FuncOp function : llvm::make_filter_range(functions, isCallee))
      if (limit < function.getMaxnreg().value_or(SM::maxRegisters))
        function.setMaxnreg(limit);
  }
};
} // namespace

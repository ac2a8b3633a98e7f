//===- LimitCallees.cpp - Give callees their callers' register limit ------===//
//
// A kernel declares the most registers that any function it may call uses, so
// each device function gets the lowest limit of the kernels that make calls.
// After a `setmaxnreg`, that is the count where the call is made.
//
//===----------------------------------------------------------------------===//

#include "PtxOpt/Analysis/LaunchLimits.h"
#include "RegisterLimits.h"
#include "mlir/Pass/Pass.h"

namespace ptxopt::sass {
#define GEN_PASS_DEF_LIMITCALLEES
#include "PtxOpt/Transforms/SASS/Registers/Passes.h.inc"
} // namespace ptxopt::sass

using namespace ptxopt;
using namespace ptxopt::sass;
using SM = Multiprocessor;

static unsigned getLimitAtCalls(FuncOp kernel) {
  LaunchLimits launch(kernel);
  if (!launch.calls)
    return SM::maxRegisters;
  ControlFlow flow(kernel.getBody());
  RegisterLimits limits(kernel, Liveness(flow));
  unsigned limit = launch.maxRegisters;
  for (auto [index, block] : llvm::enumerate(flow.getBlocks()))
    if (limits.varies && llvm::any_of(getInsts(*block), [](Inst inst) {
          return inst.is(Opcode::INVOKE);
        }))
      limit = std::min(limit, limits.getEnd(index, RegisterFile::General) +
                                  SM::hiddenRegisters);
  return limit;
}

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
      if (function.getKernel())
        limit = std::min(limit, getLimitAtCalls(function));
    for (FuncOp function : llvm::make_filter_range(functions, isCallee))
      if (limit < function.getMaxnreg().value_or(SM::maxRegisters))
        function.setMaxnreg(limit);
  }
};
} // namespace

//===- PrintUniformity.cpp - Show what the uniformity analysis knows ------===//
//
// Gives the attribute `uniform` to each instruction whose results all are, and
// `converged` to the terminator of each block in which the warp is.
//
//===----------------------------------------------------------------------===//

#include "PtxOpt/Analysis/Uniformity.h"
#include "PtxOpt/Transforms/SASS/ControlFlow/Passes.h"

namespace ptxopt::sass {
#define GEN_PASS_DEF_PRINTUNIFORMITYPASS
#include "PtxOpt/Transforms/SASS/ControlFlow/Passes.h.inc"

namespace {
struct PrintUniformity : impl::PrintUniformityPassBase<PrintUniformity> {
  void runOnOperation() override {
    FuncOp function = getOperation();
    if (function.isExternal())
      return;
    ControlFlow flow(function.getBody());
    Uniformity uniformity(function, flow);
    auto unit = UnitAttr::get(&getContext());
    for (Block *block : flow.getBlocks()) {
      for (Operation &op : *block)
        if (op.getNumResults() && uniformity.isUniform(Source(op.getResults())))
          op.setAttr("uniform", unit);
      if (uniformity.isConverged(block))
        block->back().setDiscardableAttr("converged", unit);
    }
  }
};
} // namespace
} // namespace ptxopt::sass

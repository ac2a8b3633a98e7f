//===- RecreatePlugin.cpp - A pass that makes every instruction anew ------===//

#include "PtxOpt/Dialect/PTX/Inst.h"
#include "PtxOpt/Dialect/SASS/Inst.h"
#include "mlir/Pass/Pass.h"
#include "mlir/Tools/Plugins/PassPlugin.h"
#include "mlir/Transforms/WalkPatternRewriteDriver.h"

using namespace ptxopt;

namespace {
template <typename Inst>
struct RecreateInst : OpRewritePattern<Inst> {
  RecreateInst(MLIRContext *context, unsigned &count)
      : OpRewritePattern<Inst>(context), count(count) {}

  LogicalResult matchAndRewrite(Inst inst,
                                PatternRewriter &rewriter) const override {
    rewriter.replaceOp(inst,
                       Inst::create(rewriter, inst.getLoc(), inst.getSpec()));
    ++count;
    return success();
  }
  unsigned &count;
};

struct Recreate : PassWrapper<Recreate, OperationPass<ModuleOp>> {
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(Recreate)
  StringRef getArgument() const override { return "test-recreate"; }

  void runOnOperation() override {
    unsigned count = 0;
    RewritePatternSet patterns(&getContext());
    patterns.add<RecreateInst<ptx::Inst>, RecreateInst<sass::Inst>>(
        &getContext(), count);
    walkAndApplyPatterns(getOperation(), std::move(patterns));
    if (!count) {
      getOperation().emitError("no pattern fired");
      signalPassFailure();
    }
  }
};
} // namespace

extern "C" LLVM_ATTRIBUTE_VISIBILITY_DEFAULT PassPluginLibraryInfo
mlirGetPassPluginInfo() {
  return {MLIR_PLUGIN_API_VERSION, "Recreate", "1",
          [] { PassRegistration<Recreate>(); }};
}

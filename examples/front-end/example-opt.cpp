// A front end with two passes of its own: one writes a function in the ptx
// dialect, and one rewrites machine instructions.

#include "PtxOpt/Dialect/PTX/PTXOps.h"
#include "PtxOpt/Dialect/SASS/SASSOps.h"
#include "PtxOpt/InitAll.h"
#include "mlir/IR/BuiltinOps.h"
#include "mlir/Pass/Pass.h"
#include "mlir/Tools/mlir-opt/MlirOptMain.h"
#include "mlir/Transforms/Passes.h"
#include "mlir/Transforms/WalkPatternRewriteDriver.h"

using namespace mlir;
namespace ptx = ptxopt::ptx;
namespace sass = ptxopt::sass;

namespace {

/// Marks a global store as the first to be evicted from the cache.
struct StreamStore : RewritePattern {
  explicit StreamStore(MLIRContext *context)
      : RewritePattern("sass.stg", /*benefit=*/1, context) {}

  LogicalResult matchAndRewrite(Operation *op,
                                PatternRewriter &rewriter) const override {
    auto store = cast<sass::Inst>(op);
    if (store.get(sass::Field::Eviction) != sass::Mod::None)
      return rewriter.notifyMatchFailure(op, "it has a policy of its own");
    sass::InstSpec spec = store.getSpec();
    spec.instruction.set(sass::Field::Eviction, sass::Mod::EF);
    rewriter.replaceOp(op, sass::Inst::create(rewriter, op->getLoc(), spec));
    return success();
  }
};

struct StreamStores : PassWrapper<StreamStores, OperationPass<sass::FuncOp>> {
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(StreamStores)
  StringRef getArgument() const override { return "stream-stores"; }

  void runOnOperation() override {
    RewritePatternSet patterns(&getContext());
    patterns.add<StreamStore>(&getContext());
    walkAndApplyPatterns(getOperation(), std::move(patterns));
  }
};

/// Defines `@trailing_zeros(i32) -> i32` for the gpu.module that it runs on.
struct DefineBuiltins : PassWrapper<DefineBuiltins, OperationPass<>> {
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(DefineBuiltins)
  StringRef getArgument() const override { return "define-builtins"; }
  void getDependentDialects(DialectRegistry &registry) const override {
    registry.insert<ptx::PTXDialect>();
  }

  void runOnOperation() override {
    Location location = getOperation()->getLoc();
    ptx::InstBuilder b(location, &getContext());
    b.setInsertionPointToEnd(&getOperation()->getRegion(0).front());
    b.setInsertionPointToEnd(ModuleOp::create(b).getBody());

    Type i32 = b.getI32Type();
    auto function = ptx::FuncOp::create(b, location, "trailing_zeros",
                                        b.getFunctionType(i32, i32));
    Value x =
        b.createBlock(&function.getBody(), {}, i32, location)->getArgument(0);
    Value reversed = b.value(ptx::Opcode::Brev, {ptx::Mod::B32}, {x});
    Value count = b.value(ptx::Opcode::Clz, {ptx::Mod::B32}, {reversed});
    b.inst({ptx::Opcode::Ret, {}, {count}});
  }
};

} // namespace

int main(int argc, char **argv) {
  DialectRegistry registry;
  ptxopt::registerAllDialects(registry);
  ptxopt::registerAllPasses();
  registerPrintIRPass();
  PassRegistration<DefineBuiltins>();
  PassRegistration<StreamStores>();
  return asMainReturnCode(MlirOptMain(argc, argv, "A front end\n", registry));
}

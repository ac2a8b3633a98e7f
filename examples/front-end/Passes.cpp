// A pass plugin. Its passes write a function in the ptx dialect, rewrite
// machine instructions, and report the register pressure.

#include "PtxOpt/Analysis/Liveness.h"
#include "PtxOpt/Dialect/PTX/PTXOps.h"
#include "PtxOpt/Dialect/PTX/Views.h"
#include "PtxOpt/Dialect/SASS/SASSOps.h"
#include "PtxOpt/Dialect/SASS/Views.h"
#include "mlir/Pass/Pass.h"
#include "mlir/Tools/Plugins/PassPlugin.h"
#include "mlir/Transforms/WalkPatternRewriteDriver.h"

using namespace mlir;
namespace ptx = ptxopt::ptx;
namespace sass = ptxopt::sass;

namespace {

/// Marks a global store as the first to be evicted from the cache.
struct StreamStore : OpRewritePattern<sass::StgOp> {
  using Base::Base;

  LogicalResult matchAndRewrite(sass::StgOp store,
                                PatternRewriter &rewriter) const override {
    if (store.get(sass::Field::Eviction) != sass::Mod::None)
      return rewriter.notifyMatchFailure(store, "it has a policy of its own");
    sass::InstSpec spec = store.getSpec();
    spec.instruction.set(sass::Field::Eviction, sass::Mod::EF);
    rewriter.replaceOp(store,
                       sass::Inst::create(rewriter, store.getLoc(), spec));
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

struct ReportPressure
    : PassWrapper<ReportPressure, OperationPass<sass::FuncOp>> {
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(ReportPressure)
  StringRef getArgument() const override { return "report-pressure"; }

  void runOnOperation() override {
    if (!getOperation().isExternal())
      emitRemark(getOperation().getLoc(), "most live registers: ")
          << getAnalysis<sass::Liveness>()
                 .getMaxDemand()[sass::RegisterFile::General];
    markAllAnalysesPreserved();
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
    Value reversed =
        ptx::BrevOp::create(b, location, {ptx::Mod::B32}, x).getD();
    Value count =
        ptx::ClzOp::create(b, location, {ptx::Mod::B32}, reversed).getD();
    b.inst({ptx::Opcode::Ret, {}, {count}});
  }
};

} // namespace

extern "C" PassPluginLibraryInfo mlirGetPassPluginInfo() {
  return {MLIR_PLUGIN_API_VERSION, "Example", "1", [] {
            PassRegistration<DefineBuiltins>();
            PassRegistration<ReportPressure>();
            PassRegistration<StreamStores>();
          }};
}

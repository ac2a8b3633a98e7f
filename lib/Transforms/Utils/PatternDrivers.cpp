//===- PatternDrivers.cpp - Two ways to apply our patterns ----------------===//

#include "PtxOpt/Transforms/Utils/PatternDrivers.h"
#include "mlir/Rewrite/PatternApplicator.h"
#include "mlir/Transforms/GreedyPatternRewriteDriver.h"

using namespace ptxopt;

namespace {
struct ErasedOps : RewriterBase::Listener {
  void notifyOperationErased(Operation *op) override { ops.insert(op); }

  DenseSet<Operation *> ops;
};
} // namespace

bool ptxopt::applyPatternsInOrder(RewritePatternSet patterns,
                                  ArrayRef<Operation *> roots) {
  ErasedOps erased;
  PatternRewriter rewriter(patterns.getContext());
  rewriter.setListener(&erased);
  FrozenRewritePatternSet frozen(std::move(patterns));
  PatternApplicator applicator(frozen);
  applicator.applyDefaultCostModel();
  bool changed = false;
  for (Operation *root : roots)
    if (!erased.ops.contains(root))
      changed |= succeeded(applicator.matchAndRewrite(root, rewriter));
  return changed;
}

LogicalResult ptxopt::applyPatternsToFixpoint(RewritePatternSet patterns,
                                              Operation *function) {
  return applyPatternsGreedily(
      function, std::move(patterns),
      GreedyRewriteConfig()
          .setRegionSimplificationLevel(GreedySimplifyRegionLevel::Disabled)
          .setMaxIterations(GreedyRewriteConfig::kNoLimit));
}

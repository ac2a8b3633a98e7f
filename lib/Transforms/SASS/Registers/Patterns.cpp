//===- Patterns.cpp - The driver of the register patterns -----------------===//

#include "PtxOpt/Transforms/SASS/Registers/Patterns.h"
#include "mlir/Rewrite/PatternApplicator.h"

using namespace ptxopt;

void sass::applyPatternsTo(RewritePatternSet patterns, ArrayRef<Inst> roots) {
  PatternRewriter rewriter(patterns.getContext());
  FrozenRewritePatternSet frozen(std::move(patterns));
  PatternApplicator applicator(frozen);
  applicator.applyDefaultCostModel();
  for (Inst root : roots)
    (void)applicator.matchAndRewrite(root, rewriter);
}

//===- LowerVectors.cpp - Breaks up large vector ops ----------------------===//
//
// Needs transfers of at most one dimension, and leaves the vector ops that map
// to LLVM's. `convert-vector-to-llvm` would do too, but it cannot convert
// memrefs in the gpu dialect's address spaces. Only vector ops are visited.
//
//===----------------------------------------------------------------------===//

#include "PtxOpt/Target/GPU/Passes.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/UB/IR/UBOps.h"
#include "mlir/Dialect/Vector/Transforms/LoweringPatterns.h"
#include "mlir/Dialect/Vector/Transforms/VectorRewritePatterns.h"
#include "mlir/Transforms/GreedyPatternRewriteDriver.h"

namespace ptxopt {
#define GEN_PASS_DEF_LOWERVECTORS
#include "PtxOpt/Target/GPU/Passes.h.inc"
} // namespace ptxopt

using namespace ptxopt;
using namespace mlir::vector;

namespace {
struct LowerVectors : ptxopt::impl::LowerVectorsBase<LowerVectors> {
  void runOnOperation() override;
};
} // namespace

void LowerVectors::runOnOperation() {
  RewritePatternSet patterns(&getContext());
  populateVectorBitCastLoweringPatterns(patterns);
  populateVectorBroadcastLoweringPatterns(patterns);
  populateVectorContractLoweringPatterns(patterns,
                                         VectorContractLowering::OuterProduct);
  populateVectorFromElementsUnrollPatterns(patterns);
  populateVectorGatherLoweringPatterns(patterns);
  populateVectorInsertExtractStridedSliceTransforms(patterns);
  populateVectorInterleaveLoweringPatterns(patterns);
  populateVectorMaskMaterializationPatterns(patterns,
                                            /*force32BitVectorIndices=*/false);
  populateVectorMaskOpLoweringPatterns(patterns);
  populateVectorMultiReductionLoweringPatterns(
      patterns, VectorMultiReductionLowering::InnerParallel);
  populateVectorRankReducingFMAPattern(patterns);
  populateVectorScanLoweringPatterns(patterns);
  populateVectorShapeCastLoweringPatterns(patterns);
  populateVectorStepLoweringPatterns(patterns);
  populateVectorToElementsUnrollPatterns(patterns);
  populateVectorTransferLoweringPatterns(patterns, /*maxTransferRank=*/1);
  populateVectorTransposeLoweringPatterns(patterns,
                                          VectorTransposeLowering::EltWise);

  SmallVector<Operation *> ops;
  getOperation()->walk([&](Operation *op) {
    if (isa_and_present<VectorDialect>(op->getDialect()))
      ops.push_back(op);
  });
  // What is left over is reported when it is translated to LLVM IR.
  (void)applyOpPatternsGreedily(
      ops, std::move(patterns),
      GreedyRewriteConfig().setStrictness(
          GreedyRewriteStrictness::ExistingAndNewOps));
}

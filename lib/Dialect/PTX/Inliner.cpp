//===- Inliner.cpp - The ptx dialect for upstream's inliner ---------------===//

#include "PtxOpt/Dialect/PTX/Inliner.h"
#include "PtxOpt/Dialect/PTX/PTXOps.h"
#include "PtxOpt/Dialect/PTX/Views.h"
#include "mlir/Transforms/InliningUtils.h"

using namespace ptxopt;
using namespace ptxopt::ptx;

static bool usesFrame(Operation &op) {
  return isa<LocalOp, AllocaOp, StacksaveOp, StackrestoreOp>(op);
}

namespace {
struct Inliner : DialectInlinerInterface {
  using DialectInlinerInterface::DialectInlinerInterface;

  /// Frames are left to `ptx-inline`, which lets them overlap.
  bool isLegalToInline(Operation *call, Operation *callable,
                       bool) const override {
    auto callee = dyn_cast<FuncOp>(callable);
    return callee && !callee.getVariadic() && !callee.getNounroll() &&
           callee.getLinkage() != "weak" &&
           llvm::none_of(callee.getOps(), usesFrame) &&
           // They would end up outside the entry block.
           std::none_of(call->getIterator(), call->getBlock()->end(),
                        llvm::IsaPred<LocalOp>);
  }
  bool isLegalToInline(Region *, Region *, bool, IRMapping &) const override {
    return true;
  }
  bool isLegalToInline(Operation *, Region *, bool,
                       IRMapping &) const override {
    return true;
  }

  bool allowSingleBlockOptimization(
      iterator_range<Region::iterator> blocks) const override {
    return isa<RetOp>(blocks.begin()->back());
  }
  void handleTerminator(Operation *op, ValueRange results) const override {
    for (auto [result, value] : llvm::zip(results, cast<RetOp>(op).getValues()))
      result.replaceAllUsesWith(value);
  }
  void handleTerminator(Operation *op, Block *continuation) const override {
    if (auto ret = dyn_cast<RetOp>(op)) {
      InstBuilder(ret).branch({continuation, ret.getValues()});
      ret.erase();
    }
  }
};
} // namespace

void ptx::registerInlinerExtension(DialectRegistry &registry) {
  registry.addExtension(+[](MLIRContext *, PTXDialect *dialect) {
    dialect->addInterfaces<Inliner>();
  });
}

//===- InferDynamicShared.cpp - Tells kernels of their launches -----------===//
//
// Needs outlined kernels and folded constants, and changes only attributes of
// kernels. Slots in shared memory are sized for one number of dynamic bytes, so
// a kernel learns that number only if all its launches agree. Takes linear
// time.
//
//===----------------------------------------------------------------------===//

#include "Compile.h"
#include "PtxOpt/Support/Setting.h"
#include "PtxOpt/Target/GPU/Passes.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/IR/Matchers.h"
#include "llvm/ADT/MapVector.h"

namespace ptxopt {
#define GEN_PASS_DEF_INFERDYNAMICSHARED
#include "PtxOpt/Target/GPU/Passes.h.inc"
} // namespace ptxopt

using namespace ptxopt;

static std::optional<int32_t> getDynamicBytes(gpu::LaunchFuncOp launch) {
  Value size = launch.getDynamicSharedMemorySize();
  APInt bytes(32, 0);
  if (size && !matchPattern(size, m_ConstantInt(&bytes)))
    return std::nullopt;
  if (!setting::dynamicShared.allows(bytes.getSExtValue()))
    return std::nullopt;
  return bytes.getSExtValue();
}

namespace {
struct InferDynamicShared
    : ptxopt::impl::InferDynamicSharedBase<InferDynamicShared> {
  void runOnOperation() override {
    SymbolTableCollection symbols;
    llvm::MapVector<Operation *, std::optional<int32_t>> kernels;
    getOperation()->walk([&](gpu::LaunchFuncOp launch) {
      // What is already a gpu.binary has no kernel to find.
      Operation *kernel =
          symbols.lookupNearestSymbolFrom(launch, launch.getKernel());
      std::optional<int32_t> bytes = getDynamicBytes(launch);
      if (kernel && kernels.try_emplace(kernel, bytes).first->second != bytes)
        kernels[kernel].reset();
    });
    for (auto [kernel, bytes] : kernels)
      if (bytes)
        kernel->setDiscardableAttr(launchedSharedName,
                                   Builder(kernel).getI32IntegerAttr(*bytes));
      else
        kernel->removeDiscardableAttr(launchedSharedName);
  }
};
} // namespace

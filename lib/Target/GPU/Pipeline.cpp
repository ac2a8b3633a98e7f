//===- Pipeline.cpp - From the gpu dialect to a binary --------------------===//
//
// Upstream's passes in the order of its NVVM pipeline, so that a front end that
// moves from there gets the same PTX. Only those named `ptxopt-` are ours.
//
//===----------------------------------------------------------------------===//

#include "PtxOpt/Pipeline/Extensions.h"
#include "PtxOpt/Target/GPU/Passes.h"
#include "PtxOpt/Target/GPU/Registration.h"
#include "mlir/Conversion/AffineToStandard/AffineToStandard.h"
#include "mlir/Conversion/ArithToLLVM/ArithToLLVM.h"
#include "mlir/Conversion/FuncToLLVM/ConvertFuncToLLVMPass.h"
#include "mlir/Conversion/GPUCommon/GPUCommonPass.h"
#include "mlir/Conversion/GPUToNVVM/GPUToNVVMPass.h"
#include "mlir/Conversion/IndexToLLVM/IndexToLLVM.h"
#include "mlir/Conversion/MathToLLVM/MathToLLVM.h"
#include "mlir/Conversion/NVGPUToNVVM/NVGPUToNVVM.h"
#include "mlir/Conversion/NVVMToLLVM/NVVMToLLVM.h"
#include "mlir/Conversion/ReconcileUnrealizedCasts/ReconcileUnrealizedCasts.h"
#include "mlir/Conversion/SCFToControlFlow/SCFToControlFlow.h"
#include "mlir/Conversion/VectorToSCF/VectorToSCF.h"
#include "mlir/Dialect/GPU/Transforms/Passes.h"
#include "mlir/Dialect/MemRef/Transforms/Passes.h"
#include "mlir/Pass/PassManager.h"
#include "mlir/Transforms/Passes.h"

using namespace ptxopt;
namespace cl = llvm::cl;

static void addCleanup(OpPassManager &manager) {
  manager.addPass(createCanonicalizerPass());
  manager.addPass(createCSEPass());
}

/// What host and device code have in common.
static void lowerCommon(OpPassManager &manager,
                        const GPUPipelineOptions &options) {
  manager.addPass(createConvertNVGPUToNVVMPass());
  manager.addPass(createGpuKernelOutliningPass());
  manager.addPass(createConvertVectorToSCFPass());
  manager.addPass(createLowerVectors());
  manager.addPass(createSCFToControlFlowPass({options.allowPatternRollback}));
  manager.addPass(createConvertNVVMToLLVMPass());
  manager.addPass(createConvertFuncToLLVMPass());
  manager.addPass(memref::createExpandStridedMetadataPass());
  manager.addPass(createLowerAffinePass());
  manager.addPass(createArithToLLVMConversionPass());
  manager.addPass(createConvertIndexToLLVMPass({options.indexBitwidth}));
  addCleanup(manager);
}

static void lowerDevice(OpPassManager &manager,
                        const GPUPipelineOptions &options) {
  manager.addPass(createConvertGpuOpsToNVVMOps(
      {.indexBitwidth = options.indexBitwidth,
       .useBarePtrCallConv = options.kernelBarePointers,
       .allowPatternRollback = options.allowPatternRollback}));
  addCleanup(manager);
  manager.addPass(createReconcileUnrealizedCastsPass());
}

void ptxopt::buildGPUPipeline(OpPassManager &manager,
                              const GPUPipelineOptions &options) {
  lowerCommon(manager, options);
  manager.addPass(createAttachTarget(options.target));
  manager.addPass(createInferDynamicShared());
  lowerDevice(manager.nest<gpu::GPUModuleOp>(), options);
  manager.addPass(createGpuToLLVMConversionPass(
      {.hostBarePtrCallConv = options.hostBarePointers,
       .kernelBarePtrCallConv = options.kernelBarePointers}));
  manager.addPass(
      createGpuModuleToBinaryPass({.compilationTarget = options.format}));
  manager.addPass(createConvertMathToLLVMPass());
  addCleanup(manager);
  manager.addPass(createReconcileUnrealizedCastsPass());
}

namespace {
/// The names are those of `--gpu-lower-to-nvvm-pipeline`.
struct Flags : ExtensionFlags<Flags> {
  const GPUPipelineOptions defaults;
  Option<std::string> chip{*this, "cubin-chip", cl::desc("sm_90 or sm_90a"),
                           cl::init(defaults.target.chip)};
  Option<std::string> features{*this, "cubin-features",
                               cl::desc("The version of PTX"),
                               cl::init(defaults.target.features)};
  Option<std::string> format{*this, "cubin-format",
                             cl::desc("bin, or isa for PTX"),
                             cl::init(defaults.format)};
  Option<std::string> commandLine{*this, "ptxas-cmd-options",
                                  cl::desc("Options of ptxopt-as")};
  Option<unsigned> optLevel{*this, "opt-level", cl::desc("From 0 to 3"),
                            cl::init(defaults.target.optLevel)};
  Option<unsigned> indexBitwidth{*this, "index-bitwidth",
                                 cl::desc("The width of the index type"),
                                 cl::init(defaults.indexBitwidth)};
  Option<bool> kernelBarePointers{
      *this, "kernel-bare-ptr-calling-convention",
      cl::desc("Pass a memref to a kernel as one pointer")};
  Option<bool> hostBarePointers{
      *this, "host-bare-ptr-calling-convention",
      cl::desc("Pass a memref to a host function as one pointer")};
  Option<bool> allowPatternRollback{
      *this, "allow-pattern-rollback",
      cl::desc("Let dialect conversion undo patterns"),
      cl::init(defaults.allowPatternRollback)};

  GPUPipelineOptions get() const {
    return {.target = {.chip = chip,
                       .features = features,
                       .optLevel = optLevel,
                       .commandLine = commandLine,
                       .ptxPasses = ptxPasses,
                       .sassPasses = sassPasses,
                       .allocatedPasses = allocatedPasses},
            .format = format,
            .indexBitwidth = indexBitwidth,
            .kernelBarePointers = kernelBarePointers,
            .hostBarePointers = hostBarePointers,
            .allowPatternRollback = allowPatternRollback};
  }
};
} // namespace

void ptxopt::registerGPUPipeline() {
  registerGPUTargetPasses();
  PassPipelineRegistration<Flags>(
      "gpu-lower-to-ptxopt-pipeline",
      "Compile gpu, arith, scf, memref, vector, math and nvgpu to a gpu.binary "
      "with PtxOpt, and host code to the LLVM dialect",
      [](OpPassManager &manager, const Flags &flags) {
        buildGPUPipeline(manager, flags.get());
      });
}

//===- Registration.cpp - The pipeline as a flag of opt tools -------------===//

#include "PtxOpt/Pipeline/Extensions.h"
#include "PtxOpt/Pipeline/Pipeline.h"
#include "mlir/Pass/PassRegistry.h"

using namespace ptxopt;
namespace cl = llvm::cl;

namespace {
struct Flags : ExtensionFlags<Flags> {
  Option<unsigned> optLevel{*this, "opt-level", cl::desc("From 0 to 3"),
                            cl::init(3)};
  Option<bool> fmad{*this, "fmad", cl::desc("Fuse products and sums"),
                    cl::init(true)};
  Option<bool> relocatable{*this, "relocatable",
                           cl::desc("Make an object for nvlink")};
  Option<bool> checkAllocation{*this, "check-allocation",
                               cl::desc("Prove register allocation right")};
  ListOption<std::string> disable{*this, "disable",
                                  cl::desc("Optional passes to leave out")};

  PipelineOptions get() const {
    return {.optLevel = optLevel,
            .fmad = fmad,
            .relocatable = relocatable,
            .checkAllocation = checkAllocation,
            .disabledPasses = {disable.begin(), disable.end()},
            .extend = Extensions{ptxPasses, sassPasses, allocatedPasses}};
  }
};
} // namespace

static void registerAs(StringRef name, StringRef description, bool keepPTX) {
  registerPassPipeline(
      name, description,
      [keepPTX](OpPassManager &manager, StringRef text,
                function_ref<LogicalResult(const Twine &)> reportError) {
        Flags flags;
        if (failed(flags.parseFromString(text)))
          return failure();
        PipelineOptions options = flags.get();
        options.keepPTX = keepPTX;
        std::string error;
        return failed(buildPipeline(manager, options, error))
                   ? reportError(error)
                   : success();
      },
      [](function_ref<void(const detail::PassOptions &)> handler) {
        handler(Flags());
      });
}

void ptxopt::registerPipeline() {
  registerAs("ptxopt-pipeline", "Compile the ptx dialect to finished sass",
             /*keepPTX=*/false);
  registerAs("ptxopt-ptx-pipeline", "Optimize the ptx dialect",
             /*keepPTX=*/true);
}

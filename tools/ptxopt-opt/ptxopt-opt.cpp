//===- ptxopt-opt.cpp - Runs passes on IR as text -------------------------===//

#include "Assembler.h"
#include "PtxOpt/InitAll.h"
#include "mlir/Dialect/GPU/Transforms/Passes.h"
#include "mlir/IR/DialectRegistry.h"
#include "mlir/Tools/Plugins/PassPlugin.h"
#include "mlir/Tools/mlir-opt/MlirOptMain.h"
#include "mlir/Transforms/Passes.h"
#include "llvm/Support/CommandLine.h"
#include "llvm/Support/Debug.h"

static llvm::Error loadPassPlugin(const std::string &path) {
  llvm::Expected<mlir::PassPlugin> plugin = mlir::PassPlugin::load(path);
  if (plugin)
    plugin->registerPassRegistryCallbacks();
  return plugin.takeError();
}

int main(int argc, char **argv) {
  // A release build of LLVM has no `--debug-only`.
  llvm::cl::opt<std::string> debugPass(
      "ptxopt-debug", llvm::cl::desc("Trace the decisions of this pass"),
      llvm::cl::value_desc("pass"),
      llvm::cl::callback([](const std::string &pass) {
        llvm::DebugFlag = true;
        llvm::setCurrentDebugType(pass.c_str());
      }));
  ptxopt::registerAllPasses();
  mlir::registerTransformsPasses();
  mlir::registerPass([] { return mlir::createGpuModuleToBinaryPass(); });
  if (argc > 1 && argv[1] == ptxopt::assemblerFlag)
    ptxopt::runAssembler(argv[0], {argv + 2, argv + argc}, loadPassPlugin);

  mlir::DialectRegistry registry;
  ptxopt::registerAllDialects(registry);
  return mlir::asMainReturnCode(
      mlir::MlirOptMain(argc, argv, "The PtxOpt optimizer\n", registry));
}

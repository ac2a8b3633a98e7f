//===- ptxopt-opt.cpp - Runs passes on IR as text -------------------------===//

#include "PtxOpt/InitAll.h"
#include "mlir/Dialect/GPU/Transforms/Passes.h"
#include "mlir/IR/DialectRegistry.h"
#include "mlir/Tools/mlir-opt/MlirOptMain.h"
#include "mlir/Transforms/Passes.h"
#include "llvm/Support/CommandLine.h"
#include "llvm/Support/Debug.h"

int main(int argc, char **argv) {
  // A release build of LLVM has no `--debug-only`.
  llvm::cl::opt<std::string> debugPass(
      "ptxopt-debug", llvm::cl::desc("Trace the decisions of this pass"),
      llvm::cl::value_desc("pass"),
      llvm::cl::callback([](const std::string &pass) {
        llvm::DebugFlag = true;
        llvm::setCurrentDebugType(pass.c_str());
      }));
  mlir::DialectRegistry registry;
  ptxopt::registerAllDialects(registry);
  ptxopt::registerAllPasses();
  mlir::registerTransformsPasses();
  mlir::registerPass([] { return mlir::createGpuModuleToBinaryPass(); });
  return mlir::asMainReturnCode(
      mlir::MlirOptMain(argc, argv, "The PtxOpt optimizer\n", registry));
}

//===- ptxopt-opt.cpp - Runs passes on IR as text -------------------------===//

#include "PtxOpt/InitAll.h"
#include "mlir/Dialect/GPU/Transforms/Passes.h"
#include "mlir/IR/DialectRegistry.h"
#include "mlir/Tools/mlir-opt/MlirOptMain.h"
#include "mlir/Transforms/Passes.h"

int main(int argc, char **argv) {
  mlir::DialectRegistry registry;
  ptxopt::registerAllDialects(registry);
  ptxopt::registerAllPasses();
  mlir::registerTransformsPasses();
  mlir::registerPass([] { return mlir::createGpuModuleToBinaryPass(); });
  return mlir::asMainReturnCode(
      mlir::MlirOptMain(argc, argv, "The PtxOpt optimizer\n", registry));
}

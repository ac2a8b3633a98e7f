// A tool of its own, with all of PtxOpt and the plugin's passes linked in.

#include "PtxOpt/InitAll.h"
#include "mlir/IR/DialectRegistry.h"
#include "mlir/Tools/Plugins/PassPlugin.h"
#include "mlir/Tools/mlir-opt/MlirOptMain.h"
#include "mlir/Transforms/Passes.h"

int main(int argc, char **argv) {
  mlir::DialectRegistry registry;
  ptxopt::registerAllDialects(registry);
  ptxopt::registerAllPasses();
  mlir::registerPrintIRPass();
  mlirGetPassPluginInfo().registerPassRegistryCallbacks();
  return mlir::asMainReturnCode(
      mlir::MlirOptMain(argc, argv, "A front end\n", registry));
}

//===- Plugin.cpp - PtxOpt within mlir-opt --------------------------------===//

#include "PtxOpt/InitAll.h"
#include "mlir/Tools/Plugins/DialectPlugin.h"

extern "C" LLVM_ATTRIBUTE_VISIBILITY_DEFAULT mlir::DialectPluginLibraryInfo
mlirGetDialectPluginInfo() {
  return {MLIR_PLUGIN_API_VERSION, "PtxOpt", PTXOPT_VERSION,
          [](mlir::DialectRegistry *registry) {
            ptxopt::registerAllDialects(*registry);
            ptxopt::registerAllPasses();
          }};
}

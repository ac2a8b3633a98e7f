//===- ptxopt-translate.cpp - Between IR and other formats ----------------===//

#include "PtxOpt/InitAll.h"
#include "PtxOpt/Target/Cubin/Emit.h"
#include "mlir/IR/BuiltinOps.h"
#include "mlir/Tools/mlir-translate/MlirTranslateMain.h"
#include "mlir/Tools/mlir-translate/Translation.h"
#include "llvm/ADT/StringExtras.h"

using namespace mlir;

static LogicalResult emitCubin(ModuleOp module, raw_ostream &output) {
  FailureOr<ptxopt::cubin::Cubin> cubin =
      ptxopt::cubin::emit(module, {.hasLineInfo = true});
  if (failed(cubin))
    return failure();
  output << llvm::toStringRef(ptxopt::cubin::write(*cubin));
  return success();
}

int main(int argc, char **argv) {
  TranslateFromMLIRRegistration emit("emit-cubin",
                                     "Encode allocated sass as a cubin",
                                     emitCubin, ptxopt::registerAllDialects);
  return failed(mlirTranslateMain(argc, argv, "The PtxOpt translator\n"));
}

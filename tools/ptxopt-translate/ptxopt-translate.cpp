//===- ptxopt-translate.cpp - Between IR and other formats ----------------===//

#include "PtxOpt/InitAll.h"
#include "mlir/IR/BuiltinOps.h"
#include "mlir/Tools/mlir-translate/MlirTranslateMain.h"
#include "mlir/Tools/mlir-translate/Translation.h"

using namespace mlir;

int main(int argc, char **argv) {
  return failed(mlirTranslateMain(argc, argv, "The PtxOpt translator\n"));
}

//===- ptxopt-translate.cpp - Between IR and other formats ----------------===//

#include "PtxOpt/Dialect/PTX/PTXOps.h"
#include "PtxOpt/Dialect/SASS/SASSOps.h"
#include "PtxOpt/Target/Cubin/Emit.h"
#include "PtxOpt/Target/Cubin/Import.h"
#include "PtxOpt/Target/PTX/Export.h"
#include "PtxOpt/Target/PTX/Import.h"
#include "mlir/IR/BuiltinOps.h"
#include "mlir/Tools/mlir-translate/MlirTranslateMain.h"
#include "mlir/Tools/mlir-translate/Translation.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/SourceMgr.h"

using namespace mlir;

static OwningOpRef<Operation *> importPTX(llvm::SourceMgr &sources,
                                          MLIRContext *context) {
  const auto *file = sources.getMemoryBuffer(sources.getMainFileID());
  return ptxopt::ptx::importPTX(file->getBuffer(), file->getBufferIdentifier(),
                                context);
}

static OwningOpRef<Operation *> importCubin(llvm::SourceMgr &sources,
                                            MLIRContext *context) {
  const auto *file = sources.getMemoryBuffer(sources.getMainFileID());
  Location location =
      NameLoc::get(StringAttr::get(context, file->getBufferIdentifier()));
  auto cubin =
      ptxopt::cubin::read(llvm::arrayRefFromStringRef(file->getBuffer()));
  if (!cubin) {
    emitError(location, llvm::toString(cubin.takeError()));
    return nullptr;
  }
  return ptxopt::cubin::importCubin(*cubin, location);
}

static LogicalResult emitCubin(ModuleOp module, raw_ostream &output) {
  FailureOr<ptxopt::cubin::Cubin> cubin =
      ptxopt::cubin::emit(module, {.hasLineInfo = true});
  if (failed(cubin))
    return failure();
  output << llvm::toStringRef(ptxopt::cubin::write(*cubin));
  return success();
}

int main(int argc, char **argv) {
  TranslateToMLIRRegistration fromPTX("import-ptx", "Read PTX text", importPTX);
  TranslateToMLIRRegistration fromCubin("import-cubin", "Decode a cubin",
                                        importCubin);
  TranslateFromMLIRRegistration emit(
      "emit-cubin", "Encode allocated sass as a cubin", emitCubin,
      [](DialectRegistry &registry) {
        registry.insert<ptxopt::sass::SASSDialect, ptxopt::ptx::PTXDialect>();
      });
  TranslateFromMLIRRegistration toPTX(
      "export-ptx", "Print the ptx dialect as PTX text", ptxopt::ptx::exportPTX,
      [](DialectRegistry &registry) {
        registry.insert<ptxopt::ptx::PTXDialect>();
      });
  return failed(mlirTranslateMain(argc, argv, "The PtxOpt translator\n"));
}

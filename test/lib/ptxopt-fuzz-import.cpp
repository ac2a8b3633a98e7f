//===- ptxopt-fuzz-import.cpp - A libFuzzer target for the importer -------===//
//
// Any text must give an error, or IR that verifies.
//
//===----------------------------------------------------------------------===//

#include "PtxOpt/Target/PTX/Import.h"
#include "mlir/IR/Diagnostics.h"
#include "mlir/IR/Verifier.h"

using namespace ptxopt;

extern "C" int LLVMFuzzerTestOneInput(const char *data, size_t size) {
  MLIRContext context(MLIRContext::Threading::DISABLED);
  std::string error;
  ScopedDiagnosticHandler handler(
      &context, [&](Diagnostic &diagnostic) { error = diagnostic.str(); });
  auto module = ptx::importPTX({data, size}, "input", &context);
  if (module ? failed(verify(*module)) : error.empty())
    llvm::reportFatalInternalError(module ? StringRef(error)
                                          : "silent failure");
  return 0;
}

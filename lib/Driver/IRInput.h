//===- IRInput.h - The ptx dialect as the input -----------------*- C++ -*-===//

#ifndef PTXOPT_LIB_DRIVER_IRINPUT_H
#define PTXOPT_LIB_DRIVER_IRINPUT_H

#include "PtxOpt/Target/PTX/Import.h"

namespace ptxopt {

/// Whether `text` starts as a module of the ptx dialect does. No PTX does.
bool isIRText(StringRef text);

/// Gives what `importPTX` would for the same program, or null after an error.
OwningOpRef<ModuleOp> parseIR(StringRef text, StringRef fileName,
                              MLIRContext *context,
                              const ptx::ImportOptions &options);

/// Makes each location that names no source its own source, for line info and
/// for the report.
void markSourceLines(ModuleOp module);

} // namespace ptxopt

#endif // PTXOPT_LIB_DRIVER_IRINPUT_H

//===- Assembler.h - Stands in for ptxas ------------------------*- C++ -*-===//
//
// `ptxopt-as` is static, so that it starts fast, and can load nothing. Asked
// for plugins or passes, it becomes `ptxopt-opt`, which holds this same code,
// and in which a plugin finds MLIR and PtxOpt.
//
//===----------------------------------------------------------------------===//

#ifndef TOOLS_PTXOPT_AS_ASSEMBLER_H
#define TOOLS_PTXOPT_AS_ASSEMBLER_H

#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/STLFunctionalExtras.h"
#include "llvm/Support/Error.h"

namespace ptxopt {

/// As its first argument, this makes `ptxopt-opt` the assembler.
inline constexpr llvm::StringLiteral assemblerFlag = "--as";

/// Registers the passes of the plugin at a path.
using PluginLoader = llvm::function_ref<llvm::Error(const std::string &)>;

[[noreturn]] void runAssembler(const char *argv0,
                               llvm::ArrayRef<const char *> arguments,
                               PluginLoader loadPlugin = nullptr);

} // namespace ptxopt

#endif // TOOLS_PTXOPT_AS_ASSEMBLER_H

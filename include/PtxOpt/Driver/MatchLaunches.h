//===- MatchLaunches.h - Keep the launches that ptxas's code takes --*- C++
//-*-===//
//
// Whether a kernel with no bounds takes a large block depends on its register
// count. Alone, we estimate what ptxas would use. Where its count can be had, a
// kernel in doubt is compiled again with that as its ceiling.
//
//===----------------------------------------------------------------------===//

#ifndef PTXOPT_DRIVER_MATCHLAUNCHES_H
#define PTXOPT_DRIVER_MATCHLAUNCHES_H

#include "PtxOpt/Driver/Compiler.h"

namespace ptxopt {

using RegisterCounts = llvm::StringMap<unsigned>;
/// Gives NVIDIA's counts for the functions in doubt, as far as it knows them.
using AskRegisters =
    function_ref<llvm::Expected<RegisterCounts>(ArrayRef<FunctionResources>)>;

/// With no `ask`, the counts are those of the options' `referenceCubin`.
FailureOr<Compilation> compileMatchingLaunches(CompileOptions options, Log &log,
                                               StringRef text,
                                               StringRef fileName,
                                               AskRegisters ask = nullptr);

/// Runs `ptxas` on `text`, and reads nothing but the counts from its output.
llvm::Expected<RegisterCounts>
askAssembler(StringRef ptxas, ArrayRef<std::string> arguments, StringRef text,
             ArrayRef<FunctionResources> functions);

} // namespace ptxopt

#endif // PTXOPT_DRIVER_MATCHLAUNCHES_H

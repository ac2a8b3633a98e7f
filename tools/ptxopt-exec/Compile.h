//===- Compile.h - Compile the modules that the hooks find ------*- C++ -*-===//

#ifndef TOOLS_PTXOPT_EXEC_COMPILE_H
#define TOOLS_PTXOPT_EXEC_COMPILE_H

#include "Common/Cache.h"
#include "PtxOpt/Driver/Compiler.h"

namespace ptxopt::exec {

/// Compiles under the session's options and the source's. `adjust` may change
/// them. An error is the first that the compiler gave.
Expected<Compilation>
compile(const Session &session, const Source &source,
        function_ref<void(CompileOptions &)> adjust = nullptr);

/// What a tuning file knows the kernel by.
std::string getFingerprint(const Source &source, StringRef kernel);

/// `--internal-compile`: puts a build of the cache's source `key` beside it.
void compileIntoCache(const Session &session, StringRef key);

/// `--internal-ptxas`: runs a ptxas that the program has started, and then
/// replaces its output. Gives the exit status.
int standInForAssembler(const Session &session, ArrayRef<const char *> command);

} // namespace ptxopt::exec

#endif // TOOLS_PTXOPT_EXEC_COMPILE_H

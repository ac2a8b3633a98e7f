//===- Command.h - A compiler that the user names ---------------*- C++ -*-===//

#ifndef PTXOPT_RUNTIME_COMMAND_H
#define PTXOPT_RUNTIME_COMMAND_H

#include "llvm/Support/Error.h"

namespace ptxopt::runtime {

/// Splits `text` as a shell would, and replaces the first word by the path of
/// that program, which is looked for in `toolFolder` and then on the PATH.
llvm::Expected<std::vector<std::string>>
parseCompilerCommand(llvm::StringRef text, llvm::StringRef toolFolder);

} // namespace ptxopt::runtime

#endif // PTXOPT_RUNTIME_COMMAND_H

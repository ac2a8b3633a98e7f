//===- Tune.h - Tune the kernels that take a program's time -----*- C++ -*-===//

#ifndef TOOLS_PTXOPT_EXEC_TUNE_H
#define TOOLS_PTXOPT_EXEC_TUNE_H

#include "Process.h"

namespace ptxopt::exec {

/// Adds what it finds to the tuning file at `path`, as soon as it has found it.
Error tune(Runner &runner, const std::string &path, double seconds);

} // namespace ptxopt::exec

#endif // TOOLS_PTXOPT_EXEC_TUNE_H

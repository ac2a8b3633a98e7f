//===- Timer.h - The time that each kernel takes on the GPU -----*- C++ -*-===//

#ifndef TOOLS_PTXOPT_EXEC_HOOK_TIMER_H
#define TOOLS_PTXOPT_EXEC_HOOK_TIMER_H

#include "Hook.h"

namespace ptxopt::exec {

/// From now on the session is told of each kernel that runs.
void startTimer();
/// Tells it of those that have ended.
void flushTimer();
/// The nanoseconds of the kernels that `run` launches and waits for, which the
/// session is not told of.
std::vector<uint64_t> timeKernels(llvm::function_ref<void()> run);

} // namespace ptxopt::exec

#endif // TOOLS_PTXOPT_EXEC_HOOK_TIMER_H

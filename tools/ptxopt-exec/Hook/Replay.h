//===- Replay.h - Try other builds on a launch of the program ---*- C++ -*-===//

#ifndef TOOLS_PTXOPT_EXEC_HOOK_REPLAY_H
#define TOOLS_PTXOPT_EXEC_HOOK_REPLAY_H

#include "Hook.h"

namespace ptxopt::exec {

struct Launch {
  Handle function;
  std::array<uint32_t, 3> grid, block;
  uint32_t sharedBytes;
  /// Launches a function with the program's arguments, in the program's way.
  llvm::function_ref<Status(Handle)> run;
};

/// The size of each allocation that a kernel may reach.
extern Table<size_t, Address> allocations;

/// If the session's plan asks for this launch, tries its candidates on it. All
/// memory is then as it was.
void replayIfPlanned(const Launch &launch);

} // namespace ptxopt::exec

#endif // TOOLS_PTXOPT_EXEC_HOOK_REPLAY_H

//===- Guard.h - Survive a compilation that cannot go on --------*- C++ -*-===//

#ifndef PTXOPT_LIB_CAPI_GUARD_H
#define PTXOPT_LIB_CAPI_GUARD_H

#include "llvm/ADT/STLFunctionalExtras.h"

#include <string>

namespace ptxopt {

/// Runs `job`, and gives the reason if it runs out of memory or fails an
/// assertion on this thread; else nothing. What it had allocated is then lost.
std::string runGuarded(llvm::function_ref<void()> job);

} // namespace ptxopt

#endif // PTXOPT_LIB_CAPI_GUARD_H

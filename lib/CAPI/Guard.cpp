//===- Guard.cpp - Survive a compilation that cannot go on ----------------===//
//
// The linker sends this library's calls of `abort` and `__assert_fail` here, so
// the host's own are left alone, as are its signal handlers.
//
//===----------------------------------------------------------------------===//

#include "Guard.h"

#include <exception>

namespace {
struct Stop {
  const char *reason;
};
thread_local bool isGuarded = false;
} // namespace

// NOLINTBEGIN(bugprone-reserved-identifier,readability-identifier-naming)
extern "C" {
[[noreturn]] void __real_abort();
[[noreturn]] void __real___assert_fail(const char *, const char *, unsigned,
                                       const char *);

[[noreturn]] void __wrap_abort() {
  if (isGuarded)
    throw Stop{"out of memory, or an internal error"};
  __real_abort();
}

[[noreturn]] void __wrap___assert_fail(const char *condition, const char *file,
                                       unsigned line, const char *function) {
  if (isGuarded)
    throw Stop{condition};
  __real___assert_fail(condition, file, line, function);
}
}
// NOLINTEND(bugprone-reserved-identifier,readability-identifier-naming)

std::string ptxopt::runGuarded(llvm::function_ref<void()> job) {
  const char *reason = "";
  isGuarded = true;
  try {
    job();
  } catch (const Stop &stop) {
    reason = stop.reason;
  } catch (const std::exception &) {
    reason = "out of memory";
  }
  isGuarded = false;
  return reason;
}

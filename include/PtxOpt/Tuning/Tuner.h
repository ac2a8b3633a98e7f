//===- Tuner.h - Finds a kernel's fastest settings --------------*- C++ -*-===//

#ifndef PTXOPT_TUNING_TUNER_H
#define PTXOPT_TUNING_TUNER_H

#include "PtxOpt/Runtime/LaunchSpec.h"

#include <chrono>

namespace ptxopt::tuning {

/// When the search has to end: after so many seconds, or on an interrupt.
class Deadline {
public:
  /// Holds back SIGINT and SIGTERM for good, here and in child processes.
  explicit Deadline(double seconds);

  double getLimit() const { return limit; }
  double getElapsed() const;
  bool wasInterrupted() const;
  bool hasPassed() const { return getElapsed() >= limit || wasInterrupted(); }

private:
  std::chrono::steady_clock::time_point start =
      std::chrono::steady_clock::now();
  double limit;
};

struct TunerOptions {
  /// `ptxopt-as` and its options.
  std::vector<std::string> compiler;
  std::string ptxPath, tuningPath, driverPath;
  /// To try beside the launch's own.
  std::vector<unsigned> blockSizes;
  bool keepRegisterHints = false;
};

/// Searches until nothing is left to try or the deadline passes, and writes
/// each gain to the tuning file at once. It forks, so the process must have one
/// thread.
llvm::Error tune(const TunerOptions &options, const runtime::LaunchSpec &launch,
                 const Deadline &deadline, llvm::raw_ostream &progress);

} // namespace ptxopt::tuning

#endif // PTXOPT_TUNING_TUNER_H

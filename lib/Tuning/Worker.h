//===- Worker.h - Runs builds in another process ----------------*- C++ -*-===//

#ifndef PTXOPT_LIB_TUNING_WORKER_H
#define PTXOPT_LIB_TUNING_WORKER_H

#include "Builds.h"
#include "PtxOpt/Support/JSON.h"

namespace ptxopt::tuning {

/// The microseconds of each round.
using Samples = std::vector<double>;

/// A fault ruins a CUDA context, and a hang can only be killed. So the driver
/// lives in a child process, which any failure ends.
class Worker {
public:
  Worker(const TunerOptions &options, const runtime::LaunchSpec &launch,
         const Deadline &deadline)
      : options(options), launch(launch), deadline(deadline) {}
  Worker(const Worker &) = delete;
  ~Worker() { stop(); }

  bool isRunning() const { return process > 0; }
  /// Opens the device, and returns its name.
  llvm::Expected<std::string> start();
  /// The first build that is run after `start` sets the outputs that all later
  /// ones must give. `patience` is in seconds.
  llvm::Error check(const Build &build, double patience);
  /// Times the builds in turns.
  llvm::Expected<std::vector<Samples>>
  time(llvm::ArrayRef<const Build *> builds, unsigned rounds, double patience);

private:
  llvm::Expected<json::Value> ask(llvm::ArrayRef<const Build *> builds,
                                  unsigned rounds, double patience);
  llvm::Expected<json::Value> awaitAnswer(double patience);
  void stop();

  const TunerOptions &options;
  const runtime::LaunchSpec &launch;
  const Deadline &deadline;
  int process = 0, socket = -1;
};

} // namespace ptxopt::tuning

#endif // PTXOPT_LIB_TUNING_WORKER_H

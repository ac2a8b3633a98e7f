//===- Compare.h - Run a program under both assemblers ----------*- C++ -*-===//

#ifndef TOOLS_PTXOPT_EXEC_COMPARE_H
#define TOOLS_PTXOPT_EXEC_COMPARE_H

#include "Profile.h"

namespace ptxopt::exec {

struct CompareOptions {
  unsigned rounds;
  /// For each run.
  double seconds;
  /// Whether NVIDIA's code stands on both sides, to show the noise.
  bool isControl;
  std::string jsonPath, pagePath;
};

struct Comparison {
  double getTotal(KernelTimes::Side KernelTimes::*side) const;
  /// "GPU time: ...", and what became of results and launches.
  std::vector<std::string> conclude() const;

  std::string command;
  std::vector<KernelTimes> kernels;
  /// Copies to the host that every run made: all, those in which NVIDIA's runs
  /// differ among themselves, and those of the rest in which ours differ.
  size_t numCopies = 0, numUnstable = 0, numDifferent = 0;
  /// What went wrong with our code alone.
  std::vector<std::string> refusedLaunches, failures;
  std::vector<std::string> summary;
};

/// Gives the exit status: 1 if our code gave other results, or failed.
Expected<int> compare(Runner &runner, const CompareOptions &options);

/// Writes the page, and in a folder beside it a report for each main kernel.
Error writePage(const Comparison &comparison, const Session &session,
                StringRef path);

std::string formatTime(double seconds);
/// "faster", "slower", "same" or "NVIDIA's".
StringRef getVerdict(const KernelTimes &kernel);

} // namespace ptxopt::exec

#endif // TOOLS_PTXOPT_EXEC_COMPARE_H

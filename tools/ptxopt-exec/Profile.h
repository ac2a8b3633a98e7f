//===- Profile.h - Kernel times from several runs of a program --*- C++ -*-===//

#ifndef TOOLS_PTXOPT_EXEC_PROFILE_H
#define TOOLS_PTXOPT_EXEC_PROFILE_H

#include "Process.h"
#include "Summary.h"

namespace ptxopt::exec {

struct Shape {
  std::vector<int64_t> grid, block;
  int64_t sharedBytes = 0;
  auto operator<=>(const Shape &) const = default;
};

/// One kernel under two assemblers. Times are in seconds, and cover only the
/// launches that every run reached.
struct KernelTimes {
  struct Side {
    double time = 0;
    int64_t registers = 0, localBytes = 0;
  };
  double getSpeedup() const { return theirs.time / ours.time; }
  bool hasChanged() const { return std::abs(std::log(getSpeedup())) > noise; }

  std::string name;
  /// Of the module that we made it in; empty if it stayed NVIDIA's.
  std::string key;
  /// That which takes the most time.
  Shape shape;
  size_t launches = 0;
  Side theirs, ours;
  int64_t spillBytes = 0;
  /// The share by which the two may differ by chance.
  double noise = 0;
};

/// The slowest first. Kernels of one name from different modules stay apart.
std::vector<KernelTimes> compareKernels(ArrayRef<Outcome> theirs,
                                        ArrayRef<Outcome> ours);

/// The demangled name with no parameters, cut to `width`.
std::string getShortName(StringRef name, size_t width);

} // namespace ptxopt::exec

#endif // TOOLS_PTXOPT_EXEC_PROFILE_H

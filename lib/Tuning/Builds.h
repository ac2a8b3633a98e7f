//===- Builds.h - Compiles a kernel with many settings ----------*- C++ -*-===//

#ifndef PTXOPT_LIB_TUNING_BUILDS_H
#define PTXOPT_LIB_TUNING_BUILDS_H

#include "PtxOpt/Target/Cubin/Cubin.h"
#include "PtxOpt/Tuning/Tuner.h"
#include "PtxOpt/Tuning/TuningFile.h"
#include "llvm/Support/Program.h"

namespace ptxopt::tuning {

struct Build {
  Settings settings;
  /// Why it did not compile; the rest is then unset.
  std::string failure;
  std::string cubinPath;
  /// Of each block that it is launched with.
  unsigned threads = 0;
  /// The same for two builds that would take the same time.
  uint64_t codeHash = 0;
};

/// What the default build tells of the kernel.
struct KernelFacts {
  std::string fingerprint;
  unsigned neededRegisters = 0;
  Multiprocessor sm = defaultTarget.sm;
  cubin::Function function;
};

/// Runs the compiler with a tuning file, as the user's build will. Its files
/// last as long as this does.
class Builds {
public:
  Builds(const TunerOptions &options, const runtime::LaunchSpec &launch,
         const Deadline &deadline)
      : options(options), launch(launch), deadline(deadline) {}
  Builds(const Builds &) = delete;
  ~Builds();

  /// Call it first.
  llvm::Expected<Build> compileDefault();
  const KernelFacts &getFacts() const { return facts; }
  /// Compiles all at once.
  std::vector<Build> compile(llvm::ArrayRef<Settings> candidates);

private:
  struct Job {
    Build build;
    std::string stem;
    llvm::sys::ProcessInfo process;
  };

  Job start(const Settings &settings,
            llvm::ArrayRef<llvm::StringRef> extra = {});
  llvm::Expected<cubin::Function> finish(Job &job);
  llvm::Error readReport(llvm::StringRef path);

  const TunerOptions &options;
  const runtime::LaunchSpec &launch;
  const Deadline &deadline;
  KernelFacts facts;
  llvm::SmallString<128> folder;
  unsigned numJobs = 0;
};

} // namespace ptxopt::tuning

#endif // PTXOPT_LIB_TUNING_BUILDS_H

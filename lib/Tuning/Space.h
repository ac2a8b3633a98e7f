//===- Space.h - The settings worth trying ----------------------*- C++ -*-===//

#ifndef PTXOPT_LIB_TUNING_SPACE_H
#define PTXOPT_LIB_TUNING_SPACE_H

#include "Builds.h"

namespace ptxopt::tuning {

class Space {
public:
  Space(const TunerOptions &options, const runtime::LaunchSpec &launch,
        const KernelFacts &facts)
      : options(options), launch(launch), facts(facts) {}

  /// Fails if the kernel or the launch rules out one of the block sizes.
  llvm::Error checkBlockSizes() const;
  /// The nearest settings that describe this launch and obey the options.
  Settings adapt(Settings settings) const;
  /// `best`, then all that differ from it in one respect, then in two. Within
  /// each group, the likeliest come first.
  std::vector<Settings> listNear(const Settings &best) const;

private:
  /// `setmaxnreg` shares out a pool whose size the kernel counts on.
  bool hasFixedRegisters() const { return facts.function.changesRegisterCount; }
  Settings withBlockSize(const Settings &settings, unsigned threads) const;
  void varyBudget(const Settings &base, std::vector<Settings> &list) const;
  void varyCode(const Settings &base, std::vector<Settings> &list) const;

  const TunerOptions &options;
  const runtime::LaunchSpec &launch;
  const KernelFacts &facts;
};

} // namespace ptxopt::tuning

#endif // PTXOPT_LIB_TUNING_SPACE_H

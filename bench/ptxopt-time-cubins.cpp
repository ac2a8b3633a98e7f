//===- ptxopt-time-cubins.cpp - Times builds of one kernel in turns -------===//
//
// Prints the median microseconds of each cubin, a line each, or `inf` for one
// that does not run or whose outputs differ from the first's.
//
//===----------------------------------------------------------------------===//

#include "PtxOpt/Runtime/Device.h"

#include "llvm/Support/Format.h"
#include "llvm/Support/MemoryBuffer.h"

using namespace llvm;
using namespace ptxopt::runtime;

int main(int argc, char **argv) {
  ExitOnError check("ptxopt-time-cubins: error: ");
  if (argc < 5)
    check(createStringError("expected DRIVER DESCRIPTION LAUNCH CUBIN..."));
  LaunchSpec spec = check(readLaunchSpec(argv[2], "", argv[3]));
  Device device = check(Device::open(argv[1]));
  Workload workload(device, spec);
  check(workload.upload());
  check(workload.prepareToRepeat());

  struct Build {
    std::optional<Workload::Kernel> kernel;
    std::vector<double> times;
  };
  std::vector<Build> builds;
  std::vector<Value> wanted = spec.arguments, got = wanted;
  for (const char *path : ArrayRef(argv + 4, argv + argc)) {
    auto cubin = check(errorOrToExpected(MemoryBuffer::getFile(path)));
    bool isFirst = builds.empty();
    Build &build = builds.emplace_back();
    Error error =
        workload.load(cubin->getBuffer(), spec).moveInto(build.kernel);
    if (!error)
      error = workload.run(*build.kernel, isFirst ? wanted : got);
    for (auto [ours, theirs] : zip(got, wanted))
      if (!error && !isFirst)
        error = compare(ours, theirs, spec.tolerance);
    if (isFirst) {
      check(std::move(error));
    } else if (error) {
      errs() << path << ": " << toString(std::move(error)) << '\n';
      build.kernel.reset();
    }
  }

  constexpr unsigned rounds = 15;
  for (unsigned round = 0; round < rounds; ++round)
    for (Build &build : builds)
      build.times.push_back(build.kernel ? check(workload.time(*build.kernel))
                                         : INFINITY);
  for (Build &build : builds) {
    sort(build.times);
    outs() << format("%.2f\n", build.times[rounds / 2]);
  }
  return 0;
}

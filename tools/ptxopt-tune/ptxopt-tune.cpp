//===- ptxopt-tune.cpp - Times a kernel's settings on the GPU -------------===//

#include "PtxOpt/Runtime/Command.h"
#include "PtxOpt/Runtime/Device.h"
#include "PtxOpt/Tuning/Tuner.h"

#include "llvm/Support/CommandLine.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"

using namespace llvm;
using namespace ptxopt;

namespace {
struct Options {
  cl::OptionCategory category{"Options"};
  cl::opt<std::string> input{cl::Positional, cl::Required, cl::desc("<.ptx>"),
                             cl::cat(category)};
  cl::opt<std::string> description{
      cl::Positional, cl::desc("[.json, by default the one beside the kernel]"),
      cl::cat(category)};
  cl::opt<std::string> output{"o", cl::value_desc("file"),
                              cl::desc("The tuning file to update (default: "
                                       "NAME.tuning.json beside the kernel)"),
                              cl::cat(category)};
  cl::opt<std::string> launch{
      "launch", cl::init("bench"), cl::value_desc("key"),
      cl::desc("The launch to time (default: bench)"), cl::cat(category)};
  cl::opt<double> timeLimit{
      "time-limit", cl::init(10), cl::value_desc("seconds"),
      cl::desc("When to stop (default: 10)"), cl::cat(category)};
  cl::list<unsigned> blockSizes{
      "block-sizes", cl::CommaSeparated, cl::value_desc("threads,..."),
      cl::desc("Other sizes of block to try"), cl::cat(category)};
  cl::opt<bool> keepRegisterHints{
      "keep-register-hints", cl::desc("Never lift .maxnreg and .minnctapersm"),
      cl::cat(category)};
  cl::opt<std::string> compiler{
      "compiler", cl::init("ptxopt-as"), cl::value_desc("command"),
      cl::desc("ptxopt-as with the options of your build"), cl::cat(category)};
  cl::opt<std::string> driver{
      "driver", cl::init(runtime::gpuLibrary.str()), cl::value_desc("library"),
      cl::desc("A CUDA Driver API library (default: libcuda.so.1)"),
      cl::cat(category)};
};
} // namespace

int main(int argc, char **argv) {
  Options options;
  cl::HideUnrelatedOptions(options.category);
  cl::ParseCommandLineOptions(
      argc, argv, "Finds a kernel's fastest settings by timing them\n");
  ExitOnError check("ptxopt-tune: error: ");
  if (!(options.timeLimit > 0))
    check(createStringError("--time-limit must be positive"));
  tuning::Deadline deadline(options.timeLimit);

  // These would come last, and could replace a candidate's tuning file.
  std::string command = options.compiler;
  if (const char *more = std::getenv("PTXOPT_OPTIONS"))
    command += std::string(" ") + more;
  unsetenv("PTXOPT_OPTIONS");
  std::string tool = sys::fs::getMainExecutable(argv[0], nullptr);
  SmallString<128> beside(options.input);
  sys::path::replace_extension(beside, "tuning.json");

  tuning::TunerOptions tuner = {.compiler = check(runtime::parseCompilerCommand(
                                    command, sys::path::parent_path(tool))),
                                .ptxPath = options.input,
                                .tuningPath = options.output.empty()
                                                  ? std::string(beside)
                                                  : options.output,
                                .driverPath = options.driver,
                                .blockSizes = options.blockSizes,
                                .keepRegisterHints = options.keepRegisterHints};
  runtime::LaunchSpec launch = check(runtime::readLaunchSpec(
      options.description, options.input, options.launch));
  check(tuning::tune(tuner, launch, deadline, errs()));
  constexpr int interruptedStatus = 130;
  return deadline.wasInterrupted() ? interruptedStatus : 0;
}

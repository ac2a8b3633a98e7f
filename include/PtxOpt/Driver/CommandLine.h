//===- CommandLine.h - ptxas's command line, and more -----------*- C++ -*-===//

#ifndef PTXOPT_DRIVER_COMMANDLINE_H
#define PTXOPT_DRIVER_COMMANDLINE_H

#include "PtxOpt/Driver/Compiler.h"
#include "PtxOpt/Pipeline/Extensions.h"

namespace ptxopt {

struct CommandLine {
  enum class Action : uint8_t {
    Compile,
    /// The target is not ours: run `otherAssembler` on `ptxasArguments`.
    HandOver,
    /// It names passes or plugins, which this program cannot load.
    HandToPluginHost,
    PrintHelp,
    PrintVersion,
    ListVersions,
    ListTargets,
  };

  /// Reports what is wrong to `log`, and sets how it treats warnings.
  static FailureOr<CommandLine> parse(ArrayRef<const char *> arguments,
                                      Log &log, bool hostsPlugins = false);
  /// For libraries: refuses whatever asks for more or less than a cubin. With
  /// `reportFile`, the caller writes the report to the file that it gets there.
  static FailureOr<CompileOptions>
  parseOptions(ArrayRef<const char *> arguments, Log &log,
               std::string *reportFile = nullptr);
  static void printHelp(raw_ostream &os);

  bool needsPluginHost() const {
    return !plugins.empty() || !extensions.empty();
  }

  Action action = Action::Compile;
  CompileOptions options;
  /// A file's name, or the PTX itself if `isInputText`.
  std::optional<std::string> input;
  bool isInputText = false;
  std::string output = "elf.o";
  std::string reportFile = "-";
  bool takesExperimentalTargets = false;
  std::string otherAssembler, referenceAssembler;
  std::optional<std::string> tuningPath;
  std::vector<std::string> plugins;
  Extensions extensions;
  /// With the options files read.
  std::vector<std::string> allArguments;
  /// The arguments without PtxOpt's own options.
  std::vector<std::string> ptxasArguments;
  /// Of those, the ones that say how to compile, and not what or where to.
  std::vector<std::string> codeArguments;
};

/// Their names, as in a sentence.
std::string listTargets(bool areExperimental);

} // namespace ptxopt

#endif // PTXOPT_DRIVER_COMMANDLINE_H

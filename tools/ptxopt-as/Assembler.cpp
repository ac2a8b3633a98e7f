//===- Assembler.cpp - Stands in for ptxas --------------------------------===//

#include "Assembler.h"
#include "PtxOpt/Driver/CommandLine.h"
#include "PtxOpt/Driver/MatchLaunches.h"
#include "PtxOpt/Support/Files.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/CommandLine.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/Program.h"
#include "llvm/Support/StringSaver.h"
#include "llvm/Support/xxhash.h"

#include <unistd.h>

using namespace ptxopt;
namespace fs = llvm::sys::fs;

[[noreturn]] static void exitWith(int status) {
  if (std::error_code error = flushAndCheck(llvm::outs())) {
    (void)Log(llvm::errs())
        .fatal("The standard output could not be written: " + error.message());
    status = 255;
  }
  // Freeing the IR would take a noticeable share of a short run.
  std::_Exit(status);
}

[[noreturn]] static void exitWith(LogicalResult result) {
  exitWith(succeeded(result) ? 0 : 255);
}

static std::string getPluginHost(const char *argv0) {
  return (llvm::sys::path::parent_path(fs::getMainExecutable(argv0, nullptr)) +
          "/ptxopt-opt")
      .str();
}

/// Triton and XLA look for the release. Caches are keyed by all the text, so it
/// holds a hash of whatever else changes the output.
static void printVersion(const char *argv0, const CommandLine &line) {
  auto hashFile = [](const Twine &path) {
    auto file = llvm::MemoryBuffer::getFile(path);
    return llvm::utohexstr(file ? llvm::xxh3_64bits((*file)->getBuffer()) : 0);
  };
  std::string settings = llvm::join(line.allArguments, "\n");
  if (line.tuningPath)
    settings += hashFile(*line.tuningPath);
  settings += hashFile(line.referenceAssembler);
  if (line.needsPluginHost())
    settings += hashFile(getPluginHost(argv0));
  for (const std::string &plugin : line.plugins)
    settings += hashFile(plugin);
  llvm::outs() << "ptxas: PtxOpt " PTXOPT_VERSION ", an open PTX optimizing "
                  "assembler\nStands in for Cuda compilation tools, release "
                  "13.0, V13.0.88\nBuild "
               << hashFile(fs::getMainExecutable(argv0, nullptr)) << '-'
               << llvm::utohexstr(llvm::xxh3_64bits(settings)) << '\n';
}

static void listVersions() {
  static constexpr unsigned lastMinor[] = {
      5, 3, 2, 3, 1, 5, 8, 8, ptx::newestVersion % 10};
  static_assert(std::size(lastMinor) == ptx::newestVersion / 10);
  for (auto [index, last] : llvm::enumerate(lastMinor))
    for (unsigned minor = 0; minor <= last; ++minor)
      llvm::outs() << index + 1 << '.' << minor << '\n';
}

[[noreturn]] static void handOver(const CommandLine &line, Log &log) {
  SmallVector<StringRef> arguments = {line.otherAssembler};
  llvm::append_range(arguments, line.ptxasArguments);
  std::string error = "it was not found";
  auto path = llvm::sys::findProgramByName(line.otherAssembler);
  int status = path ? llvm::sys::ExecuteAndWait(*path, arguments, std::nullopt,
                                                {}, 0, 0, &error)
                    : -1;
  if (status >= 0)
    exitWith(status);
  exitWith(log.fatal("Could not run '" + line.otherAssembler + "': " + error));
}

[[noreturn]] static void handToPluginHost(const char *argv0,
                                          const CommandLine &line, Log &log) {
  std::string host = getPluginHost(argv0);
  SmallVector<const char *> arguments = {host.c_str(), assemblerFlag.data()};
  for (const std::string &argument : line.allArguments)
    arguments.push_back(argument.c_str());
  if (line.input && !line.isInputText)
    arguments.push_back(line.input->c_str());
  arguments.push_back(nullptr);
  execv(host.c_str(), const_cast<char **>(arguments.data()));
  std::error_code error = llvm::errnoAsErrorCode();
  exitWith(
      log.fatal("Plugins and passes need '" + host + "': " + error.message()));
}

static void loadPlugins(const CommandLine &line, PluginLoader load, Log &log) {
  for (const std::string &plugin : line.plugins) {
    // The file that `--version` hashes, and not one on the library path.
    SmallString<128> path(plugin);
    (void)fs::make_absolute(path);
    if (llvm::Error error = load(path.str().str()))
      exitWith(log.fatal(toString(std::move(error))));
  }
}

[[noreturn]] static void compile(const CommandLine &line, Log &log) {
  if (!line.input)
    exitWith(log.fatal("No input file; see --help"));
  auto input = line.isInputText
                   ? llvm::MemoryBuffer::getMemBuffer(*line.input, unnamedInput)
                   : llvm::MemoryBuffer::getFileOrSTDIN(*line.input);
  if (!input)
    exitWith(log.fatal("Input file '" + *line.input +
                       "' could not be opened: " + input.getError().message()));
  StringRef text = (*input)->getBuffer(),
            name = (*input)->getBufferIdentifier();
  auto ask = [&](ArrayRef<FunctionResources> functions) {
    // ptxas has another default, and the last of a repeated option wins.
    std::vector<std::string> arguments = {"-arch=sm_90a"};
    llvm::append_range(arguments, line.codeArguments);
    return askAssembler(line.referenceAssembler, arguments, text, functions);
  };
  std::optional<Compiler> compiler;
  auto result =
      !line.options.referenceCubin.empty()
          ? compileMatchingLaunches(line.options, log, text, name)
      : !line.referenceAssembler.empty()
          ? compileMatchingLaunches(line.options, log, text, name, ask)
          : compiler.emplace(line.options, log).compile(text, name);
  if (failed(result) || line.options.checkOnly)
    exitWith(result);
  auto write = [&](StringRef path, StringRef bytes) {
    if (llvm::Error error = writeFile(path, bytes))
      exitWith(log.fatal("Output file '" + path + "' could not be written: " +
                         llvm::errorToErrorCode(std::move(error)).message()));
  };
  if (line.options.report)
    write(line.reportFile, result->report);
  write(line.output, llvm::toStringRef(result->cubin));
  exitWith(0);
}

void ptxopt::runAssembler(const char *argv0, ArrayRef<const char *> arguments,
                          PluginLoader loadPlugin) {
  llvm::BumpPtrAllocator allocator;
  llvm::StringSaver saver(allocator);
  SmallVector<const char *> all(arguments);
  if (const char *more = std::getenv("PTXOPT_OPTIONS"))
    llvm::cl::TokenizeGNUCommandLine(more, saver, all);
  // If a program that we start is this one, it must not go round again.
  unsetenv("PTXOPT_OPTIONS");

  Log log(llvm::errs());
  FailureOr<CommandLine> line =
      CommandLine::parse(all, log, /*hostsPlugins=*/bool(loadPlugin));
  if (failed(line))
    exitWith(line);
  switch (line->action) {
  case CommandLine::Action::Compile:
    loadPlugins(*line, loadPlugin, log);
    compile(*line, log);
  case CommandLine::Action::HandToPluginHost:
    handToPluginHost(argv0, *line, log);
  case CommandLine::Action::HandOver:
    handOver(*line, log);
  case CommandLine::Action::PrintHelp:
    CommandLine::printHelp(llvm::outs());
    break;
  case CommandLine::Action::PrintVersion:
    printVersion(argv0, *line);
    break;
  case CommandLine::Action::ListVersions:
    listVersions();
    break;
  case CommandLine::Action::ListTargets:
    for (StringRef kind : {"compute", "sm"})
      for (const TargetInfo &target : targets)
        if (!target.isRehearsal() &&
            (!target.isExperimental || line->takesExperimentalTargets))
          llvm::outs() << kind << target.name.drop_front(2) << '\n';
    break;
  }
  exitWith(0);
}

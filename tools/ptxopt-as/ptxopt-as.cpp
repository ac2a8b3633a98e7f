//===- ptxopt-as.cpp - Stands in for ptxas --------------------------------===//

#include "PtxOpt/Driver/CommandLine.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/CommandLine.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/Program.h"
#include "llvm/Support/StringSaver.h"
#include "llvm/Support/xxhash.h"

using namespace ptxopt;
namespace fs = llvm::sys::fs;

[[noreturn]] static void exitWith(int status) {
  // Freeing the IR would take a noticeable share of a short run.
  llvm::outs().flush();
  std::_Exit(status);
}

[[noreturn]] static void exitWith(LogicalResult result) {
  exitWith(succeeded(result) ? 0 : 255);
}

/// Triton and XLA look for the release. Triton's cache is keyed by all the
/// text, so it holds a hash of this program.
static void printVersion(const char *argv0) {
  auto self =
      llvm::MemoryBuffer::getFile(fs::getMainExecutable(argv0, nullptr));
  llvm::outs() << "ptxas: PtxOpt " PTXOPT_VERSION ", an open PTX optimizing "
                  "assembler\nStands in for Cuda compilation tools, release "
                  "13.0, V13.0.88\nBuild "
               << llvm::utohexstr(self ? llvm::xxh3_64bits((*self)->getBuffer())
                                       : 0)
               << '\n';
}

static void listVersions() {
  static constexpr unsigned lastMinor[] = {5, 3, 2, 3, 1, 5, 8, 8, 0};
  static_assert(std::size(lastMinor) == ptx::newestVersion / 10);
  for (auto [index, last] : llvm::enumerate(lastMinor))
    for (unsigned minor = 0; minor <= last; ++minor)
      llvm::outs() << index + 1 << '.' << minor << '\n';
}

[[noreturn]] static void handOver(const CommandLine &line, Log &log) {
  SmallVector<StringRef> arguments = {line.otherAssembler};
  llvm::append_range(arguments, line.ptxasArguments);
  // If that program is this one under another name, it must not go round again.
  unsetenv("PTXOPT_OPTIONS");
  std::string error = "it was not found";
  auto path = llvm::sys::findProgramByName(line.otherAssembler);
  int status = path ? llvm::sys::ExecuteAndWait(*path, arguments, std::nullopt,
                                                {}, 0, 0, &error)
                    : -1;
  if (status >= 0)
    exitWith(status);
  exitWith(log.fatal("Could not run '" + line.otherAssembler + "': " + error));
}

/// An older file stays as it is until the new one is whole.
static llvm::Error writeOutput(StringRef path, StringRef bytes) {
  fs::file_status status;
  if (fs::status(path, status) || !fs::is_other(status))
    return llvm::writeToOutput(path, [&](raw_ostream &os) {
      os << bytes;
      return llvm::Error::success();
    });
  // A pipe or a device cannot be replaced.
  std::error_code error;
  llvm::raw_fd_ostream os(path, error);
  if (!error) {
    os << bytes;
    os.close();
    error = os.error();
    os.clear_error();
  }
  return llvm::errorCodeToError(error);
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
  Compiler compiler(line.options, log);
  auto result =
      compiler.compile((*input)->getBuffer(), (*input)->getBufferIdentifier());
  if (failed(result) || line.options.checkOnly)
    exitWith(result);
  auto write = [&](StringRef path, StringRef bytes) {
    if (llvm::Error error = writeOutput(path, bytes))
      exitWith(log.fatal("Output file '" + path + "' could not be written: " +
                         llvm::errorToErrorCode(std::move(error)).message()));
  };
  if (line.options.report)
    write(line.reportFile, result->report);
  write(line.output, llvm::toStringRef(result->cubin));
  exitWith(0);
}

int main(int argc, char **argv) {
  llvm::BumpPtrAllocator allocator;
  llvm::StringSaver saver(allocator);
  SmallVector<const char *> arguments(argv + 1, argv + argc);
  if (const char *more = std::getenv("PTXOPT_OPTIONS"))
    llvm::cl::TokenizeGNUCommandLine(more, saver, arguments);

  Log log(llvm::errs());
  FailureOr<CommandLine> line = CommandLine::parse(arguments, log);
  if (failed(line))
    exitWith(line);
  switch (line->action) {
  case CommandLine::Action::Compile:
    compile(*line, log);
  case CommandLine::Action::HandOver:
    handOver(*line, log);
  case CommandLine::Action::PrintHelp:
    CommandLine::printHelp(llvm::outs());
    break;
  case CommandLine::Action::PrintVersion:
    printVersion(argv[0]);
    break;
  case CommandLine::Action::ListVersions:
    listVersions();
    break;
  }
  return 0;
}

//===- PtxOpt.cpp - Compiles PTX in memory --------------------------------===//

#include "PtxOpt-c/PtxOpt.h"
#include "Guard.h"
#include "PtxOpt/Driver/CommandLine.h"
#include "PtxOpt/Driver/MatchLaunches.h"

using namespace ptxopt;

namespace {
/// A result with the storage that it points to.
struct OwningResult : PtxOptResult {
  Compilation compilation;
  std::string messages;
  std::vector<PtxOptFunction> entries;
};
} // namespace

static FailureOr<Compilation>
compile(StringRef ptx, ArrayRef<const char *> options, Log &log) {
  FailureOr<CompileOptions> parsed = CommandLine::parseOptions(options, log);
  if (failed(parsed))
    return failure();
  // The guard covers this thread only.
  parsed->numThreads = std::max(parsed->numThreads, 1u);
  if (!parsed->referenceCubin.empty())
    return compileMatchingLaunches(*parsed, log, ptx, unnamedInput);
  return Compiler(*parsed, log).compile(ptx, unnamedInput);
}

const PtxOptResult *ptxoptCompile(const char *ptx, size_t ptxSize,
                                  const char *const *options,
                                  size_t numOptions) {
  auto *result = new OwningResult();
  llvm::raw_string_ostream stream(result->messages);
  Log log(stream);
  FailureOr<Compilation> compilation = failure();
  std::string reason = runGuarded([&] {
    compilation = compile({ptx, ptxSize}, {options, numOptions}, log);
  });
  if (!reason.empty())
    (void)log.fatal("The compiler had to stop: " + reason);
  result->log = result->messages.c_str();
  result->report = "";
  if (failed(compilation))
    return result;

  result->compilation = std::move(*compilation);
  for (const FunctionResources &use : result->compilation.functions)
    result->entries.push_back({use.name.c_str(), use.isKernel, use.registers,
                               use.barriers, use.stackBytes, use.sharedBytes,
                               use.spillStoreBytes, use.spillLoadBytes});
  result->cubin = result->compilation.cubin.data();
  result->cubinSize = result->compilation.cubin.size();
  result->functions = result->entries.data();
  result->numFunctions = result->entries.size();
  result->report = result->compilation.report.c_str();
  return result;
}

void ptxoptFreeResult(const PtxOptResult *result) {
  delete static_cast<const OwningResult *>(result);
}

//===- Compile.cpp - Compile the modules that the hooks find --------------===//

#include "Compile.h"

#include "PtxOpt/Driver/CommandLine.h"
#include "PtxOpt/Driver/MatchLaunches.h"
#include "PtxOpt/Support/Files.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/Program.h"

using namespace ptxopt;
using namespace ptxopt::exec;

static Error getFirstError(StringRef messages) {
  for (StringRef line : llvm::split(messages, '\n'))
    for (StringRef severity : {"error   : ", "fatal   : "})
      if (line.contains(severity))
        return llvm::createStringError(line.split(severity).second);
  return llvm::createStringError("it does not compile");
}

Expected<Compilation>
exec::compile(const Session &session, const Source &source,
              function_ref<void(CompileOptions &)> adjust) {
  std::string messages;
  llvm::raw_string_ostream stream(messages);
  Log log(stream);
  SmallVector<const char *> arguments;
  for (const std::string &word :
       llvm::concat<const std::string>(source.options, session.options))
    arguments.push_back(word.c_str());
  FailureOr<CompileOptions> options = CommandLine::parseOptions(arguments, log);
  if (failed(options))
    return getFirstError(messages);
  if (options->pipeline.debug)
    return llvm::createStringError("it is built for a debugger");
  log.warnings = Log::Warnings::Hide;
  std::optional<cubin::Cubin> theirs = llvm::expectedToOptional(
      cubin::read(llvm::arrayRefFromStringRef(source.reference)));
  if (theirs)
    options->emit.format = theirs->format;
  if (adjust)
    adjust(*options);

  auto ask = [&](ArrayRef<FunctionResources> functions) {
    return theirs
               ? cubin::readRegisterCounts(
                     llvm::arrayRefFromStringRef(source.reference))
               : askAssembler("ptxas", source.options, source.ptx, functions);
  };
  FailureOr<Compilation> result =
      compileMatchingLaunches(*options, log, source.ptx, unnamedInput, ask);
  if (failed(result))
    return getFirstError(messages);
  return std::move(*result);
}

std::string exec::getFingerprint(const Source &source, StringRef kernel) {
  MLIRContext context(MLIRContext::Threading::DISABLED);
  return ptx::Fingerprints(source.ptx, &context).get(kernel);
}

static bool shouldStayNVIDIAs(const tuning::TuningFile &file,
                              const Source &source, const Compilation &ours) {
  return llvm::any_of(ours.functions, [&](const FunctionResources &function) {
    return llvm::any_of(
        llvm::make_range(file.kernels.equal_range(function.name)),
        [&](const auto &named) {
          return named.second.keepsNVIDIAs &&
                 named.second.fingerprint ==
                     getFingerprint(source, function.name);
        });
  });
}

void exec::compileIntoCache(const Session &session, StringRef key) {
  // A ptxas that we ask must stay NVIDIA's.
  unsetenv(Session::variable);
  Cache cache(session);
  std::optional<Source> source = cache.findSource(key);
  if (!source)
    return;
  std::optional<tuning::TuningFile> tuning;
  Build build;
  if (Expected<Compilation> ours =
          compile(session, *source,
                  [&](CompileOptions &options) { tuning = options.tuning; });
      !ours) {
    build.refusal = toString(ours.takeError());
  } else if (tuning && shouldStayNVIDIAs(*tuning, *source, *ours)) {
    build.refusal = "the tuning file says that NVIDIA's code is faster";
  } else {
    json::Array kernels;
    for (const FunctionResources &function : ours->functions)
      if (function.isKernel)
        kernels.push_back(
            json::Object{{"name", function.name},
                         {"registers", function.registers},
                         {"spill_bytes", function.spillStoreBytes}});
    build = {llvm::toStringRef(ours->cubin).str(), "",
             llvm::formatv("{0}", json::Value(std::move(kernels)))};
  }
  if (Error error = cache.store(key, *source, build))
    session.warn("the cache could not be written: " +
                 toString(std::move(error)));
  session.log("compiled", json::Object{});
}

int exec::standInForAssembler(const Session &session,
                              ArrayRef<const char *> command) {
  unsetenv(Session::variable);
  SmallVector<StringRef> words(command);
  if (int status = llvm::sys::ExecuteAndWait(words[0], words))
    return status < 0 ? 255 : status;

  std::string messages;
  llvm::raw_string_ostream stream(messages);
  Log log(stream);
  FailureOr<CommandLine> line = CommandLine::parse(command.drop_front(), log);
  if (failed(line)) {
    leave(session, "ptxas", toString(getFirstError(messages)));
    return 0;
  }
  if (line->action != CommandLine::Action::Compile || !line->input ||
      !line->options.entries.empty() ||
      !llvm::sys::fs::is_regular_file(line->output))
    return 0;
  auto input = line->isInputText
                   ? llvm::MemoryBuffer::getMemBuffer(*line->input)
                   : llvm::MemoryBuffer::getFile(*line->input);
  auto output = llvm::MemoryBuffer::getFile(line->output);
  if (!input || !output || line->options.checkOnly)
    return 0;
  if (std::optional<std::string> cubin =
          replace(session, "ptxas",
                  {(*input)->getBuffer().str(), line->codeArguments,
                   (*output)->getBuffer().str()}))
    if (Error error = writeFile(line->output, *cubin))
      session.warn("'" + line->output +
                   "' stays NVIDIA's: " + toString(std::move(error)));
  return 0;
}

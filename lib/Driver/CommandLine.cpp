//===- CommandLine.cpp - ptxas's command line, and more -------------------===//
//
// LLVM's option parser keeps its state in globals and cannot give an option two
// names, so a small table does the job.
//
//===----------------------------------------------------------------------===//

#include "PtxOpt/Driver/CommandLine.h"
#include "PtxOpt/Support/TargetInfo.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/CommandLine.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/StringSaver.h"

using namespace ptxopt;
using Action = CommandLine::Action;
using SM = Multiprocessor;

namespace {

/// A command line while it is read. Some options mean something only together.
struct Parser : CommandLine {
  explicit Parser(Log &log) : log(log) {}

  LogicalResult parse(ArrayRef<const char *> arguments, unsigned depth = 0);
  LogicalResult parseFile(StringRef path, unsigned depth);
  LogicalResult chooseTarget();
  void settleRegisterCounts();
  LogicalResult finish();

  bool setInput(StringRef text, bool isText) {
    isInputText = isText;
    return !std::exchange(input, text.str());
  }
  ptx::ApplyLimitsOptions &limits() { return options.pipeline.limits; }
  ptx::SetCacheOperatorsOptions &caches() { return options.pipeline.caches; }

  Log &log;
  std::string target, refused;
  unsigned highestLevel = 3;
  bool hostsPlugins = false;
  bool lineInfo = false, suppressLineInfo = false;
};

enum class Support : uint8_t { Own, Honored, Ignored, Refused };

struct Option {
  Support support;
  StringLiteral name, shortName;
  /// Empty for an option that takes no value.
  StringLiteral valueName;
  StringLiteral help = "";
  /// Returns whether the value is valid.
  bool (*apply)(Parser &parser, StringRef value) = nullptr;
};

} // namespace

static bool parseNumber(StringRef text, unsigned &number) {
  return !text.getAsInteger(10, number) && number <= INT32_MAX;
}

static bool parseRegisterCount(StringRef text, unsigned &count) {
  count = text == "archmin" ? SM::minRegisters : SM::maxRegisters;
  return text == "archmin" || text == "archmax" || parseNumber(text, count);
}

static bool parseCacheOperator(StringRef text, bool isLoad, bool isForced,
                               ptx::SetCacheOperatorsOptions &caches) {
  bool &wasForced = isLoad ? caches.forceLoad : caches.forceStore;
  if (isForced || !wasForced)
    (isLoad ? caches.load : caches.store) = text;
  wasForced |= isForced;
  return llvm::is_contained(
      llvm::split(isLoad ? "ca cg cs lu cv" : "wb cg cs wt", ' '), text);
}

static std::optional<report::Format> parseReportFormat(StringRef text) {
  return llvm::StringSwitch<std::optional<report::Format>>(text)
      .Case("text", report::Format::Text)
      .Case("json", report::Format::JSON)
      .Case("html", report::Format::HTML)
      .Default(std::nullopt);
}

static bool appendList(StringRef text, std::vector<std::string> &list) {
  for (StringRef item : llvm::split(text, ','))
    list.push_back(item.str());
  return true;
}

static bool appendPasses(StringRef text, std::string &pipeline) {
  pipeline += (pipeline.empty() ? "" : ",") + text.str();
  return !text.empty();
}

static bool addLimit(Parser &parser, StringRef name, StringRef value) {
  parser.limits().limits.push_back((name + "=" + value).str());
  return true;
}

#define DO(...) [](Parser &p, StringRef value) -> bool { return __VA_ARGS__; }
#define SET(...) DO((__VA_ARGS__), true)

// clang-format off
static constexpr Option optionTable[] = {
  {Support::Honored, "gpu-name", "arch", "sm_90|sm_90a", "The target; compute_90[a] only checks the input", SET(p.target = value)},
  {Support::Honored, "output-file", "o", "FILE", "Where the cubin goes (elf.o)", SET(p.output = value)},
  {Support::Honored, "input-as-string", "ias", "PTX", "The input itself", DO(p.setInput(value, true))},
  {Support::Honored, "options-file", "optf", "FILE,...", "Read more options"},
  {Support::Honored, "entry", "e", "KERNEL,...", "Compile only these kernels", DO(appendList(value, p.options.entries))},
  {Support::Honored, "machine", "m", "64", "The size of addresses", DO(value == "64")},
  {Support::Honored, "compile-only", "c", "", "Make an object for nvlink", SET(p.options.pipeline.relocatable = p.options.emit.isRelocatable = true)},
  {Support::Honored, "extensible-whole-program", "ewp", "", "The same", SET(p.options.pipeline.relocatable = p.options.emit.isRelocatable = true)},
  {Support::Honored, "opt-level", "O", "0..3", "How much to optimize (3)", DO(parseNumber(value, p.options.pipeline.optLevel))},
  {Support::Honored, "Ofast-compile", "Ofc", "0|min|mid|max", "mid is at most -O2, and max -O1",
   DO(p.highestLevel = value == "max" ? 1 : value == "mid" ? 2 : 3, p.highestLevel < 3 || value == "0" || value == "min")},
  {Support::Honored, "fmad", "fmad", "true|false", "Fuse products and sums (true)", DO((p.options.pipeline.fmad = value == "true") || value == "false")},
  {Support::Honored, "device-debug", "g", "", "-O0 with line info", SET(p.options.pipeline.debug = p.lineInfo = true)},
  {Support::Honored, "generate-line-info", "lineinfo", "", "Map code to source lines", SET(p.lineInfo = true)},
  {Support::Honored, "suppress-debug-info", "suppress-debug-info", "", "Leave line info out after all", SET(p.suppressLineInfo = true)},
  {Support::Honored, "maxrregcount", "maxrregcount", "N", "Registers of kernels with no launch bounds", DO(parseRegisterCount(value, p.limits().maxRegisters))},
  {Support::Honored, "device-function-maxrregcount", "func-maxrregcount", "N", "Registers of device functions, with -c", DO(parseRegisterCount(value, p.limits().maxFunctionRegisters))},
  {Support::Honored, "maxntid", "maxntid", "X[,Y,Z]", ".maxntid for kernels that lack it",
   DO(p.limits().maxThreads.clear(), llvm::all_of(llvm::split(value, ','), [&](StringRef text) {
     uint16_t size;
     return p.limits().maxThreads.size() < 3 && !text.getAsInteger(10, size) && p.limits().maxThreads.emplace_back(size);
   }))},
  {Support::Honored, "minnctapersm", "minnctapersm", "N", ".minnctapersm for kernels that lack it", DO(parseNumber(value, p.limits().minBlocks))},
  {Support::Honored, "override-directive-values", "override-directive-values", "", "Let those three beat directives", SET(p.limits().overrideDirectives = true)},
  {Support::Honored, "def-load-cache", "dlcm", "ca|cg|cs|lu|cv", "For global loads that name none", DO(parseCacheOperator(value, true, false, p.caches()))},
  {Support::Honored, "def-store-cache", "dscm", "wb|cg|cs|wt", "For global stores that name none", DO(parseCacheOperator(value, false, false, p.caches()))},
  {Support::Honored, "force-load-cache", "flcm", "ca|cg|cs|lu|cv", "For all global loads", DO(parseCacheOperator(value, true, true, p.caches()))},
  {Support::Honored, "force-store-cache", "fscm", "wb|cg|cs|wt", "For all global stores", DO(parseCacheOperator(value, false, true, p.caches()))},
  {Support::Honored, "split-compile", "split-compile", "N", "Threads; 0 uses several on large files (0)", DO(parseNumber(value, p.options.numThreads))},
  {Support::Honored, "verbose", "v", "", "Print what each function uses", SET(p.options.verbose = true)},
  {Support::Honored, "warn-on-spills", "warn-spills", "", "Warn of spills to local memory", SET(p.options.warnOnSpills = true)},
  {Support::Honored, "warn-on-local-memory-usage", "warn-lmem-usage", "", "Warn of stack frames", SET(p.options.warnOnLocalMemory = true)},
  {Support::Honored, "warn-on-double-precision-use", "warn-double-usage", "", "Warn of f64 instructions", SET(p.options.warnOnDoubles = true)},
  {Support::Honored, "disable-warnings", "w", "", "Print no warnings", SET(p.log.warnings = Log::Warnings::Hide)},
  {Support::Honored, "warning-as-error", "Werror", "", "Fail on a warning", SET(p.log.warnings = Log::Warnings::AreErrors)},
  {Support::Honored, "help", "h", "", "Print this", SET(p.action = Action::PrintHelp)},
  {Support::Honored, "version", "V", "", "Print the version", SET(p.action = Action::PrintVersion)},
  {Support::Honored, "list-version", "version-ls", "", "Print the versions of PTX", SET(p.action = Action::ListVersions)},
  {Support::Honored, "list-arch", "arch-ls", "", "Print the targets", SET(p.action = Action::ListTargets)},
  {Support::Honored, "verbose2", "v2", "", "The same as --verbose", SET(p.options.verbose = true)},

  {Support::Own, "register-cap", "", "[KERNEL=]N", "The most registers per thread", DO(addLimit(p, "register_cap", value))},
  {Support::Own, "register-budget", "", "[KERNEL=]N", "Registers to plan for, not the model's", DO(addLimit(p, "register_budget", value))},
  {Support::Own, "block-size", "", "[KERNEL=]N", "The most threads per block", DO(addLimit(p, "block_size", value))},
  {Support::Own, "grid-blocks", "", "[KERNEL=]N", "How many blocks are launched", DO(addLimit(p, "grid_blocks", value))},
  {Support::Own, "dynamic-shared", "", "[KERNEL=]BYTES", "Dynamic shared memory at launch", DO(addLimit(p, "dynamic_shared", value))},
  {Support::Own, "shared-slot-bytes", "", "[KERNEL=]BYTES", "The most shared memory for spills", DO(addLimit(p, "shared_slot_bytes", value))},
  {Support::Own, "ignore-register-hints", "", "", "Lift .maxnreg and .minnctapersm", SET(p.limits().ignoreRegisterHints = true)},
  {Support::Own, "tuning-file", "", "FILE", "Settings for kernels, from ptxopt-tune", SET(p.tuningPath = value)},
  {Support::Own, "report", "", "text|json|html", "Explain each kernel's registers and occupancy", DO(bool(p.options.report = parseReportFormat(value)))},
  {Support::Own, "report-file", "", "FILE", "Where the report goes (standard output)", SET(p.reportFile = value)},
  {Support::Own, "disable", "", "PASS,...", "Leave optional passes out", DO(appendList(value, p.options.pipeline.disabledPasses))},
  {Support::Own, "load-pass-plugin", "", "FILE", "Make a plugin's passes known to the next three", SET(p.plugins.push_back(value.str()))},
  {Support::Own, "ptx-passes", "", "PIPELINE", "Passes for optimized ptx", DO(appendPasses(value, p.extensions.ptx))},
  {Support::Own, "sass-passes", "", "PIPELINE", "Passes for selected sass", DO(appendPasses(value, p.extensions.sass))},
  {Support::Own, "allocated-passes", "", "PIPELINE", "Passes for allocated sass", DO(appendPasses(value, p.extensions.allocated))},
  {Support::Own, "remarks", "", "", "Say what the passes did and did not do", SET(p.options.remarks = true)},
  {Support::Own, "cubin-format", "", "12|13", "The CUDA release whose ELF form to write (13)",
   DO(p.options.emit.format = value == "12" ? cubin::Format::Cuda12 : cubin::Format::Cuda13, value == "12" || value == "13")},
  {Support::Own, "experimental-targets", "", "", "Compile for sm_80, sm_86 and sm_89 too", SET(p.takesExperimentalTargets = true)},
  {Support::Own, "other-targets", "", "PTXAS", "The program that compiles for other GPUs", SET(p.otherAssembler = value)},
  {Support::Own, "match-launches", "", "PTXAS", "Ask it for the register count of a kernel in doubt", SET(p.referenceAssembler = value)},
  {Support::Own, "match-cubin", "", "FILE", "Read that count from NVIDIA's cubin of the input", SET(p.options.referenceCubin = value)},
  {Support::Own, "check-allocation", "", "", "Prove register allocation right", SET(p.options.pipeline.checkAllocation = true)},
  {Support::Own, "verify-each", "", "", "Verify the IR after each pass", SET(p.options.verifyEach = true)},
  {Support::Own, "time-passes", "", "", "Print how long each pass takes", SET(p.options.timePasses = true)},

  {Support::Ignored, "allow-expensive-optimizations", "allow-expensive-optimizations", "true|false"},
  {Support::Ignored, "compiler-annotations", "annotate", ""},
  {Support::Ignored, "disable-optimizer-constants", "disable-optimizer-consts", ""},
  {Support::Ignored, "dont-merge-basicblocks", "no-bb-merge", ""},
  {Support::Ignored, "enable-func-clone-sc", "", "true|false"},
  {Support::Ignored, "gno-fabric-access-check", "", ""},
  {Support::Ignored, "g-tensor-memory-access-check", "g-tmem-access-check", ""},
  {Support::Ignored, "gno-tensor-memory-access-check", "gno-tmem-access-check", ""},
  {Support::Ignored, "jobserver", "jobserver", ""},
  {Support::Ignored, "optimize-float-atomics", "opt-fp-atomics", ""},
  {Support::Ignored, "position-independent-code", "pic", "true|false"},
  {Support::Ignored, "regAllocOptLevel", "", "N"},
  {Support::Ignored, "register-usage-level", "regUsageLevel", "0..10"},
  {Support::Ignored, "return-at-end", "ret-end", ""},
  {Support::Ignored, "suppress-async-bulk-multicast-advisory-warning", "", ""},
  {Support::Ignored, "suppress-double-demote-warning", "", ""},
  {Support::Ignored, "suppress-position-independent-code-warning", "", ""},
  {Support::Ignored, "suppress-sparse-mma-advisory-info", "", ""},
  {Support::Ignored, "suppress-stack-size-warning", "", ""},

  {Support::Refused, "apply-controls", "", "FILE"},
  {Support::Refused, "compile-as-tools-patch", "astoolspatch", ""},
  {Support::Refused, "device-stack-protector", "", "true"},
  {Support::Refused, "legacy-bar-warp-wide-behavior", "", ""},
  {Support::Refused, "make-errors-visible-at-exit", "", ""},
  {Support::Refused, "preserve-relocs", "", ""},
  {Support::Refused, "sanitize", "", "TOOL"},
  {Support::Refused, "sp-bounds-check", "", ""},
};
// clang-format on

#undef SET
#undef DO

/// Finds the option that `argument` starts, and the value that it holds if any:
/// `-arch=sm_90` and `-O3` hold one. One dash is as good as two.
static const Option *findOption(StringRef argument,
                                std::optional<StringRef> &value) {
  StringRef text = argument.ltrim('-'), name = text.split('=').first;
  for (const Option &option : optionTable) {
    if (name.empty() || (name != option.name && name != option.shortName))
      continue;
    if (name != text)
      value = text.drop_front(name.size() + 1);
    return &option;
  }
  unsigned number;
  if (text.empty() || !parseNumber(text.drop_front(), number))
    return nullptr;
  value = text.drop_front();
  return findOption(text.take_front(), value);
}

LogicalResult Parser::parseFile(StringRef path, unsigned depth) {
  constexpr unsigned maxDepth = 15;
  auto file = llvm::MemoryBuffer::getFile(path);
  if (!file)
    return log.fatal("Could not open options file '" + path + "'");
  if (depth > maxDepth)
    return log.fatal("Options files are nested too deeply");
  llvm::BumpPtrAllocator allocator;
  llvm::StringSaver saver(allocator);
  SmallVector<const char *> arguments;
  StringRef text = (*file)->getBuffer();
  text.consume_front("\xEF\xBB\xBF");
  llvm::cl::TokenizeGNUCommandLine(text, saver, arguments);
  return parse(arguments, depth);
}

LogicalResult Parser::parse(ArrayRef<const char *> arguments, unsigned depth) {
  while (!arguments.empty()) {
    const auto *first = arguments.begin();
    StringRef argument = arguments.consume_front();
    if (argument == "-" || !argument.starts_with("-")) {
      if (!setInput(argument, false))
        return log.fatal("Only one input can be given, not also '" + argument +
                         "'");
      ptxasArguments.push_back(argument.str());
      continue;
    }

    std::optional<StringRef> value;
    const Option *option = findOption(argument, value);
    if (!option) {
      // It may be known to the assembler that gets another target.
      refused = ("Unknown option '" + argument.ltrim('-') + "'").str();
      ptxasArguments.push_back(argument.str());
      continue;
    }
    if (!value && !option->valueName.empty()) {
      if (arguments.empty())
        return log.fatal("argument expected after '" + argument + "'");
      value = arguments.consume_front();
    }
    if (option->name == "options-file") {
      for (StringRef path : llvm::split(*value, ','))
        if (failed(parseFile(path, depth + 1)))
          return failure();
      continue;
    }
    if ((value && option->valueName.empty()) ||
        (option->apply && !option->apply(*this, value.value_or(""))))
      return log.fatal("Invalid value '" + *value + "' for option '" +
                       option->name + "'");
    if (option->support == Support::Refused && value != "false")
      refused = ("PtxOpt does not support option '" + option->name + "'").str();
    if (option->support != Support::Own)
      ptxasArguments.insert(ptxasArguments.end(), first, arguments.begin());
    if (option->support != Support::Own &&
        !llvm::is_contained({"output-file", "input-as-string", "entry",
                             "verbose", "warning-as-error"},
                            option->name))
      codeArguments.insert(codeArguments.end(), first, arguments.begin());
    if (option->name != "version")
      allArguments.insert(allArguments.end(), first, arguments.begin());
  }
  return success();
}

std::string ptxopt::listTargets(bool areExperimental) {
  SmallVector<StringRef> names;
  for (const TargetInfo &target : targets)
    if (target.isExperimental == areExperimental && !target.isRehearsal())
      names.push_back(target.name);
  return llvm::join(ArrayRef(names).drop_back(), ", ") + " and " +
         names.back().str();
}

LogicalResult Parser::chooseTarget() {
  if (target.empty())
    return success();
  auto [kind, number] = StringRef(target).split('_');
  const TargetInfo *known = findTarget(("sm_" + number).str());
  bool isOurs = known && (!known->isExperimental || takesExperimentalTargets);
  if (isOurs && (kind == "sm" || kind == "compute")) {
    options.import.target = known;
    options.checkOnly = kind == "compute";
    return success();
  }
  if (!isOurs && !otherAssembler.empty()) {
    action = Action::HandOver;
    return success();
  }
  LogicalResult result =
      log.fatal("Value '" + target + "' is not defined for option 'gpu-name'");
  log.detail("PtxOpt compiles for " + listTargets(/*areExperimental=*/false) +
             "; --other-targets names a ptxas for the rest");
  if (known && !isOurs)
    log.detail("With --experimental-targets it also compiles for " +
               listTargets(/*areExperimental=*/true) +
               ", on which its code has never run");
  return result;
}

void Parser::settleRegisterCounts() {
  unsigned &forKernels = limits().maxRegisters;
  unsigned &forFunctions = limits().maxFunctionRegisters;
  for (unsigned *count : {&forKernels, &forFunctions}) {
    if (*count > SM::maxRegisters)
      log.warning("Too big maxrregcount value specified " +
                  Twine(std::exchange(*count, 0)) + ", will be ignored");
    else if (*count && *count < SM::minRegisters)
      log.warning(
          "For profile sm_" +
          Twine((options.import.target ? *options.import.target : defaultTarget)
                    .version) +
          " adjusting per thread register count of " +
          Twine(std::exchange(*count, SM::minRegisters)) +
          " to lower bound of " + Twine(SM::minRegisters));
  }
  if (!options.pipeline.relocatable)
    forFunctions = 0;
  else if (!forFunctions)
    forFunctions = forKernels;
  if (forKernels && (!limits().maxThreads.empty() || limits().minBlocks))
    log.warning("Conflicting options: ignoring -maxntid and -minnctapersm, "
                "since -maxrregcount is specified");
}

LogicalResult Parser::finish() {
  if (action != Action::Compile)
    return success();
  if (failed(chooseTarget()))
    return failure();
  if (action == Action::HandOver)
    return success();
  if (!refused.empty())
    return log.fatal(refused);
  if (needsPluginHost() && !hostsPlugins) {
    action = Action::HandToPluginHost;
    return success();
  }
  if (!extensions.empty()) {
    options.pipeline.extend = extensions;
    options.verifyEach = true;
  }
  if (reportFile != "-" && !options.report)
    return log.fatal("Option 'report-file' needs --report=text|json|html");
  if (options.report && options.checkOnly)
    return log.fatal("A report needs code, and '" + target + "' gives none");
  if (tuningPath)
    if (llvm::Error error =
            tuning::TuningFile::read(*tuningPath).moveInto(options.tuning))
      return log.fatal("Tuning file " + toString(std::move(error)));
  settleRegisterCounts();
  options.pipeline.optLevel =
      options.pipeline.debug
          ? 0
          : std::min(options.pipeline.optLevel, highestLevel);
  options.import.sourceLocations = options.emit.hasLineInfo =
      lineInfo && !suppressLineInfo;
  return success();
}

FailureOr<CommandLine> CommandLine::parse(ArrayRef<const char *> arguments,
                                          Log &log, bool hostsPlugins) {
  Parser parser(log);
  parser.hostsPlugins = hostsPlugins;
  if (failed(parser.parse(arguments)) || failed(parser.finish()))
    return failure();
  return CommandLine(std::move(parser));
}

FailureOr<CompileOptions>
CommandLine::parseOptions(ArrayRef<const char *> arguments, Log &log,
                          std::string *reportFile) {
  FailureOr<CommandLine> line = parse(arguments, log);
  if (failed(line))
    return failure();
  if (line->action == Action::HandToPluginHost)
    return log.fatal("Only the command ptxopt-as takes plugins and passes "
                     "among its options");
  if (reportFile)
    *reportFile = std::exchange(line->reportFile, "-");
  if (line->action != Action::Compile || line->input ||
      line->options.checkOnly || line->options.timePasses ||
      line->reportFile != "-" || !line->referenceAssembler.empty())
    return log.fatal("These options ask for something other than a cubin");
  return std::move(line->options);
}

void CommandLine::printHelp(raw_ostream &os) {
  static constexpr StringLiteral headings[] = {
      "PtxOpt's own options", "Options of ptxas that are honored",
      "Options of ptxas that are accepted and have no effect",
      "Options of ptxas that are refused"};
  os << "Usage: ptxopt-as [options] FILE.ptx\n\n"
        "FILE.ptx may be - for standard input, and may hold the ptx dialect.\n"
        "The variable PTXOPT_OPTIONS adds options.\n";
  std::optional<Support> heading;
  for (const Option &option : optionTable) {
    if (std::exchange(heading, option.support) != option.support)
      os << '\n' << headings[unsigned(option.support)] << ":\n";
    std::string text = ("--" + option.name).str();
    if (!option.shortName.empty() && option.shortName != option.name)
      text += (", -" + option.shortName).str();
    text += (" " + option.valueName).str();
    os << StringRef(llvm::formatv("  {0,-42} {1}", text, option.help).str())
              .rtrim()
       << '\n';
  }
}

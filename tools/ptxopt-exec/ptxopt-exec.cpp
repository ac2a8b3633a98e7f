//===- ptxopt-exec.cpp - Run, compare or tune an unchanged program --------===//
//
// `docs/exec.md` is its manual. Hook/ holds what runs inside the program.
//
//===----------------------------------------------------------------------===//

#include "Compare.h"
#include "Compile.h"
#include "Tune.h"

#include "PtxOpt/Driver/CommandLine.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/CommandLine.h"
#include "llvm/Support/StringSaver.h"

#include <sys/wait.h>
#include <unistd.h>

using namespace ptxopt;
using namespace ptxopt::exec;
namespace cl = llvm::cl;

static cl::OptionCategory category("Options");
static cl::opt<bool>
    compares("compare", cl::cat(category),
             cl::desc("Run it under both assemblers, and say what changed"));
static cl::opt<bool> tunes("tune", cl::cat(category),
                           cl::desc("Tune the kernels that take its time"));
static cl::opt<std::string>
    output("o", cl::cat(category), cl::value_desc("file"),
           cl::desc("With --tune: the tuning file to write"));
static cl::opt<std::string> tuningPath("tuning-file", cl::cat(category),
                                       cl::value_desc("file"),
                                       cl::desc("Compile with these settings"));
static cl::opt<std::string>
    jsonPath("json", cl::cat(category), cl::value_desc("file"),
             cl::desc("With --compare: also write JSON"));
static cl::opt<std::string>
    pagePath("html", cl::cat(category), cl::value_desc("file"),
             cl::desc("With --compare: also write a page"));
static cl::opt<unsigned>
    rounds("rounds", cl::cat(category), cl::init(2),
           cl::desc("With --compare: the runs under each assembler (2)"));
static cl::opt<bool>
    isControl("control", cl::cat(category),
              cl::desc("With --compare: run NVIDIA's code on both sides"));
static cl::opt<double> timeLimit(
    "time-limit", cl::cat(category), cl::value_desc("seconds"),
    cl::desc("For each run of --compare (none), or for all of --tune (100)"));
static cl::opt<unsigned> cacheLimit("cache-limit", cl::cat(category),
                                    cl::init(2048), cl::value_desc("MiB"),
                                    cl::desc("The size of the cache (2048)"));
static cl::opt<bool> isQuiet("quiet", cl::cat(category),
                             cl::desc("Print no summary after a plain run"));
static cl::list<std::string> command(cl::Positional,
                                     cl::desc("-- <program> [arguments]"));

static constexpr int usageStatus = 2;

static std::string getAbsolute(StringRef path) {
  std::error_code error;
  return std::filesystem::absolute(path.str(), error);
}

/// The program may change its folder, so a tuning file gets its whole path.
static Expected<std::vector<std::string>> getCompilerOptions() {
  llvm::BumpPtrAllocator allocator;
  llvm::StringSaver saver(allocator);
  SmallVector<const char *> words;
  if (const char *given = std::getenv("PTXOPT_OPTIONS"))
    cl::TokenizeGNUCommandLine(given, saver, words);
  if (!tuningPath.empty())
    words.push_back(saver.save("--tuning-file=" + tuningPath).data());
  Log log(llvm::errs());
  FailureOr<CommandLine> line = CommandLine::parse(words, log);
  if (failed(line))
    return llvm::createStringError(
        "the options for the compiler are not usable");
  if (line->tuningPath)
    line->allArguments.push_back("--tuning-file=" +
                                 getAbsolute(*line->tuningPath));
  std::vector<std::string> options;
  for (size_t index = 0; index < line->allArguments.size(); ++index) {
    StringRef word = line->allArguments[index];
    bool isOlderPath = word.ltrim('-').starts_with("tuning-file") &&
                       index + 1 < line->allArguments.size();
    if (!isOlderPath)
      options.push_back(word.str());
    else if (!word.contains('='))
      ++index;
  }
  return options;
}

static Error checkOptions() {
  if (compares && tunes)
    return llvm::createStringError("--compare and --tune are separate runs");
  if (tunes == output.empty())
    return llvm::createStringError("--tune and -o go together");
  if (!compares && (!jsonPath.empty() || !pagePath.empty() || isControl ||
                    rounds.getNumOccurrences()))
    return llvm::createStringError(
        "--json, --html, --control and --rounds need --compare");
  if (!rounds || (timeLimit.getNumOccurrences() &&
                  !(timeLimit > 0 && (compares || tunes))))
    return llvm::createStringError("--rounds and --time-limit take a positive "
                                   "number, with --compare or --tune");
  return Error::success();
}

/// Gives a status as `waitpid` would.
static Expected<int> run(Runner &runner) {
  constexpr double defaultTuningSeconds = 100;
  auto prune = [&] {
    Cache(runner.getSession()).prune(uint64_t(cacheLimit) << 20);
  };
  if (tunes) {
    Error error = tune(runner, getAbsolute(output),
                       timeLimit > 0 ? timeLimit : defaultTuningSeconds);
    prune();
    return error ? Expected<int>(std::move(error)) : 0;
  }
  if (compares) {
    Expected<int> status =
        compare(runner, {rounds, timeLimit > 0 ? timeLimit : HUGE_VAL,
                         isControl, jsonPath, pagePath});
    prune();
    return status ? W_EXITCODE(*status, 0) : std::move(status);
  }
  Expected<Outcome> outcome = runner.runInForeground();
  if (!outcome)
    return outcome.takeError();
  if (!isQuiet)
    llvm::for_each(summarize(outcome->events), say);
  if (!getEvents(outcome->events, "compiled").empty())
    prune();
  return outcome->status;
}

int main(int argc, char **argv) {
  if (argc == 4 && StringRef(argv[1]) == "--internal-compile") {
    setenv(Session::variable, argv[3], /*replace=*/1);
    if (const Session *session = Session::get())
      compileIntoCache(*session, argv[2]);
    std::_Exit(0);
  }
  if (argc > 2 && StringRef(argv[1]) == "--internal-ptxas" && Session::get())
    std::_Exit(standInForAssembler(*Session::get(), {argv + 2, argv + argc}));

  // LLVM's parser would read the program's arguments that start with @ as
  // files.
  char **dashes = std::find_if(argv, argv + argc,
                               [](StringRef word) { return word == "--"; });
  cl::HideUnrelatedOptions(category);
  cl::SetVersionPrinter(
      [](raw_ostream &os) { os << "PtxOpt " PTXOPT_VERSION "\n"; });
  if (!cl::ParseCommandLineOptions(
          dashes - argv, argv,
          "Runs an unchanged CUDA program with PtxOpt's code\n", &llvm::errs()))
    return usageStatus;
  std::vector<std::string> words(command.begin(), command.end()), options;
  words.insert(words.end(), std::min(dashes + 1, argv + argc), argv + argc);
  if (Error error = llvm::joinErrors(checkOptions(),
                                     getCompilerOptions().moveInto(options))) {
    say(toString(std::move(error)));
    return usageStatus;
  }
  if (words.empty()) {
    say("no program is named; see --help");
    return usageStatus;
  }

  int status = W_EXITCODE(usageStatus, 0);
  if (Expected<Runner> runner = Runner::create(words, options)) {
    if (Error failure = run(*runner).moveInto(status))
      say(toString(std::move(failure)));
  } else if (compares || tunes) {
    say(toString(runner.takeError()));
  } else {
    say("nothing is replaced: " + toString(runner.takeError()));
    auto arguments = llvm::map_to_vector(
        words, [](std::string &word) { return word.data(); });
    arguments.push_back(nullptr);
    execvp(arguments[0], arguments.data());
    say("'" + words[0] + "' could not be run: " + std::strerror(errno));
  }
  exitLike(status);
}

//===- Compare.cpp - Run a program under both assemblers ------------------===//

#include "Compare.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"

#include <set>

using namespace ptxopt;
using namespace ptxopt::exec;
using llvm::formatv;

std::string exec::formatTime(double seconds) {
  if (seconds >= 1)
    return formatv("{0:f2} s", seconds);
  return seconds >= 1e-3 ? formatv("{0:f2} ms", 1e3 * seconds).str()
                         : formatv("{0:f1} us", 1e6 * seconds).str();
}

StringRef exec::getVerdict(const KernelTimes &kernel) {
  if (kernel.key.empty())
    return "NVIDIA's";
  return !kernel.hasChanged()      ? "same"
         : kernel.getSpeedup() > 1 ? "faster"
                                   : "slower";
}

double Comparison::getTotal(KernelTimes::Side KernelTimes::*side) const {
  double total = 0;
  for (const KernelTimes &kernel : kernels)
    total += (kernel.*side).time;
  return total;
}

std::vector<std::string> Comparison::conclude() const {
  double theirs = getTotal(&KernelTimes::theirs),
         ours = getTotal(&KernelTimes::ours);
  std::vector<std::string> lines = {
      kernels.empty()
          ? "No kernel was timed under both assemblers."
          : formatv("GPU time: {0} with ptxas, {1} with PtxOpt, a speedup of "
                    "{2:f2}.",
                    formatTime(theirs), formatTime(ours), theirs / ours)
                .str(),
      numDifferent
          ? formatv("The results differ: {0} of {1} copies to the host.",
                    numDifferent, numCopies)
                .str()
      : numCopies > numUnstable
          ? formatv("The results agree: {0} of {1} copies to the host.",
                    numCopies - numUnstable, numCopies)
                .str()
          : "No results could be compared."};
  if (numUnstable)
    lines.back() +=
        formatv(" {0} differ between ptxas's own runs.", numUnstable);
  for (const std::string &launch : refusedLaunches)
    lines.push_back("A launch was refused with PtxOpt alone: " + launch + ".");
  llvm::append_range(lines, failures);
  return lines;
}

/// Process by process, in the order of their first copy.
static std::vector<std::string> getCopies(const Outcome &run) {
  llvm::MapVector<int64_t, std::vector<std::string>> processes;
  for (const json::Object &event : getEvents(run.events, "copy"))
    processes[event.getInteger("process").value_or(0)].push_back(
        event.getString("hash").value_or("").str());
  std::vector<std::string> hashes;
  for (const auto &[process, own] : processes)
    llvm::append_range(hashes, own);
  return hashes;
}

static void compareCopies(ArrayRef<Outcome> theirs, ArrayRef<Outcome> ours,
                          Comparison &result) {
  auto before = llvm::map_to_vector(theirs, getCopies),
       after = llvm::map_to_vector(ours, getCopies);
  result.numCopies = SIZE_MAX;
  for (const auto &run : llvm::concat<std::vector<std::string>>(before, after))
    result.numCopies = std::min(result.numCopies, run.size());
  for (size_t index = 0; index < result.numCopies; ++index) {
    auto differs = [&](const auto &run) {
      return run[index] != before[0][index];
    };
    if (llvm::any_of(before, differs))
      ++result.numUnstable;
    else
      result.numDifferent += llvm::any_of(after, differs);
  }
}

static std::set<std::string> findRefusedLaunches(ArrayRef<Outcome> runs) {
  std::set<std::string> launches;
  for (const Outcome &run : runs)
    for (const json::Object &event : getEvents(run.events, "refused"))
      launches.insert(
          formatv("{0}, with block {1}, error {2}",
                  getShortName(event.getString("name").value_or(""), 80),
                  event.get("block") ? *event.get("block") : nullptr,
                  event.getInteger("error").value_or(0)));
  return launches;
}

static Comparison analyze(ArrayRef<Outcome> theirs, ArrayRef<Outcome> ours) {
  Comparison result = {.kernels = compareKernels(theirs, ours),
                       .summary = summarize(ours.back().events)};
  compareCopies(theirs, ours, result);
  std::set<std::string> alwaysRefused = findRefusedLaunches(theirs);
  for (const std::string &launch : findRefusedLaunches(ours))
    if (!alwaysRefused.contains(launch))
      result.refusedLaunches.push_back(launch);
  const Outcome *failed =
      llvm::find_if_not(ours, std::mem_fn(&Outcome::isSuccess));
  if (failed != ours.end() && llvm::none_of(theirs, [&](const Outcome &run) {
        return run.status == failed->status;
      }))
    result.failures.push_back(
        (theirs[0].wasStopped ? "With ptxas the program reached the time "
                                "limit. With PtxOpt it ends with "
                              : "With PtxOpt alone, the program ends with ") +
        failed->describe() + ". It printed:\n" + json::fixUTF8(failed->output));
  return result;
}

static void printTable(const Comparison &result, llvm::raw_ostream &os) {
  constexpr size_t maxRows = 20, nameWidth = 36;
  constexpr const char *row =
      "{0,-36} {1,6} {2,10} {3,10} {4,7} {5,-8} {6,10} {7,10}\n";
  double total = result.getTotal(&KernelTimes::theirs);
  if (!result.kernels.empty())
    os << formatv(row, "kernel", "share", "ptxas", "PtxOpt", "speedup", "",
                  "registers", "local");
  for (const KernelTimes &kernel : ArrayRef(result.kernels).take_front(maxRows))
    os << formatv(
        row, getShortName(kernel.name, nameWidth),
        formatv("{0:p1}", kernel.theirs.time / total).str(),
        formatTime(kernel.theirs.time), formatTime(kernel.ours.time),
        formatv("{0:f2}", kernel.getSpeedup()).str(), getVerdict(kernel),
        formatv("{0} > {1}", kernel.theirs.registers, kernel.ours.registers)
            .str(),
        formatv("{0} > {1}", kernel.theirs.localBytes, kernel.ours.localBytes)
            .str());
  if (result.kernels.size() > maxRows)
    os << "and " << count(result.kernels.size() - maxRows, "more kernel")
       << '\n';
  for (const std::string &line : result.conclude())
    os << line << '\n';
}

static json::Value toJSON(const Comparison &result) {
  auto describe = [](const KernelTimes::Side &side) {
    return json::Object{{"seconds", side.time},
                        {"registers", side.registers},
                        {"local_bytes", side.localBytes}};
  };
  double theirs = result.getTotal(&KernelTimes::theirs);
  json::Array kernels;
  for (const KernelTimes &kernel : result.kernels)
    kernels.push_back(json::Object{{"name", kernel.name},
                                   {"replaced", !kernel.key.empty()},
                                   {"launches", kernel.launches},
                                   {"grid", kernel.shape.grid},
                                   {"block", kernel.shape.block},
                                   {"share", kernel.theirs.time / theirs},
                                   {"ptxas", describe(kernel.theirs)},
                                   {"ptxopt", describe(kernel.ours)},
                                   {"spill_bytes", kernel.spillBytes},
                                   {"speedup", kernel.getSpeedup()},
                                   {"noise", kernel.noise},
                                   {"changed", kernel.hasChanged()}});
  return json::Object{
      {"command", result.command},
      {"kernels", std::move(kernels)},
      {"ptxas_seconds", theirs},
      {"ptxopt_seconds", result.getTotal(&KernelTimes::ours)},
      {"copies", json::Object{{"compared", result.numCopies},
                              {"unstable", result.numUnstable},
                              {"different", result.numDifferent}}},
      {"refused_launches", result.refusedLaunches},
      {"failures", result.failures},
      {"summary", result.summary}};
}

Expected<int> exec::compare(Runner &runner, const CompareOptions &options) {
  std::array<std::vector<Outcome>, 2> sides;
  // In the order A B B A, so that a drift of the clocks falls on both.
  for (unsigned run = 0; run < 2 * options.rounds; ++run) {
    bool isOurs = (run + 1) / 2 % 2;
    Session session = runner.getMeasuringSession();
    session.replaces = isOurs && !options.isControl;
    say(formatv("run {0} of {1}, with {2}'s code", run + 1, 2 * options.rounds,
                session.replaces ? "PtxOpt" : "NVIDIA"));
    Expected<Outcome> outcome =
        runner.runInBackground(session, options.seconds);
    if (!outcome)
      return outcome.takeError();
    if (runner.wasInterrupted() && run > 1)
      break;
    if (runner.wasInterrupted())
      return llvm::createStringError(
          "interrupted before both assemblers had run");
    if (!run && !outcome->isSuccess()) {
      say("with NVIDIA's code too, the program ends with " +
          outcome->describe() + ". It printed:\n" + outcome->output);
      if (getEvents(outcome->events, "kernel").empty())
        return 2;
    }
    sides[isOurs].push_back(std::move(*outcome));
  }

  Comparison result = analyze(sides[0], sides[1]);
  result.command = json::fixUTF8(llvm::join(runner.getCommand(), " "));
  llvm::for_each(result.summary, say);
  printTable(result, llvm::outs());
  if (std::error_code error = flushAndCheck(llvm::outs()))
    return llvm::createFileError("standard output", error);
  if (!options.jsonPath.empty())
    if (Error error = writeFile(options.jsonPath,
                                formatv("{0:2}\n", toJSON(result)).str()))
      return llvm::createFileError(options.jsonPath, std::move(error));
  if (!options.pagePath.empty())
    if (Error error = writePage(result, runner.getSession(), options.pagePath))
      return llvm::createFileError(options.pagePath, std::move(error));
  return result.numDifferent || !result.refusedLaunches.empty() ||
         !result.failures.empty();
}

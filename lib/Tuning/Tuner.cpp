//===- Tuner.cpp - Finds a kernel's fastest settings ----------------------===//
//
// A local search from the default build. Candidates near the best so far are
// compiled in batches, and each that has new code is checked and briefly timed.
// One that looks faster is timed afresh and at length, so that its luck does
// not count. If it wins again it is saved at once, and the search goes on from
// it.
//
//===----------------------------------------------------------------------===//

#include "Space.h"
#include "Worker.h"

#include "PtxOpt/Runtime/Device.h"
#include "llvm/ADT/ScopeExit.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/Threading.h"

#include <csignal>
#include <fcntl.h>
#include <set>
#include <sys/file.h>
#include <unistd.h>

using namespace llvm;
using namespace ptxopt;
using namespace ptxopt::tuning;

static constexpr unsigned briefRounds = 5, fullRounds = 15;
/// A winner saves this share of the median time, and is faster in so many of
/// the full rounds. Chance alone gives that many once in 270 times.
static constexpr double leastGain = 0.01;
static constexpr unsigned leastRoundsWon = 13;

static constexpr int interrupts[] = {SIGINT, SIGTERM};

Deadline::Deadline(double seconds) : limit(seconds) {
  sigset_t held;
  sigemptyset(&held);
  for (int signal : interrupts)
    sigaddset(&held, signal);
  sigprocmask(SIG_BLOCK, &held, nullptr);
}

double Deadline::getElapsed() const {
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start)
      .count();
}

bool Deadline::wasInterrupted() const {
  sigset_t pending;
  sigpending(&pending);
  return any_of(interrupts,
                [&](int signal) { return sigismember(&pending, signal); });
}

static double getMedian(Samples samples) {
  sort(samples);
  return samples[samples.size() / 2];
}

static bool winsBeyondNoise(const Samples &ours, const Samples &theirs) {
  unsigned won = count_if(zip(ours, theirs), [](auto round) {
    return std::get<0>(round) < std::get<1>(round);
  });
  return won >= leastRoundsWon &&
         getMedian(ours) <= (1 - leastGain) * getMedian(theirs);
}

/// A file that does not exist yet is an empty one.
static Expected<TuningFile> readOrStart(StringRef path) {
  return sys::fs::exists(path) ? TuningFile::read(path) : TuningFile();
}

namespace {
class Tuner {
public:
  Tuner(const TunerOptions &options, const runtime::LaunchSpec &launch,
        const Deadline &deadline, raw_ostream &progress)
      : options(options), launch(launch), deadline(deadline),
        progress(progress), builds(options, launch, deadline),
        space(options, launch, builds.getFacts()),
        worker(options, launch, deadline) {}

  Error run();

private:
  Error openDevice();
  Error measureDefault();
  Error reviewEntry(const TuningFile &file);
  Error search();
  /// These fail only if the search cannot go on.
  Error tryAll(ArrayRef<Settings> candidates);
  Error tryOne(const Build &build);
  /// Whether `build` is right and beats the best, which it then replaces.
  Expected<bool> challenge(const Build &build);
  Error save();

  /// The seconds after which so many launches are taken to hang.
  double getPatience(unsigned launches) const;
  void show(const Build &build, const Twine &outcome);
  std::string describeBest() const;
  void summarize();

  const TunerOptions &options;
  const runtime::LaunchSpec &launch;
  const Deadline &deadline;
  raw_ostream &progress;
  Builds builds;
  Space space;
  Worker worker;

  std::string deviceName;
  Build standard, best;
  /// In microseconds, from the same rounds.
  double standardTime = 0, bestTime = 0;
  /// Of running and checking the default build.
  double checkSeconds = 0;
  std::set<Settings> compiled;
  std::set<uint64_t> codeHashes;
  unsigned numTimed = 0, numFailed = 0;
  bool isSaved = false;
};
} // namespace

double Tuner::getPatience(unsigned launches) const {
  constexpr double shareOfLimit = 0.1, slowdown = 20;
  return std::max(1.0, shareOfLimit * deadline.getLimit()) + 2 * checkSeconds +
         slowdown * launches * standardTime * 1e-6;
}

void Tuner::show(const Build &build, const Twine &outcome) {
  Settings implied = space.adapt({});
  std::string changes;
  build.settings.forEach([&](const Setting &setting, int32_t value) {
    if (implied.get(setting) == value || &setting == &setting::gridBlocks)
      return;
    changes += (changes.empty() ? "" : " ") + setting.getName().str();
    if (!setting.isSwitch())
      changes += "=" + itostr(value);
  });
  if (changes.empty())
    changes = build.settings == Settings() ? "default" : "told the launch";
  progress << formatv("{0,5:F1} s  {1}: {2}\n", deadline.getElapsed(), changes,
                      outcome);
}

std::string Tuner::describeBest() const {
  if (best.settings == Settings())
    return formatv("nothing beat the default's {0:F1} us on {1}", standardTime,
                   deviceName);
  return formatv("{0:F1} us against the default's {1:F1} us on {2}", bestTime,
                 standardTime, deviceName);
}

Error Tuner::save() {
  // Another tuner may be writing its kernel to the same file.
  SmallString<128> folder = sys::path::parent_path(options.tuningPath);
  int lock = open(folder.empty() ? "." : folder.c_str(), O_RDONLY | O_CLOEXEC);
  scope_exit unlock([&] { close(lock); });
  flock(lock, LOCK_EX);
  Expected<TuningFile> file = readOrStart(options.tuningPath);
  if (!file)
    return file.takeError();
  tuning::Entry entry = {builds.getFacts().fingerprint, best.settings,
                         describeBest()};
  std::erase_if(file->kernels, [&](const auto &named) {
    entry.sharesName |= named.first == launch.kernel && named.second.sharesName;
    return named.first == launch.kernel &&
           (!named.second.sharesName ||
            named.second.fingerprint == entry.fingerprint);
  });
  file->kernels.insert({launch.kernel, entry});
  Error error = file->write(options.tuningPath);
  isSaved = !error;
  return error;
}

Expected<bool> Tuner::challenge(const Build &build) {
  if (Error error = worker.check(build, getPatience(1)))
    return error;
  auto brief =
      worker.time({&build, &best}, briefRounds, getPatience(2 * briefRounds));
  if (!brief)
    return brief.takeError();
  ++numTimed;
  double time = getMedian((*brief)[0]);
  if (time > (1 - leastGain / 2) * getMedian((*brief)[1])) {
    show(build, formatv("{0:F1} us", time));
    return false;
  }

  auto full = worker.time({&build, &best, &standard}, fullRounds,
                          getPatience(3 * fullRounds));
  if (!full)
    return full.takeError();
  time = getMedian((*full)[0]);
  bool wins = winsBeyondNoise((*full)[0], (*full)[1]) &&
              winsBeyondNoise((*full)[0], (*full)[2]);
  show(build, formatv("{0:F1} us, {1}", time,
                      wins ? "the best so far" : "no gain beyond the noise"));
  if (wins)
    std::tie(best, bestTime, standardTime) =
        std::tuple(build, time, getMedian((*full)[2]));
  return wins;
}

Error Tuner::tryOne(const Build &build) {
  if (!build.failure.empty()) {
    show(build,
         "does not compile: " + StringRef(build.failure).split('\n').first);
    return Error::success();
  }
  if (!codeHashes.insert(build.codeHash).second)
    return Error::success();
  if (!worker.isRunning()) {
    Error error = worker.start().takeError();
    if (error || (error = worker.check(standard, deadline.getLimit())))
      return error;
  }
  Expected<bool> wins = challenge(build);
  if (wins)
    return *wins ? save() : Error::success();
  if (deadline.hasPassed())
    return wins.takeError();
  ++numFailed;
  show(build, "dropped: " + toString(wins.takeError()));
  return Error::success();
}

Error Tuner::tryAll(ArrayRef<Settings> candidates) {
  for (const Build &build : builds.compile(candidates))
    if (!deadline.hasPassed())
      if (Error error = tryOne(build))
        return error;
  return Error::success();
}

Error Tuner::search() {
  size_t batchSize = hardware_concurrency().compute_thread_count();
  while (!deadline.hasPassed()) {
    std::vector<Settings> batch;
    for (const Settings &settings : space.listNear(best.settings))
      if (batch.size() < batchSize && compiled.insert(settings).second)
        batch.push_back(settings);
    if (batch.empty())
      break;
    if (Error error = tryAll(batch))
      return error;
  }
  return Error::success();
}

/// An entry from an earlier search goes first, so that it is only lost to
/// something that is as fast.
Error Tuner::reviewEntry(const TuningFile &file) {
  for (const auto &[name, entry] :
       make_range(file.kernels.equal_range(launch.kernel))) {
    if (entry.fingerprint != builds.getFacts().fingerprint)
      continue;
    Error error = tryAll(space.adapt(entry.settings));
    if (error || isSaved || deadline.hasPassed())
      return error;
  }
  return save();
}

Error Tuner::openDevice() {
  Error error = worker.start().moveInto(deviceName);
  if (!error || deadline.hasPassed() ||
      options.driverPath != runtime::gpuLibrary)
    return error;
  return createStringError("there is no GPU to time the kernel on (" +
                           toString(std::move(error)) +
                           ")\nThe report predicts each budget's time without "
                           "one: ptxopt-as --report=text " +
                           options.ptxPath);
}

Error Tuner::measureDefault() {
  if (Error error = worker.check(standard, deadline.getLimit()))
    return error;
  double start = deadline.getElapsed();
  if (Error error = worker.check(standard, deadline.getLimit()))
    return createStringError("two runs of the default build disagree: " +
                             toString(std::move(error)) +
                             "; the description's \"tolerance\" and "
                             "\"outliers\" can allow for that");
  checkSeconds = deadline.getElapsed() - start;
  auto times = worker.time(&standard, briefRounds, deadline.getLimit());
  if (!times)
    return times.takeError();
  best = standard;
  bestTime = standardTime = getMedian(times->front());
  codeHashes.insert(standard.codeHash);
  progress << "Tuning " << launch.kernel << " on " << deviceName << '\n';
  show(standard, formatv("{0:F1} us", standardTime));
  return Error::success();
}

void Tuner::summarize() {
  progress << (deadline.wasInterrupted() ? "Interrupted"
               : deadline.hasPassed()    ? "Out of time"
                                         : "Nothing is left to try")
           << formatv(": {0} timed, {1} dropped.\n", numTimed, numFailed);
  if (!isSaved) {
    progress << options.tuningPath << " is as it was.\n";
    return;
  }
  progress << "Wrote " << options.tuningPath << ": " << describeBest() << ".\n";
  if (best.settings.get(setting::ignoreRegisterHints) == 1)
    progress << "It lifts the kernel's register hints, so fewer blocks may be "
                "resident.\n";
  if (best.threads != launch.getThreads()) {
    auto [grid, block] = launch.withBlockSize(best.threads);
    progress << formatv("Change the launch to a grid of ({0:$[, ]}) and blocks "
                        "of ({1:$[, ]}).\n",
                        make_range(grid.begin(), grid.end()),
                        make_range(block.begin(), block.end()));
  }
}

Error Tuner::run() {
  Expected<TuningFile> file = readOrStart(options.tuningPath);
  if (!file)
    return file.takeError();
  if (none_of(launch.arguments, [](auto &value) { return value.isOutput; }))
    return createStringError(
        "none of the description's \"args\" has \"output\": true, so "
        "candidates cannot be checked");
  Error error = builds.compileDefault().moveInto(standard);
  if (error || (error = space.checkBlockSizes()) || (error = openDevice()) ||
      (error = measureDefault())) {
    if (!deadline.hasPassed())
      return error;
    consumeError(std::move(error));
    return createStringError(
        deadline.wasInterrupted()
            ? "interrupted"
            : "--time-limit ran out before the default build was timed");
  }

  if ((error = reviewEntry(*file)) || (error = search()))
    if (!deadline.hasPassed())
      return error;
  consumeError(std::move(error));
  summarize();
  return Error::success();
}

Error tuning::tune(const TunerOptions &options,
                   const runtime::LaunchSpec &launch, const Deadline &deadline,
                   raw_ostream &progress) {
  return Tuner(options, launch, deadline, progress).run();
}

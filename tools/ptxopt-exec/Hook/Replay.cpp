//===- Replay.cpp - Try other builds on a launch of the program -----------===//
//
// A launch is recorded by copying every allocation to the host, and replayed
// there and then, inside the program. So each pointer, tensor map and texture
// in its arguments still holds, and the user's data never reaches a file.
//
// Each candidate is a module of its own, and gets the values of the real one's
// variables before each run. The first candidate is the default build.
//
//===----------------------------------------------------------------------===//

#include "Replay.h"
#include "Timer.h"

#include "llvm/Support/MemoryBuffer.h"

#include <chrono>
#include <cmath>
#include <cstring>
#include <sys/sysinfo.h>
#include <unistd.h>

using namespace ptxopt;
using namespace ptxopt::exec;
using Clock = std::chrono::steady_clock;

Table<size_t, Address> exec::allocations;

static Address getAddress(const void *host) {
  return reinterpret_cast<Address>(host);
}

static bool copy(Address to, Address from, size_t size) {
  return !getDriver().call("cuMemcpy", to, from, size);
}

/// For a kernel that differs from itself, as sums by atomics do.
static bool isClose(StringRef a, StringRef b) {
  for (size_t at = 0; at + sizeof(float) <= a.size(); at += sizeof(float)) {
    float x, y;
    std::memcpy(&x, a.data() + at, sizeof(x));
    std::memcpy(&y, b.data() + at, sizeof(y));
    if (a.substr(at, sizeof(x)) != b.substr(at, sizeof(y)) &&
        !(std::isnormal(x) &&
          std::abs(x - y) <= 1e-3f * std::max(std::abs(x), 1.0f)))
      return false;
  }
  return true;
}

namespace {
/// Memory as it was before the launch, and as the default build leaves it.
struct Region {
  Address address;
  std::string before;
  /// The part that the launch changes, and a copy of that on the device.
  size_t changedOffset = 0;
  std::string after;
  Address backup = 0;
};

struct Candidate {
  int64_t index;
  Handle module = nullptr, function = nullptr;
  /// Its own, in the order of the plan's.
  std::vector<Address> variables;
  std::vector<uint64_t> times;

  /// The median, once they are sorted.
  uint64_t getTime() const {
    return times.empty() ? UINT64_MAX : times[times.size() / 2];
  }
};

class Replay {
public:
  Replay(const json::Object &target, const Launch &launch, const Origin &origin)
      : target(target), launch(launch), origin(origin) {}
  ~Replay();
  /// Gives the fields of the event that tells the result.
  Expected<json::Object> run();

private:
  /// The bytes last until the next call.
  StringRef read(Address address, size_t size);
  Error record();
  std::optional<Candidate> load(int64_t index, StringRef path);
  bool runOnce(const Candidate &candidate);
  std::string readVariables(const Candidate &candidate);
  void noteChanges();
  void restoreAll();
  void time(Candidate &candidate, unsigned count);
  bool givesSameResults(const Candidate &candidate, bool exactly);

  const json::Object &target;
  const Launch &launch;
  const Origin &origin;
  Library driver = getDriver();
  std::vector<Region> regions, variables;
  std::string variablesAfter;
  /// Serves every read, since fresh pages cost more than the copy does.
  llvm::SmallVector<char, 0> buffer;
  std::vector<Candidate> candidates;
};
} // namespace

Replay::~Replay() {
  restoreAll();
  for (const Region &region : regions)
    if (region.backup)
      driver.call("cuMemFree_v2", region.backup);
  for (const Candidate &candidate : candidates)
    driver.call("cuModuleUnload", candidate.module);
}

StringRef Replay::read(Address address, size_t size) {
  buffer.resize_for_overwrite(size);
  copy(getAddress(buffer.data()), address, size);
  return {buffer.data(), size};
}

Error Replay::record() {
  std::map<Address, size_t> sizes =
      allocations.with([](auto &all) { return all; });
  uint64_t total = 0;
  for (auto [address, size] : sizes)
    total += size;
  struct sysinfo host;
  if (sysinfo(&host) || total > host.totalram * host.mem_unit / 4)
    return llvm::createStringError(
        "the host has too little memory to record the launch");
  for (auto [address, size] : sizes)
    if (Region region{address, std::string(size, 0)};
        copy(getAddress(region.before.data()), address, size))
      regions.push_back(std::move(region));
  for (const json::Value &name : *target.getArray("variables")) {
    Address address = 0;
    size_t size = 0;
    if (driver.call(
            origin.isLibrary ? "cuLibraryGetGlobal" : "cuModuleGetGlobal_v2",
            &address, &size, origin.owner, name.getAsString()->str().c_str()))
      return llvm::createStringError(
          "a variable of its module could not be found");
    variables.push_back({address, read(address, size).str()});
    // An argument may point to it.
    regions.push_back(variables.back());
  }
  return Error::success();
}

std::optional<Candidate> Replay::load(int64_t index, StringRef path) {
  constexpr int maxDynamicShared = 8;
  Candidate candidate = {index};
  auto file = llvm::MemoryBuffer::getFile(path);
  if (!file || driver.call("cuModuleLoadData", &candidate.module,
                           (*file)->getBufferStart()))
    return std::nullopt;
  bool isReady = !driver.call("cuModuleGetFunction", &candidate.function,
                              candidate.module, origin.kernel.c_str()) &&
                 !driver.call("cuFuncSetAttribute", candidate.function,
                              maxDynamicShared, int(launch.sharedBytes));
  for (const json::Value &name : *target.getArray("variables")) {
    size_t size = 0;
    isReady &= !driver.call(
        "cuModuleGetGlobal_v2", &candidate.variables.emplace_back(), &size,
        candidate.module, name.getAsString()->str().c_str());
  }
  if (isReady)
    return candidate;
  driver.call("cuModuleUnload", candidate.module);
  return std::nullopt;
}

bool Replay::runOnce(const Candidate &candidate) {
  for (const Region &region : regions)
    if (!region.after.empty())
      copy(region.address + region.changedOffset,
           region.backup
               ? region.backup
               : getAddress(region.before.data() + region.changedOffset),
           region.after.size());
  for (auto [own, real] : llvm::zip(candidate.variables, variables))
    copy(own, getAddress(real.before.data()), real.before.size());
  return !driver.call("cuCtxSynchronize") && !launch.run(candidate.function) &&
         !driver.call("cuCtxSynchronize");
}

std::string Replay::readVariables(const Candidate &candidate) {
  std::string bytes;
  for (auto [own, real] : llvm::zip(candidate.variables, variables))
    bytes += read(own, real.before.size());
  return bytes;
}

void Replay::noteChanges() {
  constexpr size_t unit = 4096;
  for (Region &region : regions) {
    StringRef now = read(region.address, region.before.size());
    auto isSame = [&](size_t at) {
      return now.substr(at, unit) == StringRef(region.before).substr(at, unit);
    };
    size_t begin = 0, end = llvm::alignTo(now.size(), unit);
    while (begin < end && isSame(begin))
      begin += unit;
    while (begin < end && isSame(end - unit))
      end -= unit;
    if (begin == end)
      continue;
    region.changedOffset = begin;
    region.after = now.substr(begin, end - begin);
    if (!driver.call("cuMemAlloc_v2", &region.backup, region.after.size()))
      copy(region.backup, getAddress(region.before.data() + begin),
           region.after.size());
  }
}

void Replay::restoreAll() {
  for (const Region &region : regions)
    copy(region.address, getAddress(region.before.data()),
         region.before.size());
  driver.call("cuCtxSynchronize");
}

void Replay::time(Candidate &candidate, unsigned count) {
  llvm::append_range(candidate.times, timeKernels([&] {
                       while (count-- && runOnce(candidate))
                         ;
                     }));
}

bool Replay::givesSameResults(const Candidate &candidate, bool exactly) {
  auto agree = [&](StringRef expected, StringRef got) {
    return expected == got || (!exactly && isClose(expected, got));
  };
  return runOnce(candidate) &&
         agree(variablesAfter, readVariables(candidate)) &&
         llvm::all_of(regions, [&](const Region &region) {
           StringRef before = region.before,
                     now = read(region.address, before.size());
           size_t begin = region.changedOffset,
                  end = begin + region.after.size();
           return now.take_front(begin) == before.take_front(begin) &&
                  now.drop_front(end) == before.drop_front(end) &&
                  agree(region.after, now.slice(begin, end));
         });
}

Expected<json::Object> Replay::run() {
  constexpr unsigned firstRuns = 3, finalRounds = 3, numFinalists = 4;
  constexpr double worthwhile = 0.985;
  if (driver.call("cuCtxSynchronize"))
    return llvm::createStringError("an earlier kernel has failed");
  if (Error error = record())
    return error;
  const json::Array &paths = *target.getArray("candidates");
  std::optional<Candidate> first = load(0, *paths[0].getAsString());
  if (!first || !runOnce(candidates.emplace_back(*first)))
    return llvm::createStringError("its launch could not be replayed");
  noteChanges();
  variablesAfter = readVariables(*first);
  bool exactly = givesSameResults(*first, /*exactly=*/true);
  if (!exactly && !givesSameResults(*first, /*exactly=*/false))
    return llvm::createStringError("its results differ from run to run");

  // The time starts here, or recording a large program would leave none.
  auto deadline = Clock::now() +
                  std::chrono::duration<double>(*target.getNumber("seconds"));
  time(candidates[0], firstRuns);
  for (size_t index = 1; index < paths.size() && Clock::now() < deadline;
       ++index)
    if (std::optional<Candidate> candidate =
            load(index, *paths[index].getAsString()))
      time(candidates.emplace_back(*candidate), firstRuns);
  auto sortByTime = [&](size_t count) {
    for (Candidate &candidate : candidates)
      llvm::sort(candidate.times);
    std::stable_sort(candidates.begin() + 1, candidates.begin() + count,
                     [](const Candidate &a, const Candidate &b) {
                       return a.getTime() < b.getTime();
                     });
  };
  sortByTime(candidates.size());
  // The luckiest of many would not be so again, so the best start afresh.
  auto finalists =
      llvm::MutableArrayRef(candidates).take_front(1 + numFinalists);
  for (Candidate &candidate : finalists)
    candidate.times.clear();
  for (unsigned round = 0; round < finalRounds; ++round)
    for (Candidate &candidate : finalists)
      time(candidate, firstRuns);
  sortByTime(finalists.size());

  const Candidate *best = &candidates[0];
  for (const Candidate &candidate : finalists.drop_front()) {
    if (candidate.getTime() > worthwhile * best->getTime())
      break;
    if (givesSameResults(candidate, exactly))
      best = &candidate;
    else
      restoreAll();
  }
  return json::Object{
      {"best", best->index},
      {"tried", candidates.size()},
      {"speedup", double(candidates[0].getTime()) / best->getTime()}};
}

void exec::replayIfPlanned(const Launch &launch) {
  static const json::Value *plan = [] {
    auto file = llvm::MemoryBuffer::getFile(getSession().plan);
    auto value =
        llvm::expectedToOptional(json::parse(file ? (*file)->getBuffer() : ""));
    return new json::Value(value && value->getAsArray() ? std::move(*value)
                                                        : json::Array());
  }();
  static std::mutex lock;
  std::lock_guard guard(lock);
  std::optional<Origin> origin = origins.find(launch.function);
  for (auto [index, entry] : llvm::enumerate(*plan->getAsArray())) {
    const json::Object &target = *entry.getAsObject();
    if (!origin || target.getString("key") != origin->key ||
        target.getString("kernel") != origin->kernel ||
        *target.getArray("grid") != json::Array(launch.grid) ||
        *target.getArray("block") != json::Array(launch.block))
      continue;
    // Whichever process removes the file has the launch to itself.
    if (unlink(target.getString("ticket")->str().c_str()))
      continue;
    json::Object result;
    if (Error error = Replay(target, launch, *origin).run().moveInto(result))
      result["refusal"] = toString(std::move(error));
    result["target"] = index;
    getSession().log("tuned", std::move(result));
  }
}

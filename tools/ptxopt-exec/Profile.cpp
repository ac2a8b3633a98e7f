//===- Profile.cpp - Kernel times from several runs of a program ----------===//
//
// The n-th launch of a kernel in one shape is taken to do the same work in each
// run. Disturbances only add time, so each launch counts with its least.
//
//===----------------------------------------------------------------------===//

#include "Profile.h"

#include "llvm/Demangle/Demangle.h"

#include <numeric>

using namespace ptxopt::exec;

/// Below these, two runs of the same code differ: as a share, and in seconds
/// for each launch.
static constexpr double leastNoise = 0.03, noisePerLaunch = 0.4e-6;
/// The noise, over the difference seen between runs of the same code.
static constexpr double noiseFactor = 2;

namespace {
struct Group {
  std::vector<int64_t> nanoseconds;
  int64_t registers = 0, localBytes = 0;
};
using Groups = std::map<std::pair<std::string, Shape>, Group>;

struct Measure {
  double least = 0, spread = 0;
};
} // namespace

static Groups findGroups(const Outcome &run) {
  Groups groups;
  for (const json::Object &event : getEvents(run.events, "kernel")) {
    std::string name;
    Shape shape;
    Group more;
    json::Value value = json::Object(event);
    json::Path::Root root;
    json::ObjectMapper fields(value, root);
    if (!fields.map("name", name) || !fields.map("grid", shape.grid) ||
        !fields.map("block", shape.block) ||
        !fields.map("shared", shape.sharedBytes) ||
        !fields.map("times", more.nanoseconds) ||
        !fields.map("registers", more.registers) ||
        !fields.map("local_bytes", more.localBytes))
      continue;
    Group &group = groups[{name, shape}];
    llvm::append_range(group.nanoseconds, more.nanoseconds);
    std::tie(group.registers, group.localBytes) =
        std::tie(more.registers, more.localBytes);
  }
  return groups;
}

static Measure measure(ArrayRef<const Group *> runs, size_t launches) {
  Measure result;
  for (size_t launch = 0; launch < launches; ++launch) {
    int64_t least = INT64_MAX;
    for (const Group *run : runs)
      least = std::min(least, run->nanoseconds[launch]);
    result.least += 1e-9 * least;
  }
  auto totals = llvm::map_to_vector(runs, [&](const Group *run) {
    return 1e-9 * std::accumulate(run->nanoseconds.begin(),
                                  run->nanoseconds.begin() + launches, 0.0);
  });
  result.spread = *llvm::max_element(totals) - *llvm::min_element(totals);
  return result;
}

std::vector<KernelTimes> ptxopt::exec::compareKernels(ArrayRef<Outcome> theirs,
                                                      ArrayRef<Outcome> ours) {
  if (theirs.empty() || ours.empty())
    return {};
  std::vector<Groups> runs;
  for (const Outcome &run : llvm::concat<const Outcome>(theirs, ours))
    runs.push_back(findGroups(run));
  std::multimap<std::string, std::pair<std::string, Module::Kernel>> built;
  for (const auto &[key, module] : findModules(ours.back().events))
    for (const auto &[name, kernel] : module.kernels)
      if (module.refusal.empty())
        built.insert({name, {key, kernel}});

  std::map<std::pair<std::string, std::string>, KernelTimes> kernels;
  std::map<const KernelTimes *, double> longest;
  for (const auto &[id, last] : runs.back()) {
    llvm::SmallVector<const Group *> groups;
    size_t launches = SIZE_MAX;
    for (Groups &run : runs)
      launches =
          std::min(launches, groups.emplace_back(&run[id])->nanoseconds.size());
    if (!launches)
      continue;
    // The register count tells modules with a kernel of the same name apart.
    std::pair<std::string, Module::Kernel> home = {};
    for (const auto &[name, candidate] :
         llvm::make_range(built.equal_range(id.first)))
      if (home.first.empty() || candidate.second.registers == last.registers)
        home = candidate;
    KernelTimes &kernel = kernels
                              .try_emplace({id.first, home.first},
                                           KernelTimes{id.first, home.first})
                              .first->second;
    Measure before =
                measure(ArrayRef(groups).take_front(theirs.size()), launches),
            after =
                measure(ArrayRef(groups).drop_front(theirs.size()), launches);
    kernel.launches += launches;
    kernel.theirs.time += before.least;
    kernel.ours.time += after.least;
    kernel.noise += noiseFactor * std::max(before.spread, after.spread);
    if (after.least <= longest[&kernel])
      continue;
    longest[&kernel] = after.least;
    kernel.shape = id.second;
    kernel.spillBytes = home.second.spillBytes;
    kernel.theirs = {kernel.theirs.time, groups[0]->registers,
                     groups[0]->localBytes};
    kernel.ours = {kernel.ours.time, last.registers, last.localBytes};
  }

  std::vector<KernelTimes> list;
  for (auto &[id, kernel] : kernels) {
    kernel.noise = std::max(
        leastNoise, std::max(kernel.noise, noisePerLaunch * kernel.launches) /
                        kernel.theirs.time);
    list.push_back(std::move(kernel));
  }
  llvm::stable_sort(list, [](const KernelTimes &a, const KernelTimes &b) {
    return a.theirs.time > b.theirs.time;
  });
  return list;
}

std::string ptxopt::exec::getShortName(StringRef name, size_t width) {
  std::string text = name.str();
  llvm::ItaniumPartialDemangler demangler;
  if (!demangler.partialDemangle(text.c_str()) && demangler.isFunction())
    text = std::unique_ptr<char, decltype(&std::free)>(
               demangler.getFunctionName(nullptr, nullptr), std::free)
               .get();
  return text.size() <= width ? text : text.substr(0, width - 3) + "...";
}

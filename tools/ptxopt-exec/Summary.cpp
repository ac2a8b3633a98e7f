//===- Summary.cpp - What was replaced, and what was not ------------------===//

#include "Summary.h"

#include "llvm/ADT/StringExtras.h"

#include <set>

using namespace ptxopt::exec;

std::string ptxopt::exec::count(size_t number, StringRef noun) {
  return (Twine(number) + " " + noun + (number == 1 ? "" : "s")).str();
}

std::map<std::string, Module>
ptxopt::exec::findModules(ArrayRef<json::Object> events) {
  std::map<std::string, Module> modules;
  for (const json::Object &event : getEvents(events, "module")) {
    std::string key =
        event.getString("key").value_or(std::to_string(modules.size())).str();
    Module &module =
        modules
            .try_emplace(key,
                         Module{event.getString("origin").value_or("").str()})
            .first->second;
    module.refusal = event.getString("refusal").value_or("");
    if (const json::Array *kernels = event.getArray("kernels"))
      for (const json::Value &entry : *kernels)
        if (const json::Object *kernel = entry.getAsObject())
          module.kernels[kernel->getString("name").value_or("").str()] = {
              kernel->getInteger("registers").value_or(0),
              kernel->getInteger("spill_bytes").value_or(0)};
  }
  return modules;
}

std::vector<std::string>
ptxopt::exec::summarize(ArrayRef<json::Object> events) {
  constexpr size_t maxReasons = 5;
  size_t numReplaced = 0, numKernels = 0;
  std::set<std::string> origins, warnings;
  std::map<std::string, size_t> reasons;
  for (const auto &[key, module] : findModules(events)) {
    if (!module.refusal.empty()) {
      ++reasons[module.refusal];
      continue;
    }
    ++numReplaced;
    numKernels += module.kernels.size();
    origins.insert(module.origin);
  }
  std::vector<std::string> lines = {
      numReplaced ? "replaced " + count(numReplaced, "module") + " with " +
                        count(numKernels, "kernel") +
                        " (from: " + llvm::join(origins, ", ") + ")"
      : reasons.empty() ? "nothing was replaced: the program loaded no GPU "
                          "code that could be seen"
                        : "nothing was replaced"};
  for (const auto &[reason, number] : reasons)
    if (lines.size() <= maxReasons)
      lines.push_back("left " + count(number, "module") +
                      " as NVIDIA's: " + reason);
  if (reasons.size() > maxReasons)
    lines.push_back("left others for " +
                    count(reasons.size() - maxReasons, "more reason"));
  for (const json::Object &event : getEvents(events, "warning"))
    if (std::string text = event.getString("text").value_or("").str();
        warnings.size() < maxReasons && warnings.insert(text).second)
      lines.push_back(text);
  return lines;
}

//===- Summary.h - What was replaced, and what was not ----------*- C++ -*-===//

#ifndef TOOLS_PTXOPT_EXEC_SUMMARY_H
#define TOOLS_PTXOPT_EXEC_SUMMARY_H

#include "Common/Session.h"

#include <map>

namespace ptxopt::exec {

inline auto getEvents(ArrayRef<json::Object> events, StringRef kind) {
  return llvm::make_filter_range(events, [kind](const json::Object &event) {
    return event.getString("event") == kind;
  });
}

struct Module {
  struct Kernel {
    int64_t registers, spillBytes;
  };
  /// The first way that it came.
  std::string origin;
  /// Empty if we replace it.
  std::string refusal;
  std::map<std::string, Kernel> kernels;
};

/// By key. One with no key gets a number.
std::map<std::string, Module> findModules(ArrayRef<json::Object> events);

/// A few lines.
std::vector<std::string> summarize(ArrayRef<json::Object> events);

/// "1 kernel", "2 kernels".
std::string count(size_t number, StringRef noun);

} // namespace ptxopt::exec

#endif // TOOLS_PTXOPT_EXEC_SUMMARY_H

//===- Session.h - What ptxopt-exec and its hooks tell each other --*- C++
//-*-===//
//
// The command passes its settings down in one environment variable. Each
// process of the program answers by appending events to one file, a JSON object
// a line.
//
//===----------------------------------------------------------------------===//

#ifndef TOOLS_PTXOPT_EXEC_COMMON_SESSION_H
#define TOOLS_PTXOPT_EXEC_COMMON_SESSION_H

#include "llvm/Support/JSON.h"

namespace ptxopt::exec {
namespace json = llvm::json;
using llvm::ArrayRef;
using llvm::Error;
using llvm::Expected;
using llvm::StringRef;
using llvm::Twine;

struct Session {
  static constexpr char variable[] = "PTXOPT_EXEC";
  /// The one that this process runs under, or null.
  static const Session *get();
  std::string encode() const;

  /// An event that cannot be written is lost, and the program goes on.
  void log(StringRef kind, json::Object fields) const;
  /// Says something that the summary should pass on.
  void warn(const Twine &message) const {
    log("warning", json::Object{{"text", message.str()}});
  }
  /// Those so far. A line that a crash has cut short is left out.
  std::vector<json::Object> readEvents() const;

  /// The path of `ptxopt-exec`, the cache's folder, and the file of events.
  std::string command, cache, events;
  /// For the compiler, and a hash of all that they and it make of a module.
  std::vector<std::string> options;
  std::string key;
  /// If not, the program runs NVIDIA's code.
  bool replaces = true;
  /// Whether kernels are timed, and launches and copies watched.
  bool measures = false;
  /// The launches to replay with other builds. Tune.cpp writes them.
  std::string plan;
};

/// Sixteen digits that stand for `bytes`.
std::string getHash(StringRef bytes);

} // namespace ptxopt::exec

#endif // TOOLS_PTXOPT_EXEC_COMMON_SESSION_H

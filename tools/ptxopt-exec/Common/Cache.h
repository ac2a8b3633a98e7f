//===- Cache.h - Modules and their builds, on disk --------------*- C++ -*-===//
//
// In the cache's folder `modules`:
//
//   KEY.source         PTX, its options, and what NVIDIA's assembler made of it
//   KEY-SESSION.build  our cubin, or why there is none
//   HASH.alias         a link from either cubin's hash to its KEY
//
// Each file appears whole or not at all, and has a checksum, so any number of
// processes may share the folder with no lock.
//
//===----------------------------------------------------------------------===//

#ifndef TOOLS_PTXOPT_EXEC_COMMON_CACHE_H
#define TOOLS_PTXOPT_EXEC_COMMON_CACHE_H

#include "Session.h"

namespace ptxopt::exec {

struct Source {
  std::string getKey() const;

  std::string ptx;
  /// As ptxas takes them.
  std::vector<std::string> options;
  /// NVIDIA's cubin, or empty.
  std::string reference;
};

struct Build {
  /// Exactly one of these is empty.
  std::string cubin, refusal;
  /// JSON: the `name`, `registers` and `spill_bytes` of each kernel.
  std::string kernels = "[]";
};

class Cache {
public:
  explicit Cache(const Session &session) : session(session) {}

  /// A damaged file is reported and removed, and then counts as absent.
  std::optional<Source> findSource(StringRef key) const;
  std::optional<Build> findBuild(StringRef key) const;
  /// The key of the module that either assembler made this cubin of.
  std::optional<std::string> findAlias(StringRef cubin) const;
  Error store(const Source &source) const;
  Error store(StringRef key, const Source &source, const Build &build) const;

  /// Our build of `source`, compiled now if need be. `getReference` may then
  /// supply the reference.
  Build
  getBuild(Source source,
           llvm::function_ref<std::string()> getReference = nullptr) const;

  /// Removes what was used longest ago, until `limit` bytes are left.
  void prune(uint64_t limit) const;

private:
  std::string getPath(const Twine &name) const {
    return (session.cache + "/modules/" + name).str();
  }
  std::string getBuildPath(StringRef key) const {
    return getPath(key + "-" + session.key + ".build");
  }
  std::optional<std::vector<std::string>> read(const std::string &path,
                                               size_t leastParts) const;

  const Session &session;
};

/// Our cubin for `source` if the session wants one and there is one. Logs which
/// it is, with `origin` for the way that the module came.
std::optional<std::string>
replace(const Session &session, StringRef origin, Source source,
        llvm::function_ref<std::string()> getReference = nullptr);
/// Logs a module that we cannot even try.
void leave(const Session &session, StringRef origin, const Twine &reason);

} // namespace ptxopt::exec

#endif // TOOLS_PTXOPT_EXEC_COMMON_CACHE_H

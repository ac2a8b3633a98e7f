//===- Cache.cpp - Modules and their builds, on disk ----------------------===//

#include "Cache.h"

#include "PtxOpt/Support/Files.h"
#include "PtxOpt/Target/Cubin/Cubin.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/Program.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

using namespace ptxopt;
using namespace ptxopt::exec;
namespace fs = std::filesystem;

/// A checksum, and then each part after a line with its size.
static Error writeParts(const std::string &path, ArrayRef<StringRef> parts) {
  std::string body;
  for (StringRef part : parts)
    body += (Twine(part.size()) + "\n" + part).str();
  return writeFile(path, getHash(body) + body);
}

std::optional<std::vector<std::string>> Cache::read(const std::string &path,
                                                    size_t leastParts) const {
  auto file = llvm::MemoryBuffer::getFile(path);
  if (!file)
    return std::nullopt;
  size_t hashSize = getHash("").size(), size = 0;
  StringRef body = (*file)->getBuffer().substr(hashSize);
  bool isWhole = (*file)->getBuffer().starts_with(getHash(body));
  std::vector<std::string> parts;
  for (; isWhole && !body.consumeInteger(10, size) && body.consume_front("\n");
       body = body.substr(size))
    parts.push_back(body.take_front(size).str());
  if (parts.size() < leastParts) {
    session.warn("the cache's file " + path +
                 " was damaged, and is made again");
    unlink(path.c_str());
    return std::nullopt;
  }
  // For pruning.
  utimensat(AT_FDCWD, path.c_str(), nullptr, 0);
  return parts;
}

std::string Source::getKey() const {
  return getHash(ptx) + getHash(llvm::join(options, "\n"));
}

std::optional<Source> Cache::findSource(StringRef key) const {
  auto parts = read(getPath(key + ".source"), 2);
  if (!parts)
    return std::nullopt;
  return Source{(*parts)[0], {parts->begin() + 2, parts->end()}, (*parts)[1]};
}

std::optional<Build> Cache::findBuild(StringRef key) const {
  auto parts = read(getBuildPath(key), 3);
  if (!parts)
    return std::nullopt;
  return Build{(*parts)[0], (*parts)[1], (*parts)[2]};
}

/// The driver is given a cubin with no size, so only what that can tell counts.
static std::string getAliasName(StringRef cubin) {
  return getHash(
             cubin.take_front(cubin::getImageSize(cubin.data()).value_or(0))) +
         ".alias";
}

std::optional<std::string> Cache::findAlias(StringRef cubin) const {
  std::error_code error;
  fs::path key = fs::read_symlink(getPath(getAliasName(cubin)), error);
  return error ? std::nullopt : std::optional(key.stem().string());
}

Error Cache::store(const Source &source) const {
  llvm::SmallVector<StringRef> parts = {source.ptx, source.reference};
  llvm::append_range(parts, source.options);
  return writeParts(getPath(source.getKey() + ".source"), parts);
}

Error Cache::store(StringRef key, const Source &source,
                   const Build &build) const {
  for (const std::string *cubin : {&build.cubin, &source.reference})
    if (!cubin->empty())
      std::ignore = symlink((key + ".source").str().c_str(),
                            getPath(getAliasName(*cubin)).c_str());
  return writeParts(getBuildPath(key),
                    {build.cubin, build.refusal, build.kernels});
}

Build Cache::getBuild(Source source,
                      llvm::function_ref<std::string()> getReference) const {
  std::string key = source.getKey();
  std::optional<Build> build = findBuild(key);
  bool hasSource =
      !utimensat(AT_FDCWD, getPath(key + ".source").c_str(), nullptr, 0);
  if (build && hasSource)
    return *build;
  if (getReference)
    source.reference = getReference();
  if (Error error = store(source))
    return {.refusal = "the cache could not be written: " +
                       toString(std::move(error))};
  // In a process of its own, so that no failure of ours can harm the program.
  // The program may reap that process itself, so only its file tells.
  llvm::sys::ExecuteAndWait(
      session.command,
      {session.command, "--internal-compile", key, session.encode()},
      std::nullopt, {"", "", ""});
  return findBuild(key).value_or(
      Build{.refusal = "the compiler left no result"});
}

void Cache::prune(uint64_t limit) const {
  // A client's cache goes as a whole.
  std::vector<std::tuple<fs::file_time_type, uint64_t, fs::path>> entries;
  uint64_t total = 0;
  std::error_code error;
  auto getSize = [&](const fs::directory_entry &entry) -> uint64_t {
    uint64_t size = entry.is_symlink(error) ? 0 : entry.file_size(error);
    return error ? 0 : size;
  };
  for (const char *folder : {"/modules", "/clients"})
    for (fs::directory_iterator it(session.cache + folder, error);
         it != end(it); it.increment(error)) {
      if (it->is_symlink(error)) {
        if (!it->exists(error))
          fs::remove(*it, error);
        continue;
      }
      uint64_t size = getSize(*it);
      for (fs::recursive_directory_iterator inner(*it, error);
           inner != end(inner); inner.increment(error))
        size += getSize(*inner);
      total += size;
      entries.emplace_back(it->last_write_time(error), size, it->path());
    }
  llvm::sort(entries);
  for (const auto &[time, size, path] : entries) {
    if (total <= limit)
      break;
    fs::remove_all(path, error);
    total -= size;
  }
}

std::optional<std::string>
exec::replace(const Session &session, StringRef origin, Source source,
              llvm::function_ref<std::string()> getReference) {
  std::string key = source.getKey();
  Build build = Cache(session).getBuild(std::move(source), getReference);
  session.log("module",
              json::Object{{"key", key},
                           {"origin", origin},
                           {"refusal", json::fixUTF8(build.refusal)},
                           {"kernels",
                            llvm::expectedToOptional(json::parse(build.kernels))
                                .value_or(json::Array())}});
  if (!session.replaces || build.cubin.empty())
    return std::nullopt;
  return build.cubin;
}

void exec::leave(const Session &session, StringRef origin,
                 const Twine &reason) {
  session.log("module", json::Object{{"origin", origin},
                                     {"refusal", json::fixUTF8(reason.str())}});
}

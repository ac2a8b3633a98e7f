//===- Session.cpp - What ptxopt-exec and its hooks tell each other -------===//

#include "Session.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/xxhash.h"

#include <fcntl.h>
#include <unistd.h>

using namespace ptxopt::exec;

static Session *decode(const char *text) {
  std::optional<json::Value> value =
      llvm::expectedToOptional(json::parse(text ? text : ""));
  if (!value)
    return nullptr;
  auto session = std::make_unique<Session>();
  json::Path::Root root;
  json::ObjectMapper fields(*value, root);
  bool isWhole = fields && fields.map("command", session->command) &&
                 fields.map("cache", session->cache) &&
                 fields.map("events", session->events) &&
                 fields.map("options", session->options) &&
                 fields.map("key", session->key) &&
                 fields.map("replaces", session->replaces) &&
                 fields.map("measures", session->measures) &&
                 fields.map("plan", session->plan);
  return isWhole ? session.release() : nullptr;
}

const Session *Session::get() {
  // Never freed, since hooks run while the program exits.
  static const Session *session = decode(std::getenv(variable));
  return session;
}

std::string Session::encode() const {
  return llvm::formatv("{0}", json::Value(json::Object{{"command", command},
                                                       {"cache", cache},
                                                       {"events", events},
                                                       {"options", options},
                                                       {"key", key},
                                                       {"replaces", replaces},
                                                       {"measures", measures},
                                                       {"plan", plan}}));
}

void Session::log(StringRef kind, json::Object fields) const {
  fields["event"] = kind;
  fields["process"] = getpid();
  // One write, so that the lines of several processes do not mix.
  std::string line = llvm::formatv("\n{0}", json::Value(std::move(fields)));
  int file = open(events.c_str(), O_WRONLY | O_APPEND | O_CLOEXEC);
  if (file < 0)
    return;
  std::ignore = write(file, line.data(), line.size());
  close(file);
}

std::vector<json::Object> Session::readEvents() const {
  std::vector<json::Object> list;
  auto file = llvm::MemoryBuffer::getFile(events, /*IsText=*/false,
                                          /*RequiresNullTerminator=*/false,
                                          /*IsVolatile=*/true);
  for (StringRef line : llvm::split(file ? (*file)->getBuffer() : "", '\n'))
    if (std::optional<json::Value> event =
            llvm::expectedToOptional(json::parse(line));
        event && event->getAsObject())
      list.push_back(std::move(*event->getAsObject()));
  return list;
}

std::string ptxopt::exec::getHash(StringRef bytes) {
  return llvm::utohexstr(llvm::xxh3_64bits(bytes), /*LowerCase=*/true,
                         /*Width=*/16);
}

//===- JSON.h - Reading JSON files that people write ------------*- C++ -*-===//

#ifndef PTXOPT_SUPPORT_JSON_H
#define PTXOPT_SUPPORT_JSON_H

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/StringSet.h"
#include "llvm/Support/JSON.h"

namespace ptxopt {
namespace json = llvm::json;

/// Finds what LLVM's parser would crash on, or silently accept.
inline llvm::Error checkStructure(llvm::StringRef text) {
  constexpr size_t maxDepth = 64;
  auto fail = [&](size_t at, const llvm::Twine &message) {
    llvm::StringRef before = text.take_front(at);
    return llvm::createStringError(
        "line " + llvm::Twine(before.count('\n') + 1) + ", column " +
        llvm::Twine(at - before.rfind('\n')) + ": " + message);
  };
  // The keys so far of each open object or array.
  std::vector<llvm::StringSet<>> open;
  for (size_t at = 0; at < text.size(); ++at) {
    if (text[at] == '{' || text[at] == '[') {
      if (open.size() == maxDepth)
        return fail(at, "nested more than " + llvm::Twine(maxDepth) + " deep");
      open.emplace_back();
    } else if ((text[at] == '}' || text[at] == ']') && !open.empty()) {
      open.pop_back();
    } else if (text[at] == '"') {
      size_t start = at++;
      while (at < text.size() && text[at] != '"')
        at += text[at] == '\\' ? 2 : 1;
      llvm::StringRef key = text.slice(start, at + 1);
      if (!open.empty() && text.substr(at + 1).ltrim().starts_with(":") &&
          !open.back().insert(key).second)
        return fail(start, "the key " + key + " is repeated");
    }
  }
  return llvm::Error::success();
}

/// Allows a byte order mark.
inline llvm::Expected<json::Value> parseJSON(llvm::StringRef text) {
  text.consume_front("\xEF\xBB\xBF");
  if (llvm::Error error = checkStructure(text))
    return error;
  return json::parse(text);
}

/// Reports a bad field, and returns false.
inline bool reject(json::Path path, llvm::StringLiteral message) {
  path.report(message);
  return false;
}

/// Whether `source` is an object with no misspelt field.
inline bool hasOnlyFields(const json::Value &source,
                          llvm::ArrayRef<llvm::StringRef> known,
                          json::Path path) {
  const json::Object *object = source.getAsObject();
  if (!object)
    return reject(path, "expected object");
  for (const auto &[key, unused] : *object)
    if (!llvm::is_contained(known, llvm::StringRef(key)))
      return reject(path.field(key), "unknown field");
  return true;
}

} // namespace ptxopt

#endif // PTXOPT_SUPPORT_JSON_H

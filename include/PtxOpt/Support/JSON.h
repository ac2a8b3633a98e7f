//===- JSON.h - Reading JSON files that people write ------------*- C++ -*-===//

#ifndef PTXOPT_SUPPORT_JSON_H
#define PTXOPT_SUPPORT_JSON_H

#include "llvm/ADT/STLExtras.h"
#include "llvm/Support/JSON.h"

namespace ptxopt {
namespace json = llvm::json;

/// Allows a byte order mark.
inline llvm::Expected<json::Value> parseJSON(llvm::StringRef text) {
  text.consume_front("\xEF\xBB\xBF");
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

//===- NamedNumbers.h - Numeric properties as a dictionary ------*- C++ -*-===//
//
// A visitor of a struct's members calls `visit(name, member)` on each. These
// two are such a `visit`. A member that has its default is not stored.
//
//===----------------------------------------------------------------------===//

#ifndef PTXOPT_SUPPORT_NAMEDNUMBERS_H
#define PTXOPT_SUPPORT_NAMEDNUMBERS_H

#include "PtxOpt/Support/MLIR.h"
#include "mlir/IR/Builders.h"

namespace ptxopt {

struct NumberWriter {
  template <typename Number>
  void operator()(StringRef name, Number number, Number absent = {}) {
    if (number != absent)
      entries.append(name, builder.getI64IntegerAttr(int64_t(number)));
  }
  /// An enumerator goes by its keyword.
  template <typename Enum, size_t Size>
  void operator()(StringRef name, Enum choice,
                  const std::array<StringRef, Size> &keywords) {
    if (choice != Enum())
      entries.append(name, builder.getStringAttr(keywords[size_t(choice)]));
  }
  DictionaryAttr finish() {
    return entries.getDictionary(builder.getContext());
  }

  Builder builder;
  NamedAttrList entries;
};

struct NumberReader {
  template <typename Number>
  void operator()(StringRef name, Number &number, Number absent = {}) {
    Attribute entry = entries.get(name);
    auto given = dyn_cast_or_null<IntegerAttr>(entry);
    bool isNumber = given && given.getType().isSignlessInteger(64);
    number = isNumber ? Number(given.getInt()) : absent;
    isValid &= !entry || (isNumber && int64_t(number) == given.getInt());
  }
  template <typename Enum, size_t Size>
  void operator()(StringRef name, Enum &choice,
                  const std::array<StringRef, Size> &keywords) {
    Attribute entry = entries.get(name);
    auto given = dyn_cast_or_null<StringAttr>(entry);
    size_t index =
        given ? llvm::find(keywords, given.getValue()) - keywords.begin() : 0;
    choice = Enum(index % Size);
    isValid &= !entry || (given && index < Size);
  }

  DictionaryAttr entries;
  bool isValid = true;
};

} // namespace ptxopt

#endif // PTXOPT_SUPPORT_NAMEDNUMBERS_H

//===- SASSRecords.h - The resolved sass records ----------------*- C++ -*-===//

#ifndef PTXOPT_TOOLS_TBLGEN_SASSRECORDS_H
#define PTXOPT_TOOLS_TBLGEN_SASSRECORDS_H

#include "llvm/TableGen/Record.h"

#include <map>
#include <set>
#include <string>
#include <vector>

namespace ptxopt::sass::records {

using llvm::Record;
using llvm::StringRef;
using Records = std::vector<const Record *>;

struct Choice {
  StringRef modifier;
  unsigned code;
};
std::vector<Choice> getChoices(const Record *field);

/// A slot's place in one form, with only the flags that the slot has.
struct Place {
  /// Null if the slot is absent.
  const Record *record = nullptr;
  StringRef kind;
  unsigned size = 0;
  std::set<StringRef> flags;
  unsigned negateBit = 0, absoluteBit = 0, reuseBit = 0;
  unsigned swizzleBit = 0, swizzleSize = 0;

  bool isRegister() const;
};

struct Row {
  explicit Row(const Record *record);
  /// The same row with the bits of an `Encoding` record.
  Row reencode(const Record *other) const;

  bool isPseudo() const { return forms.empty(); }
  /// A uniform twin's places name uniform registers instead of its model's.
  Place getPlace(const Record *slot, const Record *form) const;
  /// The kinds of operand that `slot` takes in any form.
  std::set<StringRef> getKinds(const Record *slot) const;
  /// Stops with an error if two parts of a form claim the same bit.
  void checkOverlaps() const;

  const Record *record;
  /// The record whose `ones` count.
  const Record *encoding;
  const Record *twinOf;
  Records dests, sources, fields, variants, forms;
};

/// The rows in the order of their definitions.
std::vector<Row> getRows(const llvm::RecordKeeper &keeper);
/// The keyword of each modifier but `None`.
std::map<StringRef, std::string> getKeywords(const llvm::RecordKeeper &keeper);

} // namespace ptxopt::sass::records

#endif // PTXOPT_TOOLS_TBLGEN_SASSRECORDS_H

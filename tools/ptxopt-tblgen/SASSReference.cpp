//===- SASSReference.cpp - The reference page of the sass instructions ----===//

#include "SASSRecords.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/SourceMgr.h"
#include "llvm/TableGen/Error.h"
#include "llvm/TableGen/TableGenBackend.h"

using namespace llvm;
using namespace ptxopt::sass::records;

namespace {

constexpr StringLiteral introduction = R"(# The instructions of the sass dialect

This page is generated from the records in
`include/PtxOpt/Dialect/SASS/Instructions`; [cubin.md](cubin.md) has the command.

Results and sources are listed in their order, each with the operands it takes:
registers `r`, predicates `p`, uniform ones `ur` and `up`, spill slots, immediates,
constants `c[][]` and labels. `×2` is a tuple of two registers, and `×n` one whose
size follows from the modifiers. `-`, `abs` and `not` are the flags that a slot has.
Of each group of modifiers an instruction has one, or none if the group ends in
`?`; **bold** is the default. Not every combination has an encoding, and the
verifier refuses those that have none.
)";

using Keywords = std::map<StringRef, std::string>;

std::string describeSlot(const Row &row, const Record *slot) {
  constexpr std::pair<StringLiteral, StringLiteral> spellings[] = {
      {"General", "r"},           {"Predicate", "p"}, {"Uniform", "ur"},
      {"UniformPredicate", "up"}, {"Spill", "slot"},  {"Immediate", "imm"},
      {"Constant", "c"},          {"Label", "label"}, {"Negate", "-"},
      {"Absolute", "abs"},        {"Not", "not"}};
  std::set<StringRef> accepted = row.getKinds(slot);
  if (accepted.empty())
    return "`_`";
  for (const Record *form : row.forms)
    accepted.merge(row.getPlace(slot, form).flags);
  std::string text = "`" + slot->getValueAsString("name").str() + "`";
  for (auto [name, spelling] : spellings)
    if (accepted.contains(name))
      text += " " + spelling.str();

  Records widths = slot->getValueAsListOfDefs("widths");
  if (widths.empty())
    return text;
  int64_t width = widths[0]->getValueAsInt("width");
  if (!width || !widths[0]->getValueAsListInit("when")->empty())
    return text + " ×n";
  return width == 1 ? text : text + " ×" + itostr(width);
}

std::string describeField(const Record *field, const Keywords &keywords) {
  std::vector<std::string> parts;
  bool isOptional = false;
  for (Choice choice : getChoices(field)) {
    if (choice.modifier == "None")
      isOptional = true;
    else if (choice.modifier == field->getValueAsString("default"))
      parts.push_back("**" + keywords.at(choice.modifier) + "**");
    else
      parts.push_back(keywords.at(choice.modifier));
  }
  return join(parts, " ") + (isOptional ? "?" : "");
}

template <typename Describe>
std::string getCell(const Records &items, Describe describe) {
  return join(map_range(items, describe), "<br>");
}

/// The name of the file that holds the row.
StringRef getFamily(const Row &row) {
  unsigned buffer =
      SrcMgr.FindBufferContainingLoc(row.record->getLoc().front());
  return sys::path::stem(SrcMgr.getMemoryBuffer(buffer)->getBufferIdentifier());
}

void emitReference(const RecordKeeper &keeper, raw_ostream &os) {
  Keywords keywords = getKeywords(keeper);
  os << introduction;
  StringRef family;
  for (const Row &row : getRows(keeper)) {
    if (std::exchange(family, getFamily(row)) != getFamily(row))
      os << "\n## " << family << "\n\n"
         << "| op | what it does | results | sources | modifiers |\n"
            "|---|---|---|---|---|\n";
    os << "| `" << row.record->getValueAsString("mnemonic") << "` | ";
    for (char letter : row.record->getValueAsString("summary"))
      os << (letter == '|' ? "\\" : "") << letter;
    auto slot = [&](const Record *record) { return describeSlot(row, record); };
    auto field = [&](const Record *record) {
      return describeField(record, keywords);
    };
    os << " | " << getCell(row.dests, slot) << " | "
       << getCell(row.sources, slot) << " | " << getCell(row.fields, field)
       << " |\n";
  }
}

} // namespace

static const TableGen::Emitter::Opt
    reference("gen-sass-reference", emitReference,
              "The reference page, in Markdown");

//===- SASSTables.cpp - C++ tables of the sass instructions ---------------===//

#include "SASSRecords.h"

#include "llvm/ADT/Sequence.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/TableGen/Error.h"
#include "llvm/TableGen/TableGenBackend.h"

using namespace llvm;
using namespace ptxopt::sass::records;

namespace {

template <typename... Items>
std::string braced(const Items &...items) {
  std::string text;
  raw_string_ostream os(text);
  ListSeparator comma;
  ((os << comma << items), ...);
  return "{" + text + "}";
}

template <typename Range>
std::string joinFlags(StringRef scope, const Range &names) {
  std::string text = "0";
  for (StringRef name : names)
    text += (" | " + scope + "::" + name).str();
  return text;
}

std::string getWord(uint64_t low, ArrayRef<const Record *> records) {
  uint64_t halves[] = {low, 0};
  for (const Record *record : records)
    for (unsigned bit : record->getValueAsListOfInts("ones"))
      halves[bit / 64] |= uint64_t(1) << bit % 64;
  return formatv("{{{0:x}, {1:x}}", halves[0], halves[1]);
}

/// Writes the arrays that the rows point to, each distinct one once.
class TableEmitter {
public:
  explicit TableEmitter(raw_ostream &os) : os(os) {}

  std::string getInfo(const Row &row, ArrayRef<Row> rows);
  std::string getEncoding(const Row &row, const Records &limits);

private:
  /// An `ArrayRef` of `describe(item)` for each of `items`.
  template <typename Range, typename Describe>
  std::string array(StringRef type, const Range &items, Describe describe) {
    std::string text;
    for (const auto &item : items)
      text += describe(item) + ", ";
    if (text.empty())
      return "{}";
    auto [it, isNew] = names.try_emplace({type.str(), text}, names.size());
    if (isNew)
      os << "constexpr " << type << " array" << it->second << "[] = {" << text
         << "};\n";
    return "array" + utostr(it->second);
  }
  template <typename Range>
  std::string enumerators(StringRef type, const Range &items) {
    return array(type, items, [&](StringRef name) {
      return (type + "::" + (name.empty() ? "None" : name)).str();
    });
  }

  std::string getConditions(const Row &row, const Record *owner, StringRef key);
  std::string getSlotInfos(const Row &row, const Records &slots);
  std::string getSlotEncodings(const Row &row, const Records &slots);
  std::string getForm(const Row &row, const Record *form);
  std::string getField(const Record *field, const Record *model);

  raw_ostream &os;
  std::map<std::pair<std::string, std::string>, unsigned> names;
};

std::string TableEmitter::getConditions(const Row &row, const Record *owner,
                                        StringRef key) {
  return array(
      "Condition", owner->getValueAsListOfDefs(key),
      [&](const Record *condition) {
        StringRef name = condition->getValueAsString("fieldName");
        auto field = find_if(row.fields, [&](const Record *candidate) {
          return candidate->getValueAsString("name") == name;
        });
        if (field == row.fields.end())
          PrintFatalError(row.record, "no field '" + name + "'");
        return braced(
            field - row.fields.begin(),
            enumerators("Mod", condition->getValueAsListOfStrings("anyOf")));
      });
}

std::string TableEmitter::getSlotInfos(const Row &row, const Records &slots) {
  return array("SlotInfo", slots, [&](const Record *slot) {
    std::set<StringRef> flags;
    for (const Record *form : row.forms)
      flags.merge(row.getPlace(slot, form).flags);
    return braced("\"" + slot->getValueAsString("name").str() + "\"",
                  joinFlags("SlotInfo", row.getKinds(slot)),
                  joinFlags("Operand", flags), slot->getValueAsBit("isAddress"),
                  flags.contains("Reuse") ? slot->getValueAsInt("reusePort")
                                          : -1);
  });
}

std::string TableEmitter::getInfo(const Row &row, ArrayRef<Row> rows) {
  const Record *record = row.record;
  std::string fields = array("FieldInfo", row.fields, [&](const Record *field) {
    return braced("Field::" + field->getValueAsString("name").str(),
                  "Mod::" + field->getValueAsString("default").str(),
                  array("Mod", getChoices(field), [](Choice choice) {
                    return "Mod::" + choice.modifier.str();
                  }));
  });
  const Row *twin =
      find_if(rows, [&](const Row &other) { return other.twinOf == record; });
  return braced(
      "\"" + record->getValueAsString("mnemonic").str() + "\"",
      "Opcode::" + record->getName().str(),
      "Pipe::" + record->getValueAsString("pipe").str(),
      "Space::" + record->getValueAsString("space").str(),
      joinFlags("InstructionInfo", record->getValueAsListOfStrings("flags")),
      getSlotInfos(row, row.dests), getSlotInfos(row, row.sources), fields,
      twin == rows.end() ? "{}" : "Opcode::" + twin->record->getName().str(),
      record->getValueAsInt("tiedSource"));
}

std::string getDefaultOperand(const Row &row, const Record *slot) {
  if (row.isPseudo())
    return "{}";
  Place place = row.getPlace(slot, row.forms.front());
  std::string file = "RegisterFile::" + place.kind.str();
  if (slot->getValueAsBit("defaultsToFalse"))
    return "Operand::truth(false, " + file + ")";
  if (place.isRegister())
    return "Operand::zero(" + file + ")";
  if (place.kind == "Immediate")
    return "Operand::immediate(0)";
  return place.kind == "Constant" ? "Operand::constant(0, 0)" : "{}";
}

std::string TableEmitter::getSlotEncodings(const Row &row,
                                           const Records &slots) {
  return array("SlotEncoding", slots, [&](const Record *slot) {
    std::string onlyIf = getConditions(row, slot, "onlyIf");
    std::string widths =
        array("WidthRule", slot->getValueAsListOfDefs("widths"),
              [&](const Record *rule) {
                return braced(getConditions(row, rule, "when"),
                              rule->getValueAsInt("width"));
              });
    std::string swizzles = array(
        "SwizzleRule", slot->getValueAsListOfDefs("swizzles"),
        [&](const Record *rule) {
          return braced(
              getConditions(row, rule, "when"),
              enumerators("Swizzle", rule->getValueAsListOfStrings("byCode")));
        });
    return braced(getDefaultOperand(row, slot), onlyIf,
                  getConditions(row, slot, "readOnlyIf"), widths, swizzles);
  });
}

std::string TableEmitter::getForm(const Row &row, const Record *form) {
  auto describe = [&](const Record *slot) -> std::string {
    Place place = row.getPlace(slot, form);
    const Record *record = place.record;
    if (!record)
      return "{}";
    bool isRegister = place.isRegister();
    return braced(
        "Operand::Kind::" + (isRegister ? "Register" : place.kind.str()),
        isRegister ? "RegisterFile::" + place.kind.str() : "{}",
        record->getValueAsInt("start"), place.size,
        record->getValueAsInt("highStart"), record->getValueAsInt("highSize"),
        record->getValueAsInt("shift"), record->getValueAsBit("isSigned"),
        record->getValueAsBit("isComplemented"),
        record->getValueAsBit("rejectsZero"), joinFlags("Operand", place.flags),
        place.negateBit, place.absoluteBit, place.reuseBit, place.swizzleBit,
        place.swizzleSize);
  };
  return braced(
      getWord(form->getValueAsInt("selector") << 9, {row.encoding, form}),
      getConditions(row, form, "when"),
      describe(row.record->getValueAsDef("guard")),
      array("Place", row.dests, describe),
      array("Place", row.sources, describe));
}

/// The codes come in the order of the choices of `model`.
std::string TableEmitter::getField(const Record *field, const Record *model) {
  std::vector<Choice> choices = getChoices(field);
  return braced(
      array("uint8_t", field->getValueAsListOfInts("positions"), itostr),
      array("uint16_t", getChoices(model), [&](Choice wanted) -> std::string {
        for (Choice choice : choices)
          if (choice.modifier == wanted.modifier)
            return utostr(choice.code);
        return "FieldEncoding::noCode";
      }));
}

std::string TableEmitter::getEncoding(const Row &row, const Records &limits) {
  row.checkOverlaps();
  Records models = row.record->getValueAsListOfDefs("fields");
  std::string fields =
      array("FieldEncoding", seq(models.size()),
            [&](size_t i) { return getField(row.fields[i], models[i]); });
  auto namesRow = [&](const Record *limit) {
    return is_contained(limit->getValueAsListOfDefs("rows"), row.record);
  };
  std::string availability =
      array("Availability", make_filter_range(limits, namesRow),
            [&](const Record *limit) {
              return braced(limit->getValueAsInt("first"),
                            limit->getValueAsInt("last"),
                            getConditions(row, limit, "when"));
            });
  std::string variants =
      array("Variant", row.variants, [&](const Record *variant) {
        return braced(getWord(variant->getValueAsInt("opcode"), variant),
                      getConditions(row, variant, "when"));
      });
  std::string forms = array("Form", row.forms, [&](const Record *form) {
    return getForm(row, form);
  });
  return braced(getSlotEncodings(row, row.dests),
                getSlotEncodings(row, row.sources), fields, variants, forms,
                availability, row.record->getValueAsBit("negatesOneOfTwo"));
}

/// Every layout, in the order of its low 12 bits.
void emitLayouts(ArrayRef<Row> rows, StringRef generation, raw_ostream &os) {
  std::multimap<unsigned, std::string> layouts;
  for (const Row &row : rows)
    for (auto [i, variant] : enumerate(row.variants))
      for (auto [j, form] : enumerate(row.forms)) {
        unsigned key = variant->getValueAsInt("opcode") |
                       form->getValueAsInt("selector") << 9;
        for (unsigned bit : form->getValueAsListOfInts("ones"))
          key |= bit < 12 ? 1u << bit : 0;
        layouts.emplace(key,
                        braced("Opcode::" + row.record->getName().str(), i, j));
      }
  os << "constexpr uint16_t keysOf" << generation << "[] = {";
  interleaveComma(make_first_range(layouts), os);
  os << "};\nconstexpr Layout layoutsOf" << generation << "[] = {";
  interleaveComma(make_second_range(layouts), os);
  os << "};\n";
}

void emitEncodings(const RecordKeeper &keeper, std::vector<Row> rows,
                   StringRef generation, TableEmitter &emitter,
                   raw_ostream &os) {
  for (const Record *other : keeper.getAllDerivedDefinitions("Encoding"))
    for (Row &row : rows)
      if (row.record == other->getValueAsDef("row") &&
          other->getValueAsString("generation") == generation)
        row = row.reencode(other);
  std::string encodings;
  for (const Row &row : rows)
    encodings += emitter.getEncoding(
                     row, keeper.getAllDerivedDefinitions("Availability")) +
                 ",\n";
  os << "constexpr RowEncoding rowsOf" << generation << "[] = {\n"
     << encodings << "};\n";
  emitLayouts(rows, generation, os);
}

void emitTable(const RecordKeeper &keeper, raw_ostream &os) {
  emitSourceFileHeader("The tables of the sass instructions", os, keeper);
  std::vector<Row> rows = getRows(keeper);
  TableEmitter emitter(os);
  std::string infos;
  for (const Row &row : rows) {
    infos += emitter.getInfo(row, rows) + ",\n";
    os << formatv(
        "static_assert({0} <= Instruction::maxDests && {1} <= "
        "Instruction::maxSources && {2} <= Instruction::maxFields);\n",
        row.dests.size(), row.sources.size(), row.fields.size());
  }
  os << "constexpr InstructionInfo infos[] = {\n" << infos << "};\n";
  std::set<StringRef> generations = {"Hopper"};
  for (const Record *other : keeper.getAllDerivedDefinitions("Encoding"))
    generations.insert(other->getValueAsString("generation"));
  for (StringRef generation : generations)
    emitEncodings(keeper, rows, generation, emitter, os);
  os << "constexpr llvm::StringLiteral keywords[] = {\"\"";
  for (const auto &[modifier, keyword] : getKeywords(keeper))
    os << ", \"" << keyword << '"';
  os << "};\n";
}

void emitEnums(const RecordKeeper &keeper, raw_ostream &os) {
  emitSourceFileHeader("The names in the sass instructions", os, keeper);
  std::set<StringRef> fields;
  os << "enum class Opcode : uint8_t {\n";
  for (const Row &row : getRows(keeper)) {
    os << "  " << row.record->getName() << ",\n";
    for (const Record *field : row.fields)
      fields.insert(field->getValueAsString("name"));
  }
  os << "};\n\nenum class Mod : uint16_t {\n  None,\n";
  for (const auto &[modifier, keyword] : getKeywords(keeper))
    os << "  " << modifier << ",\n";
  os << "};\n\nenum class Field : uint8_t {\n";
  for (StringRef field : fields)
    os << "  " << field << ",\n";
  os << "};\n";
}

} // namespace

static const TableGen::Emitter::Opt enums("gen-sass-enums", emitEnums,
                                          "Opcodes, modifiers and fields");
static const TableGen::Emitter::Opt table("gen-sass-table", emitTable,
                                          "Facts and encodings of each row");

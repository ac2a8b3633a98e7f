//===- PTXInstructions.cpp - Tables of the ptx dialect --------------------===//

#include "Views.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/Path.h"
#include "llvm/TableGen/Error.h"
#include "llvm/TableGen/Record.h"
#include "llvm/TableGen/TableGenBackend.h"
#include <map>
#include <set>

using namespace llvm;

namespace {

using KeywordSet = std::set<StringRef>;

struct Group {
  KeywordSet choices;
  bool isOptional;
};

/// The records, with the forms parsed and the keywords collected.
class Table {
public:
  explicit Table(const RecordKeeper &records);

  void emitEnums(raw_ostream &os) const;
  void emitTables(raw_ostream &os) const;
  void emitViews(raw_ostream &os) const;
  void emitReference(raw_ostream &os) const;

private:
  KeywordSet expand(StringRef alternatives) const;
  std::vector<Group> parseForm(StringRef form) const;
  std::string getModRow(StringRef keyword) const;

  const RecordKeeper &records;
  std::vector<const Record *> instructions;
  std::map<StringRef, const Record *> types;
  std::vector<std::pair<StringRef, KeywordSet>> fields;
  KeywordSet keywords;
};

/// Names each distinct array once.
class ArrayPool {
public:
  explicit ArrayPool(raw_ostream &os) : os(os) {}

  std::string get(StringRef type, ArrayRef<std::string> elements) {
    if (elements.empty())
      return "{}";
    auto [it, isNew] = names.try_emplace(type.str() + join(elements, ", "),
                                         "array" + utostr(names.size()));
    if (isNew)
      os << "static constexpr " << type << " " << it->second << "[] = {"
         << join(elements, ", ") << "};\n";
    return it->second;
  }

private:
  raw_ostream &os;
  std::map<std::string, std::string> names;
};

} // namespace

static std::string getEnumerator(StringRef keyword) {
  SmallVector<StringRef> words;
  SplitString(keyword, words, ":_");
  std::string name = isDigit(keyword[0]) ? "N" : "";
  for (StringRef word : words) {
    if (!name.empty() && isDigit(name.back()) && isDigit(word[0]))
      name += '_';
    name += toUpper(word[0]) + word.drop_front().str();
  }
  return name;
}

/// A trailing underscore keeps a record's name apart from a slot's.
static StringRef getOpcodeName(const Record *inst) {
  return inst->getName().rtrim('_');
}

static auto getSlots(const Record *inst, StringRef field) {
  const DagInit *dag = inst->getValueAsDag(field);
  std::vector<std::pair<StringRef, const Record *>> slots;
  for (unsigned i = 0; i < dag->getNumArgs(); ++i)
    slots.emplace_back(dag->getArgNameStr(i),
                       cast<DefInit>(dag->getArg(i))->getDef());
  return slots;
}

Table::Table(const RecordKeeper &records)
    : records(records), instructions(records.getAllDerivedDefinitions("Inst")) {
  sort(instructions, LessRecordByID());
  KeywordSet typeKeywords;
  for (const Record *type : records.getAllDerivedDefinitions("DataType")) {
    types[type->getValueAsString("keyword")] = type;
    typeKeywords.insert(type->getValueAsString("keyword"));
  }
  fields.emplace_back("Type", typeKeywords);
  for (const Record *field : records.getAllDerivedDefinitions("Field"))
    fields.emplace_back(field->getName(),
                        expand(field->getValueAsString("keywords")));
  for (const auto &[name, members] : fields)
    keywords.insert(members.begin(), members.end());
  for (const Record *inst : instructions)
    for (StringRef form : inst->getValueAsListOfStrings("forms"))
      for (const Group &group : parseForm(form))
        keywords.insert(group.choices.begin(), group.choices.end());
}

KeywordSet Table::expand(StringRef alternatives) const {
  KeywordSet result;
  SmallVector<StringRef> words;
  SplitString(alternatives, words, "|");
  for (StringRef word : words) {
    if (!word.consume_front("$"))
      result.insert(word);
    else if (const Record *set = records.getDef(word))
      result.merge(expand(set->getValueAsString("keywords")));
    else
      PrintFatalError("no keywords are named " + word);
  }
  return result;
}

std::vector<Group> Table::parseForm(StringRef form) const {
  SmallVector<StringRef> words;
  SplitString(form, words);
  std::vector<Group> groups;
  for (StringRef word : words) {
    const Record *run = records.getDef(word.drop_front());
    if (run && word.starts_with("$") && run->isSubClassOf("Groups")) {
      append_range(groups, parseForm(run->getValueAsString("keywords")));
      continue;
    }
    bool isOptional = word.consume_back("?");
    groups.push_back({expand(word), isOptional});
  }
  return groups;
}

void Table::emitEnums(raw_ostream &os) const {
  os << "enum class Opcode : uint8_t {\n";
  for (const Record *inst : instructions)
    os << "  " << getOpcodeName(inst) << ",\n";
  os << "};\nenum class Mod : uint16_t {\n  None,\n";
  for (StringRef keyword : keywords)
    os << "  " << getEnumerator(keyword) << ",\n";
  os << "};\nenum class Field : uint8_t {\n";
  for (const auto &[name, members] : fields)
    os << "  " << name << ",\n";
  os << "};\ninline constexpr unsigned numOpcodes = " << instructions.size()
     << ", numMods = " << keywords.size() + 1 << ";\n";
}

std::string Table::getModRow(StringRef keyword) const {
  unsigned mask = 0;
  for (auto [index, field] : enumerate(fields))
    mask |= field.second.count(keyword) << index;
  std::string row = formatv("\"{0}\", {1}", keyword, mask);
  if (auto it = types.find(keyword); it != types.end())
    row += formatv(", TypeKind::{0}, {1}, {2}",
                   it->second->getValueAsString("kind"),
                   it->second->getValueAsInt("laneWidth"),
                   it->second->getValueAsInt("lanes"));
  return "{" + row + "}";
}

void Table::emitTables(raw_ostream &os) const {
  os << "constexpr std::array<ModInfo, numMods> ptx::modTable = {{\n  "
        "{\"\"},\n";
  for (StringRef keyword : keywords)
    os << "  " << getModRow(keyword) << ",\n";
  os << "}};\nstatic constexpr Field orderedFields[] = {Field::Type";
  for (const Record *field : records.getAllDerivedDefinitions("OrderedField"))
    os << ", Field::" << field->getName();
  os << "};\n";

  ArrayPool pool(os);
  auto getMods = [&](const KeywordSet &set) {
    std::vector<std::string> mods;
    for (StringRef keyword : set)
      mods.push_back("Mod::" + getEnumerator(keyword));
    return pool.get("Mod", mods);
  };
  auto getSlotArray = [&](const Record *inst, StringRef field) {
    std::vector<std::string> rows;
    for (auto [name, slot] : getSlots(inst, field)) {
      std::string flags = "0";
      for (StringRef flag : slot->getValueAsListOfStrings("flags"))
        flags += " | SlotInfo::" + flag.str();
      rows.push_back(
          formatv("{{\"{0}\", Width::{1}, {2}, {3}}", name,
                  slot->getValueAsString("width"), flags,
                  getMods(expand(slot->getValueAsString("condition")))));
    }
    return pool.get("SlotInfo", rows);
  };

  std::string rows;
  for (const Record *inst : instructions) {
    std::string traits = "0";
    for (const Record *trait : inst->getValueAsListOfDefs("traits"))
      traits += " | InstructionInfo::" + trait->getName().str();
    std::vector<std::string> forms;
    for (StringRef form : inst->getValueAsListOfStrings("forms")) {
      std::vector<std::string> groups;
      for (const Group &group : parseForm(form))
        groups.push_back(
            formatv("{{{0}, {1}}", getMods(group.choices), group.isOptional));
      forms.push_back(pool.get("ModifierGroup", groups));
    }
    std::string formArray = pool.get("Form", forms);
    std::string dests = getSlotArray(inst, "dests");
    rows += formatv("  {{\"{0}\", {1}, {2}, {3}, {4}},\n",
                    inst->getValueAsString("mnemonic"), traits, formArray,
                    dests, getSlotArray(inst, "sources"));
  }
  os << "constexpr std::array<InstructionInfo, numOpcodes> "
        "ptx::instructionTable = {{\n"
     << rows << "}};\n";
}

static bool hasFlag(const Record *slot, StringRef flag) {
  return is_contained(slot->getValueAsListOfStrings("flags"), flag);
}

void Table::emitViews(raw_ostream &os) const {
  for (const Record *inst : instructions) {
    std::string name = getOpcodeName(inst).str() + "Op";
    std::string members, parameters;
    std::vector<std::string> arguments;
    // Successors, immediates and open result types need an `InstSpec`.
    bool hasBuilder =
        none_of(inst->getValueAsListOfDefs("traits"), [](const Record *trait) {
          return is_contained({"Terminator", "Pseudo"}, trait->getName());
        });
    auto holdsMany = [](const Record *slot) {
      return hasFlag(slot, "List") || hasFlag(slot, "Vector");
    };
    for (auto [index, dest] : enumerate(getSlots(inst, "dests"))) {
      hasBuilder &= dest.second->getValueAsString("width") != "Any";
      members += formatv(
          holdsMany(dest.second)
              ? "  ResultRange get{0}() {{ return getDest({1}); }\n"
              : "  Value get{0}() {{ return getDest({1}).empty() ? Value() : "
                "getDest({1})[0]; }\n",
          ptxopt::getAccessorName(dest.first), index);
    }
    for (auto [index, source] : enumerate(getSlots(inst, "sources"))) {
      std::string accessor = ptxopt::getAccessorName(source.first);
      members +=
          formatv(holdsMany(source.second)
                      ? "  OperandRange get{0}() {{ return getSources({1}); }\n"
                      : "  Value get{0}() {{ return getSource({1}); }\n",
                  accessor, index);
      arguments.push_back(source.first.str() + "_");
      parameters += ", const Source &" + arguments.back() + " = {}";
    }
    if (hasBuilder)
      members += formatv(
          "  static {0} create(OpBuilder &builder, Location location, "
          "Modifiers modifiers{1}) {{\n    return {0}(Inst::create(builder, "
          "location, {{Opcode::{2}, modifiers, "
          "std::initializer_list<Source>{{{3}}}));\n  }\n",
          name, parameters, getOpcodeName(inst), join(arguments, ", "));
    ptxopt::emitView(os, name, "ptx", inst->getValueAsString("mnemonic"),
                     getOpcodeName(inst), members);
  }
}

static std::string describeSlots(const Record *inst, StringRef field) {
  std::vector<std::string> texts;
  for (auto [name, slot] : getSlots(inst, field)) {
    std::vector<StringRef> flags = slot->getValueAsListOfStrings("flags");
    std::string text = name.str();
    if (is_contained(flags, "Address"))
      text = "[" + text + "]";
    if (is_contained(flags, "List") || is_contained(flags, "Vector"))
      text += "...";
    if (is_contained(flags, "Optional") ||
        !slot->getValueAsString("condition").empty())
      text += "?";
    texts.push_back(text);
  }
  return join(texts, ", ");
}

void Table::emitReference(raw_ostream &os) const {
  os << "# The instructions of the ptx dialect\n\n"
        "Made from the instruction records by `ptxopt-tblgen`. `?` marks what "
        "may be absent, and `$`\na set of modifiers from the last section.\n";
  StringRef family;
  for (const Record *inst : instructions) {
    StringRef file = sys::path::stem(
        SrcMgr
            .getMemoryBuffer(SrcMgr.FindBufferContainingLoc(inst->getLoc()[0]))
            ->getBufferIdentifier());
    if (std::exchange(family, file) != file)
      os << "\n## " << file << "\n";
    StringRef mnemonic = inst->getValueAsString("mnemonic");
    os << "\n### " << mnemonic << "\n\n"
       << inst->getValueAsString("summary") << ".";
    for (const Record *trait : inst->getValueAsListOfDefs("traits"))
      os << " *" << trait->getName() << "*";
    std::string dests = describeSlots(inst, "dests");
    std::string syntax =
        formatv("{0}{1}ptx.{2} {3}", dests, dests.empty() ? "" : " = ",
                mnemonic, describeSlots(inst, "sources"));
    os << "\n\n```\n" << StringRef(syntax).rtrim() << "\n";
    for (StringRef form : inst->getValueAsListOfStrings("forms"))
      if (!form.empty())
        os << "    " << form.trim() << "\n";
    os << "```\n";
  }
  os << "\n## Sets of modifiers\n\n```\n";
  for (const Record *set : records.getAllDerivedDefinitions("Keywords"))
    os << "$" << set->getName() << " = " << set->getValueAsString("keywords")
       << "\n";
  os << "```\n";
}

template <void (Table::*Emit)(raw_ostream &) const>
static void emit(const RecordKeeper &records, raw_ostream &os) {
  (Table(records).*Emit)(os);
}

static const TableGen::Emitter::Opt backEnds[] = {
    {"gen-ptx-enums", emit<&Table::emitEnums>, "The ptx dialect's enums"},
    {"gen-ptx-tables", emit<&Table::emitTables>, "The ptx dialect's tables"},
    {"gen-ptx-views", emit<&Table::emitViews>, "A class for each instruction"},
    {"gen-ptx-reference", emit<&Table::emitReference>,
     "The ptx dialect's reference page"}};

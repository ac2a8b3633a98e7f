//===- SASSRecords.cpp - The records of sass instructions, resolved -------===//

#include "SASSRecords.h"

#include "llvm/Support/MathExtras.h"
#include "llvm/TableGen/Error.h"

#include <bitset>

using namespace llvm;

namespace ptxopt::sass::records {

static constexpr unsigned firstReuseBit = 122;

std::vector<Choice> getChoices(const Record *field) {
  std::vector<Choice> choices;
  unsigned code = 0;
  for (StringRef choice : field->getValueAsListOfStrings("choices")) {
    auto [modifier, given] = choice.split('=');
    if (!given.empty() && given.getAsInteger(10, code))
      PrintFatalError(field, "bad code in '" + choice + "'");
    if (code >> field->getValueAsListOfInts("positions").size())
      PrintFatalError(field, "too few bits for '" + choice + "'");
    choices.push_back({modifier, code++});
  }
  return choices;
}

bool Place::isRegister() const {
  return record && !is_contained({"Immediate", "Constant", "Label"}, kind);
}

Row::Row(const Record *record)
    : record(record), encoding(record),
      twinOf(record->getValueAsOptionalDef("twinOf")),
      dests(record->getValueAsListOfDefs("dests")),
      sources(record->getValueAsListOfDefs("sources")),
      fields(record->getValueAsListOfDefs("fields")),
      variants(record->getValueAsListOfDefs("variants")),
      forms(record->getValueAsListOfDefs("forms")) {}

Row Row::reencode(const Record *other) const {
  Row row = *this;
  row.encoding = other;
  row.variants = other->getValueAsListOfDefs("variants");
  row.forms = other->getValueAsListOfDefs("forms");
  auto replace = [&](Records &parts, StringRef key) {
    for (const Record *part : other->getValueAsListOfDefs(key)) {
      StringRef name = part->getValueAsString("name");
      auto old = find_if(parts, [&](const Record *each) {
        return each->getValueAsString("name") == name;
      });
      if (old == parts.end())
        PrintFatalError(other, "the row has no '" + name + "'");
      *old = part;
    }
  };
  replace(row.sources, "sources");
  replace(row.fields, "fields");
  return row;
}

static void addFlags(Place &place, const Record *slot, bool hasCollector) {
  StringRef flags = slot->getValueAsString("flags");
  if (flags.find_first_of("-~x") != StringRef::npos)
    place.negateBit = place.record->getValueAsInt("negateBit");
  if (flags.contains('|'))
    place.absoluteBit = place.record->getValueAsInt("absoluteBit");
  int port = hasCollector ? slot->getValueAsInt("reusePort") : -1;
  if (port >= 0 && place.kind == "General")
    place.reuseBit = firstReuseBit + port;

  if (place.negateBit && !flags.contains('~'))
    place.flags.insert("Negate");
  if (place.negateBit && !flags.contains('-'))
    place.flags.insert("Not");
  if (place.absoluteBit)
    place.flags.insert("Absolute");
  if (place.reuseBit)
    place.flags.insert("Reuse");

  place.swizzleBit = place.record->getValueAsInt("swizzleBit");
  if (place.swizzleBit)
    for (const Record *rule : slot->getValueAsListOfDefs("swizzles"))
      place.swizzleSize =
          std::max(place.swizzleSize,
                   Log2_32_Ceil(rule->getValueAsListInit("byCode")->size()));
}

Place Row::getPlace(const Record *slot, const Record *form) const {
  for (const Record *candidate : slot->getValueAsListOfDefs("places")) {
    std::vector<StringRef> tags = candidate->getValueAsListOfStrings("forms");
    if (!tags.empty() && !is_contained(tags, form->getValueAsString("tag")))
      continue;
    Place place{candidate, candidate->getValueAsString("kind"),
                unsigned(candidate->getValueAsInt("size"))};
    if (twinOf && place.kind == "General") {
      place.kind = "Uniform";
      place.size = 6;
    } else if (twinOf && place.kind == "Predicate") {
      place.kind = "UniformPredicate";
    }
    addFlags(place, slot,
             !is_contained({"Special", "Memory", "Branch"},
                           record->getValueAsString("pipe")));
    return place;
  }
  return {};
}

std::set<StringRef> Row::getKinds(const Record *slot) const {
  std::set<StringRef> kinds;
  if (isPseudo())
    for (const Record *place : slot->getValueAsListOfDefs("places"))
      kinds.insert(place->getValueAsString("kind"));
  for (const Record *form : forms)
    if (Place place = getPlace(slot, form); place.record)
      kinds.insert(place.kind);
  return kinds;
}

void Row::checkOverlaps() const {
  for (const Record *form : forms) {
    std::bitset<128> taken = 0xfff;
    auto claim = [&](unsigned start, unsigned size) {
      for (unsigned bit = start; bit != start + size; ++bit) {
        if (taken[bit])
          PrintFatalError(record, "bit " + Twine(bit) +
                                      " has two uses in form " +
                                      form->getValueAsString("tag"));
        taken[bit] = true;
      }
    };
    Records slots = {record->getValueAsDef("guard")};
    append_range(slots, concat<const Record *const>(dests, sources));
    for (const Record *slot : slots) {
      Place place = getPlace(slot, form);
      if (!place.record)
        continue;
      claim(place.record->getValueAsInt("start"), place.size);
      claim(place.record->getValueAsInt("highStart"),
            place.record->getValueAsInt("highSize"));
      claim(place.swizzleBit, place.swizzleSize);
      for (unsigned bit : {place.negateBit, place.absoluteBit, place.reuseBit})
        claim(bit, bit != 0);
    }
    for (const Record *field : fields)
      for (unsigned bit : field->getValueAsListOfInts("positions"))
        claim(bit, 1);
    for (const Record *fixed : {encoding, form})
      for (unsigned bit : fixed->getValueAsListOfInts("ones"))
        claim(bit, bit >= 12);
  }
}

std::vector<Row> getRows(const RecordKeeper &keeper) {
  Records records = keeper.getAllDerivedDefinitions("Inst");
  sort(records, LessRecordByID());
  return std::vector<Row>(records.begin(), records.end());
}

std::map<StringRef, std::string> getKeywords(const RecordKeeper &keeper) {
  std::map<StringRef, std::string> keywords;
  for (const Row &row : getRows(keeper))
    for (const Record *field : row.fields)
      for (Choice choice : getChoices(field))
        keywords[choice.modifier] = choice.modifier.lower();
  for (const Record *keyword : keeper.getAllDerivedDefinitions("Keyword"))
    if (auto it = keywords.find(keyword->getValueAsString("modifier"));
        it != keywords.end())
      it->second = keyword->getValueAsString("spelling");
  keywords.erase("None");
  return keywords;
}

} // namespace ptxopt::sass::records

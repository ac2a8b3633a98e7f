//===- Spellings.cpp - What the names of instructions mean ----------------===//

#include "Spellings.h"
#include "llvm/ADT/StringExtras.h"

using namespace ptxopt;
using namespace ptxopt::ptx;

using Keywords = SmallVector<StringRef>;

/// Pairs of a keyword and what it stands for; an empty one is dropped.
using Synonyms = std::initializer_list<std::pair<StringRef, StringRef>>;

static void replace(Keywords &keywords, Synonyms synonyms) {
  for (auto [from, to] : synonyms) {
    if (to.empty())
      llvm::erase(keywords, from);
    else
      llvm::replace(keywords, from, to);
  }
}

static void replaceSynonyms(Keywords &keywords) {
  auto has = [&](StringRef word) { return llvm::is_contained(keywords, word); };
  auto imply = [&](StringRef word) {
    if (!has(word))
      keywords.push_back(word);
  };
  replace(keywords, {{"shared::cta", "shared"},
                     {"param::entry", "param"},
                     {"param::func", "param"},
                     {"sp::ordered_metadata", "sp"},
                     {"weak", ""},
                     // On sm_90, these mean no more than their absence.
                     {"layout::v0", ""},
                     {"phase_type::primary", ""},
                     {"phase_type::conditional", ""},
                     {"proxy::readonly", ""},
                     {"ignore_oob", ""},
                     {"valid_addr", ""},
                     {"L1::32B", "L1"}});
  // A bulk copy reaches a multicast address as it does any other.
  if (has("multimem") && has("cp")) {
    llvm::erase(keywords, "multimem");
    if (has("reduce") && !has("relaxed"))
      keywords.append({"relaxed", "sys"});
  }
  StringRef name = keywords.empty() ? "" : keywords[0];
  if (name == "bar" && !has("warp")) {
    replace(keywords, {{"bar", "barrier"}, {"cta", ""}});
    imply("aligned");
  } else if (name == "barrier") {
    replace(keywords, {{"cta", ""}});
  } else if (name == "membar") {
    replace(keywords, {{"membar", "fence"}, {"gl", "gpu"}});
    if (!has("proxy"))
      imply("sc");
  } else if (name == "mad" && (has("f32") || has("f64"))) {
    keywords[0] = "fma";
    // PTX before 3.2 may leave the rounding out.
    if (has("f32") && !has("rz") && !has("rm") && !has("rp"))
      imply("rn");
  } else if (name == "setp" || name == "set") {
    replace(keywords, {{"lo", "lt"}, {"ls", "le"}, {"hi", "gt"}, {"hs", "ge"}});
  } else if (name == "shfl" || name == "vote") {
    imply("sync");
  } else if (name == "cp" && has("mbarrier")) {
    // Its address may have 32 bits even where it names no space.
    imply("shared");
  } else if (name == "cp" && has("wait_group")) {
    replace(keywords, {{"sync_restrict::proxy::async", "read"},
                       {"sync_restrict::shared::cta", ""}});
  } else if (name == "fence" && has("release") &&
             (has("sync_restrict::read") ||
              has("sync_restrict::shared::cluster::read"))) {
    // Only loads are released, and this waits for those.
    keywords = {"fence", "acquire", "cta"};
  } else if (name == "wmma") {
    imply("aligned");
  }
}

static std::optional<Spelling> lookUpMove(ArrayRef<StringRef> keywords) {
  Spelling spelling = {};
  spelling.isMove = true;
  if (keywords.size() == 2 && isIn(lookUpMod(keywords[0]), Field::Vector))
    spelling.modifiers.add(lookUpMod(keywords.consume_front()));
  // A move takes the types that a selection does.
  if (keywords.size() != 1 ||
      !getInfo(Opcode::Selp).match({lookUpMod(keywords[0])}))
    return std::nullopt;
  spelling.modifiers.add(lookUpMod(keywords[0]));
  return spelling;
}

/// Whether a conversion between floats rounds if, and only if, it has to.
static bool roundsAsNeeded(const Modifiers &modifiers) {
  Mod to = modifiers.get(Field::Type), from = modifiers.get(Field::Type, 1);
  if (!isFloat(to) || !isFloat(from) || getBitWidth(to) >= getBitWidth(from))
    return true;
  Mod rounding = modifiers.get(Field::Rounding);
  return rounding != Mod::None && !getKeyword(rounding).ends_with("i");
}

std::optional<Spelling> ptx::lookUpSpelling(StringRef text,
                                            std::string &error) {
  Keywords keywords(llvm::split(text, '.'));
  if (keywords[0] == "mov") {
    error = "Instruction 'mov' has no form '" + text.str() + "'";
    return lookUpMove(ArrayRef(keywords).drop_front());
  }
  bool isSynchronizing = llvm::is_contained(keywords, "sync");
  replaceSynonyms(keywords);
  if (keywords.empty())
    keywords.push_back(text);
  std::optional<Mnemonic> mnemonic = lookUpMnemonic(keywords, error);
  if (!mnemonic)
    return std::nullopt;
  Opcode opcode = mnemonic->opcode;
  if (getInfo(opcode).is(InstructionInfo::Pseudo)) {
    error = "Not a name of any known instruction: '" + keywords[0].str() + "'";
    return std::nullopt;
  }
  if (opcode == Opcode::Cvt && !roundsAsNeeded(mnemonic->modifiers)) {
    error = "Rounding modifier required for instruction 'cvt'";
    return std::nullopt;
  }
  return Spelling{*mnemonic,
                  /*isMove=*/false,
                  !isSynchronizing &&
                      (opcode == Opcode::Shfl || opcode == Opcode::Vote),
                  text.contains("::entry"),
                  text.contains(".ignore_oob"),
                  text.contains(".phase_type::primary")};
}

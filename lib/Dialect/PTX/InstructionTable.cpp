//===- InstructionTable.cpp - Queries of the instruction table ------------===//

#include "PtxOpt/Dialect/PTX/InstructionTable.h"
#include "llvm/ADT/StringExtras.h"

using namespace ptxopt;
using namespace ptxopt::ptx;

#include "PtxOpt/Dialect/PTX/Tables.cpp.inc"

Mod ptx::getScalarType(TypeKind kind, unsigned width) {
  static constexpr Mod types[][5] = {
      {Mod::B8, Mod::B16, Mod::B32, Mod::B64, Mod::B128},
      {Mod::U8, Mod::U16, Mod::U32, Mod::U64},
      {Mod::S8, Mod::S16, Mod::S32, Mod::S64},
      {Mod::None, Mod::F16, Mod::F32, Mod::F64}};
  if (width == 1)
    return Mod::Pred;
  assert(kind >= TypeKind::Bits && width >= 8 && width <= 128);
  return types[unsigned(kind) - unsigned(TypeKind::Bits)]
              [llvm::Log2_32(width / 8)];
}

unsigned Modifiers::getVectorSize() const {
  Mod vector = get(Field::Vector);
  return vector == Mod::None ? 1 : getKeyword(vector)[1] - '0';
}

MatrixShape Modifiers::getShape() const {
  StringRef text = getKeyword(get(Field::Shape));
  auto take = [&](StringRef letter) {
    unsigned size = 0;
    if (text.consume_front(letter))
      text.consumeInteger(10, size);
    return size;
  };
  return {take("m"), take("n"), take("k")};
}

void Modifiers::replace(Mod from, Mod to) {
  if (from == Mod::None)
    return add(to);
  Modifiers old = std::exchange(*this, {});
  for (Mod mod : old)
    add(mod == from ? std::exchange(to, from) : mod);
}

bool SlotInfo::isEnabled(const Modifiers &modifiers) const {
  return condition.empty() ||
         llvm::any_of(condition, [&](Mod mod) { return modifiers.has(mod); });
}

unsigned SlotInfo::getWidth(const Modifiers &modifiers, unsigned count) const {
  switch (width) {
  case Width::SecondType:
    if (Mod type = modifiers.get(Field::Type, 1); type != Mod::None)
      return getValueWidth(type);
    [[fallthrough]];
  case Width::FirstType:
    return getValueWidth(modifiers.get(Field::Type));
  case Width::Wide:
    return getValueWidth(modifiers.get(Field::Type))
           << modifiers.has(Mod::Wide);
  case Width::Predicate:
    return 1;
  case Width::Bits16:
    return 16;
  case Width::Bits32:
  case Width::Float32:
    return 32;
  case Width::Bits64:
    return 64;
  case Width::Part:
    return getValueWidth(modifiers.get(Field::Type)) / std::max(count, 1u);
  case Width::Fragment:
    return modifiers.has(Mod::F64) ? 64 : 32;
  case Width::MatrixA:
    return count == 1 ? 64 : 32;
  case Width::Phase:
    return modifiers.has(Mod::Parity) ? 32 : 64;
  case Width::Pointer:
  case Width::Any:
    return 0;
  }
  llvm_unreachable("unknown width");
}

/// Gives each modifier the first free group that allows it.
static std::optional<Modifiers> matchForm(Form form,
                                          const Modifiers &modifiers) {
  SmallVector<Mod, 16> chosen(form.size(), Mod::None);
  unsigned firstFree[std::size(orderedFields)] = {};
  for (Mod mod : modifiers) {
    unsigned start = 0, *group = &start;
    for (auto [field, first] : llvm::zip(orderedFields, firstFree))
      if (isIn(mod, field))
        group = &first;
    while (*group < form.size() &&
           (chosen[*group] != Mod::None ||
            !llvm::binary_search(form[*group].choices, mod)))
      ++*group;
    if (*group == form.size())
      return std::nullopt;
    chosen[*group] = mod;
  }
  for (auto [group, mod] : llvm::zip(form, chosen))
    if (mod == Mod::None && !group.isOptional)
      return std::nullopt;
  return Modifiers(chosen);
}

std::optional<Modifiers>
InstructionInfo::match(const Modifiers &modifiers) const {
  for (Form form : forms)
    if (std::optional<Modifiers> ordered = matchForm(form, modifiers))
      return ordered;
  return std::nullopt;
}

Mod ptx::lookUpMod(StringRef keyword) {
  const ModInfo *found = llvm::partition_point(
      modTable, [&](const ModInfo &info) { return info.keyword < keyword; });
  if (found == modTable.end() || found->keyword != keyword)
    found = llvm::find_if(modTable, [&](const ModInfo &info) {
      return info.keyword.size() > keyword.size() &&
             info.keyword.contains(':') &&
             llvm::join(llvm::split(info.keyword, "::"), "_") == keyword;
    });
  return found == modTable.end() ? Mod::None : Mod(found - modTable.begin());
}

/// What is left of `keywords` without the words of `mnemonic`. The first must
/// come first; the others may stand among the modifiers, as in `mad.lo.cc`.
static std::optional<SmallVector<StringRef>>
removeMnemonic(StringRef mnemonic, ArrayRef<StringRef> keywords) {
  if (!mnemonic.consume_front(keywords[0]) ||
      (!mnemonic.empty() && !mnemonic.consume_front(".")))
    return std::nullopt;
  SmallVector<StringRef> rest;
  for (StringRef keyword : keywords.drop_front()) {
    auto [word, later] = mnemonic.split('.');
    if (!word.empty() && word == keyword)
      mnemonic = later;
    else
      rest.push_back(keyword);
  }
  return mnemonic.empty() ? std::optional(rest) : std::nullopt;
}

std::optional<Mnemonic> ptx::lookUpMnemonic(ArrayRef<StringRef> keywords,
                                            std::string &error) {
  // The row meant accounts for the most words, and then for the earliest.
  auto getRank = [&](ArrayRef<StringRef> left) {
    return std::pair(-int(left.size()),
                     !left.empty() && left[0] != keywords[1]);
  };
  const InstructionInfo *best = nullptr;
  SmallVector<StringRef> rest;
  for (const InstructionInfo &row : instructionTable) {
    if (!keywords[0].starts_with(row.mnemonic[0]))
      continue;
    auto left = removeMnemonic(row.mnemonic, keywords);
    if (left && (!best || getRank(*left) > getRank(rest))) {
      best = &row;
      rest = *left;
    }
  }
  if (!best) {
    error =
        ("Not a name of any known instruction: '" + keywords[0] + "'").str();
    return std::nullopt;
  }

  Modifiers modifiers;
  for (StringRef keyword : rest) {
    Mod mod = lookUpMod(keyword);
    if (mod == Mod::None || modifiers.size() == Modifiers::capacity) {
      error = ("Unknown modifier '." + keyword + "'").str();
      return std::nullopt;
    }
    modifiers.add(mod);
  }
  if (std::optional<Modifiers> ordered = best->match(modifiers))
    return Mnemonic{Opcode(best - instructionTable.data()), *ordered};
  error = "Instruction '" + best->mnemonic.str() + "' has no form '" +
          llvm::join(keywords, ".") + "' on sm_90";
  return std::nullopt;
}

static constexpr SpecialRegisterInfo specialRegisters[] = {
#define PTX_SPECIAL_REGISTER(name, ...) {__VA_ARGS__},
#include "PtxOpt/Dialect/PTX/SpecialRegisters.def"
};

const SpecialRegisterInfo &ptx::getInfo(SpecialRegister reg) {
  return specialRegisters[unsigned(reg)];
}

std::optional<SpecialRegister> ptx::lookUpSpecialRegister(StringRef spelling) {
  for (auto [index, info] : llvm::enumerate(specialRegisters))
    if (info.spelling == spelling)
      return SpecialRegister(index);
  return std::nullopt;
}

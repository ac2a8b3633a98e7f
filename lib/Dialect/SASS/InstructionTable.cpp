//===- InstructionTable.cpp - The generated tables ------------------------===//

#include "PtxOpt/Dialect/SASS/EncodingTable.h"

#include "llvm/ADT/STLExtras.h"

namespace ptxopt::sass {

using namespace encoding;

namespace {
#include "PtxOpt/Dialect/SASS/InstructionTable.cpp.inc"

struct GenerationTable {
  const RowEncoding *rows;
  llvm::ArrayRef<uint16_t> keys;
  const Layout *layouts;
};
/// By `Generation`.
constexpr GenerationTable generations[numGenerations] = {
    {rowsOfHopper, keysOfHopper, layoutsOfHopper},
    {rowsOfAmpere, keysOfAmpere, layoutsOfAmpere}};
} // namespace

constinit const llvm::ArrayRef<InstructionInfo> instructionTable = infos;

std::optional<unsigned>
InstructionInfo::findSource(llvm::StringRef name) const {
  for (auto [index, slot] : llvm::enumerate(sources))
    if (slot.name == name)
      return index;
  return std::nullopt;
}

const RowEncoding &encoding::getEncoding(Opcode opcode) {
  return rowsOfHopper[unsigned(opcode)];
}

const RowEncoding &encoding::getEncoding(Opcode opcode,
                                         const TargetInfo &target) {
  return generations[unsigned(target.kind)].rows[unsigned(opcode)];
}

llvm::ArrayRef<Layout> encoding::getCandidateLayouts(Word word,
                                                     const TargetInfo &target) {
  const GenerationTable &table = generations[unsigned(target.kind)];
  auto keys = std::ranges::equal_range(table.keys, word.low & 0xfff);
  return {table.layouts + (keys.begin() - table.keys.begin()), keys.size()};
}

llvm::StringRef stringifyMod(Mod modifier) {
  return keywords[unsigned(modifier)];
}

std::optional<Mod> symbolizeMod(llvm::StringRef keyword) {
  const auto *found = llvm::find(keywords, keyword);
  if (keyword.empty() || found == std::end(keywords))
    return std::nullopt;
  return Mod(found - keywords);
}

} // namespace ptxopt::sass

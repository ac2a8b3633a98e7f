//===- InstructionTable.cpp - The generated tables ------------------------===//

#include "PtxOpt/Dialect/SASS/EncodingTable.h"

#include "llvm/ADT/STLExtras.h"

namespace ptxopt::sass {

using namespace encoding;

namespace {
#include "PtxOpt/Dialect/SASS/InstructionTable.cpp.inc"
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
  return encodings[unsigned(opcode)];
}

llvm::ArrayRef<Layout> encoding::getCandidateLayouts(Word word) {
  auto keys = std::ranges::equal_range(layoutKeys, word.low & 0xfff);
  return {layouts + (keys.begin() - layoutKeys), keys.size()};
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

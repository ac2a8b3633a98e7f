//===- Unified.cpp - What an object holds for nvlink's unified tables -----===//
//
// nvlink gathers the `.unified` variables of a program in one table, and a stub
// for each such function in another. Pointers then hold an address that is the
// same everywhere, and loads and calls add the offset of this GPU's table.
//
// Any function pointer may come from such a table, so every object follows the
// rules for those. Where a program has no table, nvlink makes the offsets zero.
//
//===----------------------------------------------------------------------===//

#include "Translation.h"

#include "PtxOpt/Support/Unified.h"
#include "llvm/ADT/StringSet.h"

namespace ptxopt::cubin {

/// The kind that ptxas writes in place of `relocation`'s.
static Relocation::Kind getUnifiedKind(const Relocation &relocation,
                                       bool isCanonical) {
  std::optional<unsigned> byte = relocation.getByte();
  if (!byte)
    return isCanonical ? Relocation::UnifiedAddress
                       : Relocation::GenericAddress;
  return Relocation::Kind(*byte + (isCanonical
                                       ? Relocation::UnifiedAddressByte
                                       : Relocation::GenericAddressByte));
}

static void retargetAddresses(Cubin &cubin) {
  llvm::StringSet<> functions(llvm::from_range, cubin.addressTaken), variables;
  for (const UnifiedSymbol &variable : cubin.unifiedVariables)
    variables.insert(variable.name);
  for (const UnplacedVariable &variable : cubin.unplacedVariables)
    if (variable.isUnified)
      variables.insert(variable.name);

  for (auto [index, segment] : llvm::enumerate(cubin.segments)) {
    // Ordinary variables point to this GPU's copy of a unified one.
    bool isCanonical = SegmentKind(index) == SegmentKind::Addresses ||
                       SegmentKind(index) == SegmentKind::Unified;
    for (Relocation &relocation : segment.relocations) {
      if (relocation.symbol == unifiedOffsetName)
        relocation.symbol = dataTableOffset;
      else if (functions.contains(relocation.symbol))
        relocation.kind = getUnifiedKind(relocation, /*isCanonical=*/true);
      else if (variables.contains(relocation.symbol))
        relocation.kind = getUnifiedKind(relocation, isCanonical);
    }
  }
  std::erase_if(cubin.unplacedVariables, [](const UnplacedVariable &variable) {
    return variable.name == unifiedOffsetName;
  });
}

void settleUnifiedSymbols(Cubin &cubin) {
  for (const UnifiedSymbol &function : cubin.unifiedFunctions)
    cubin.functions.push_back(emitStub(function.name, *cubin.target));
  retargetAddresses(cubin);
  for (Function &function : cubin.functions)
    for (uint32_t call : function.indirectCalls)
      function.relocations.push_back(
          {call, Relocation::CallOffset, functionTableOffset.str()});
}

} // namespace ptxopt::cubin

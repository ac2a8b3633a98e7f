//===- Timeline.cpp - The accesses of a block, in order -------------------===//

#include "Timeline.h"

using namespace ptxopt;
using namespace ptxopt::ptx;

Timeline::Timeline(Block &block, AliasAnalysis &aliases) : aliases(aliases) {
  for (Inst inst : getInsts(block)) {
    // At a fixed place, these become operands of the instructions that use
    // them.
    bool isOperand = inst.is(Opcode::Ld) &&
                     (inst.has(Mod::Param) ||
                      (inst.has(Mod::Const) && isVariable(inst.getSource(0))));
    if (isOperand || !(inst.getInfo().traits &
                       (InstructionInfo::Reads | InstructionInfo::Writes |
                        InstructionInfo::Orders)))
      continue;
    if (!inst.isRemovable())
      changes.push_back(events.size());
    events.push_back(inst);
  }
}

bool Timeline::isClear(Inst access, unsigned begin, unsigned end) const {
  constexpr unsigned maxSearched = 64;
  auto isHarmless = [&](unsigned time) {
    Inst other = events[time];
    if (!other)
      return true;
    uint16_t traits = other.getTraits();
    if (traits & InstructionInfo::Orders)
      return false;
    if (access.isInvariantLoad() || other.isInvariantLoad())
      return true;
    return !(traits & InstructionInfo::Volatile) &&
           !aliases.mayAlias(access, other);
  };
  if (access.is(Opcode::St))
    return end <= begin + maxSearched &&
           llvm::all_of(llvm::seq(std::min(begin, end), end), isHarmless);
  const unsigned *first = llvm::lower_bound(changes, begin);
  const unsigned *last = std::lower_bound(first, changes.end(), end);
  return last - first <= maxSearched && std::all_of(first, last, isHarmless);
}

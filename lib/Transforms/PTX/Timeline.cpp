//===- Timeline.cpp - The accesses of a block, in order -------------------===//

#include "Timeline.h"
#include "PtxOpt/Analysis/PTX/MemoryOrder.h"

using namespace ptxopt;
using namespace ptxopt::ptx;

Timeline::Timeline(Block &block, AliasAnalysis &aliases) : aliases(aliases) {
  for (Inst inst : getInsts(block)) {
    // At a fixed place, these become operands of the instructions that use
    // them.
    bool isOperand =
        inst.is(Opcode::Ld) &&
        (inst.has(Mod::Param) ||
         (inst.has(Mod::Const) && isVariable(getAddressBase(inst))));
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
    return !events[time] || mayReorder(access, events[time], aliases);
  };
  if (access.is(Opcode::St))
    return end <= begin + maxSearched &&
           llvm::all_of(llvm::seq(std::min(begin, end), end), isHarmless);
  const unsigned *first = llvm::lower_bound(changes, begin);
  const unsigned *last = std::lower_bound(first, changes.end(), end);
  return last - first <= maxSearched && std::all_of(first, last, isHarmless);
}

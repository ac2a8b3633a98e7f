//===- PressureProfile.cpp - Register pressure that can be edited ---------===//

#include "PtxOpt/Analysis/SASS/PressureProfile.h"

using namespace ptxopt;
using namespace ptxopt::sass;

PressureProfile
sass::getExcessProfile(const Liveness &liveness, RegisterFile file,
                       function_ref<int(unsigned block)> getAllowed) {
  SmallVector<int> excess;
  for (unsigned block = 0; block < liveness.getFlow().size(); ++block)
    liveness.forEachDemand(block, [&, allowed = getAllowed(block)](
                                      unsigned, const Pressure &demand) {
      excess.push_back(demand[file] - allowed);
    });
  return PressureProfile(excess);
}

bool sass::isSlowLoad(Inst inst) {
  const InstructionInfo &info = inst.getInfo();
  return info.is(InstructionInfo::Loads) && !info.is(InstructionInfo::Pseudo) &&
         (info.space == Space::Global || info.space == Space::Generic) &&
         (inst->getNumResults() || inst.is(Opcode::LDGSTS));
}

int sass::getLoadRoom(const Liveness &liveness, unsigned block) {
  int words = 0;
  for (unsigned position : liveness.getPositions(block))
    if (const Liveness::Point &point = liveness.visitPoint(position);
        isSlowLoad(point.inst))
      words += point.numDefs;
  return words / 2;
}

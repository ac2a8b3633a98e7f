//===- CallSites.cpp - What lives across each call ------------------------===//

#include "PtxOpt/Analysis/SASS/CallSites.h"
#include "PtxOpt/Analysis/BlockFrequency.h"
#include "PtxOpt/Support/Multiprocessor.h"

using namespace ptxopt;
using namespace ptxopt::sass;
using SM = Multiprocessor;

/// Of the runs of its function, or of the iterations of its loop.
static constexpr float coldShare = 1.0f / 32;

int CallSite::countPreserved(unsigned end) const {
  return (~clobbered & ~(RegisterSet().set() << end))
      .reset(stackPointerRegister)
      .count();
}

SmallVector<CallSite, 0> sass::findCallSites(const Liveness &liveness,
                                             ArrayRef<float> frequencies) {
  const ControlFlow &flow = liveness.getFlow();
  SmallVector<CallSite, 0> sites;
  for (unsigned block : llvm::seq(flow.size())) {
    const Loop *loop = flow.getLoop(block);
    bool isCold =
        frequencies[block] < coldShare * frequencies[loop ? loop->header : 0];
    Pressure live;
    for (ValueId id : liveness.getLiveIn(block))
      ++live[liveness.getFile(id)];
    for (unsigned position :
         llvm::seq(liveness.getBegin(block), liveness.getEnd(block))) {
      Liveness::Point point = liveness.getPoint(position);
      for (Liveness::Use use : point.uses)
        live[liveness.getFile(use.id)] -= use.kills && !use.repeats;
      if (point.inst && point.inst.is(Opcode::INVOKE))
        sites.push_back({block, position, getClobberedRegisters(point.inst),
                         live,
                         isCold || point.inst->hasAttr(noReturnAttrName)});
      for (ValueId id : point.getDefs())
        live[liveness.getFile(id)] += !liveness.isDead(id);
    }
  }
  return sites;
}

unsigned sass::getRegistersForCalls(const Liveness &liveness) {
  constexpr unsigned most = SM::maxRegisters - SM::hiddenRegisters;
  unsigned end = 0;
  for (const CallSite &site :
       findCallSites(liveness, estimateBlockFrequencies(liveness.getFlow()))) {
    int crossing = site.crossing[RegisterFile::General] +
                   site.crossing[RegisterFile::Predicate];
    if (site.isCold || site.countPreserved(most) < crossing)
      continue;
    while (site.countPreserved(end) < crossing)
      ++end;
  }
  return end + SM::hiddenRegisters;
}

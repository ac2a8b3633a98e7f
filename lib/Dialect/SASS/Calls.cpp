//===- Calls.cpp - What a call leaves as it was ---------------------------===//

#include "PtxOpt/Dialect/SASS/Calls.h"

using namespace ptxopt;
using namespace ptxopt::sass;

RegisterSet sass::getClobberedRegisters(Inst invoke) {
  RegisterSet clobbered;
  if (invoke->hasAttr(noReturnAttrName))
    return clobbered;
  auto given = invoke->getAttrOfType<IntegerAttr>(clobbersAttrName);
  uint64_t end = given ? given.getValue().getLimitedValue() : clobbered.size();
  bool followsABI = invoke->hasAttr(followsABIAttrName);
  for (unsigned number : llvm::seq(clobbered.size()))
    clobbered[number] =
        number < end ||
        (!isPreservedByABI(number) &&
         (followsABI || number < firstArgumentRegister + numArgumentRegisters));
  clobbered.set(returnAddressRegister).set(returnAddressRegister + 1);
  if (!getCallee(invoke))
    clobbered.set(targetRegister).set(targetRegister + 1);
  return clobbered.reset(stackPointerRegister);
}

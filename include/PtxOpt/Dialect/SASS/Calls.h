//===- Calls.h - What a call leaves as it was -------------------*- C++ -*-===//
//
// An `invoke` carries what is known of its callee. One with no attributes may
// change every register, and may leave the lanes of its warp apart.
//
//===----------------------------------------------------------------------===//

#ifndef PTXOPT_DIALECT_SASS_CALLS_H
#define PTXOPT_DIALECT_SASS_CALLS_H

#include "PtxOpt/Dialect/SASS/Inst.h"
#include "PtxOpt/Support/ABI.h"

#include <bitset>

namespace ptxopt::sass {

using RegisterSet = std::bitset<256>;

inline constexpr unsigned firstArgumentRegister = 4;
/// The first of a pair: for the target of an indirect call, and for the return
/// address.
inline constexpr unsigned targetRegister = 16, returnAddressRegister = 20;
/// No region takes it, so it is free wherever the warp is converged.
inline constexpr unsigned lastBarrier = 15;

/// On an `invoke`: the callee may change the general registers below this.
inline constexpr StringLiteral clobbersAttrName = "clobbers";
/// On an `invoke`: it may also change those that ptxas's convention leaves to a
/// callee. On a function: it must keep all the others.
inline constexpr StringLiteral followsABIAttrName = "follows_abi";
/// On an `invoke`: the callee waits for no other thread.
inline constexpr StringLiteral quietAttrName = "quiet";
/// On an `invoke`: no lane comes back from it.
inline constexpr StringLiteral noReturnAttrName = "noreturn";
/// On an allocated `invoke`: the registers to save around it, as their types.
inline constexpr StringLiteral savesAttrName = "saves";

/// Null for an indirect call.
inline FlatSymbolRefAttr getCallee(Inst invoke) {
  return invoke->getAttrOfType<FlatSymbolRefAttr>("callee");
}

inline bool isQuietCall(Inst inst) {
  return inst.is(Opcode::INVOKE) && inst->hasAttr(quietAttrName);
}

/// The general registers that a callee keeps, in ptxas's convention.
inline constexpr bool isPreservedByABI(unsigned number) {
  return number == stackPointerRegister || number == 2 ||
         (number >= 16 && number < 32) || (number >= 32 && number % 8 >= 4);
}

/// The general registers whose contents a caller loses.
RegisterSet getClobberedRegisters(Inst invoke);

} // namespace ptxopt::sass

#endif // PTXOPT_DIALECT_SASS_CALLS_H

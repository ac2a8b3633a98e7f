//===- Collective.h - Instructions that lanes run together ------*- C++ -*-===//

#ifndef PTXOPT_CONVERSION_PTXTOSASS_COLLECTIVE_H
#define PTXOPT_CONVERSION_PTXTOSASS_COLLECTIVE_H

#include "Modifiers.h"
#include "Selector.h"

namespace ptxopt::sass {

/// Sets the results of `inst` to what `body` gives, with a branch around `body`
/// if `inst` has a guard.
void selectUnguarded(Selector &s, ptx::Inst inst, function_ref<Words()> body);

/// The same for an instruction that the whole warp runs at once.
void selectAligned(Selector &s, ptx::Inst inst, function_ref<Words()> body);

inline bool isWholeWarp(const Source &mask) {
  return getImmediate(mask) == ~0u;
}

/// Has the lanes in `mask` meet at the next convergent instruction.
inline void emitRendezvous(Selector &s, const Source &mask) {
  s.emit(
      {Opcode::WARPSYNC, Mod::COLLECTIVE, isWholeWarp(mask) ? Source() : mask});
}

/// The lanes that are active and for which `predicate` holds.
inline Source emitBallot(Selector &s, const Source &predicate) {
  return s.emit({Opcode::VOTE, Mod::ANY, predicate})->getResult(0);
}

/// A reduction of `value` over the active lanes, by an `add`, `min` and so on.
Source emitReduction(Selector &s, ptx::Inst inst, const Source &value);

} // namespace ptxopt::sass

#endif // PTXOPT_CONVERSION_PTXTOSASS_COLLECTIVE_H

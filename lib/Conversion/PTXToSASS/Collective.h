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

/// `words` as a tuple of registers, even if they are all zero or constant.
Source toTuple(Selector &s, ArrayRef<Source> words,
               RegisterFile file = RegisterFile::General);

} // namespace ptxopt::sass

#endif // PTXOPT_CONVERSION_PTXTOSASS_COLLECTIVE_H

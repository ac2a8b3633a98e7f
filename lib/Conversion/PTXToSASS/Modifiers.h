//===- Modifiers.h - From PTX's keywords to the machine's -------*- C++ -*-===//

#ifndef PTXOPT_CONVERSION_PTXTOSASS_MODIFIERS_H
#define PTXOPT_CONVERSION_PTXTOSASS_MODIFIERS_H

#include "PtxOpt/Dialect/PTX/Inst.h"
#include "PtxOpt/Dialect/SASS/InstructionTable.h"

namespace ptxopt::sass {

/// The modifier that means what `modifier` does; `Mod::None` if there is none.
Mod translate(ptx::Mod modifier);

inline Mod modIf(bool condition, Mod modifier) {
  return condition ? modifier : Mod::None;
}

/// The translation of `modifier`, if `inst` has it.
inline Mod carry(ptx::Inst inst, ptx::Mod modifier) {
  return modIf(inst.has(modifier), translate(modifier));
}

/// The translation of what `inst` has chosen for `field`.
inline Mod carry(ptx::Inst inst, ptx::Field field, unsigned index = 0) {
  return translate(inst.get(field, index));
}

} // namespace ptxopt::sass

#endif // PTXOPT_CONVERSION_PTXTOSASS_MODIFIERS_H

//===- Access.h - What loads and stores touch -------------------*- C++ -*-===//

#ifndef PTXOPT_ANALYSIS_PTX_ACCESS_H
#define PTXOPT_ANALYSIS_PTX_ACCESS_H

#include "PtxOpt/Dialect/PTX/PTXOps.h"

namespace ptxopt::ptx {

/// Whether `inst` is an `ld` or `st` that nothing outside the thread's own
/// program order constrains: not volatile, atomic or uncached.
bool isPlainAccess(Inst inst);

/// The bytes that an `ld`, `st`, `atom` or `red` touches.
unsigned getAccessSize(Inst inst);

/// Whether `value` is the address of a variable or a kernel parameter.
bool isVariable(Value value);

/// An address's base as a variable plus an index. Either may be null.
struct IndexedVariable {
  Value variable, index;
};
IndexedVariable matchIndexedVariable(Value base);

/// Whether `inst` may touch memory of `space`, which is `Mod::None` for any.
bool mayTouch(Inst inst, Mod space);

/// Whether `other` may touch a byte of the plain `access`, given that a value
/// is the same to both. Two pointer parameters may alias.
bool mayAlias(Inst access, Inst other, const SymbolTable &symbols);

} // namespace ptxopt::ptx

#endif // PTXOPT_ANALYSIS_PTX_ACCESS_H

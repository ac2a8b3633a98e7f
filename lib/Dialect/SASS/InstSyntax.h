//===- InstSyntax.h - What the printer and the parser share -----*- C++ -*-===//
//
//   inst    ::= (`<` modifiers `>`)? sources (`->` dests)?
//               (`if` source (`else` values)? `unlikely`?)? successors
//               (`object` int)? control (`attributes` dictionary)?
//   source  ::= `not`? `-`? `|`? operand `|`? swizzle? `reuse`?
//   operand ::= value | `{` values `}` | int | `c[` int `][` int `]`
//             | `label` int | `RZ` | `PT` | `URZ` | `UPT` | `SP` | `_`
//   value   ::= ssa-use (`:` register)?
//   control ::= (`wait` `[` ints `]`)? (`read` int)? (`write` int)?
//               (`stall` int)? `yield`?
//
// The slots of an address stand in brackets. Whatever the table implies is left
// out: default modifiers, trailing default slots, a slot's usual register file.
//
//===----------------------------------------------------------------------===//

#ifndef PTXOPT_LIB_DIALECT_SASS_INSTSYNTAX_H
#define PTXOPT_LIB_DIALECT_SASS_INSTSYNTAX_H

#include "PtxOpt/Dialect/SASS/Inst.h"

namespace ptxopt::sass {

/// By `RegisterFile`.
inline const StringRef zeroNames[] = {"RZ", "PT", "URZ", "UPT"};
/// By `Swizzle`, from the first that is not `None`.
inline const StringRef swizzleNames[] = {"h0_h0", "h1_h1", "h0_nh1", "f32",
                                         "b0",    "b1",    "b2",     "b3"};
/// Stands for `Mod::None` where a field has to be named.
inline constexpr StringRef noModifierName = "_";

/// A keyword goes to the first free field that offers it.
inline bool offers(const FieldInfo &field, Mod modifier) {
  return field.defaultChoice == modifier ||
         llvm::is_contained(field.choices, modifier);
}

/// The dests of an instruction that is written without `->`.
inline auto getImpliedDests(const Instruction &instruction) {
  InstSpec spec(instruction);
  spec.instruction.dests = Instruction::get(instruction.opcode).dests;
  if (!instruction.getDests().empty())
    spec.addDest(0);
  return spec.instruction.dests;
}

} // namespace ptxopt::sass

#endif // PTXOPT_LIB_DIALECT_SASS_INSTSYNTAX_H

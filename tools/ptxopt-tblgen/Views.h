//===- Views.h - A typed view of each instruction ---------------*- C++ -*-===//

#ifndef PTXOPT_TOOLS_TBLGEN_VIEWS_H
#define PTXOPT_TOOLS_TBLGEN_VIEWS_H

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"

namespace ptxopt {

/// What follows `get` and `set` for a slot. It never hides a member of `Inst`.
inline std::string getAccessorName(llvm::StringRef slot) {
  std::string name = llvm::convertToCamelFromSnakeCase(slot, true);
  bool isTaken = llvm::is_contained(
      {"Offset", "Operands", "Result", "Results", "Space", "Type"},
      llvm::StringRef(name));
  return isTaken ? name + "Slot" : name;
}

/// Writes the class `name`, whose own members are `members`.
inline void emitView(llvm::raw_ostream &os, llvm::StringRef name,
                     llvm::StringRef dialect, llvm::StringRef mnemonic,
                     llvm::StringRef opcode, llvm::StringRef members) {
  os << llvm::formatv(R"(class {0} : public Inst {{
public:
  using Inst::Inst;
  using Inst::create;
  static constexpr StringLiteral getOperationName() {{ return "{1}.{2}"; }
  static bool classof(Operation *op) {{
    return op->getName().getTypeID() ==
           TypeID::getFromOpaquePointer(&{1}::getInfo(Opcode::{3}));
  }
{4}};
)",
                      name, dialect, mnemonic, opcode, members);
}

} // namespace ptxopt

#endif // PTXOPT_TOOLS_TBLGEN_VIEWS_H

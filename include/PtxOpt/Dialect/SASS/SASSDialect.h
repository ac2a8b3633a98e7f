//===- SASSDialect.h - The sass dialect and its one type --------*- C++ -*-===//

#ifndef PTXOPT_DIALECT_SASS_SASSDIALECT_H
#define PTXOPT_DIALECT_SASS_SASSDIALECT_H

#include "PtxOpt/Dialect/SASS/InstructionTable.h"
#include "PtxOpt/Support/MLIR.h"
#include "mlir/IR/Builders.h"
#include "mlir/IR/Dialect.h"
#include "mlir/IR/OpImplementation.h"
#include "mlir/Interfaces/SideEffectInterfaces.h"

namespace ptxopt::sass {

struct RegisterTypeStorage : TypeStorage {
  using KeyTy = std::pair<unsigned, unsigned>;
  RegisterTypeStorage(KeyTy key)
      : file(RegisterFile(key.first)), number(key.second) {}
  bool operator==(KeyTy key) const {
    return key == KeyTy(unsigned(file), number);
  }
  static RegisterTypeStorage *construct(TypeStorageAllocator &allocator,
                                        KeyTy key) {
    return new (allocator.allocate<RegisterTypeStorage>())
        RegisterTypeStorage(key);
  }

  RegisterFile file;
  unsigned number;
};

/// One register: `!sass.r` before allocation and `!sass.R4` after it. The other
/// files are `p`, `ur`, `up` and `slot`.
class RegisterType
    : public Type::TypeBase<RegisterType, Type, RegisterTypeStorage> {
public:
  using Base::Base;
  static constexpr StringLiteral name = "sass.register";
  static constexpr unsigned unassigned = ~0u >> 1;

  static RegisterType get(MLIRContext *context, RegisterFile file,
                          unsigned number = unassigned);
  /// The type that `keyword`, such as "ur" or "UR4", names; else null.
  static RegisterType get(MLIRContext *context, StringRef keyword);
  std::string getKeyword() const;

  RegisterFile getFile() const { return getImpl()->file; }
  unsigned getNumber() const { return getImpl()->number; }
  bool isAssigned() const { return getNumber() != unassigned; }
};

inline RegisterType getRegisterType(Value value) {
  return RegisterType(value.getType().getImpl());
}
inline RegisterFile getFile(Value value) {
  return getRegisterType(value).getFile();
}

} // namespace ptxopt::sass

#include "PtxOpt/Dialect/SASS/SASSDialect.h.inc"

MLIR_DECLARE_EXPLICIT_TYPE_ID(ptxopt::sass::RegisterType)

#endif // PTXOPT_DIALECT_SASS_SASSDIALECT_H

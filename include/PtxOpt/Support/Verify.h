//===- Verify.h - Rules that ptx and sass have in common --------*- C++ -*-===//

#ifndef PTXOPT_SUPPORT_VERIFY_H
#define PTXOPT_SUPPORT_VERIFY_H

#include "PtxOpt/Support/MLIR.h"
#include "PtxOpt/Support/Setting.h"
#include "mlir/IR/Operation.h"
#include "mlir/IR/SymbolTable.h"

namespace ptxopt {

/// Whether the calling convention has a place for each of `types`.
inline bool canBePassed(TypeRange types) {
  return llvm::all_of(types, [](Type type) {
    return type.isSignlessInteger(32) || type.isSignlessInteger(64);
  });
}

/// Checks the attributes of `function` that have the prefix of settings.
/// Passes keep notes of their own there if `mayHaveNotes`.
inline LogicalResult verifySettings(Operation *function, bool mayHaveNotes) {
  for (NamedAttribute attribute : function->getDiscardableAttrs()) {
    StringRef name = attribute.getName();
    if (!name.consume_front(Setting::prefix))
      continue;
    auto value = dyn_cast<IntegerAttr>(attribute.getValue());
    if (!value || !(value.getType().isSignlessInteger(32) ||
                    value.getType().isSignlessInteger(64)))
      return function->emitOpError("needs an i32 as ") << attribute.getName();
    if (mayHaveNotes && !setting::find(name))
      continue;
    if (std::string fault = setting::findFault(name, value.getInt());
        !fault.empty())
      return emitError(function->getLoc(), "For entry ")
             << SymbolTable::getSymbolName(function).strref() << ", " << fault;
  }
  return success();
}

/// Checks the attributes that `ptx.func` and `sass.func` both have.
template <typename FuncOp>
LogicalResult verifyDirectives(FuncOp function) {
  if (auto linkage = function.getLinkage();
      linkage && linkage != "visible" && linkage != "weak")
    return function.emitOpError("must have visible or weak linkage, or none");
  if (auto pairs = function.getParameters();
      pairs && (pairs->size() % 2 ||
                llvm::any_of(*pairs, [](int32_t n) { return n < 0; })))
    return function.emitOpError(
        "needs an offset and a size for each parameter");
  for (auto shape : {function.getMaxntid(), function.getReqntid(),
                     function.getReqnctapercluster()})
    if (shape &&
        (shape->empty() || shape->size() > 3 || *llvm::min_element(*shape) < 1))
      return function.emitOpError(
          "needs one to three positive dimensions for a size");
  return success();
}

} // namespace ptxopt

#endif // PTXOPT_SUPPORT_VERIFY_H

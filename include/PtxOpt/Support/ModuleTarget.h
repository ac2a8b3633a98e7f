//===- ModuleTarget.h - The target of a module ------------------*- C++ -*-===//

#ifndef PTXOPT_SUPPORT_MODULETARGET_H
#define PTXOPT_SUPPORT_MODULETARGET_H

#include "PtxOpt/Support/MLIR.h"
#include "PtxOpt/Support/TargetInfo.h"
#include "mlir/IR/BuiltinOps.h"

namespace ptxopt {

/// On a module: the name of one of `targets`.
inline constexpr StringLiteral targetAttrName = "ptxopt.target";

/// The target of the module that `op` is or lies in.
inline const TargetInfo &getTarget(Operation *op) {
  while (op && !isa<ModuleOp>(op))
    op = op->getParentOp();
  auto name = op ? op->getAttrOfType<StringAttr>(targetAttrName) : nullptr;
  const TargetInfo *target = name ? findTarget(name) : nullptr;
  return target ? *target : defaultTarget;
}

inline void setTarget(ModuleOp module, const TargetInfo &target) {
  module->setAttr(targetAttrName,
                  StringAttr::get(module.getContext(), target.name));
}

/// Refuses a module that names a target which is not supported.
inline LogicalResult verifyTarget(ModuleOp module) {
  Attribute given = module->getAttr(targetAttrName);
  if (auto name = dyn_cast_if_present<StringAttr>(given);
      !given || (name && findTarget(name)))
    return success();
  return emitError(module.getLoc()) << given << " is not a supported target";
}

} // namespace ptxopt

#endif // PTXOPT_SUPPORT_MODULETARGET_H

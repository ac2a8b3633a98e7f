//===- SettingAttr.h - A kernel's settings in the IR ------------*- C++ -*-===//

#ifndef PTXOPT_SUPPORT_SETTINGATTR_H
#define PTXOPT_SUPPORT_SETTINGATTR_H

#include "PtxOpt/Support/MLIR.h"
#include "PtxOpt/Support/Setting.h"
#include "mlir/IR/Builders.h"

namespace ptxopt {

/// `function` may be of either dialect.
inline std::optional<unsigned> getSetting(Operation *function,
                                          const Setting &setting) {
  if (auto value = function->getAttrOfType<IntegerAttr>(setting.attribute))
    return value.getInt();
  return std::nullopt;
}

inline void setSetting(Operation *function, const Setting &setting,
                       int32_t value) {
  function->setAttr(setting.attribute,
                    mlir::Builder(function).getI32IntegerAttr(value));
}

} // namespace ptxopt

#endif // PTXOPT_SUPPORT_SETTINGATTR_H

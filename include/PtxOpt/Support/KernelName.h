//===- KernelName.h - The names that a user may call a kernel ---*- C++ -*-===//

#ifndef PTXOPT_SUPPORT_KERNELNAME_H
#define PTXOPT_SUPPORT_KERNELNAME_H

#include "llvm/ADT/SmallVector.h"
#include "llvm/ADT/StringRef.h"
#include "llvm/Demangle/Demangle.h"

#include <memory>

namespace ptxopt {

/// From the most exact: mangled, demangled, demangled with no return type and
/// parameters, and then with no template arguments too. Some may be equal.
inline llvm::SmallVector<std::string, 4>
getKernelNames(llvm::StringRef symbol) {
  std::string mangled = symbol.str();
  llvm::SmallVector<std::string, 4> names = {mangled, llvm::demangle(mangled)};
  llvm::ItaniumPartialDemangler demangler;
  if (demangler.partialDemangle(mangled.c_str()) || !demangler.isFunction())
    return names;
  std::unique_ptr<char, decltype(&std::free)> text(
      demangler.getFunctionName(nullptr, nullptr), std::free);
  names.emplace_back(text.get());
  names.emplace_back(llvm::StringRef(text.get()).split('<').first);
  return names;
}

} // namespace ptxopt

#endif // PTXOPT_SUPPORT_KERNELNAME_H

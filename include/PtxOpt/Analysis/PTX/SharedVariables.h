//===- SharedVariables.h - The shared memory of each kernel -----*- C++ -*-===//

#ifndef PTXOPT_ANALYSIS_PTX_SHAREDVARIABLES_H
#define PTXOPT_ANALYSIS_PTX_SHAREDVARIABLES_H

#include "PtxOpt/Analysis/PTX/Calls.h"

namespace ptxopt::ptx {

/// The least that dynamic shared memory is aligned to, as with ptxas.
inline constexpr unsigned dynamicSharedAlignment = 16;

class SharedVariables {
public:
  SharedVariables(ModuleOp module, const SymbolTable &symbols);

  const ModuleCalls<FuncOp> &getCalls() const { return calls; }
  /// Those that the function with this node names itself.
  ArrayRef<GlobalOp> getOwn(unsigned node) const { return own[node]; }
  /// Those that a kernel or its callees name, in the order in which ptxas lays
  /// them out. A program may count on that, and another order may take more
  /// padding. Dynamic arrays follow, and scratch variables come last.
  SmallVector<GlobalOp> getReachable(unsigned kernel) const;

private:
  ModuleCalls<FuncOp> calls;
  std::vector<SmallVector<GlobalOp>> own;
};

} // namespace ptxopt::ptx

#endif // PTXOPT_ANALYSIS_PTX_SHAREDVARIABLES_H

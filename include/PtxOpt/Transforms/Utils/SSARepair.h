//===- SSARepair.h - SSA form after a value gains definitions ---*- C++ -*-===//

#ifndef PTXOPT_TRANSFORMS_UTILS_SSAREPAIR_H
#define PTXOPT_TRANSFORMS_UTILS_SSAREPAIR_H

#include "PtxOpt/Analysis/ControlFlow.h"
#include "llvm/ADT/MapVector.h"

namespace ptxopt {

/// Treats values as variables that are assigned in several places, and makes
/// each use read the assignment that reaches it. Block arguments are added
/// where different ones meet, so those edges must be able to pass arguments.
class SSARepair {
public:
  /// The type of `variable` on entry to a block.
  using TypeAtEntry = function_ref<Type(Value variable, unsigned block)>;

  explicit SSARepair(const ControlFlow &flow) : flow(flow) {}

  /// From `definition` on, `variable` means that value. The op that defines it
  /// may itself use `variable`, and then reads the assignment before.
  void addDefinition(Value variable, Value definition) {
    definitions[variable].push_back(definition);
  }

  /// Rewrites the uses of every variable. An assignment must reach each of them
  /// on every path; the variable's own definition counts as one.
  void run(TypeAtEntry getType = nullptr);

private:
  const ControlFlow &flow;
  llvm::MapVector<Value, SmallVector<Value, 2>> definitions;
};

} // namespace ptxopt

#endif // PTXOPT_TRANSFORMS_UTILS_SSAREPAIR_H

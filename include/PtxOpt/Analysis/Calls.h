//===- Calls.h - The call graph of a sass module ----------------*- C++ -*-===//

#ifndef PTXOPT_ANALYSIS_CALLS_H
#define PTXOPT_ANALYSIS_CALLS_H

#include "PtxOpt/Analysis/ModuleCalls.h"
#include "PtxOpt/Dialect/SASS/Calls.h"
#include "PtxOpt/Dialect/SASS/SASSOps.h"

namespace ptxopt::sass {

struct Calls : ModuleCalls<FuncOp> {
  explicit Calls(ModuleOp module) : ModuleCalls(module), invokes(graph.size()) {
    if (llvm::all_of(functions, std::mem_fn(&FuncOp::getKernel)))
      return;
    for (auto [node, function] : llvm::enumerate(functions))
      for (Inst inst : function.getOps<Inst>())
        if (inst.is(Opcode::INVOKE)) {
          FlatSymbolRefAttr callee = getCallee(inst);
          graph.addCall(node, callee ? callee.getValue() : "");
          invokes[node].push_back(inst);
        }
  }

  /// The node of indirect calls also stands for a callee that is not declared.
  unsigned getTarget(Inst invoke) const {
    FlatSymbolRefAttr callee = getCallee(invoke);
    return graph.find(callee ? callee.getValue() : "")
        .value_or(graph.getIndirect());
  }

  /// By node.
  std::vector<SmallVector<Inst, 0>> invokes;
};

} // namespace ptxopt::sass

#endif // PTXOPT_ANALYSIS_CALLS_H

//===- Calls.h - The call graph of a ptx module -----------------*- C++ -*-===//

#ifndef PTXOPT_ANALYSIS_PTX_CALLS_H
#define PTXOPT_ANALYSIS_PTX_CALLS_H

#include "PtxOpt/Analysis/ModuleCalls.h"
#include "PtxOpt/Dialect/PTX/PTXOps.h"

namespace ptxopt::ptx {

inline ModuleCalls<FuncOp> findCalls(ModuleOp module) {
  ModuleCalls<FuncOp> calls(module);
  if (llvm::all_of(calls.functions, std::mem_fn(&FuncOp::getKernel)))
    return calls;
  for (auto [node, function] : llvm::enumerate(calls.functions))
    for (Inst inst : function.getOps<Inst>()) {
      FlatSymbolRefAttr symbol = inst.getSymbol();
      if (inst.is(Opcode::Call))
        calls.graph.addCall(node, symbol ? symbol.getValue() : "");
      else
        calls.addAddressTaken(symbol);
    }
  return calls;
}

} // namespace ptxopt::ptx

#endif // PTXOPT_ANALYSIS_PTX_CALLS_H

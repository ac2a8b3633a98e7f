//===- SharedVariables.cpp - The shared memory of each kernel -------------===//

#include "PtxOpt/Analysis/PTX/SharedVariables.h"
#include "mlir/IR/Threading.h"

using namespace ptxopt;
using namespace ptxopt::ptx;

SharedVariables::SharedVariables(ModuleOp module, const SymbolTable &symbols)
    : calls(findCalls(module)), own(calls.graph.size()) {
  parallelFor(module.getContext(), 0, calls.functions.size(), [&](size_t node) {
    llvm::SmallSetVector<GlobalOp, 4> named;
    for (Inst inst : calls.functions[node].getOps<Inst>())
      if (inst.is(Opcode::Address))
        if (auto variable =
                symbols.lookup<GlobalOp>(inst.getSymbol().getAttr());
            variable && variable.getStateSpace() == Mod::Shared)
          named.insert(variable);
    own[node].assign(named.begin(), named.end());
  });
}

SmallVector<GlobalOp> SharedVariables::getReachable(unsigned kernel) const {
  SmallVector<GlobalOp> variables;
  for (unsigned node : calls.graph.getReachable(kernel))
    variables.append(own[node]);
  StringAttr name = calls.getFunction(kernel).getSymNameAttr();
  auto getRank = [&](GlobalOp variable) {
    enum { Linked, OfKernel, OfCallee, OfModule, Dynamic, Scratch };
    StringAttr scope = variable.getDeclaredInAttr();
    return variable.getScratch()   ? Scratch
           : variable.isExternal() ? Dynamic
           : variable.getLinkage() ? Linked
           : scope == name         ? OfKernel
           : scope                 ? OfCallee
                                   : OfModule;
  };
  llvm::sort(variables, [&](GlobalOp a, GlobalOp b) {
    return getRank(a) != getRank(b) ? getRank(a) < getRank(b)
                                    : a != b && a->isBeforeInBlock(b);
  });
  variables.erase(llvm::unique(variables), variables.end());
  return variables;
}

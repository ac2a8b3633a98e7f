//===- ModuleCalls.h - The call graph of a module ---------------*- C++ -*-===//

#ifndef PTXOPT_ANALYSIS_MODULECALLS_H
#define PTXOPT_ANALYSIS_MODULECALLS_H

#include "PtxOpt/Analysis/CallGraph.h"
#include "PtxOpt/Support/MLIR.h"
#include "mlir/IR/BuiltinOps.h"

namespace ptxopt {

/// The functions of a module of either dialect, external ones too, and the
/// calls between them. A node's number is its place in `functions`.
template <typename FuncOp>
struct ModuleCalls {
  /// Finds the functions, and the addresses that variables hold. The calls are
  /// for the dialect to add.
  explicit ModuleCalls(ModuleOp module)
      : functions(module.getOps<FuncOp>()),
        graph(llvm::map_to_vector(
            functions, [](FuncOp each) { return each.getSymName(); })) {
    for (Operation &op : module.getOps())
      if (auto relocations = op.getAttrOfType<ArrayAttr>("relocations"))
        for (auto entry : relocations.getAsRange<DictionaryAttr>())
          addAddressTaken(entry.getAs<FlatSymbolRefAttr>("symbol"));
  }

  /// The address of a kernel is for launches, and not for calls.
  void addAddressTaken(FlatSymbolRefAttr symbol) {
    std::optional<unsigned> node =
        symbol ? graph.find(symbol.getValue()) : std::nullopt;
    if (node && !functions[*node].getKernel())
      graph.addAddressTaken(symbol.getValue());
  }

  /// Null for the node of indirect calls.
  FuncOp getFunction(unsigned node) const {
    return node < functions.size() ? functions[node] : FuncOp();
  }

  SmallVector<FuncOp> functions;
  CallGraph graph;
};

} // namespace ptxopt

#endif // PTXOPT_ANALYSIS_MODULECALLS_H

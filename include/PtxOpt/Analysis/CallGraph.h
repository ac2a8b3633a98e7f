//===- CallGraph.h - Which functions call which -----------------*- C++ -*-===//
//
// Functions are known by their place in a list of names, so one graph serves
// both dialects and a cubin.
//
//===----------------------------------------------------------------------===//

#ifndef PTXOPT_ANALYSIS_CALLGRAPH_H
#define PTXOPT_ANALYSIS_CALLGRAPH_H

#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/SmallVector.h"
#include "llvm/ADT/StringMap.h"

#include <optional>
#include <vector>

namespace ptxopt {

class CallGraph {
public:
  /// A strongly connected component.
  struct Component {
    llvm::SmallVector<unsigned, 1> members;
    bool isRecursive;
  };

  explicit CallGraph(llvm::ArrayRef<llvm::StringRef> names);

  /// One node for each name, and then `getIndirect`.
  unsigned size() const { return callees.size(); }
  /// The node that indirect calls go to. It calls every function whose address
  /// is taken.
  unsigned getIndirect() const { return size() - 1; }
  std::optional<unsigned> find(llvm::StringRef name) const;

  /// An empty name stands for an indirect call. An unknown one is ignored.
  void addCall(unsigned caller, llvm::StringRef callee);
  void addAddressTaken(llvm::StringRef name) { addCall(getIndirect(), name); }

  /// One entry for each call.
  llvm::ArrayRef<unsigned> getCallees(unsigned caller) const {
    return callees[caller];
  }
  /// Callees come before their callers.
  std::vector<Component> getComponents() const;
  /// `root`, and then all that it may call.
  llvm::SmallVector<unsigned> getReachable(unsigned root) const;

private:
  llvm::StringMap<unsigned> indices;
  std::vector<llvm::SmallVector<unsigned, 2>> callees;
};

} // namespace ptxopt

#endif // PTXOPT_ANALYSIS_CALLGRAPH_H

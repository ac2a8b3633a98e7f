//===- CalleeNeeds.cpp - What kernels need for their callees --------------===//
//
// The strongly connected components of the call graph are visited callees
// first. A recursive cycle counts each of its frames once; deeper recursion
// runs on the stack that the context provides.
//
//===----------------------------------------------------------------------===//

#include "Translation.h"

#include "PtxOpt/Analysis/CallGraph.h"
#include "llvm/ADT/BitVector.h"

namespace {

struct Needs {
  uint32_t numRegisters = 0, numBarriers = 0;
  bool readsBlockIndexZ = false;
  uint64_t stackBytes = 0;
  /// By position in `Cubin::externFunctions`.
  llvm::BitVector externs;
  /// By word of bank 0.
  llvm::BitVector handles;

  void include(const Needs &other) {
    numRegisters = std::max(numRegisters, other.numRegisters);
    numBarriers = std::max(numBarriers, other.numBarriers);
    readsBlockIndexZ |= other.readsBlockIndexZ;
    stackBytes = std::max(stackBytes, other.stackBytes);
    externs |= other.externs;
    handles |= other.handles;
  }
};

} // namespace

namespace ptxopt::cubin {

/// The fewest registers that ptxas declares in a kernel that calls the driver's
/// functions.
static constexpr uint32_t externRegisters = 24;

void addCalleeNeeds(Cubin &cubin) {
  // The externs follow the functions.
  SmallVector<StringRef> names = llvm::map_to_vector(
      cubin.functions, [](const Function &f) { return StringRef(f.name); });
  llvm::append_range(names, cubin.externFunctions);
  CallGraph graph(names);
  std::vector<Needs> nodes(graph.size());
  for (unsigned index : llvm::seq(cubin.externFunctions.size())) {
    Needs &needs = nodes[cubin.functions.size() + index];
    needs.numRegisters = externRegisters;
    needs.externs.resize(index + 1);
    needs.externs.set(index);
  }
  for (StringRef name : cubin.addressTaken)
    graph.addAddressTaken(name);
  DenseMap<unsigned, Relocation> handles;
  for (auto [node, function] : llvm::enumerate(cubin.functions)) {
    Needs &needs = nodes[node] = {function.numRegisters, function.numBarriers,
                                  function.readsBlockIndexZ};
    for (const Relocation &handle : std::exchange(function.handles, {})) {
      unsigned word = handle.offset / 4;
      handles.try_emplace(word, handle);
      needs.handles.resize(std::max(needs.handles.size(), word + 1));
      needs.handles.set(word);
    }
    for (const std::string &callee : function.callees)
      graph.addCall(node, callee);
    if (function.callsIndirectly)
      graph.addCall(node, "");
  }

  for (const CallGraph::Component &component : graph.getComponents()) {
    Needs total;
    uint64_t frameBytes = 0;
    for (unsigned node : component.members) {
      if (node < cubin.functions.size())
        frameBytes += cubin.functions[node].frameBytes;
      total.include(nodes[node]);
      for (unsigned callee : graph.getCallees(node))
        total.include(nodes[callee]);
    }
    total.stackBytes += frameBytes;
    for (unsigned node : component.members)
      nodes[node] = total;
  }

  for (auto [function, needs] : llvm::zip(cubin.functions, nodes)) {
    if (!function.isKernel)
      continue;
    function.numRegisters = needs.numRegisters;
    function.numBarriers = needs.numBarriers;
    function.readsBlockIndexZ = needs.readsBlockIndexZ;
    function.stackBytes = std::min<uint64_t>(needs.stackBytes, UINT32_MAX);
    function.externs.clear();
    for (unsigned index : needs.externs.set_bits())
      function.externs.push_back(cubin.externFunctions[index]);
    for (unsigned word : needs.handles.set_bits())
      function.handles.push_back(handles.at(word));
  }
}

} // namespace ptxopt::cubin

//===- CalleeNeeds.cpp - What kernels need for their callees --------------===//
//
// The strongly connected components of the call graph are visited callees
// first. A recursive cycle counts each of its frames once; deeper recursion
// runs on the stack that the context provides.
//
//===----------------------------------------------------------------------===//

#include "Translation.h"

#include "llvm/ADT/BitVector.h"
#include "llvm/ADT/SCCIterator.h"
#include "llvm/ADT/StringMap.h"

namespace {

struct Needs {
  uint32_t numRegisters = 0, numBarriers = 0;
  uint64_t stackBytes = 0;
  /// By position in `Cubin::externFunctions`.
  llvm::BitVector externs;
  /// By word of bank 0.
  llvm::BitVector handles;

  void include(const Needs &other) {
    numRegisters = std::max(numRegisters, other.numRegisters);
    numBarriers = std::max(numBarriers, other.numBarriers);
    stackBytes = std::max(stackBytes, other.stackBytes);
    externs |= other.externs;
    handles |= other.handles;
  }
};

struct CallNode {
  Needs needs;
  uint32_t frameBytes = 0;
  llvm::SmallVector<CallNode *> callees;
};

} // namespace

template <>
struct llvm::GraphTraits<CallNode *> {
  using NodeRef = CallNode *;
  using ChildIteratorType = CallNode **;
  // NOLINTBEGIN(readability-identifier-naming)
  static NodeRef getEntryNode(NodeRef node) { return node; }
  static ChildIteratorType child_begin(NodeRef node) {
    return node->callees.begin();
  }
  static ChildIteratorType child_end(NodeRef node) {
    return node->callees.end();
  }
  // NOLINTEND(readability-identifier-naming)
};

namespace ptxopt::cubin {

/// The fewest registers that ptxas declares in a kernel that calls the driver's
/// functions.
static constexpr uint32_t externRegisters = 24;

static void propagateNeeds(CallNode &root) {
  for (auto cycle = llvm::scc_begin(&root); !cycle.isAtEnd(); ++cycle) {
    Needs total;
    uint64_t frameBytes = 0;
    for (CallNode *node : *cycle) {
      frameBytes += node->frameBytes;
      total.include(node->needs);
      for (CallNode *callee : node->callees)
        total.include(callee->needs);
    }
    total.stackBytes += frameBytes;
    for (CallNode *node : *cycle)
      node->needs = total;
  }
}

void addCalleeNeeds(Cubin &cubin) {
  llvm::StringMap<CallNode> nodes;
  CallNode root, anyAddressTaken;
  DenseMap<unsigned, Relocation> handles;
  for (auto [index, name] : llvm::enumerate(cubin.externFunctions)) {
    Needs &needs = nodes[name].needs;
    needs.numRegisters = externRegisters;
    needs.externs.resize(index + 1);
    needs.externs.set(index);
  }
  for (StringRef name : cubin.addressTaken)
    anyAddressTaken.callees.push_back(&nodes[name]);
  for (Function &function : cubin.functions) {
    CallNode &node = nodes[function.name];
    node.needs = {function.numRegisters, function.numBarriers};
    node.frameBytes = function.frameBytes;
    for (const Relocation &handle : std::exchange(function.handles, {})) {
      unsigned word = handle.offset / 4;
      handles.try_emplace(word, handle);
      node.needs.handles.resize(std::max(node.needs.handles.size(), word + 1));
      node.needs.handles.set(word);
    }
    for (const std::string &callee : function.callees)
      node.callees.push_back(&nodes[callee]);
    if (function.callsIndirectly)
      node.callees.push_back(&anyAddressTaken);
    if (function.isKernel)
      root.callees.push_back(&node);
  }
  propagateNeeds(root);

  for (Function &function : cubin.functions) {
    if (!function.isKernel)
      continue;
    const Needs &needs = nodes[function.name].needs;
    function.numRegisters = needs.numRegisters;
    function.numBarriers = needs.numBarriers;
    function.stackBytes = std::min<uint64_t>(needs.stackBytes, UINT32_MAX);
    function.externs.clear();
    for (unsigned index : needs.externs.set_bits())
      function.externs.push_back(cubin.externFunctions[index]);
    for (unsigned word : needs.handles.set_bits())
      function.handles.push_back(handles.at(word));
  }
}

} // namespace ptxopt::cubin

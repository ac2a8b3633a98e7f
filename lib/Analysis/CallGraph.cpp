//===- CallGraph.cpp - Which functions call which -------------------------===//

#include "PtxOpt/Analysis/CallGraph.h"
#include "llvm/ADT/SCCIterator.h"
#include "llvm/ADT/SetVector.h"

using namespace ptxopt;

namespace {
struct Node {
  llvm::SmallVector<Node *, 2> callees;
};
} // namespace

template <>
struct llvm::GraphTraits<Node *> {
  using NodeRef = Node *;
  using ChildIteratorType = Node **;
  static NodeRef getEntryNode(NodeRef root) { return root; }
  // NOLINTBEGIN(readability-identifier-naming)
  static ChildIteratorType child_begin(NodeRef n) { return n->callees.begin(); }
  static ChildIteratorType child_end(NodeRef n) { return n->callees.end(); }
  // NOLINTEND(readability-identifier-naming)
};

CallGraph::CallGraph(llvm::ArrayRef<llvm::StringRef> names)
    : callees(names.size() + 1) {
  for (auto [index, name] : llvm::enumerate(names))
    indices[name] = index;
}

std::optional<unsigned> CallGraph::find(llvm::StringRef name) const {
  auto found = indices.find(name);
  return found == indices.end() ? std::nullopt : std::optional(found->second);
}

void CallGraph::addCall(unsigned caller, llvm::StringRef callee) {
  if (std::optional<unsigned> node =
          callee.empty() ? getIndirect() : find(callee))
    callees[caller].push_back(*node);
}

std::vector<CallGraph::Component> CallGraph::getComponents() const {
  std::vector<Node> nodes(size());
  Node root;
  for (auto [node, called] : llvm::zip_equal(nodes, callees)) {
    root.callees.push_back(&node);
    for (unsigned callee : called)
      node.callees.push_back(&nodes[callee]);
  }
  std::vector<Component> components;
  for (auto each = llvm::scc_begin(&root); each->front() != &root; ++each) {
    components.push_back({{}, each.hasCycle()});
    for (Node *node : *each)
      components.back().members.push_back(node - nodes.data());
  }
  return components;
}

llvm::SmallVector<unsigned> CallGraph::getReachable(unsigned root) const {
  llvm::SmallSetVector<unsigned, 8> reached;
  reached.insert(root);
  for (unsigned next = 0; next < reached.size(); ++next)
    reached.insert_range(callees[reached[next]]);
  return reached.takeVector();
}

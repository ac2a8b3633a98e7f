//===- Inline.cpp - Inline calls and drop unused functions ----------------===//
//
// Takes any module. A real call saves every live register and hides its
// arguments from every other pass, so a function is inlined unless it is
// recursive or variadic, grows the stack, or is too large to copy to all its
// callers.
//
// Sizes are summed from the leaves of the call graph up. The copying then goes
// from the surviving functions down, so the time is linear in the output.
//
//===----------------------------------------------------------------------===//

#include "PtxOpt/Support/ABI.h"
#include "PtxOpt/Support/Unified.h"
#include "PtxOpt/Transforms/PTX/Passes.h"
#include "Remarks.h"
#include "mlir/IR/IRMapping.h"
#include "llvm/ADT/SCCIterator.h"

namespace ptxopt::ptx {
#define GEN_PASS_DEF_INLINE
#include "PtxOpt/Transforms/PTX/Passes.h.inc"
} // namespace ptxopt::ptx

using namespace ptxopt;
using namespace ptxopt::ptx;

namespace {
/// A function in the call graph.
struct Node {
  FuncOp op;
  /// One entry for each call.
  SmallVector<Node *> callees;
  unsigned numCalls = 0;
  /// In instructions, with those of inlined callees.
  uint64_t size = 0;
  bool growsStack = false, isInlined = false, isKept = false;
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

namespace {
class Inliner {
public:
  explicit Inliner(ModuleOp module);

  void decide(uint64_t maxGrowth);
  void run(bool keepsVisible);

private:
  Node *find(FlatSymbolRefAttr symbol) {
    return symbol ? byName.lookup(symbol.getAttr()) : nullptr;
  }
  void keep(Node *function);
  void inlineInto(FuncOp caller);

  ModuleOp module;
  std::vector<Node> functions;
  DenseMap<StringAttr, Node *> byName;
  SmallVector<Node *> pending;
};
} // namespace

Inliner::Inliner(ModuleOp module) : module(module) {
  for (FuncOp op : module.getOps<FuncOp>())
    if (!op.isExternal())
      functions.emplace_back().op = op;
  for (Node &function : functions)
    byName[function.op.getSymNameAttr()] = &function;
  for (Node &function : functions)
    for (Inst inst : function.op.getOps<Inst>()) {
      function.size += !inst.is(Opcode::Const);
      function.growsStack |= inst.is(Opcode::Alloca);
      if (Node *callee = find(inst.getSymbol());
          callee && inst.is(Opcode::Call)) {
        function.callees.push_back(callee);
        ++callee->numCalls;
      }
    }
}

void Inliner::decide(uint64_t maxGrowth) {
  // About what the call and the saving of registers around it would take.
  constexpr uint64_t callSize = 64;
  Node root;
  for (Node &function : functions)
    root.callees.push_back(&function);
  for (auto cycle = llvm::scc_begin(&root); !cycle.isAtEnd(); ++cycle)
    for (Node *function : *cycle) {
      if (function->numCalls == 0)
        continue;
      for (Node *callee : function->callees)
        function->size += callee->isInlined ? callee->size : 0;
      bool isTooLarge = function->size > callSize &&
                        function->size * (function->numCalls - 1) > maxGrowth;
      StringRef obstacle = cycle.hasCycle()       ? "it is recursive"
                           : function->growsStack ? "it uses alloca"
                           : function->op->hasAttr(variadicName)
                               ? "it is variadic"
                           : isTooLarge ? "it is too large to copy"
                                        : "";
      function->isInlined = obstacle.empty();
      if (function->isInlined)
        remarkPassed(function->op, "inline")
            << "inlined @" + function->op.getSymName().str();
      else
        remarkMissed(function->op, "inline")
            << ("@" + function->op.getSymName() + " is called: " + obstacle)
                   .str();
    }
}

/// Replaces `call` by a copy of `callee`, and returns the copy's blocks. All
/// copies in one caller share `locals`, since no two of them run at once.
static SmallVector<Block *> inlineCall(Inst call, FuncOp callee,
                                       DenseMap<Value, Value> &locals) {
  Block *before = call->getBlock(), *after = before->splitBlock(call);
  Region &body = *before->getParent();
  for (Value result : call->getResults())
    result.replaceAllUsesWith(
        after->addArgument(result.getType(), call.getLoc()));

  IRMapping mapping;
  mapping.map(callee.getBody().getArguments(), call.getSources(1));
  callee.getBody().cloneInto(&body, after->getIterator(), mapping);
  SmallVector<Block *> blocks = llvm::map_to_vector(
      callee.getBody(), [&](Block &block) { return mapping.lookup(&block); });
  InstBuilder(call.getLoc(), OpBuilder::atBlockEnd(before))
      .branch({blocks.front(), {}});
  call->erase();

  for (Inst local : getInsts(callee.getBody().front())) {
    if (!local.is(Opcode::Local))
      continue;
    Value copy = mapping.lookup(local.getResult());
    auto [shared, isNew] = locals.try_emplace(local.getResult(), copy);
    if (isNew) {
      copy.getDefiningOp()->moveBefore(&body.front().front());
      continue;
    }
    copy.replaceAllUsesWith(shared->second);
    copy.getDefiningOp()->erase();
  }
  for (Block *block : blocks)
    if (Inst ret = getTerminator(block); ret.is(Opcode::Ret)) {
      InstBuilder(ret).branch({after, ret.getSources(0)});
      ret->erase();
    }
  return blocks;
}

void Inliner::inlineInto(FuncOp caller) {
  SmallVector<Inst> calls;
  auto scan = [&](Block &block) {
    for (Inst inst : getInsts(block)) {
      Node *target = find(inst.getSymbol());
      if (target && target->isInlined && inst.is(Opcode::Call))
        calls.push_back(inst);
      else
        keep(target);
    }
  };
  llvm::for_each(caller.getBody(), scan);
  DenseMap<Value, Value> locals;
  // The last call goes first, so that splitting moves each instruction once.
  while (!calls.empty()) {
    Inst call = calls.pop_back_val();
    FuncOp callee = find(call.getSymbol())->op;
    if (callee.getNounroll())
      caller.setNounroll(true);
    for (Block *block : inlineCall(call, callee, locals))
      scan(*block);
  }
}

void Inliner::keep(Node *function) {
  if (function && !std::exchange(function->isKept, true))
    pending.push_back(function);
}

void Inliner::run(bool keepsVisible) {
  for (Node &function : functions)
    if (function.op.getKernel() || function.op->hasAttr(unifiedName) ||
        (keepsVisible && function.op.getLinkage()))
      keep(&function);
  for (GlobalOp global : module.getOps<GlobalOp>())
    if (ArrayAttr relocations = global.getRelocationsAttr())
      for (auto relocation : relocations.getAsRange<DictionaryAttr>())
        keep(find(relocation.getAs<FlatSymbolRefAttr>("symbol")));
  while (!pending.empty())
    inlineInto(pending.pop_back_val()->op);
  for (Node &function : functions)
    if (!function.isKept)
      function.op.erase();
}

namespace {
struct InlinePass : ptx::impl::InlineBase<InlinePass> {
  using Base::Base;
  void runOnOperation() override {
    if (llvm::all_of(getOperation().getOps<FuncOp>(), [](FuncOp function) {
          return function.getKernel() || function.isExternal();
        }))
      return;
    Inliner inliner(getOperation());
    inliner.decide(maxGrowth);
    inliner.run(keepVisible);
  }
};
} // namespace

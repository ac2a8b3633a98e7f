//===- Inline.cpp - Inline calls and drop unused functions ----------------===//
//
// Takes any module. A real call hides its arguments from every other pass, so a
// function is inlined unless it is recursive or variadic, another object may
// replace it, its copies would deepen the stack, or they would be too large for
// what they save.
//
// An inlined variable keeps the place that it would have had on the stack, as
// its `stack_offset`. So variables that are never live together share bytes.
//
// Sizes are summed from the leaves of the call graph up. The copying then goes
// from the surviving functions down, so the time is linear in the output.
//
//===----------------------------------------------------------------------===//

#include "PtxOpt/Analysis/PTX/Calls.h"
#include "PtxOpt/Dialect/PTX/Views.h"
#include "PtxOpt/Support/ABI.h"
#include "PtxOpt/Support/Unified.h"
#include "PtxOpt/Transforms/PTX/Passes.h"
#include "Remarks.h"
#include "mlir/IR/IRMapping.h"
#include "llvm/ADT/Statistic.h"
#include "llvm/Support/DebugLog.h"

namespace ptxopt::ptx {
#define GEN_PASS_DEF_INLINE
#include "PtxOpt/Transforms/PTX/Passes.h.inc"
} // namespace ptxopt::ptx

using namespace ptxopt;
using namespace ptxopt::ptx;

#define DEBUG_TYPE "ptx-inline"

STATISTIC(numInlined, "Calls replaced by their callee");

namespace {
struct Function {
  FuncOp op;
  unsigned numCalls = 0;
  /// In instructions, with those of inlined callees.
  uint64_t size = 0;
  /// Whether it or an inlined callee has variables on the stack.
  bool hasFrame = false;
  bool usesAlloca = false;
  /// Whether a copy could be better than the original: it uses generic
  /// addresses or the whole warp, or some call gives it a constant.
  bool gainsFromContext = false;
  /// Whether it may run where the depth of the stack is not known before the
  /// launch: in, below or beside a recursion or an `alloca`.
  bool sharesOpenStack = false;
  bool isInlined = false, isKept = false;
};

class Inliner {
public:
  Inliner(ModuleOp module, bool isObject);

  void decide(uint64_t maxGrowth);
  void run();

private:
  Function *find(FlatSymbolRefAttr symbol) {
    std::optional<unsigned> node =
        symbol ? calls.graph.find(symbol.getValue()) : std::nullopt;
    return node ? &functions[*node] : nullptr;
  }
  void findOpenStacks();
  StringRef findObstacle(Function &function, bool isRecursive,
                         uint64_t maxGrowth) const;
  void stackFrames();
  void keep(Function *function);
  void inlineInto(FuncOp caller);

  ModuleOp module;
  bool isObject;
  ModuleCalls<FuncOp> calls;
  std::vector<CallGraph::Component> components;
  /// By node of the graph.
  std::vector<Function> functions;
  SmallVector<Function *> pending;
};
} // namespace

Inliner::Inliner(ModuleOp module, bool isObject)
    : module(module), isObject(isObject), calls(findCalls(module)),
      components(calls.graph.getComponents()), functions(calls.graph.size()) {
  for (auto [node, op] : llvm::enumerate(calls.functions)) {
    Function &function = functions[node];
    function.op = op;
    for (Inst inst : op.getOps<Inst>()) {
      function.size += !inst.is(Opcode::Const);
      function.hasFrame |= inst.is(Opcode::Local);
      function.usesAlloca |= inst.is(Opcode::Alloca);
      function.gainsFromContext |=
          inst.is(InstructionInfo::Convergent) ||
          ((inst.is(Opcode::Ld) || inst.is(Opcode::St)) &&
           inst.getSpace() == Mod::None);
      if (Function *callee =
              inst.is(Opcode::Call) ? find(inst.getSymbol()) : nullptr)
        callee->gainsFromContext |=
            llvm::any_of(inst->getOperands(), [](Value argument) {
              return getConstant(argument).has_value();
            });
    }
    for (unsigned callee : calls.graph.getCallees(node))
      ++functions[callee].numCalls;
  }
}

void Inliner::findOpenStacks() {
  // Each sweep spreads the mark over a component, and from its callees or to
  // them.
  for (const CallGraph::Component &component : components) {
    bool isOpen = component.isRecursive;
    for (unsigned node : component.members) {
      FuncOp op = functions[node].op;
      // The code of another object may do anything.
      isOpen |= functions[node].usesAlloca ||
                (isObject && (!op || op.isExternal()) &&
                 !(op && isDriverFunction(op.getSymName())));
      for (unsigned callee : calls.graph.getCallees(node))
        isOpen |= functions[callee].sharesOpenStack;
    }
    for (unsigned node : component.members)
      functions[node].sharesOpenStack = isOpen;
  }
  for (const CallGraph::Component &component : llvm::reverse(components))
    for (unsigned node : component.members)
      for (unsigned callee : calls.graph.getCallees(node))
        functions[callee].sharesOpenStack |= functions[node].sharesOpenStack;
}

StringRef Inliner::findObstacle(Function &function, bool isRecursive,
                                uint64_t maxGrowth) const {
  // About what the call and the saving of registers around it would take.
  constexpr uint64_t callSize = 64;
  if (isRecursive)
    return "it is recursive";
  if (function.usesAlloca)
    return "it uses alloca";
  if (function.op->hasAttr(variadicName))
    return "it is variadic";
  if (isObject && function.op.getLinkage() == "weak")
    return "another object may replace it";
  if (function.hasFrame && function.sharesOpenStack)
    return "its frame would leave less stack for recursion";
  if (function.size > callSize &&
      function.size * (function.numCalls - 1) > maxGrowth)
    return "it is too large to copy";
  if (!function.gainsFromContext && function.size > 4 * callSize &&
      function.size * (function.numCalls - 1) > maxGrowth / 8)
    return "its copies would save too little";
  return "";
}

void Inliner::decide(uint64_t maxGrowth) {
  findOpenStacks();
  for (const CallGraph::Component &component : components)
    for (unsigned node : component.members) {
      Function &function = functions[node];
      if (!function.numCalls || !function.op || function.op.isExternal())
        continue;
      for (unsigned callee : calls.graph.getCallees(node))
        if (functions[callee].isInlined) {
          function.size += functions[callee].size;
          function.hasFrame |= functions[callee].hasFrame;
          function.gainsFromContext |= functions[callee].gainsFromContext;
        }
      StringRef obstacle =
          findObstacle(function, component.isRecursive, maxGrowth);
      function.isInlined = obstacle.empty();
      LDBG() << function.op.getSymName() << " has size " << function.size
             << " and " << function.numCalls
             << " calls: " << (function.isInlined ? "inlined" : obstacle);
      if (function.isInlined)
        remarkPassed(function.op, "inline")
            << "inlined @" + function.op.getSymName().str();
      else
        remarkMissed(function.op, "inline")
            << ("@" + function.op.getSymName() + " is called: " + obstacle)
                   .str();
    }
}

/// Puts each inlined function's variables past those of all its callers.
void Inliner::stackFrames() {
  SmallVector<uint64_t> starts(functions.size(), 0);
  for (const CallGraph::Component &component : llvm::reverse(components))
    for (unsigned node : component.members) {
      Function &function = functions[node];
      if (!function.op || function.op.isExternal())
        continue;
      uint64_t end = starts[node];
      for (Inst local : getInsts(function.op.getBody().front())) {
        if (!local.is(Opcode::Local))
          continue;
        end = llvm::alignTo(end, std::max(local.getLocalAlignment(), 1u));
        if (function.isInlined)
          local->setAttr(stackOffsetName,
                         Builder(local).getI64IntegerAttr(end));
        end += local.getLocalSize();
      }
      // A function that stays has its own variables in a part of their own.
      for (unsigned callee : calls.graph.getCallees(node))
        if (function.isInlined)
          starts[callee] = std::max(starts[callee], end);
    }
}

/// Replaces `call` by a copy of `callee`, and returns the copy's blocks. All
/// copies in one caller share `locals`, since no two of them run at once.
static SmallVector<Block *> inlineCall(CallOp call, FuncOp callee,
                                       DenseMap<Value, Value> &locals) {
  Block *before = call->getBlock(), *after = before->splitBlock(call);
  Region &body = *before->getParent();
  for (Value result : call->getResults())
    result.replaceAllUsesWith(
        after->addArgument(result.getType(), call.getLoc()));

  IRMapping mapping;
  mapping.map(callee.getBody().getArguments(), call.getArguments());
  callee.getBody().cloneInto(&body, after->getIterator(), mapping);
  SmallVector<Block *> blocks = llvm::map_to_vector(
      callee.getBody(), [&](Block &block) { return mapping.lookup(&block); });
  InstBuilder(call.getLoc(), OpBuilder::atBlockEnd(before))
      .branch({blocks.front(), {}});
  call->erase();
  ++numInlined;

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
      InstBuilder(ret).branch({after, RetOp(ret).getValues()});
      ret->erase();
    }
  return blocks;
}

void Inliner::inlineInto(FuncOp caller) {
  SmallVector<Inst> sites;
  auto scan = [&](Block &block) {
    for (Inst inst : getInsts(block)) {
      Function *target = find(inst.getSymbol());
      if (target && target->isInlined && inst.is(Opcode::Call))
        sites.push_back(inst);
      else
        keep(target);
    }
  };
  llvm::for_each(caller.getBody(), scan);
  DenseMap<Value, Value> locals;
  // The last call goes first, so that splitting moves each instruction once.
  while (!sites.empty()) {
    CallOp call(sites.pop_back_val());
    FuncOp callee = find(call.getSymbol())->op;
    if (callee.getNounroll())
      caller.setNounroll(true);
    for (Block *block : inlineCall(call, callee, locals))
      scan(*block);
  }
}

void Inliner::keep(Function *function) {
  if (function && !function->op.isExternal() &&
      !std::exchange(function->isKept, true))
    pending.push_back(function);
}

void Inliner::run() {
  stackFrames();
  auto named = llvm::drop_end(functions);
  for (Function &function : named)
    if (function.op.getKernel() || function.op->hasAttr(unifiedName) ||
        function.op->hasAttr(aliasesName) ||
        (isObject && function.op.getLinkage()))
      keep(&function);
  for (GlobalOp global : module.getOps<GlobalOp>())
    if (ArrayAttr relocations = global.getRelocationsAttr())
      for (auto relocation : relocations.getAsRange<DictionaryAttr>())
        keep(find(relocation.getAs<FlatSymbolRefAttr>("symbol")));
  while (!pending.empty())
    inlineInto(pending.pop_back_val()->op);
  for (Function &function : named)
    if (!function.isKept && !function.op.isExternal())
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
    Inliner inliner(getOperation(), keepVisible);
    inliner.decide(maxGrowth);
    inliner.run();
  }
};
} // namespace

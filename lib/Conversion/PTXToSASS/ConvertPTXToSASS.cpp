//===- ConvertPTXToSASS.cpp - Instruction selection -----------------------===//
//
// Needs a module of the ptx dialect. Leaves one of the sass dialect, on virtual
// registers, in which every variable has its place and every instruction has an
// encoding. Some of those are unused or repeated: `sass-combine` follows. A
// `setmaxnreg` that could not take effect is dropped.
//
// Each function is walked once in reverse post-order, so the operands of an
// instruction are selected before it is. That is linear, and several times as
// quick as a dialect conversion. Functions are selected in parallel. What they
// need of the module is then merged in their order, so threads change nothing.
//
//===----------------------------------------------------------------------===//

#include "PtxOpt/Conversion/PTXToSASS/Passes.h"
#include "PtxOpt/Dialect/SASS/Stage.h"
#include "PtxOpt/Support/ModuleTarget.h"
#include "PtxOpt/Support/Verify.h"
#include "Selector.h"
#include "Warpgroup.h"
#include "mlir/IR/Threading.h"

namespace ptxopt::sass {
#define GEN_PASS_DEF_CONVERTPTXTOSASS
#include "PtxOpt/Conversion/PTXToSASS/Passes.h.inc"
} // namespace ptxopt::sass

using namespace ptxopt;
using namespace ptxopt::sass;

/// Creates a function with the attributes of `source` and no body.
static FuncOp declare(ptx::FuncOp source) {
  OpBuilder builder(source);
  auto function = FuncOp::create(builder, source.getLoc(), source.getName());
  function->setDiscardableAttrs(source->getDiscardableAttrDictionary());
  for (StringRef name : FuncOp::getAttributeNames())
    if (Attribute value = source->getInherentAttr(name).value_or(nullptr))
      function->setAttr(name, value);
  return function;
}

namespace {
/// A function with a body.
struct Definition {
  LogicalResult select(const Layout &layout, Requests &into) {
    return Selector(layout, into, function).run(source);
  }

  ptx::FuncOp source;
  FuncOp function;
  Requests requests;
};
} // namespace

static void eraseBody(Operation *function) {
  function->dropAllReferences();
  function->getRegion(0).getBlocks().clear();
}

/// Selects all `definitions`, and gives what they request together.
static FailureOr<Requests> select(MLIRContext *context, const Layout &layout,
                                  MutableArrayRef<Definition> definitions) {
  // Going on after an error makes the messages the same on any threads.
  std::atomic<bool> hasFailed = false;
  parallelForEach(context, definitions, [&](Definition &each) {
    if (failed(each.select(layout, each.requests)))
      hasFailed = true;
  });
  if (hasFailed)
    return failure();

  Requests merged(context);
  for (Definition &each : definitions) {
    if (succeeded(merged.merge(each.requests)))
      continue;
    // It has to make do with the room that is left.
    each.requests = Requests(context);
    eraseBody(each.function);
    if (failed(each.select(layout, merged)))
      return failure();
  }
  parallelForEach(context, definitions, [&](Definition &each) {
    each.requests.moveSlots(each.function, merged);
    eraseBody(each.source);
  });
  return merged;
}

static LogicalResult convert(ModuleOp module, bool isRelocatable) {
  MLIRContext *context = module.getContext();
  Layout layout(module, isRelocatable);
  if (failed(verifyTarget(module)) || failed(layout.placeVariables()))
    return failure();
  auto sources = llvm::to_vector(module.getOps<ptx::FuncOp>());
  std::vector<Definition> definitions;
  for (ptx::FuncOp source : sources) {
    FunctionType type = source.getFunctionType();
    if (!canBePassed(type.getInputs()) || !canBePassed(type.getResults()))
      return source.emitOpError("may take and return only i32 and i64");
    FuncOp function = declare(source);
    if (source.isExternal())
      continue;
    if (failed(layout.placeVariables(source, function)))
      return failure();
    setStage(function, Stage::Selected);
    definitions.push_back({source, function, Requests(context)});
  }
  FailureOr<Requests> requests = select(context, layout, definitions);
  if (failed(requests))
    return failure();
  layout.replaceVariables();
  for (ptx::FuncOp source : sources)
    source.erase();
  requests->fulfill(module);
  return success();
}

namespace {
struct ConvertPTXToSASS : sass::impl::ConvertPTXToSASSBase<ConvertPTXToSASS> {
  using Base::Base;
  void runOnOperation() override {
    settleRegisterCounts(getOperation(), /*mayTrade=*/!relocatable && !debug);
    if (failed(convert(getOperation(), relocatable)))
      signalPassFailure();
  }
};
} // namespace

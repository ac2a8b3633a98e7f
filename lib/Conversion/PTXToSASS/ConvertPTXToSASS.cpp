//===- ConvertPTXToSASS.cpp - Instruction selection -----------------------===//
//
// Needs a module of the ptx dialect. Leaves one of the sass dialect, on virtual
// registers, in which every variable has its place and every instruction has an
// encoding. Some of those are unused or repeated: `sass-combine` follows. A
// `setmaxnreg` that could not take effect is dropped.
//
// Each function is walked once in reverse post-order, so the operands of an
// instruction are selected before it is. That is linear, and several times as
// quick as a dialect conversion.
//
//===----------------------------------------------------------------------===//

#include "PtxOpt/Conversion/PTXToSASS/Passes.h"
#include "PtxOpt/Support/Verify.h"
#include "Selector.h"
#include "Warpgroup.h"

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

static LogicalResult convert(ModuleOp module, bool isRelocatable) {
  settleRegisterCounts(module, isRelocatable);
  Layout layout(module, isRelocatable);
  if (failed(layout.placeVariables()))
    return failure();
  auto sources = llvm::to_vector(module.getOps<ptx::FuncOp>());
  for (ptx::FuncOp source : sources) {
    FunctionType type = source.getFunctionType();
    if (!canBePassed(type.getInputs()) || !canBePassed(type.getResults()))
      return source.emitOpError("may take and return only i32 and i64");
    FuncOp function = declare(source);
    if (source.isExternal())
      continue;
    if (failed(layout.enterFunction(source, function)) ||
        failed(Selector(layout, function).run(source)))
      return failure();
  }
  layout.replaceVariables();
  for (ptx::FuncOp source : sources)
    source.erase();
  return success();
}

namespace {
struct ConvertPTXToSASS : sass::impl::ConvertPTXToSASSBase<ConvertPTXToSASS> {
  using Base::Base;
  void runOnOperation() override {
    if (failed(convert(getOperation(), relocatable)))
      signalPassFailure();
  }
};
} // namespace

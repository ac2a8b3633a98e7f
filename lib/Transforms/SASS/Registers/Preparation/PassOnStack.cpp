//===- PassOnStack.cpp - Arguments beyond the registers -------------------===//
//
// Needs virtual registers. Leaves at most twelve words in each list of
// arguments, so that any call fits any register budget. The other words are
// stored and loaded one by one. Linear.
//
//===----------------------------------------------------------------------===//

#include "PtxOpt/Dialect/SASS/Stage.h"
#include "PtxOpt/Dialect/SASS/Views.h"
#include "PtxOpt/Transforms/SASS/Registers/Passes.h"
#include "PtxOpt/Transforms/SASS/Utils/CallingConvention.h"

namespace ptxopt::sass {
#define GEN_PASS_DEF_PASSONSTACK
#include "PtxOpt/Transforms/SASS/Registers/Passes.h.inc"
} // namespace ptxopt::sass

using namespace ptxopt;
using namespace ptxopt::sass;

namespace {
struct PassOnStack : sass::impl::PassOnStackBase<PassOnStack> {
  void runOnOperation() override;
};
} // namespace

static ValueRange getOverflow(ValueRange words) {
  return words.drop_front(std::min<size_t>(words.size(), numArgumentRegisters));
}

/// Replaces the arguments past the registers by loads. The last two of a
/// variadic function become the address at which they would lie.
static void receive(Block &entry, bool isVariadic) {
  Operation *first = &entry.front();
  OpBuilder builder(first);
  ValueRange overflow = getOverflow(entry.getArguments());
  for (auto [index, word] : llvm::enumerate(overflow)) {
    if (word.use_empty())
      continue;
    InstSpec spec = loadFromStack(4 * index);
    if (isVariadic && index + 2 == overflow.size())
      spec = {Opcode::IADD3,
              {},
              {Operand::stackPointer(), Operand::immediate(4 * index)}};
    spec.object = CallerWordsObject;
    if (isVariadic && index + 1 == overflow.size())
      spec = {Opcode::MOV, {}, {Operand::immediate(0)}};
    word.replaceAllUsesWith(
        Inst::create(builder, first->getLoc(), spec)->getResult(0));
  }
  if (!overflow.empty())
    entry.eraseArguments(numArgumentRegisters, overflow.size());
}

/// Stores the arguments past the registers below the top of the stack.
static void send(InvokeOp invoke) {
  SmallVector<Value> words(invoke.getArguments().values);
  ValueRange overflow = getOverflow(words);
  if (overflow.empty())
    return;
  OpBuilder builder(invoke);
  Source top = Operand::stackPointer();
  if (auto cursor =
          invoke->getParentOp()->getAttrOfType<IntegerAttr>(allocaCursorName))
    top = Inst::create(builder, invoke.getLoc(), loadFromStack(cursor.getInt()))
              ->getResult(0);
  int bytes = llvm::alignTo(4 * overflow.size(), calleeStackAlignment);
  for (auto [index, word] : llvm::enumerate(overflow)) {
    InstSpec store = storeToStack(word, 4 * int(index) - bytes);
    store.sources[0] = top;
    Inst::create(builder, invoke.getLoc(), store);
  }
  invoke.setArguments(
      Source(ValueRange(words).take_front(numArgumentRegisters)));
  invoke->setAttr(stackBytesKey, builder.getI32IntegerAttr(bytes));
}

void PassOnStack::runOnOperation() {
  if (failed(advanceStage(getOperation(), Stage::StackPassed)))
    return signalPassFailure();
  Region &body = getOperation().getBody();
  if (body.empty())
    return;
  receive(body.front(), getOperation()->hasAttr(variadicName));
  for (Block &block : body) {
    for (Inst inst : getInsts(block)) {
      if (inst.is(Opcode::INVOKE))
        send(InvokeOp(inst));
      if ((inst.is(Opcode::INVOKE) && returnsInMemory(inst->getNumResults())) ||
          (inst.is(Opcode::RETURN) &&
           returnsInMemory(inst->getNumOperands()))) {
        inst.emitOpError("returns more words than registers carry");
        return signalPassFailure();
      }
    }
  }
}

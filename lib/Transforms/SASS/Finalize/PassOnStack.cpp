//===- PassOnStack.cpp - Arguments and results beyond the registers -------===//
//
// Needs virtual registers. Leaves at most twelve words in each list of
// arguments or results, so that any call fits any register budget. The other
// words are stored and loaded one by one. Linear.
//
//===----------------------------------------------------------------------===//

#include "CallingConvention.h"
#include "PtxOpt/Transforms/SASS/Finalize/Passes.h"

namespace ptxopt::sass {
#define GEN_PASS_DEF_PASSONSTACK
#include "PtxOpt/Transforms/SASS/Finalize/Passes.h.inc"
} // namespace ptxopt::sass

using namespace ptxopt;
using namespace ptxopt::sass;

namespace {
/// The stack words of one side of a call.
struct StackArea {
  int start;
  uint16_t object;
  /// Where in the frame the top of the stack is kept, if `alloca` moves it.
  IntegerAttr cursor = {};

  Source getBase(OpBuilder &builder, Location location) const;
  /// Stores the words past the registers before `inst`, and leaves it the rest.
  void send(Inst inst) const;
  /// Replaces the words past the registers by loads before `first`.
  void receive(ValueRange words, Operation *first) const;
};

struct PassOnStack : sass::impl::PassOnStackBase<PassOnStack> {
  void runOnOperation() override;
};
} // namespace

static ValueRange getOverflow(ValueRange words) {
  return words.drop_front(std::min<size_t>(words.size(), numArgumentRegisters));
}

Source StackArea::getBase(OpBuilder &builder, Location location) const {
  if (!cursor)
    return Operand::stackPointer();
  return Inst::create(builder, location, loadFromStack(cursor.getInt()))
      ->getResult(0);
}

void StackArea::send(Inst inst) const {
  SmallVector<Value> words(inst.getSource(0).values);
  OpBuilder builder(inst);
  Source base = getBase(builder, inst.getLoc());
  for (auto [index, word] : llvm::enumerate(getOverflow(words))) {
    InstSpec store = storeToStack(word, start + 4 * index);
    store.sources[0] = base;
    store.object = object;
    Inst::create(builder, inst.getLoc(), store);
  }
  inst.setSource(0, Source(ValueRange(words).take_front(numArgumentRegisters)));
}

void StackArea::receive(ValueRange words, Operation *first) const {
  OpBuilder builder(first);
  Source base = getBase(builder, first->getLoc());
  for (auto [index, word] : llvm::enumerate(getOverflow(words))) {
    if (word.use_empty())
      continue;
    InstSpec load = loadFromStack(start + 4 * index);
    load.sources[0] = base;
    load.object = object;
    word.replaceAllUsesWith(
        Inst::create(builder, first->getLoc(), load)->getResult(0));
  }
}

static void shorten(Inst invoke) {
  size_t numWords = std::max(getOverflow(invoke.getSource(0).values).size(),
                             getOverflow(invoke->getResults()).size());
  if (!numWords)
    return;
  int bytes = llvm::alignTo(4 * numWords, stackAlignment);
  StackArea area{
      -bytes, 0,
      invoke->getParentOp()->getAttrOfType<IntegerAttr>("alloca_cursor")};
  area.send(invoke);
  area.receive(invoke->getResults(), invoke->getNextNode());

  OpBuilder builder(invoke);
  InstSpec spec = invoke.getSpec();
  uint8_t &numResults = spec.instruction.dests[0].width;
  numResults = std::min(invoke->getNumResults(), numArgumentRegisters);
  Inst shorter = Inst::create(builder, invoke.getLoc(), spec);
  shorter->setDiscardableAttrs(invoke->getDiscardableAttrDictionary());
  shorter->setDiscardableAttr(stackBytesKey, builder.getI32IntegerAttr(bytes));
  for (auto [old, result] :
       llvm::zip(invoke->getResults(), shorter->getResults()))
    old.replaceAllUsesWith(result);
  invoke.erase();
}

void PassOnStack::runOnOperation() {
  Region &body = getOperation().getBody();
  if (body.empty())
    return;
  StackArea callerWords{0, callerWordsObject};
  Block &entry = body.front();
  callerWords.receive(entry.getArguments(), &entry.front());
  if (size_t count = getOverflow(entry.getArguments()).size())
    entry.eraseArguments(numArgumentRegisters, count);
  for (Block &block : body) {
    for (Inst inst : llvm::make_early_inc_range(getInsts(block))) {
      if (inst.is(Opcode::RETURN))
        callerWords.send(inst);
      else if (inst.is(Opcode::INVOKE))
        shorten(inst);
    }
  }
}

//===- RotateLoops.cpp - Loop tests from the top to the bottom ------------===//
//
// Takes a simplified function. Compilers emit loops that test at the bottom,
// and the other loop passes rely on that; people write them with the test on
// top:
//
//   while (test) body    =>    if (test) do body while (test)
//
// A short header that only computes, loads and stores is copied in front of its
// loop, which leaves the original at the end of the latch. The time is that of
// SSA repair.
//
//===----------------------------------------------------------------------===//

#include "Loops.h"
#include "PtxOpt/Analysis/PTX/Access.h"
#include "PtxOpt/Transforms/PTX/Passes.h"
#include "PtxOpt/Transforms/Utils/SSARepair.h"
#include "Simplify.h"
#include "mlir/IR/IRMapping.h"

namespace ptxopt::ptx {
#define GEN_PASS_DEF_ROTATELOOPS
#include "PtxOpt/Transforms/PTX/Passes.h.inc"
} // namespace ptxopt::ptx

using namespace ptxopt;
using namespace ptxopt::ptx;

static bool testsOnTop(const ControlFlow &flow, const Loop &loop) {
  constexpr unsigned maxSize = 16;
  Block *header = flow.getBlock(loop.header);
  ArrayRef<unsigned> from = flow.getPredecessors(loop.header);
  ArrayRef<unsigned> to = flow.getSuccessors(loop.header);
  if (from.size() != 2 || to.size() != 2 ||
      flow.getSuccessors(from.back()).size() != 1 ||
      loop.contains(to[0]) == loop.contains(to[1]))
    return false;
  // The body's first block becomes the header, so it must not be one already.
  return !flow.isLoopHeader(to[loop.contains(to[1])]) &&
         llvm::hasNItemsOrLess(*header, maxSize) &&
         llvm::all_of(llvm::drop_end(getInsts(*header)), [](Inst inst) {
           return inst.isPure() || isPlainAccess(inst);
         });
}

namespace {
struct RotateLoopsPass : ptx::impl::RotateLoopsBase<RotateLoopsPass> {
  void runOnOperation() override;
};
} // namespace

void RotateLoopsPass::runOnOperation() {
  Region &body = getOperation().getBody();
  // The targets of a jump table could not take the new arguments.
  if (body.empty() || body.hasOneBlock() ||
      llvm::any_of(body, [](Block &block) {
        return getTerminator(&block).is(Opcode::Brx);
      }))
    return;
  SmallVector<BlockOperand *> entries;
  ControlFlow before(body);
  for (const Loop &loop : before.getLoops())
    if (testsOnTop(before, loop))
      if (BlockOperand *entry = getEntryEdge(before, loop))
        entries.push_back(entry);
  if (entries.empty())
    return;

  // One header may enter the next loop directly; its copy needs an entry too.
  SmallVector<Inst> jumps = llvm::map_to_vector(
      entries, [](BlockOperand *entry) { return getJumpOn(*entry); });
  SmallVector<std::pair<Value, Value>> copies;
  for (Inst jump : jumps) {
    Block *header = jump->getSuccessor(0);
    OpBuilder builder(jump);
    Block *copy = createBlockLike(builder, header, header);
    IRMapping mapping;
    mapping.map(header->getArguments(), copy->getArguments());
    for (Value argument : header->getArguments())
      copies.emplace_back(argument, mapping.lookup(argument));
    for (Operation &op : *header)
      for (auto [old, copied] : llvm::zip_equal(
               op.getResults(), builder.clone(op, mapping)->getResults()))
        copies.emplace_back(old, copied);
    jump->setSuccessor(copy, 0);
  }
  ControlFlow after(body);
  SSARepair repair(after);
  for (auto [original, copy] : copies)
    repair.addDefinition(original, copy);
  repair.run();
  simplifyFunction(getOperation());
}

//===- RemoveDeadCode.cpp - Instructions and words that nothing needs -----===//
//
// Needs virtual registers. Leaves no instruction, predicate result or block
// argument that is unused, and no wide product of which only one word is.
//
// Block arguments can keep each other in use around a loop, so what the effects
// depend on is marked first. A sweep from the end then removes and narrows, and
// so sees what that frees in turn. Linear.
//
//===----------------------------------------------------------------------===//

#include "Combine.h"
#include "PtxOpt/Dialect/SASS/Stage.h"
#include "PtxOpt/Transforms/SASS/Combine/Passes.h"
#include "PtxOpt/Transforms/Utils/DeadCode.h"

namespace ptxopt::sass {
#define GEN_PASS_DEF_REMOVEDEADCODE
#include "PtxOpt/Transforms/SASS/Combine/Passes.h.inc"
} // namespace ptxopt::sass

using namespace ptxopt;
using namespace ptxopt::sass;

/// `inst` without the results that are unused and that it can do without.
static std::optional<InstSpec> narrow(Inst inst, SmallVectorImpl<Value> &kept) {
  if (inst->getNumResults() < 2 || !inst.getTiedOperands().empty() ||
      inst.isAllocated() ||
      llvm::none_of(inst->getResults(), std::mem_fn(&Value::use_empty)))
    return std::nullopt;
  InstSpec spec = inst.getSpec();
  for (unsigned slot = 0; slot < inst.getNumDests(); ++slot) {
    ResultRange dest = inst.getDest(slot);
    if (dest.size() == 1 && dest.use_empty() &&
        !inst.getInfo().is(InstructionInfo::Pseudo) &&
        getFile(dest[0]) == RegisterFile::Predicate)
      spec.dropDest(slot);
    else
      llvm::append_range(kept, dest);
  }
  if (inst.is(Opcode::IMAD_WIDE) && kept.size() == 2 && kept[1].use_empty()) {
    kept.pop_back();
    spec.sources[2].values.truncate(!spec.sources[2].values.empty());
    spec = InstSpec(Opcode::IMAD, inst.has(Mod::X) ? Mod::X : Mod::None,
                    spec.sources)
               .setGuard(spec.guard);
  }
  if (inst.is(Opcode::IMAD_WIDE) && kept.size() == 2 &&
      inst->getNumResults() == 2 && kept[0].use_empty()) {
    kept.erase(kept.begin());
    spec.instruction.opcode = Opcode::IMAD_HI;
    spec.addDest(0);
  }
  if (kept.size() == inst->getNumResults() || !spec.isEncodable())
    return std::nullopt;
  return spec;
}

static void sweep(Inst inst) {
  prefetch(inst->getPrevNode());
  if (inst->use_empty() && inst.isRemovable())
    return inst.erase();
  SmallVector<Value> kept;
  if (std::optional<InstSpec> spec = narrow(inst, kept)) {
    OpBuilder builder(inst);
    Inst narrowed = Inst::create(builder, inst.getLoc(), *spec);
    for (auto [old, result] : llvm::zip_equal(kept, narrowed->getResults()))
      old.replaceAllUsesWith(result);
    inst.erase();
  }
}

void sass::removeUnused(Region &body) {
  if (!body.hasOneBlock())
    removeDeadCode<Inst>(body);
  for (Block &block : llvm::reverse(body))
    for (Operation *op = &block.back(); op;)
      sweep(Inst(std::exchange(op, op->getPrevNode())));
}

namespace {
struct RemoveDeadCode : sass::impl::RemoveDeadCodeBase<RemoveDeadCode> {
  void runOnOperation() override {
    if (failed(
            requireStage(getOperation(), Stage::Selected, Stage::Converging)))
      return signalPassFailure();
    if (!getOperation().isExternal())
      removeUnused(getOperation().getBody());
  }
};
} // namespace

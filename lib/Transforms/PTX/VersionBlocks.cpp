//===- VersionBlocks.cpp - Loads that pass stores, after a test -----------===//
//
// Takes a function with folded addresses. A load must wait for an earlier store
// that may alias it, and that store mostly waits for loads of its own. So
// without `__restrict__`, each copy of an unrolled loop takes a trip to memory.
// The pointers seldom do alias, and a few instructions can tell:
//
//   x = a[0]; b[0] = x;        if (a and b are close, in any lane)
//   y = a[1]; b[1] = y;   =>     the same
//                              else
//                                x = a[0]; y = a[1]; b[0] = x; b[1] = y;
//
// A store that is overwritten goes, as does a load of what was just stored. The
// warp takes one side as a whole. The time is linear.
//
//===----------------------------------------------------------------------===//

#include "PtxOpt/Analysis/Costs.h"
#include "PtxOpt/Transforms/PTX/Passes.h"
#include "Remarks.h"
#include "Segment.h"
#include "Simplify.h"
#include "Timeline.h"
#include "mlir/IR/IRMapping.h"
#include "mlir/IR/Threading.h"
#include "llvm/ADT/Statistic.h"

namespace ptxopt::ptx {
#define GEN_PASS_DEF_VERSIONBLOCKS
#include "PtxOpt/Transforms/PTX/Passes.h.inc"
} // namespace ptxopt::ptx

using namespace ptxopt;
using namespace ptxopt::ptx;

#define DEBUG_TYPE "ptx-version-blocks"

STATISTIC(numVersioned,
          "Runs of accesses with a copy for pointers that are apart");

namespace {
/// Makes a diamond of the segment's block.
class Versioner {
public:
  explicit Versioner(const Segment &segment)
      : segment(segment), builder(segment.first),
        head(segment.first->getBlock()),
        tail(head->splitBlock(segment.last->getNextNode())),
        original(head->splitBlock(segment.first)) {}

  void run();

private:
  void moveOutIndependent();
  Value testHazards();
  void buildCopy();

  const Segment &segment;
  IntegerBuilder builder;
  Block *head, *tail, *original;
  /// From the original to the copy.
  IRMapping mapping;
};
} // namespace

/// The test needs the addresses. And counters must stay out of the diamond to
/// be recognized.
void Versioner::moveOutIndependent() {
  DenseSet<Value> needed;
  for (auto [store, load] : segment.hazards.keys())
    needed.insert_range(std::array{store, load});
  Block::iterator hoisted = head->end();
  for (Operation &op : llvm::make_early_inc_range(llvm::reverse(*original))) {
    if (!Inst(&op).isRemovable() ||
        llvm::any_of(op.getResults(),
                     [&](Value result) { return segment.isLoaded(result); }))
      continue;
    auto isInTail = [&](Operation *user) {
      return user->getBlock() != original && user->getBlock() != head;
    };
    bool isNeeded = llvm::any_of(
        op.getResults(), [&](Value result) { return needed.contains(result); });
    if (!isNeeded && llvm::all_of(op.getUsers(), isInTail)) {
      op.moveBefore(tail, tail->begin());
    } else if (isNeeded || op.isUsedOutsideOfBlock(original)) {
      op.moveBefore(head, hoisted);
      hoisted = op.getIterator();
    }
  }
}

/// Addresses whose low words are apart are apart.
Value Versioner::testHazards() {
  Value any = builder.constant(1, false);
  for (auto [bases, hazard] : segment.hazards) {
    Value distance = builder.subtract(builder.resize(bases.second, 32),
                                      builder.resize(bases.first, 32));
    any = builder.logic(
        Opcode::Or, any,
        builder.compare(Mod::Le, builder.add(distance, -hazard.least),
                        builder.constant(32, hazard.most - hazard.least)));
  }
  return builder.value(
      Opcode::Vote, {Mod::Any, Mod::Pred},
      {any, builder.value(Opcode::Activemask, {Mod::B32}, {})});
}

void Versioner::buildCopy() {
  for (Inst inst : getInsts(*original)) {
    if (Inst writer = segment.writers.lookup(inst)) {
      for (auto [result, stored] :
           llvm::zip_equal(inst->getResults(), getData(writer)))
        mapping.map(result, mapping.lookupOrDefault(stored));
    } else if (!inst.is(Opcode::St) || !Segment::takes(inst)) {
      builder.clone(*inst, mapping);
    }
  }
  for (Inst store : segment.stores)
    builder.clone(*store, mapping);
}

void Versioner::run() {
  moveOutIndependent();
  Block *copy = builder.createBlock(original);
  buildCopy();

  SmallVector<Value, 4> fromOriginal, fromCopy;
  auto isOutside = [&](OpOperand &use) {
    return use.getOwner()->getBlock() != original;
  };
  for (Operation &op : *original)
    for (Value result : op.getResults())
      if (llvm::any_of(result.getUses(), isOutside)) {
        result.replaceUsesWithIf(
            tail->addArgument(result.getType(), result.getLoc()), isOutside);
        fromOriginal.push_back(result);
        fromCopy.push_back(mapping.lookup(result));
      }
  builder.branch({tail, fromCopy});
  builder.setInsertionPointToStart(original);
  builder.inst(Opcode::Cold);
  builder.setInsertionPointToEnd(original);
  builder.branch({tail, fromOriginal});
  builder.setInsertionPointToEnd(head);
  builder.branch(testHazards(), {original, {}}, {copy, {}});
}

/// The first read-only load in the computation that leads up to `access`. If it
/// stayed ahead of the test, so would its users, and the test would wait.
static Inst findLeadingLoad(Inst access) {
  Inst found;
  unsigned distance = 0;
  for (Operation *op = access->getPrevNode();
       op && distance++ < costs::maxLeadingSize; op = op->getPrevNode()) {
    Inst inst(op);
    if (inst.isInvariantLoad() && inst.has(Mod::Global))
      found = inst;
    else if (!inst.isPure() && !inst.isInvariantLoad())
      break;
  }
  return found;
}

static void versionBlocks(FuncOp function, const SymbolTable &symbols) {
  AliasAnalysis aliases(function, symbols);
  SmallVector<Segment, 0> segments;
  for (Block &block : function.getBody())
    for (Operation *op = &block.front(); op; op = op->getNextNode()) {
      if (!Segment::takes(Inst(op)))
        continue;
      Segment segment(Inst(op), aliases);
      op = segment.last;
      if (!segment.numWaits)
        continue;
      Inst leading = findLeadingLoad(segment.first);
      Segment wider = leading ? Segment(leading, aliases) : segment;
      segments.push_back(wider.last == segment.last ? wider : segment);
    }
  if (segments.empty())
    return;
  // A segment's bases may come from an earlier one, so that must not have
  // changed yet.
  for (const Segment &segment : llvm::reverse(segments)) {
    remarkPassed(segment.first, "version-blocks")
        << "loads pass stores if their addresses are apart, which saves " +
               std::to_string(segment.numWaits) + " waits";
    Versioner(segment).run();
  }
  numVersioned += segments.size();
  simplifyFunction(function);
}

namespace {
struct VersionBlocksPass : ptx::impl::VersionBlocksBase<VersionBlocksPass> {
  void runOnOperation() override {
    SymbolTable symbols(getOperation());
    parallelForEach(&getContext(), getOperation().getOps<FuncOp>(),
                    [&](FuncOp function) { versionBlocks(function, symbols); });
  }
};
} // namespace

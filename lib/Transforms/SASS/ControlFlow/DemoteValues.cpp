//===- DemoteValues.cpp - Keep the sets of live values small --------------===//
//
// Needs virtual registers. Liveness takes time and memory in the number of
// blocks times the values live in each, which is quadratic if thousands are.
// Most of those must be spilled anyway. So a linear scan over the blocks sends
// the longest-lived to the stack first. Takes n log n time.
//
//===----------------------------------------------------------------------===//

#include "PtxOpt/Analysis/ControlFlow.h"
#include "PtxOpt/Dialect/SASS/SASSOps.h"
#include "PtxOpt/Dialect/SASS/Stage.h"
#include "PtxOpt/Transforms/SASS/ControlFlow/Passes.h"

#include <queue>
#include <set>

namespace ptxopt::sass {
#define GEN_PASS_DEF_DEMOTEVALUES
#include "PtxOpt/Transforms/SASS/ControlFlow/Passes.h.inc"
} // namespace ptxopt::sass

using namespace ptxopt;
using namespace ptxopt::sass;

namespace {
/// The blocks between which a value may be live, both included.
struct Interval {
  Value value;
  unsigned first, last;
};
} // namespace

/// Of the general registers that leave their blocks, by their first.
static SmallVector<Interval, 0> findIntervals(const ControlFlow &flow) {
  SmallVector<Interval, 0> intervals;
  for (auto [home, block] : llvm::enumerate(flow.getBlocks())) {
    auto add = [&, home = unsigned(home)](Value value) {
      unsigned last = home;
      for (Operation *user : value.getUsers()) {
        if (user->getBlock() == flow.getBlock(home) ||
            !flow.isReachable(user->getBlock()))
          continue;
        unsigned used = flow.getIndex(user->getBlock());
        for (const Loop *loop = flow.getLoop(used);
             loop && !loop->contains(home); loop = loop->parent)
          used = loop->end - 1;
        last = std::max(last, used);
      }
      if (last > home && getFile(value) == RegisterFile::General)
        intervals.push_back({value, home, last});
    };
    llvm::for_each(block->getArguments(), add);
    for (Operation &op : *block)
      llvm::for_each(op.getResults(), add);
  }
  return intervals;
}

/// The intervals without which at most `limit` overlap.
static BitVector chooseLongest(ArrayRef<Interval> intervals, unsigned limit) {
  BitVector chosen(intervals.size());
  std::set<std::pair<unsigned, unsigned>> open;
  for (auto [index, interval] : llvm::enumerate(intervals)) {
    open.erase(open.begin(), open.lower_bound({interval.first + 1, 0}));
    open.emplace(interval.last, index);
    if (open.size() > limit)
      chosen.set(open.extract(std::prev(open.end())).value().second);
  }
  return chosen;
}

static void demote(FuncOp function, Value value, unsigned offset) {
  OpBuilder builder(value.getContext());
  auto access = [&](Opcode opcode, Location location, ArrayRef<Source> data) {
    InstSpec spec(
        opcode, {},
        {Operand::stackPointer(), Source(), Operand::immediate(offset)});
    llvm::copy(data, spec.sources.begin() + 3);
    spec.object = SpillObject;
    return Inst::create(builder, location, spec);
  };
  unsigned loadedBytes = 0;
  for (OpOperand &use : llvm::make_early_inc_range(value.getUses())) {
    if (use.getOwner()->getBlock() == value.getParentBlock())
      continue;
    builder.setInsertionPoint(use.getOwner());
    use.set(access(Opcode::LDL, use.getOwner()->getLoc(), {})->getResult(0));
    loadedBytes += 4;
  }
  builder.setInsertionPointAfterValue(value);
  access(Opcode::STL, value.getLoc(), Source(value));
  function.setSpillStoreBytes(function.getSpillStoreBytes() + 4);
  function.setSpillLoadBytes(function.getSpillLoadBytes() + loadedBytes);
}

namespace {
struct DemoteValuesPass : sass::impl::DemoteValuesBase<DemoteValuesPass> {
  using Base::Base;

  void runOnOperation() override {
    if (failed(requireStage(getOperation(), Stage::Pinned, Stage::WaitsFound)))
      return signalPassFailure();
    FuncOp function = getOperation();
    if (function.getBody().getBlocks().size() <= threshold / 2)
      return markAllAnalysesPreserved();
    const auto &flow = getAnalysis<ControlFlow>();
    markAnalysesPreserved<ControlFlow>();
    SmallVector<Interval, 0> intervals = findIntervals(flow);
    // What the tensor core holds may not be stored.
    if (chooseLongest(intervals, threshold).none() ||
        llvm::any_of(function.getOps<Inst>(),
                     [](Inst inst) { return inst.is(Opcode::PIN); }))
      return;
    // In a loop with two entries, a value may be live outside its interval.
    bool sharesSlots =
        llvm::all_of(flow.getLoops(), std::mem_fn(&Loop::isReducible));

    // The last block and the offset of each slot's latest value.
    using Slot = std::pair<unsigned, unsigned>;
    std::priority_queue<Slot, std::vector<Slot>, std::greater<>> slots;
    unsigned frameBytes = llvm::alignTo(function.getFrameBytes(), 4);
    BitVector chosen = chooseLongest(intervals, threshold / 4);
    for (unsigned index : chosen.set_bits()) {
      unsigned offset = frameBytes;
      if (sharesSlots && !slots.empty() &&
          slots.top().first < intervals[index].first) {
        offset = slots.top().second;
        slots.pop();
      } else {
        frameBytes += 4;
      }
      slots.emplace(intervals[index].last, offset);
      demote(function, intervals[index].value, offset);
    }
    function.setFrameBytes(frameBytes);
  }
};
} // namespace

//===- WaitingLanes.cpp - Uniform registers under divergence --------------===//

#include "WaitingLanes.h"
#include "PtxOpt/Analysis/Uniformity.h"
#include "llvm/ADT/IntEqClasses.h"

using namespace ptxopt;
using namespace ptxopt::sass;

WaitingLanes::WaitingLanes(FuncOp function, const Liveness &liveness)
    : liveness(liveness), held(liveness.getNumValues()),
      regionOf(llvm::to_vector(llvm::seq(liveness.getFlow().size()))),
      heldByRegion(regionOf.size()) {
  const ControlFlow &flow = liveness.getFlow();
  auto isUniform = [&](ValueId id) {
    return isUniformFile(liveness.getFile(id));
  };
  auto blocks = llvm::seq(flow.size());
  if (llvm::none_of(blocks, [&](unsigned block) {
        return llvm::any_of(liveness.getLiveIn(block), isUniform);
      }))
    return;

  Uniformity uniformity(function, flow);
  auto isDivergent = [&](unsigned block) {
    return !uniformity.isConverged(flow.getBlock(block));
  };
  llvm::IntEqClasses regions(flow.size());
  for (unsigned block : llvm::make_filter_range(blocks, isDivergent)) {
    // The sides of one branch are one region, even if nothing joins them.
    for (unsigned from : flow.getPredecessors(block))
      regions.join(block,
                   isDivergent(from)
                       ? from
                       : *llvm::find_if(flow.getSuccessors(from), isDivergent));
  }
  for (unsigned block : llvm::make_filter_range(blocks, isDivergent)) {
    regionOf[block] = regions.findLeader(block);
    llvm::copy_if(liveness.getLiveIn(block),
                  std::back_inserter(heldByRegion[regionOf[block]]), isUniform);
  }
  for (SmallVector<ValueId, 0> &values : heldByRegion) {
    llvm::sort(values);
    values.erase(llvm::unique(values), values.end());
    for (ValueId id : values)
      held.set(id);
  }
}

void WaitingLanes::extend(MutableArrayRef<LiveRange> ranges) const {
  if (held.none())
    return;
  std::vector<LiveRange> extents(regionOf.size());
  for (auto [block, region] : llvm::enumerate(regionOf))
    extents[region].add({liveness.getBegin(block), liveness.getEnd(block)});
  for (auto [values, extent] : llvm::zip(heldByRegion, extents))
    for (ValueId id : values)
      ranges[id].add(extent);
}

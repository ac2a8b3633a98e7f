//===- Warpgroup.h - Matrix products of four warps --------------*- C++ -*-===//

#ifndef PTXOPT_CONVERSION_PTXTOSASS_WARPGROUP_H
#define PTXOPT_CONVERSION_PTXTOSASS_WARPGROUP_H

#include "PtxOpt/Dialect/SASS/Inst.h"
#include "mlir/IR/BuiltinOps.h"

namespace ptxopt::sass {

/// The most groups that a wait can leave in flight.
inline constexpr unsigned maxGroupsInFlight = 7;

/// The first sources of HGMMA and its kin.
enum ProductSlot : uint8_t {
  FactorSlot,
  DescriptorSlot,
  SumSlot,
  AccumulateSlot
};

inline bool isWarpgroupProduct(Inst inst) {
  return inst.getInfo().pipe == Pipe::Warpgroup && inst.getNumDests() == 1;
}

/// Whether `setmaxnreg` can ask for `count`.
inline bool isRegisterCount(uint64_t count) {
  return count >= 24 && count <= 256 && count % 8 == 0;
}

/// Makes each `ptx.setmaxnreg` of `module` safe to run: lowers its kernel's
/// register limit, or erases all of that kernel's.
void settleRegisterCounts(ModuleOp module, bool mayTrade);

} // namespace ptxopt::sass

#endif // PTXOPT_CONVERSION_PTXTOSASS_WARPGROUP_H

//===- Warpgroup.h - Matrix products of four warps --------------*- C++ -*-===//

#ifndef PTXOPT_CONVERSION_PTXTOSASS_WARPGROUP_H
#define PTXOPT_CONVERSION_PTXTOSASS_WARPGROUP_H

#include "PtxOpt/Dialect/SASS/Inst.h"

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

} // namespace ptxopt::sass

#endif // PTXOPT_CONVERSION_PTXTOSASS_WARPGROUP_H

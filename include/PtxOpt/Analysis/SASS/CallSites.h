//===- CallSites.h - What lives across each call ----------------*- C++ -*-===//

#ifndef PTXOPT_ANALYSIS_SASS_CALLSITES_H
#define PTXOPT_ANALYSIS_SASS_CALLSITES_H

#include "PtxOpt/Analysis/Liveness.h"
#include "PtxOpt/Dialect/SASS/Calls.h"

namespace ptxopt::sass {

struct CallSite {
  /// How many of the general registers below `end` outlast the call.
  int countPreserved(unsigned end) const;

  unsigned block, position;
  RegisterSet clobbered;
  /// The values that are live before and after it.
  Pressure crossing;
  /// A cold call saves and restores whatever it must, and the code around it
  /// is allocated as if it were not there.
  bool isCold;
};

/// In the order of their positions.
SmallVector<CallSite, 0> findCallSites(const Liveness &liveness,
                                       ArrayRef<float> frequencies);

/// The fewest registers that a function must declare to keep what
/// crosses the calls that are not cold.
unsigned getRegistersForCalls(const Liveness &liveness);

} // namespace ptxopt::sass

#endif // PTXOPT_ANALYSIS_SASS_CALLSITES_H

//===- Occupancy.h - How many blocks an SM holds ----------------*- C++ -*-===//

#ifndef PTXOPT_ANALYSIS_OCCUPANCY_H
#define PTXOPT_ANALYSIS_OCCUPANCY_H

#include "PtxOpt/Support/Multiprocessor.h"

namespace ptxopt {

/// What one block of a kernel takes.
struct BlockResources {
  Multiprocessor sm;
  unsigned threads;
  /// Per thread, as declared.
  unsigned registers = 0;
  /// Static and dynamic.
  unsigned sharedBytes = 0;
  unsigned barriers = 0;

  unsigned getNumWarps() const;
  /// How many such blocks an SM holds at once; 0 if it cannot launch.
  unsigned getResidentBlocks() const;
  /// Whether an SM has the warps for so many blocks. As in ptxas, a request for
  /// a number that cannot be had is ignored.
  bool canReside(unsigned blocks) const {
    return blocks && blocks <= sm.maxBlocks &&
           blocks * getNumWarps() <= sm.maxWarps;
  }
  /// The most registers, or shared bytes, at which an SM still holds `blocks`.
  unsigned getMaxRegisters(unsigned blocks) const;
  unsigned getMaxSharedBytes(unsigned blocks) const;
};

/// The warps that an SM's registers suffice for.
unsigned getResidentWarps(const Multiprocessor &sm, unsigned registers);
/// The most registers that give as many warps as `registers` do.
unsigned roundUpToOccupancyStep(const Multiprocessor &sm, unsigned registers);
/// The most registers at which a block of any size can launch.
inline constexpr unsigned registersForLargestBlock =
    Multiprocessor::numRegisters * Multiprocessor::numPartitions *
    Multiprocessor::warpSize / Multiprocessor::maxBlockThreads;

} // namespace ptxopt

#endif // PTXOPT_ANALYSIS_OCCUPANCY_H

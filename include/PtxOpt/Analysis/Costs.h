//===- Costs.h - The constants of the cost model ----------------*- C++ -*-===//
//
// What the optimizer assumes where it cannot know: how often code runs, what a
// register budget buys, and how much growth pays. `docs/optimizations/costs.md`
// says how they were fitted. Latencies are in Latency.h.
//
//===----------------------------------------------------------------------===//

#ifndef PTXOPT_ANALYSIS_COSTS_H
#define PTXOPT_ANALYSIS_COSTS_H

namespace ptxopt::costs {

// How often a block runs.

/// Of a loop whose count is not known, and the most that a known one counts.
inline constexpr float assumedTripCount = 12, maxTripCount = 256;
/// How often an edge to a cold path is taken.
inline constexpr float unlikelyShare = 1.0f / 256;

// The register budget.

/// A higher budget must promise to save this share of the time.
inline constexpr float worthwhileGain = 0.01f;
/// A GPU full of warps that wait for memory is mostly bound by its bandwidth.
/// So if a warp waits this many times as long as it works, leaving full
/// occupancy must promise more.
inline constexpr float memoryBoundRatio = 12, memoryBoundGain = 0.1f;
/// One above the ceiling must promise this, for the ceiling to be questioned.
inline constexpr float gainWorthAsking = 0.08f;
/// The most registers that rematerialization is asked to save for a step.
/// That leaves no room for early loads, which only a full GPU makes up for.
inline constexpr int maxTrim = 8, maxBoundedTrim = 32;
/// The power to which a change in a warp's latency is believed. The schedule
/// knows nothing of caches, or of the queues in which loads wait.
inline constexpr float latencyTrust = 0.6f;
/// A block keeps its place until its last warp is done, and the fewer blocks
/// there are, the less of that wait others fill.
inline constexpr float idleBlocks = 0.5f;
/// A grid of unknown size may well be too small to fill the GPU.
/// Whoever states a block size has mostly thought of that, and the more that a
/// thread loops, the fewer threads there are.
struct SmallGridOdds {
  float unbounded, bounded;
};
inline constexpr SmallGridOdds straightOdds = {0.35f, 0.1f},
                               loopingOdds = {0.8f, 0.25f};
/// The warps on an SM under such a grid.
inline constexpr float smallGridWarps = 6;
/// Whoever asks for a number of resident blocks mostly counts on no more.
inline constexpr float wantedBlocksOdds = 0.75f;
/// With fewer registers to spare, allocation adds copies and waits that no
/// schedule of virtual registers shows.
inline constexpr int comfortableRoom = 4;
inline constexpr float crampedSlowdown = 1.02f;
/// In instructions: an access to a slot in shared memory, and in local memory.
inline constexpr float sharedSpillCost = 1.5f, localSpillCost = 4;
/// And under a budget that was chosen because nothing would spill.
inline constexpr float unplannedSpillCost = 100;

// Unrolling.

/// More than this in flight for each thread costs registers and gains nothing:
/// with guarded copies, and where the count is known.
inline constexpr unsigned maxGuardedBytes = 96, maxCountedBytes = 128;
/// Each guarded copy holds a predicate.
inline constexpr unsigned maxGuardedCopies = 8;
/// For all loops of a function: about what the instruction cache holds.
inline constexpr unsigned maxUnrollGrowth = 8192;

// Local variables.

/// An index may reach this far for a load to become a chain of selects.
inline constexpr unsigned maxSelectedBytes = 48;

// Hoisting.

/// The most words of global loads that leave one loop.
inline constexpr unsigned maxHoistedWords = 24;

// Versioning of blocks whose accesses may alias.

/// The pairs of addresses that one test compares.
inline constexpr unsigned maxHazards = 32;
/// These hold registers: addresses from the test on, and stored values until
/// the end.
inline constexpr unsigned maxVersionedBases = 20, maxDelayedBytes = 64;
inline constexpr unsigned maxVersionedSize = 400;
/// How far before a run a read-only load may be, and still join it.
inline constexpr unsigned maxLeadingSize = 24;

// Hints to the L2 cache.

/// Threads that load more than this each keep memory busy without prefetches.
inline constexpr unsigned maxThinBytes = 20;
/// What one lane's prefetch is taken to bring in.
inline constexpr unsigned prefetchedBytes = 64;
/// The most instructions that compute the addresses of a thread's prefetches.
inline constexpr unsigned maxPrefetchCost = 32;
/// Threads whose addresses lie no further apart share their cache lines.
inline constexpr int maxDenseStride = 16;

// If-conversion.

/// The issue slots that an arm may waste when no lane takes it. A divergent
/// branch also costs a convergence barrier, and often runs the arm anyway. A
/// load that joins its neighbours' block can be in flight with theirs.
inline constexpr unsigned uniformAllowance = 4, divergentAllowance = 7,
                          loadAllowance = 8;
/// Lanes mostly differ in which of two formulas they need, so both run anyway.
inline constexpr unsigned alternativeAllowance = 8;
/// Each access of an arm beyond these counts twice.
inline constexpr unsigned freeAccesses = 4;
inline constexpr unsigned maxArmSize = 48;

} // namespace ptxopt::costs

#endif // PTXOPT_ANALYSIS_COSTS_H

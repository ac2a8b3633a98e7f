//===- Machine.h - The state of a running grid ------------------*- C++ -*-===//

#ifndef PTXOPT_LIB_SIMULATOR_MACHINE_H
#define PTXOPT_LIB_SIMULATOR_MACHINE_H

#include "Hazards.h"
#include "Paths.h"
#include "PtxOpt/Simulator/Simulator.h"

#include <random>

namespace ptxopt::sim {

/// The generic addresses of the shared and local windows. A shared address has
/// the CTA's rank in its cluster above the offset.
inline constexpr uint64_t sharedWindow = 0x7e00'0000'0000;
inline constexpr uint64_t localWindow = 0x7d00'fd00'0000;
inline constexpr unsigned windowBits = 24;
/// Where R1 starts.
inline constexpr uint32_t stackTop = 0xfffdc0;
inline constexpr unsigned maxRegisters = 256;
inline constexpr unsigned registersPerBlock = 64 << 10;

/// Without clusters, code may not count on the window's low word being zero.
inline uint64_t getSharedWindow(const TargetInfo &target) {
  return sharedWindow + (target.hasClusters ? 0 : 0x5 << windowBits);
}

inline bool isSharedAddress(uint64_t generic) {
  return generic >> 32 == sharedWindow >> 32;
}
inline bool isLocalAddress(uint64_t generic) {
  return (generic - localWindow) >> windowBits == 0;
}

/// Where a shared address lies in a tile whose lines of `span` bytes are
/// swizzled.
inline uint32_t swizzle(uint32_t address, unsigned span) {
  return address ^ (address >> 3 & (span - 16));
}

inline uint64_t getVolume(const cubin::Dimensions &extent) {
  return uint64_t(extent[0]) * extent[1] * extent[2];
}
/// The position of element `index`, with x running fastest.
inline cubin::Dimensions getPosition(uint64_t index,
                                     const cubin::Dimensions &extent) {
  return {uint32_t(index % extent[0]), uint32_t(index / extent[0] % extent[1]),
          uint32_t(index / extent[0] / extent[1])};
}

struct Block;
struct Cluster;

/// A copy to shared memory that arrives only once it is waited for.
struct AsyncCopy {
  uint8_t *target;
  std::array<uint8_t, 16> bytes;
  uint8_t size;
  /// The LDGDEPBAR that closed its group, or 0.
  HazardChecker::Ticket commit = 0;
  uint8_t scoreboard = 0;
};

struct BarrierVote {
  unsigned numFor = 0;
  unsigned numAgainst = 0;
};

struct Warp {
  Warp(Block &block, unsigned index, const Launch &launch, uint64_t entry,
       uint32_t stackBytes);

  /// With `all`, also those that have not been waited for.
  void finishCopies(bool all);

  Block &block;
  unsigned index;
  Paths paths;
  /// As declared, or as `setmaxnreg` has changed it.
  unsigned numRegisters;
  HazardChecker hazards;

  std::vector<Words> registers;
  std::array<LaneMask, RegisterId::numPredicates> predicates, uniformPredicates;
  std::array<uint32_t, RegisterId::numUniform> uniformRegisters;
  /// For each uniform register and predicate, the lanes that were on another
  /// path when it last changed, and the instruction that changed it.
  struct Clobber {
    LaneMask lanes = 0;
    uint64_t address = 0;
  };
  std::array<Clobber, RegisterId::firstGeneral> clobbers = {};

  /// The stacks of all lanes, made on first use.
  std::vector<uint8_t> stacks;
  uint32_t stackBytes;
  std::deque<AsyncCopy> copies;

  /// What the lanes of a collective exchange bring to it.
  DoubleWords offers = {};
  /// What its last BAR.RED asked, and how the CTA voted.
  sass::Mod barrierReduction = sass::Mod::None;
  BarrierVote barrierVote;
  /// The groups of warpgroup multiplies that it has closed.
  uint64_t numProductGroups = 0;
  /// The number of cluster barriers that it has arrived at.
  unsigned clusterPhase = 0;
  /// The first cycle at which it may use the cluster barrier again.
  uint64_t clusterBarrierCycle = 0;
};

struct Block {
  struct Barrier {
    /// In warps; 0 stands for all that have not exited.
    unsigned expected = 0;
    unsigned arrived = 0;
    BarrierVote vote;
    llvm::SmallVector<Warp *> waiting;
  };
  static constexpr unsigned numBarriers = 16;

  /// Opens each CTA barrier that has all its warps.
  void updateBarriers();

  Cluster &cluster;
  unsigned rank;
  cubin::Dimensions position;
  std::vector<uint8_t> shared;
  std::deque<Warp> warps;
  std::array<Barrier, numBarriers> barriers;
  unsigned numLiveWarps = 0;
  /// Per thread of a warp, summed over the warps that gave them back.
  unsigned freeRegisters = 0;
};

struct Cluster {
  /// Opens the cluster barrier if every warp has arrived or exited.
  void updateBarrier();

  std::deque<Block> blocks;
  unsigned phase = 0;
};

/// What all warps of a launch share.
struct Grid {
  Grid(Module &module, const Launch &launch, const Options &options);
  ~Grid();

  std::unique_ptr<Cluster> makeCluster(uint64_t index);
  uint64_t getNumClusters() const {
    return getVolume(launch.grid) / getVolume(clusterSize);
  }
  /// Keeps the first fault, and names its instruction and thread.
  void fail(const Warp &warp, unsigned lane, uint64_t address,
            const llvm::Twine &problem, uint64_t cause = 0);
  /// "kernel+0x40 (fadd R0, R1, R2)".
  std::string describe(uint64_t address);
  void noteProgress() { lastProgress = numSteps; }

  Module &module;
  const TargetInfo &target;
  GlobalMemory &memory;
  const Launch &launch;
  const Options &options;
  cubin::Dimensions clusterSize;
  /// Bank 0 is an allocation, since parameters have generic addresses.
  uint64_t parameterBank;
  std::array<llvm::ArrayRef<uint8_t>, 5> constantBanks;

  std::mt19937_64 random;
  uint64_t numSteps = 0;
  uint64_t lastProgress = 0;
  std::string fault;
};

} // namespace ptxopt::sim

#endif // PTXOPT_LIB_SIMULATOR_MACHINE_H

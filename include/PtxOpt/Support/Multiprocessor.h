//===- Multiprocessor.h - The sizes of an SM --------------------*- C++ -*-===//

#ifndef PTXOPT_SUPPORT_MULTIPROCESSOR_H
#define PTXOPT_SUPPORT_MULTIPROCESSOR_H

namespace ptxopt {

/// The resources of one multiprocessor, as NVIDIA documents them. The static
/// ones are the same on every target.
struct Multiprocessor {
  static constexpr unsigned warpSize = 32;
  static constexpr unsigned numPartitions = 4;
  static constexpr unsigned maxBlockThreads = 1024;
  /// The block size to assume when none is known.
  static constexpr unsigned usualBlockThreads = 256;
  /// Per lane of a partition, and the unit in which a warp takes them.
  static constexpr unsigned numRegisters = 512;
  static constexpr unsigned registerUnit = 8;
  static constexpr unsigned minRegisters = 24;
  static constexpr unsigned maxRegisters = 255;
  /// A kernel declares this many registers beyond those that it names.
  static constexpr unsigned hiddenRegisters = 2;
  static constexpr unsigned sharedUnit = 128;
  /// What the system keeps of each block's shared memory.
  static constexpr unsigned reservedSharedBytes = 1024;
  /// What a block may have unless the host opts in to more.
  static constexpr unsigned defaultSharedLimit = 48 * 1024;

  unsigned maxWarps, maxBlocks;
  /// The CTA barriers that its blocks share.
  unsigned numBarriers;
  unsigned sharedBytes;
  /// How many the usual card has.
  unsigned count;

  constexpr unsigned getMaxBlockSharedBytes() const {
    return sharedBytes - reservedSharedBytes;
  }
};

} // namespace ptxopt

#endif // PTXOPT_SUPPORT_MULTIPROCESSOR_H

//===- DriverBank.h - The driver's part of constant bank 0 ------*- C++ -*-===//

#ifndef PTXOPT_SUPPORT_DRIVERBANK_H
#define PTXOPT_SUPPORT_DRIVERBANK_H

#include <cstdint>

namespace ptxopt {

/// Where the driver puts what in constant bank 0, as read from ptxas's output.
/// The static offsets are the same on every target. One that is 0 is absent.
struct DriverBank {
  static constexpr uint32_t blockSize = 0x0, gridSize = 0xc,
                            sharedWindow = 0x18, localWindow = 0x20,
                            stackTop = 0x28, dynamicSharedSize = 0x2c,
                            gridId = 0x30, numMultiprocessors = 0x10c,
                            reservedSharedSize = 0x114;

  uint32_t environment, graph;
  uint32_t constantWindow;
  /// The generic addresses of the parameters and of their end; or else that of
  /// this bank, and its size.
  uint32_t parameterWindow, parameterWindowEnd, bankWindow, bankSize;
  uint32_t textureTable, samplerTable, surfaceTable;
  uint32_t reservedSharedEnd, secondReservedOffset, totalSharedLimit;
  uint32_t isClusterLaunch, clusterSize, numClusters, blocksPerCluster;
  uint32_t parameters;
};

} // namespace ptxopt

#endif // PTXOPT_SUPPORT_DRIVERBANK_H

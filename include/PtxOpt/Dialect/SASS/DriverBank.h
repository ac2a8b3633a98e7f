//===- DriverBank.h - The driver's part of constant bank 0 ------*- C++ -*-===//

#ifndef PTXOPT_DIALECT_SASS_DRIVERBANK_H
#define PTXOPT_DIALECT_SASS_DRIVERBANK_H

#include <cstdint>

namespace ptxopt::sass {

/// What the driver puts in constant bank 0. Read from ptxas's output.
namespace bank0 {
inline constexpr uint32_t blockSize = 0x0, gridSize = 0xc, localWindow = 0x20,
                          stackTop = 0x28, dynamicSharedSize = 0x2c,
                          gridId = 0x30, environment = 0x40,
                          constantWindow = 0xd0, textureTable = 0xf0,
                          samplerTable = 0xf8, surfaceTable = 0x100,
                          numMultiprocessors = 0x10c,
                          reservedSharedSize = 0x114, totalSharedLimit = 0x13c,
                          isClusterLaunch = 0x140, clusterSize = 0x144,
                          numClusters = 0x15c, blocksPerCluster = 0x188,
                          graph = 0x190, parameterWindow = 0x198,
                          parameterWindowEnd = 0x1a0, parameters = 0x210;
} // namespace bank0

} // namespace ptxopt::sass

#endif // PTXOPT_DIALECT_SASS_DRIVERBANK_H

//===- Activity.h - The part of CUPTI that times kernels --------*- C++ -*-===//
//
// Declared here, so that PtxOpt builds with no CUDA toolkit. The simulator has
// these functions too, and counts an instruction as a nanosecond.
//
//===----------------------------------------------------------------------===//

#ifndef PTXOPT_RUNTIME_ACTIVITY_H
#define PTXOPT_RUNTIME_ACTIVITY_H

#include <array>
#include <cstddef>
#include <cstdint>

namespace ptxopt::runtime {

/// The start of CUPTI's record of a kernel, which is the same in every version.
struct KernelActivity {
  /// Kernels then run one at a time, with their code unchanged.
  static constexpr int kindOfSerialKernel = 3;

  int kind;
  uint16_t configuration, registers;
  std::array<uint32_t, 2> partitioning;
  uint64_t start, end, completed;
  uint32_t device, context, stream;
  std::array<uint32_t, 3> grid, block;
  uint32_t staticSharedBytes, dynamicSharedBytes, localBytes, totalLocalBytes,
      correlation;
  int64_t gridId;
  const char *name;
};
static_assert(offsetof(KernelActivity, name) == 104);

using RequestBuffer = void (*)(uint8_t **buffer, size_t *size,
                               size_t *maxRecords);
using CompleteBuffer = void (*)(void *context, uint32_t stream, uint8_t *buffer,
                                size_t size, size_t usedSize);

} // namespace ptxopt::runtime

#endif // PTXOPT_RUNTIME_ACTIVITY_H

//===- TensorMaps.cpp - Tensor maps for the simulator ---------------------===//
//
// It fills in the fields that the simulator reads, and no others.
//
//===----------------------------------------------------------------------===//

#include "PtxOpt/Runtime/DriverAPI.h"

#include "llvm/Support/Endian.h"

#include <iterator>

using namespace llvm::support::endian;

CUresult cuTensorMapEncodeTiled(CUtensorMap *map, unsigned type, uint32_t rank,
                                void *address, const uint64_t *sizes,
                                const uint64_t *strides, const uint32_t *box,
                                const uint32_t *steps, unsigned interleave,
                                unsigned swizzle, unsigned promotion,
                                unsigned fill) {
  // The machine numbers f64, bf16 and flushing f32 in another order.
  static constexpr uint8_t typeCodes[] = {0, 1, 2,  3, 4,  5, 6,
                                          7, 9, 10, 8, 11, 12};
  if (type >= std::size(typeCodes) || rank < 1 || rank > 5 || interleave > 2 ||
      swizzle > 3 || fill > 1 || uintptr_t(address) % 16)
    return CUDA_ERROR_INVALID_VALUE;
  *map = {};
  uint8_t *bytes = map->bytes;
  write64le(bytes, uintptr_t(address));
  write32le(bytes + 0x8, (rank - 1) << 4 | typeCodes[type] << 7 |
                             interleave << 11 | swizzle << 13 | fill << 15);
  uint32_t highStrides = 0, allSteps = 0;
  for (size_t axis = 0; axis < rank; ++axis) {
    uint64_t stride = axis ? strides[axis - 1] : 0;
    if ((sizes[axis] - 1) >> 32 || box[axis] - 1 > 255 || steps[axis] - 1 > 7 ||
        stride % 16 || stride >> 40)
      return CUDA_ERROR_INVALID_VALUE;
    write32le(bytes + 0x20 + 4 * axis, sizes[axis] - 1);
    bytes[0x37 + axis] = box[axis] - 1;
    allSteps |= (steps[axis] - 1) << 3 * axis;
    if (axis) {
      write32le(bytes + 0x8 + 4 * axis, stride / 16);
      highStrides |= stride >> 36 << 4 * (axis - 1);
    }
  }
  write32le(bytes + 0x1c, highStrides);
  write16le(bytes + 0x34, allSteps);
  return CUDA_SUCCESS;
}

//===- Memory.cpp - The Driver API's memory calls -------------------------===//

#include "Context.h"

#include "llvm/Support/MathExtras.h"

#include <cstdlib>
#include <cstring>

using namespace ptxopt;

CUresult cuMemAlloc_v2(CUdeviceptr *address, size_t size) {
  if (size == 0)
    return CUDA_ERROR_INVALID_VALUE;
  *address = getContext().memory.allocate(size);
  return *address ? CUDA_SUCCESS : CUDA_ERROR_OUT_OF_MEMORY;
}

CUresult cuMemAllocManaged(CUdeviceptr *address, size_t size, unsigned flags) {
  if (size == 0)
    return CUDA_ERROR_INVALID_VALUE;
  if (size > sim::GlobalMemory::maxAllocationBytes)
    return CUDA_ERROR_OUT_OF_MEMORY;
  constexpr size_t alignment = 512;
  void *start = std::aligned_alloc(alignment, llvm::alignTo(size, alignment));
  if (!start)
    return CUDA_ERROR_OUT_OF_MEMORY;
  *address = CUdeviceptr(std::memset(start, sim::poisonByte, size));
  getContext().managed.insert(start);
  return cuMemHostRegister_v2(start, size, 0);
}

CUresult cuMemFree_v2(CUdeviceptr address) {
  auto *start = reinterpret_cast<void *>(address);
  if (!getContext().managed.erase(start))
    return check(getContext().memory.release(address));
  CUresult result = cuMemHostUnregister(start);
  std::free(start);
  return result;
}

CUresult cuMemHostRegister_v2(void *start, size_t size, unsigned flags) {
  if (!start || size == 0)
    return CUDA_ERROR_INVALID_VALUE;
  getContext().memory.share({static_cast<uint8_t *>(start), size});
  return CUDA_SUCCESS;
}

CUresult cuMemHostUnregister(void *start) {
  return check(getContext().memory.unshare(start));
}

template <typename T>
static CUresult fill(CUdeviceptr target, T value, size_t count) {
  uint8_t *memory = getContext().memory.find(
      target, llvm::SaturatingMultiply(count, sizeof(T)));
  if (!memory || target % sizeof(T))
    return check(count == 0);
  std::fill_n(reinterpret_cast<T *>(memory), count, value);
  return CUDA_SUCCESS;
}

CUresult cuMemsetD16_v2(CUdeviceptr target, uint16_t value, size_t count) {
  return fill(target, value, count);
}

CUresult cuMemsetD32_v2(CUdeviceptr target, uint32_t value, size_t count) {
  return fill(target, value, count);
}

CUresult cuMemcpy(CUdeviceptr target, CUdeviceptr source, size_t size) {
  // An address that starts in no allocation is the host's.
  auto find = [&](CUdeviceptr address) {
    sim::GlobalMemory &memory = getContext().memory;
    return memory.find(address, 1) ? memory.find(address, size)
                                   : reinterpret_cast<uint8_t *>(address);
  };
  uint8_t *to = find(target), *from = find(source);
  return check(size == 0 || (to && from && std::memmove(to, from, size)));
}

CUresult cuMemcpyHtoD_v2(CUdeviceptr target, const void *source, size_t size) {
  uint8_t *memory = getContext().memory.find(target, size);
  return check(size == 0 || (memory && std::memcpy(memory, source, size)));
}

CUresult cuMemcpyDtoH_v2(void *target, CUdeviceptr source, size_t size) {
  uint8_t *memory = getContext().memory.find(source, size);
  return check(size == 0 || (memory && std::memcpy(target, memory, size)));
}

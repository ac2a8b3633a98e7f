//===- Runtime.cpp - What lowered gpu ops call on the host ----------------===//
//
// `gpu-to-llvm` turns launches, allocations and copies into calls of these
// functions. The callers take no status, so a failure ends the program.
//
//===----------------------------------------------------------------------===//

#include "PtxOpt/Runtime/DriverAPI.h"

#include <cstdio>
#include <cstdlib>
#include <iterator>
#include <vector>

static void check(CUresult result, const char *call) {
  if (result == CUDA_SUCCESS)
    return;
  const char *name = nullptr;
  cuGetErrorName(result, &name);
  std::fprintf(stderr, "ptxopt-mgpu: error: %s failed with %s\n", call,
               name ? name : "an unknown code");
  // `exit` would unload the modules, and so come back here.
  std::fflush(nullptr);
  std::_Exit(EXIT_FAILURE);
}

#define CHECK(function, ...) check(function(__VA_ARGS__), #function)

static void enterContext() {
  static CUcontext context = [] {
    CUdevice device;
    CUcontext primary;
    CHECK(cuInit, 0);
    CHECK(cuDeviceGet, &device, 0);
    CHECK(cuDevicePrimaryCtxRetain, &primary, device);
    return primary;
  }();
  CHECK(cuCtxSetCurrent, context);
}

/// Calls the driver in the first device's context.
#define CALL(...) (enterContext(), CHECK(__VA_ARGS__))

namespace {
/// A ranked memref: its sizes follow, and then its strides.
struct MemRef {
  char *allocated, *aligned;
  int64_t offset;

  char *getStart(int64_t elementBytes) const {
    return aligned + offset * elementBytes;
  }
  const int64_t *getSizes() const {
    return reinterpret_cast<const int64_t *>(this + 1);
  }
  /// From the first element to the last.
  int64_t getExtent(int64_t rank) const {
    const int64_t *sizes = getSizes();
    int64_t extent = 1;
    for (int64_t i = 0; i < rank; ++i) {
      if (sizes[i] == 0)
        return 0;
      extent += (sizes[i] - 1) * sizes[rank + i];
    }
    return extent;
  }
};
} // namespace

#pragma GCC visibility push(default)
extern "C" {

CUmodule mgpuModuleLoad(const void *image, size_t size) {
  CUmodule module;
  CALL(cuModuleLoadData, &module, image);
  return module;
}

/// It runs at exit, when the driver may have shut down, so errors are ignored.
void mgpuModuleUnload(CUmodule module) { cuModuleUnload(module); }

CUfunction mgpuModuleGetFunction(CUmodule module, const char *name) {
  CUfunction function;
  CALL(cuModuleGetFunction, &function, module, name);
  return function;
}

void mgpuLaunchKernel(CUfunction function, intptr_t gridX, intptr_t gridY,
                      intptr_t gridZ, intptr_t blockX, intptr_t blockY,
                      intptr_t blockZ, int32_t sharedBytes, CUstream stream,
                      void **parameters, void **extra, size_t numParameters) {
  if (sharedBytes)
    CALL(cuFuncSetAttribute, function,
         CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES, sharedBytes);
  CALL(cuLaunchKernel, function, gridX, gridY, gridZ, blockX, blockY, blockZ,
       sharedBytes, stream, parameters, extra);
}

void mgpuLaunchClusterKernel(CUfunction function, intptr_t clusterX,
                             intptr_t clusterY, intptr_t clusterZ,
                             intptr_t gridX, intptr_t gridY, intptr_t gridZ,
                             intptr_t blockX, intptr_t blockY, intptr_t blockZ,
                             int32_t sharedBytes, CUstream stream,
                             void **parameters, void **extra,
                             size_t numParameters) {
  if (sharedBytes)
    CALL(cuFuncSetAttribute, function,
         CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES, sharedBytes);
  CUlaunchAttribute cluster = {
      CUlaunchAttribute::clusterDimension,
      {unsigned(clusterX), unsigned(clusterY), unsigned(clusterZ)}};
  CUlaunchConfig config = {
      {unsigned(gridX), unsigned(gridY), unsigned(gridZ)},
      {unsigned(blockX), unsigned(blockY), unsigned(blockZ)},
      unsigned(sharedBytes),
      stream,
      &cluster,
      1};
  CALL(cuLaunchKernelEx, &config, function, parameters, extra);
}

/// Gives a tensor map in device memory. Nothing in the IR frees one.
CUdeviceptr mgpuTensorMapEncodeTiledMemref(int64_t rank, const MemRef *memref,
                                           unsigned type, unsigned interleave,
                                           unsigned swizzle, unsigned promotion,
                                           unsigned fill, const int64_t *tile) {
  static constexpr uint8_t typeBytes[] = {1, 2, 4, 4, 8, 8, 2,
                                          4, 8, 2, 4, 4, 4};
  const int64_t *shape = memref->getSizes();
  if (type >= std::size(typeBytes) || rank < 1 || shape[2 * rank - 1] != 1)
    check(CUDA_ERROR_INVALID_VALUE, "making a tensor map");
  std::vector<uint64_t> sizes, strides;
  std::vector<uint32_t> box, steps(rank, 1);
  for (int64_t axis = rank; axis--;) {
    sizes.push_back(shape[axis]);
    strides.push_back(shape[rank + axis] * typeBytes[type]);
    box.push_back(tile[axis]);
  }
  CUtensorMap map;
  CALL(cuTensorMapEncodeTiled, &map, type, rank,
       memref->getStart(typeBytes[type]), sizes.data(), strides.data() + 1,
       box.data(), steps.data(), interleave, swizzle, promotion, fill);
  CUdeviceptr address;
  CALL(cuMemAlloc_v2, &address, sizeof(map));
  CALL(cuMemcpyHtoD_v2, address, &map, sizeof(map));
  return address;
}

/// It waits for the default stream, in which tensor maps are copied, and for no
/// other.
CUstream mgpuStreamCreate() {
  CUstream stream;
  CALL(cuStreamCreate, &stream, 0);
  return stream;
}

void mgpuStreamDestroy(CUstream stream) { CALL(cuStreamDestroy_v2, stream); }
void mgpuStreamSynchronize(CUstream stream) {
  CALL(cuStreamSynchronize, stream);
}
void mgpuStreamWaitEvent(CUstream stream, CUevent event) {
  CALL(cuStreamWaitEvent, stream, event, 0);
}

CUevent mgpuEventCreate() {
  constexpr unsigned disableTiming = 2;
  CUevent event;
  CALL(cuEventCreate, &event, disableTiming);
  return event;
}

void mgpuEventDestroy(CUevent event) { CALL(cuEventDestroy_v2, event); }
void mgpuEventRecord(CUevent event, CUstream stream) {
  CALL(cuEventRecord, event, stream);
}
void mgpuEventSynchronize(CUevent event) { CALL(cuEventSynchronize, event); }

CUdeviceptr mgpuMemAlloc(uint64_t size, CUstream, bool isHostShared) {
  constexpr unsigned attachToAnyStream = 1;
  CUdeviceptr address = 0;
  if (size && isHostShared)
    CALL(cuMemAllocManaged, &address, size, attachToAnyStream);
  else if (size)
    CALL(cuMemAlloc_v2, &address, size);
  return address;
}

void mgpuMemFree(CUdeviceptr address, CUstream stream) {
  if (!address)
    return;
  // The driver does not promise to wait for the work that still uses it.
  CALL(cuStreamSynchronize, stream);
  CALL(cuMemFree_v2, address);
}

void mgpuMemcpy(CUdeviceptr target, CUdeviceptr source, size_t size,
                CUstream stream) {
  CALL(cuMemcpyAsync, target, source, size, stream);
}

void mgpuMemset16(CUdeviceptr target, uint16_t value, size_t count,
                  CUstream stream) {
  CALL(cuMemsetD16Async, target, value, count, stream);
}

void mgpuMemset32(CUdeviceptr target, uint32_t value, size_t count,
                  CUstream stream) {
  CALL(cuMemsetD32Async, target, value, count, stream);
}

void mgpuMemHostRegisterMemRef(int64_t rank, const MemRef *memref,
                               int64_t elementBytes) {
  if (int64_t extent = memref->getExtent(rank))
    CALL(cuMemHostRegister_v2, memref->getStart(elementBytes),
         extent * elementBytes, 0);
}

void mgpuMemHostUnregisterMemRef(int64_t rank, const MemRef *memref,
                                 int64_t elementBytes) {
  if (memref->getExtent(rank))
    CALL(cuMemHostUnregister, memref->getStart(elementBytes));
}
}
#pragma GCC visibility pop

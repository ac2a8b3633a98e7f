//===- DriverAPI.h - The part of CUDA's Driver API in use -------*- C++ -*-===//
//
// Declared here so that no toolkit is needed. `libptxopt-sim.so` defines these
// functions, but for those that only timing needs. The runtime only takes their
// types, and finds them with `dlsym`.
//
//===----------------------------------------------------------------------===//

#ifndef PTXOPT_RUNTIME_DRIVERAPI_H
#define PTXOPT_RUNTIME_DRIVERAPI_H

#include <cstddef>
#include <cstdint>

// NOLINTBEGIN(readability-identifier-naming): the names are CUDA's.
#pragma GCC visibility push(default)
extern "C" {

enum CUresult : int {
  CUDA_SUCCESS = 0,
  CUDA_ERROR_INVALID_VALUE = 1,
  CUDA_ERROR_OUT_OF_MEMORY = 2,
  CUDA_ERROR_INVALID_DEVICE = 101,
  CUDA_ERROR_INVALID_IMAGE = 200,
  CUDA_ERROR_NOT_FOUND = 500,
  CUDA_ERROR_LAUNCH_FAILED = 719,
};

enum CUfunction_attribute : int {
  CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES = 8,
};

enum CUlimit : int { CU_LIMIT_STACK_SIZE = 0 };

enum CUdevice_attribute : int {
  CU_DEVICE_ATTRIBUTE_L2_CACHE_SIZE = 38,
  CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR = 75,
  CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR = 76
};

using CUdevice = int;
using CUdeviceptr = uint64_t;
using CUcontext = struct CUctx_st *;
using CUmodule = struct CUmod_st *;
using CUfunction = struct CUfunc_st *;
using CUevent = struct CUevent_st *;
using CUstream = struct CUstream_st *;

using CUarray = struct CUarray_st *;
using CUtexref = struct CUtexref_st *;
using CUsurfref = struct CUtexref_st *;
using CUarray_format = unsigned;

enum CUmemorytype : int { CU_MEMORYTYPE_HOST = 1, CU_MEMORYTYPE_ARRAY = 3 };
enum CUresourcetype : int {
  CU_RESOURCE_TYPE_ARRAY = 0,
  CU_RESOURCE_TYPE_LINEAR = 2,
  CU_RESOURCE_TYPE_PITCH2D = 3
};
enum : unsigned {
  CU_TRSF_READ_AS_INTEGER = 1,
  CU_TRSF_NORMALIZED_COORDINATES = 2
};

// These structures match CUDA's in layout, as far as they are read.

struct CUDA_ARRAY3D_DESCRIPTOR {
  size_t width, height, depth;
  CUarray_format format;
  unsigned numChannels;
};

struct CUDA_MEMCPY3D {
  struct Side {
    size_t x, y, z, level;
    CUmemorytype type;
    void *host;
    CUdeviceptr device;
    CUarray array;
    void *reserved;
    size_t pitch, height;
  };
  Side source, target;
  size_t bytes, height, depth;
};

struct CUDA_RESOURCE_DESC {
  struct Memory {
    CUdeviceptr address;
    CUarray_format format;
    unsigned numChannels;
    /// Linear memory has only a width, which counts bytes.
    size_t width, height, pitch;
  };
  CUresourcetype type;
  union {
    CUarray array;
    Memory memory;
  };
};

struct CUDA_TEXTURE_DESC {
  unsigned addressModes[3];
  unsigned filterMode;
  unsigned flags;
  unsigned mipmapSettings[5];
  float borderColor[4];
};

struct CUlaunchAttribute {
  static constexpr unsigned clusterDimension = 4;
  unsigned id;
  alignas(8) unsigned value[16];
};

struct CUlaunchConfig {
  unsigned grid[3], block[3];
  unsigned sharedBytes;
  CUstream stream;
  const CUlaunchAttribute *attributes;
  unsigned numAttributes;
};

struct alignas(128) CUtensorMap {
  uint8_t bytes[128];
};

CUresult cuInit(unsigned flags);
CUresult cuGetErrorName(CUresult error, const char **name);
CUresult cuDeviceGet(CUdevice *device, int ordinal);
CUresult cuDeviceGetCount(int *count);
CUresult cuDeviceGetAttribute(int *value, CUdevice_attribute attribute,
                              CUdevice device);
CUresult cuDeviceGetName(char *name, int size, CUdevice device);
CUresult cuDevicePrimaryCtxRetain(CUcontext *context, CUdevice device);
CUresult cuCtxSetCurrent(CUcontext context);
CUresult cuCtxSetLimit(CUlimit limit, size_t value);
CUresult cuCtxSynchronize();
CUresult cuModuleLoadData(CUmodule *module, const void *image);
CUresult cuModuleUnload(CUmodule module);
CUresult cuModuleGetFunction(CUfunction *function, CUmodule module,
                             const char *name);
CUresult cuModuleGetGlobal_v2(CUdeviceptr *address, size_t *size,
                              CUmodule module, const char *name);
CUresult cuFuncGetParamInfo(CUfunction function, size_t index, size_t *offset,
                            size_t *size);
CUresult cuFuncSetAttribute(CUfunction function, CUfunction_attribute attribute,
                            int value);
CUresult cuMemAlloc_v2(CUdeviceptr *address, size_t size);
CUresult cuMemAllocManaged(CUdeviceptr *address, size_t size, unsigned flags);
CUresult cuMemFree_v2(CUdeviceptr address);
CUresult cuMemHostRegister_v2(void *start, size_t size, unsigned flags);
CUresult cuMemHostUnregister(void *start);
CUresult cuMemsetD16_v2(CUdeviceptr target, uint16_t value, size_t count);
CUresult cuMemsetD32_v2(CUdeviceptr target, uint32_t value, size_t count);
CUresult cuMemcpy(CUdeviceptr target, CUdeviceptr source, size_t size);
CUresult cuMemcpyHtoD_v2(CUdeviceptr target, const void *source, size_t size);
CUresult cuMemcpyDtoH_v2(void *target, CUdeviceptr source, size_t size);
CUresult cuArray3DCreate_v2(CUarray *array,
                            const CUDA_ARRAY3D_DESCRIPTOR *shape);
CUresult cuArrayDestroy(CUarray array);
CUresult cuMemcpy3D_v2(const CUDA_MEMCPY3D *copy);
CUresult cuTexObjectCreate(uint64_t *object, const CUDA_RESOURCE_DESC *resource,
                           const CUDA_TEXTURE_DESC *sampler, const void *view);
CUresult cuTexObjectDestroy(uint64_t object);
CUresult cuSurfObjectCreate(uint64_t *object,
                            const CUDA_RESOURCE_DESC *resource);
CUresult cuSurfObjectDestroy(uint64_t object);
CUresult cuModuleGetTexRef(CUtexref *reference, CUmodule module,
                           const char *name);
CUresult cuModuleGetSurfRef(CUsurfref *reference, CUmodule module,
                            const char *name);
CUresult cuTexRefSetArray(CUtexref reference, CUarray array, unsigned flags);
CUresult cuTexRefSetAddressMode(CUtexref reference, int axis, unsigned mode);
CUresult cuTexRefSetFilterMode(CUtexref reference, unsigned mode);
CUresult cuTexRefSetFlags(CUtexref reference, unsigned flags);
CUresult cuSurfRefSetArray(CUsurfref reference, CUarray array, unsigned flags);
CUresult cuLaunchKernel(CUfunction function, unsigned gridX, unsigned gridY,
                        unsigned gridZ, unsigned blockX, unsigned blockY,
                        unsigned blockZ, unsigned sharedBytes, CUstream stream,
                        void **parameters, void **extra);
CUresult cuLaunchKernelEx(const CUlaunchConfig *config, CUfunction function,
                          void **parameters, void **extra);
/// The arrays start with the innermost axis, whose stride is left out.
CUresult cuTensorMapEncodeTiled(CUtensorMap *map, unsigned type, uint32_t rank,
                                void *address, const uint64_t *sizes,
                                const uint64_t *strides, const uint32_t *box,
                                const uint32_t *steps, unsigned interleave,
                                unsigned swizzle, unsigned promotion,
                                unsigned fill);

CUresult cuStreamCreate(CUstream *stream, unsigned flags);
CUresult cuStreamDestroy_v2(CUstream stream);
CUresult cuStreamSynchronize(CUstream stream);
CUresult cuStreamWaitEvent(CUstream stream, CUevent event, unsigned flags);
CUresult cuEventCreate(CUevent *event, unsigned flags);
CUresult cuEventDestroy_v2(CUevent event);
CUresult cuEventRecord(CUevent event, CUstream stream);
CUresult cuEventSynchronize(CUevent event);
CUresult cuMemcpyAsync(CUdeviceptr target, CUdeviceptr source, size_t size,
                       CUstream stream);
CUresult cuMemsetD16Async(CUdeviceptr target, uint16_t value, size_t count,
                          CUstream stream);
CUresult cuMemsetD32Async(CUdeviceptr target, uint32_t value, size_t count,
                          CUstream stream);

// Only timing needs these.
CUresult cuMemcpyDtoDAsync_v2(CUdeviceptr target, CUdeviceptr source,
                              size_t size, CUstream stream);
CUresult cuMemsetD8Async(CUdeviceptr target, unsigned char byte, size_t size,
                         CUstream stream);
CUresult cuEventElapsedTime(float *milliseconds, CUevent begin, CUevent end);
}
#pragma GCC visibility pop
// NOLINTEND(readability-identifier-naming)

#endif // PTXOPT_RUNTIME_DRIVERAPI_H

//===- Streams.cpp - The Driver API's streams and events ------------------===//
//
// All work is done before its call returns, which is an order that any streams
// allow. So a missing wait goes unnoticed, and only the handles are checked.
//
//===----------------------------------------------------------------------===//

#include "Context.h"

/// Null, and CUDA's names for the legacy and the per-thread stream.
static constexpr uintptr_t numDefaultStreams = 3;

template <typename Handle>
static CUresult create(Handle *handle, llvm::DenseSet<Handle> &live) {
  *handle =
      reinterpret_cast<Handle>(numDefaultStreams + getContext().numHandles++);
  live.insert(*handle);
  return CUDA_SUCCESS;
}

bool isLive(CUstream stream) {
  return uintptr_t(stream) < numDefaultStreams ||
         getContext().streams.contains(stream);
}

static bool isLive(CUevent event) {
  return getContext().events.contains(event);
}

CUresult cuStreamCreate(CUstream *stream, unsigned flags) {
  return create(stream, getContext().streams);
}

CUresult cuStreamDestroy_v2(CUstream stream) {
  return check(getContext().streams.erase(stream));
}

CUresult cuStreamSynchronize(CUstream stream) {
  return isLive(stream) ? cuCtxSynchronize() : CUDA_ERROR_INVALID_VALUE;
}

CUresult cuStreamWaitEvent(CUstream stream, CUevent event, unsigned flags) {
  return check(isLive(stream) && isLive(event));
}

CUresult cuEventCreate(CUevent *event, unsigned flags) {
  return create(event, getContext().events);
}

CUresult cuEventDestroy_v2(CUevent event) {
  return check(getContext().events.erase(event));
}

CUresult cuEventRecord(CUevent event, CUstream stream) {
  return check(isLive(event) && isLive(stream));
}

CUresult cuEventSynchronize(CUevent event) {
  return isLive(event) ? cuCtxSynchronize() : CUDA_ERROR_INVALID_VALUE;
}

CUresult cuMemcpyAsync(CUdeviceptr target, CUdeviceptr source, size_t size,
                       CUstream stream) {
  return isLive(stream) ? cuMemcpy(target, source, size)
                        : CUDA_ERROR_INVALID_VALUE;
}

CUresult cuMemsetD16Async(CUdeviceptr target, uint16_t value, size_t count,
                          CUstream stream) {
  return isLive(stream) ? cuMemsetD16_v2(target, value, count)
                        : CUDA_ERROR_INVALID_VALUE;
}

CUresult cuMemsetD32Async(CUdeviceptr target, uint32_t value, size_t count,
                          CUstream stream) {
  return isLive(stream) ? cuMemsetD32_v2(target, value, count)
                        : CUDA_ERROR_INVALID_VALUE;
}

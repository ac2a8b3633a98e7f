//===- Activity.cpp - The simulator's kernels, as CUPTI tells of them -----===//

#include "PtxOpt/Runtime/Activity.h"
#include "Context.h"

using namespace ptxopt;
using runtime::KernelActivity;

static runtime::RequestBuffer requestBuffer;
static runtime::CompleteBuffer completeBuffer;
static bool isEnabled;

/// Each record has a buffer to itself, so none is ever left to flush.
void recordActivity(const sim::Launch &launch, uint64_t instructions) {
  if (!isEnabled)
    return;
  uint8_t *buffer = nullptr;
  size_t size = 0, maxRecords = 0;
  requestBuffer(&buffer, &size, &maxRecords);
  if (size < sizeof(KernelActivity))
    return;
  new (buffer)
      KernelActivity{.kind = KernelActivity::kindOfSerialKernel,
                     .registers = uint16_t(launch.kernel->numRegisters),
                     .end = instructions,
                     .grid = launch.grid,
                     .block = launch.block,
                     .staticSharedBytes = launch.kernel->sharedBytes,
                     .dynamicSharedBytes = launch.dynamicSharedBytes,
                     .localBytes = launch.kernel->frameBytes,
                     .name = launch.kernel->name.c_str()};
  completeBuffer(nullptr, 0, buffer, size, sizeof(KernelActivity));
}

#pragma GCC visibility push(default)
extern "C" {
int cuptiActivityRegisterCallbacks(runtime::RequestBuffer request,
                                   runtime::CompleteBuffer complete) {
  requestBuffer = request;
  completeBuffer = complete;
  return 0;
}

int cuptiActivityEnable(int kind) {
  isEnabled = kind == KernelActivity::kindOfSerialKernel && requestBuffer &&
              completeBuffer;
  return !isEnabled;
}

int cuptiActivityGetNextRecord(uint8_t *buffer, size_t usedSize,
                               void **record) {
  return std::exchange(*record, buffer) || !usedSize;
}
}
#pragma GCC visibility pop

//===- ScriptedDriver.cpp - The simulator, with a scripted clock ----------===//
//
// A driver library to test the tuner on. Kernels run on the simulator, which
// this links, but what a timed launch takes is read from `PTXOPT_SCRIPT`:
//
//   r64=80 b128=40,160 r32=hang
//
// A rule holds for a kernel with so many registers, in units of eight, or for a
// launch with blocks of that size, and the first that holds is used. It gives
// the microseconds of successive launches, over and over, or one of `fault`,
// `hang`, `crash`, `idle` (the kernel is not run) and `interrupt` (the tuner
// gets SIGINT). Any other launch takes 100.
//
//===----------------------------------------------------------------------===//

#include "PtxOpt/Runtime/DriverAPI.h"
#include "PtxOpt/Target/Cubin/Cubin.h"

#include "llvm/ADT/StringExtras.h"

#include <csignal>
#include <dlfcn.h>
#include <map>
#include <unistd.h>

using namespace llvm;
using namespace ptxopt;

namespace {
struct Kernel {
  unsigned registers = 0, numTimed = 0;
};

struct State {
  std::map<CUmodule, cubin::Cubin> cubins;
  std::map<CUfunction, Kernel> kernels;
  bool isTiming = false, isRuined = false;
  double microseconds = 0;
};
} // namespace

static State &getState() {
  static State state;
  return state;
}

#define SIMULATED(function)                                                    \
  reinterpret_cast<decltype(function) *>(dlsym(RTLD_NEXT, #function))

static StringRef findRule(unsigned registers, unsigned threads) {
  const char *script = std::getenv("PTXOPT_SCRIPT");
  for (StringRef rule : split(script ? script : "", ' '))
    if (auto [key, action] = rule.split('=');
        key == "r" + utostr(alignTo(registers, 8)) ||
        key == "b" + utostr(threads))
      return action;
  return "100";
}

CUresult cuModuleLoadData(CUmodule *module, const void *image) {
  CUresult result = SIMULATED(cuModuleLoadData)(module, image);
  if (result == CUDA_SUCCESS)
    getState().cubins[*module] = cantFail(cubin::read(
        {static_cast<const uint8_t *>(image), *cubin::getImageSize(image)}));
  return result;
}

CUresult cuModuleGetFunction(CUfunction *function, CUmodule module,
                             const char *name) {
  CUresult result = SIMULATED(cuModuleGetFunction)(function, module, name);
  for (const cubin::Function &kernel : getState().cubins[module].functions)
    if (kernel.name == name)
      getState().kernels[*function] = {kernel.numRegisters};
  return result;
}

CUresult cuLaunchKernel(CUfunction function, unsigned gridX, unsigned gridY,
                        unsigned gridZ, unsigned blockX, unsigned blockY,
                        unsigned blockZ, unsigned sharedBytes, CUstream stream,
                        void **parameters, void **extra) {
  State &state = getState();
  Kernel &kernel = state.kernels[function];
  StringRef action = findRule(kernel.registers, blockX * blockY * blockZ);
  // As on a GPU, nothing works after a fault.
  state.isRuined |= action == "fault";
  if (state.isRuined)
    return CUDA_ERROR_LAUNCH_FAILED;
  if (action == "crash")
    raise(SIGKILL);
  if (action == "interrupt")
    kill(getppid(), SIGINT);
  while (action == "hang" || action == "interrupt")
    pause();
  if (state.isTiming) {
    auto times = to_vector(split(action, ','));
    to_float(times[kernel.numTimed++ % times.size()], state.microseconds);
  }
  if (state.isTiming || action == "idle")
    return CUDA_SUCCESS;
  return SIMULATED(cuLaunchKernel)(function, gridX, gridY, gridZ, blockX,
                                   blockY, blockZ, sharedBytes, stream,
                                   parameters, extra);
}

CUresult cuDeviceGetAttribute(int *value, CUdevice_attribute attribute,
                              CUdevice device) {
  *value = 64;
  return CUDA_SUCCESS;
}

CUresult cuMemcpyDtoDAsync_v2(CUdeviceptr target, CUdeviceptr source,
                              size_t size, CUstream stream) {
  std::vector<uint8_t> bytes(size);
  CUresult result = cuMemcpyDtoH_v2(bytes.data(), source, size);
  return result ? result : cuMemcpyHtoD_v2(target, bytes.data(), size);
}

CUresult cuMemsetD8Async(CUdeviceptr target, unsigned char byte, size_t size,
                         CUstream stream) {
  return cuMemcpyHtoD_v2(target, std::vector(size, byte).data(), size);
}

CUresult cuEventCreate(CUevent *event, unsigned flags) { return CUDA_SUCCESS; }

CUresult cuEventRecord(CUevent event, CUstream stream) {
  getState().isTiming ^= true;
  return CUDA_SUCCESS;
}

CUresult cuEventElapsedTime(float *milliseconds, CUevent begin, CUevent end) {
  *milliseconds = float(getState().microseconds / 1000);
  return CUDA_SUCCESS;
}

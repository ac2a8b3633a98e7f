// Links a cubin into a host program, and launches its saxpy kernel.
//
//   ptxopt-as -arch=sm_90 saxpy.ptx -o saxpy.cubin
//   nvcc host.cpp -lcuda -o host && ./host
//
// The cubin may as well come from ptxopt-translate, after its sass was edited.

#include <cstdio>
#include <cstdlib>
#include <cuda.h>

asm(".pushsection .rodata; .balign 8;"
    "saxpyCubin: .incbin \"saxpy.cubin\"; .popsection");
extern "C" const char saxpyCubin[];

static void check(CUresult result) {
  if (result == CUDA_SUCCESS)
    return;
  const char *name = "an unknown error";
  cuGetErrorName(result, &name);
  std::fprintf(stderr, "CUDA reports %s\n", name);
  std::exit(1);
}

int main() {
  CUdevice device;
  CUcontext context;
  CUmodule module;
  CUfunction saxpy;
  check(cuInit(0));
  check(cuDeviceGet(&device, 0));
  check(cuDevicePrimaryCtxRetain(&context, device));
  check(cuCtxSetCurrent(context));
  check(cuModuleLoadData(&module, saxpyCubin));
  check(cuModuleGetFunction(&saxpy, module, "saxpy"));

  float values[] = {1, 2, 3, 4}, a = 2;
  unsigned n = 4;
  CUdeviceptr buffer;
  check(cuMemAlloc(&buffer, sizeof(values)));
  check(cuMemcpyHtoD(buffer, values, sizeof(values)));
  void *arguments[] = {&n, &a, &buffer, &buffer};
  check(
      cuLaunchKernel(saxpy, 1, 1, 1, 32, 1, 1, 0, nullptr, arguments, nullptr));
  check(cuMemcpyDtoH(values, buffer, sizeof(values)));
  std::printf("%g %g %g %g\n", values[0], values[1], values[2], values[3]);
}

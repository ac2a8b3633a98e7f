// What only the real driver and runtime can show of a cubin.

#ifdef __CUDACC_RDC__
#include "common.cuh"
#else
#include "library.cu"
#endif

#include <cassert>
#include <cstdio>

__global__ void compute(int *out) {
  extern __shared__ int scratch[];
  int lane = threadIdx.x;
  scratch[lane] = weights[lane % 4];
  Shape *shape = makeShape(lane % 2);
  out[lane] = rotate<32>(rotateTwice(lane)) + 100 * fibonacci(lane % 8) +
              operations[lane / 16](scratch[lane]) + shape->area(lane);
  free(shape);
  atomicAdd(&total, lane);
  if (lane == 5)
    printf("device: %d %s %.1f\n", lane, "text", 2.5);
}

__global__ void fail(int zero) { assert(zero); }

static void report(const char *kernel) {
  cudaDeviceSynchronize();
  printf("%s: %s\n", kernel, cudaGetErrorName(cudaGetLastError()));
}

int main() {
  const int hostWeights[4] = {1000, 2000, 3000, 4000};
  const int fibonaccis[8] = {0, 1, 1, 2, 3, 5, 8, 13};
  int *out;
  cudaMallocManaged(&out, 32 * sizeof(int));
  cudaMemcpyToSymbol(weights, hostWeights, sizeof(hostWeights));
  compute<<<1, 32, 32 * sizeof(int)>>>(out);
  report("compute");

  int numWrong = 0;
  for (int lane = 0; lane < 32; ++lane)
    numWrong += out[lane] != (lane + 3) % 32 + 100 * fibonaccis[lane % 8] +
                                 (lane < 16 ? 2 : -1) * hostWeights[lane % 4] +
                                 lane * lane / (lane % 2 ? 1 : 2);
  printf("wrong: %d, total: %d\n", numWrong, total);

  fail<<<1, 1>>>(0);
  report("fail");
}

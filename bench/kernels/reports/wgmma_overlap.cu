// Guards against serialized wgmma: two accumulators take turns, one being rescaled while the other
// is in flight across the loop's back edge. The overlap must survive.
#include <cuda_fp16.h>
// An unswizzled K-major tile: 8x8 core matrices, 128 bytes apart along K and 256 along M or N.
__device__ unsigned long long describe(const void *tile) {
  return (__cvta_generic_to_shared(tile) & 0x3ffff) >> 4 | 8ull << 16 | 16ull << 32;
}
__device__ void start(float (&d)[32], unsigned long long a, unsigned long long b) {
  asm volatile("wgmma.fence.sync.aligned;\n"
      "wgmma.mma_async.sync.aligned.m64n64k16.f32.f16.f16 {"
      "%0, %1, %2, %3, %4, %5, %6, %7, %8, %9, %10, %11, %12, %13, %14, %15, %16, %17,"
      "%18, %19, %20, %21, %22, %23, %24, %25, %26, %27, %28, %29, %30, %31"
      "}, %32, %33, 1, 1, 1, 0, 0;\nwgmma.commit_group.sync.aligned;"
      : "+f"(d[0]), "+f"(d[1]), "+f"(d[2]), "+f"(d[3]), "+f"(d[4]), "+f"(d[5]), "+f"(d[6]),
        "+f"(d[7]), "+f"(d[8]), "+f"(d[9]), "+f"(d[10]), "+f"(d[11]), "+f"(d[12]), "+f"(d[13]),
        "+f"(d[14]), "+f"(d[15]), "+f"(d[16]), "+f"(d[17]), "+f"(d[18]), "+f"(d[19]),
        "+f"(d[20]), "+f"(d[21]), "+f"(d[22]), "+f"(d[23]), "+f"(d[24]), "+f"(d[25]),
        "+f"(d[26]), "+f"(d[27]), "+f"(d[28]), "+f"(d[29]), "+f"(d[30]), "+f"(d[31])
      : "l"(a), "l"(b) : "memory");
}
template <int PENDING> __device__ void finish(float (&d)[32]) {
  asm volatile("wgmma.wait_group.sync.aligned %0;" ::"n"(PENDING) : "memory");
#pragma unroll
  for (int i = 0; i < 32; ++i) asm volatile("" : "+f"(d[i])::"memory");
}
extern "C" __global__ void __launch_bounds__(128) wgmma_overlap(int rounds, const __half *in, float *out) {
  __shared__ __align__(128) __half tiles[3][1024];
  for (int i = threadIdx.x; i < 3072; i += 128) tiles[i / 1024][i % 1024] = in[i];
  asm volatile("fence.proxy.async;" ::: "memory");
  __syncthreads();
  unsigned long long a = describe(tiles[0]), b = describe(tiles[1]), c = describe(tiles[2]);
  float first[32] = {}, second[32] = {};
  start(first, a, b);
#pragma unroll 1
  for (int round = 0; round < rounds; ++round) {
    start(second, a, c);
    finish<1>(first);
#pragma unroll
    for (int i = 0; i < 32; ++i) first[i] *= 0.5f;
    start(first, a, b);
    finish<1>(second);
#pragma unroll
    for (int i = 0; i < 32; ++i) second[i] *= -0.25f;
  }
  finish<0>(first);
#pragma unroll
  for (int i = 0; i < 32; ++i) out[(blockIdx.x * 32 + i) * 128 + threadIdx.x] = first[i] + second[i];
}

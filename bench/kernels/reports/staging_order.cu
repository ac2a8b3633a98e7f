// Guards against lost memory parallelism: each load through a generic address is followed by its
// store to shared memory, and only one load is in flight at a time. The addresses arrive as
// integers, as some managed-language front ends pass them.
extern "C" __global__ void staging_order(unsigned long long from, unsigned long long to) {
  __shared__ float tile[2048];
  unsigned long long first = blockIdx.x * 2048ull + threadIdx.x;
#pragma unroll
  for (int j = 0; j < 8; ++j) tile[threadIdx.x + 256 * j] = *(float *)(from + 4 * (first + 256 * j));
  __syncthreads();
#pragma unroll
  for (int j = 0; j < 8; ++j) {
    int i = threadIdx.x + 256 * j;
    *(float *)(to + 4 * (first + 256 * j)) = fmaf(tile[2047 - i], 0.25f, tile[i ^ 32]);
  }
}

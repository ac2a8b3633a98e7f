// Guards against code that depends on a kernel's name: these two kernels differ only in that one
// has "cutlass" in its name, and must get the same instructions and registers.
__device__ __forceinline__ void body(int rounds, const float4 *in, float *out) {
  __shared__ float4 tile[512];
  int t = threadIdx.x;
  for (int i = t; i < 512; i += 128) tile[i] = in[i];
  __syncthreads();
  float sum[16] = {}, total = 0;
#pragma unroll 1
  for (int round = 0; round < rounds; ++round) {
    const float4 *rows = tile + (round + blockIdx.x) % 4 * 128;
#pragma unroll
    for (int j = 0; j < 8; ++j) {
      float4 p = rows[j * 16 + t % 16], q = rows[j * 16 + t / 16];
      float u[4] = {p.x, p.y, p.z, p.w}, v[4] = {q.x, q.y, q.z, q.w};
#pragma unroll
      for (int i = 0; i < 16; ++i) sum[i] = fmaf(u[i / 4], v[i % 4], sum[i]);
    }
  }
#pragma unroll
  for (int i = 0; i < 16; ++i) total = fmaf(total, 0.5f, sum[i]);
  out[blockIdx.x * 128 + t] = total;
}
extern "C" __global__ void ordinary_tile(int rounds, const float4 *in, float *out) { body(rounds, in, out); }
extern "C" __global__ void cutlass_tile(int rounds, const float4 *in, float *out) { body(rounds, in, out); }

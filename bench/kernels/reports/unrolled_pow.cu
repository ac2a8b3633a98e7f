// Guards against slow compiles: a register tile whose every update is an inlined powf makes
// hundreds of small branches with many values live across them. Compile time must grow in step
// with DEPTH.
#ifndef DEPTH
#define DEPTH 4
#endif
extern "C" __global__ void __launch_bounds__(256, 2)
unrolled_pow(int steps, float power, const float *a, const float *b, float *out) {
  int t = blockIdx.x * blockDim.x + threadIdx.x;
  float sum[16] = {};
#pragma unroll 1
  for (int s = 0; s < steps; ++s) {
#pragma unroll
    for (int k = 0; k < DEPTH; ++k) {
      float4 p = ((const float4 *)a)[(s * DEPTH + k) * 16 + t % 16];
      float4 q = ((const float4 *)b)[(s * DEPTH + k) * 16 + t / 16 % 16];
      float u[4] = {p.x, p.y, p.z, p.w}, v[4] = {q.x, q.y, q.z, q.w};
#pragma unroll
      for (int i = 0; i < 16; ++i) sum[i] += powf(fabsf(u[i / 4] - v[i % 4]), power);
    }
  }
#pragma unroll
  for (int i = 0; i < 16; ++i) out[t * 16 + i] = sum[i];
}

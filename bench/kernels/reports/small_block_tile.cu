// Guards against needless spills: a kernel without launch bounds that runs in blocks of 32 threads
// and needs more registers than a block of 1024 could have.
extern "C" __global__ void small_block_tile(int n, int depth, const float *__restrict__ at,
                                            const float *__restrict__ b, float *c) {
  int m = gridDim.y * 16, row = blockIdx.y * 16 + threadIdx.y * 8;
  int col = blockIdx.x * 128 + threadIdx.x * 4;
  float sum[8][8] = {};
  for (int k = 0; k < depth; ++k) {
    float4 a0 = *(const float4 *)(at + k * m + row), a1 = *(const float4 *)(at + k * m + row + 4);
    float4 b0 = *(const float4 *)(b + k * n + col), b1 = *(const float4 *)(b + k * n + col + 64);
    float u[8] = {a0.x, a0.y, a0.z, a0.w, a1.x, a1.y, a1.z, a1.w};
    float v[8] = {b0.x, b0.y, b0.z, b0.w, b1.x, b1.y, b1.z, b1.w};
#pragma unroll
    for (int i = 0; i < 64; ++i) sum[i / 8][i % 8] = fmaf(u[i / 8], v[i % 8], sum[i / 8][i % 8]);
  }
#pragma unroll
  for (int i = 0; i < 16; ++i) {
    float *s = &sum[i / 2][i % 2 * 4];
    *(float4 *)(c + (row + i / 2) * n + col + i % 2 * 64) = make_float4(s[0], s[1], s[2], s[3]);
  }
}

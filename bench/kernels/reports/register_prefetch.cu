// Guards against a lost prefetch: the source loads the next tile into registers before it works on
// the current one, and the scheduler moves those loads away from where they were placed.
extern "C" __global__ void __launch_bounds__(128)
register_prefetch(int tiles, const float4 *__restrict__ in, float *out) {
  __shared__ float4 tile[2][256];
  int t = threadIdx.x, last = tiles - 1;
  in += (size_t)blockIdx.x * tiles * 256;
  tile[0][t] = in[t];
  tile[0][t + 128] = in[t + 128];
  float sum[16] = {};
  __syncthreads();
#pragma unroll 1
  for (int k = 0; k < tiles; ++k) {
    const float4 *next = in + min(k + 1, last) * 256;
    float4 low = next[t], high = next[t + 128];
#pragma unroll
    for (int j = 0; j < 16; ++j) {
      float4 p = tile[k & 1][j * 16 + t % 16], q = tile[k & 1][j * 16 + t / 16];
      float u[4] = {p.x, p.y, p.z, p.w}, v[4] = {q.x, q.y, q.z, q.w};
#pragma unroll
      for (int i = 0; i < 16; ++i) sum[i] = fmaf(u[i / 4], v[i % 4], sum[i]);
    }
    tile[~k & 1][t] = low;
    tile[~k & 1][t + 128] = high;
    __syncthreads();
  }
  float total = 0;
#pragma unroll
  for (int i = 0; i < 16; ++i) total = fmaf(total, 0.5f, sum[i]);
  out[blockIdx.x * 128 + t] = total;
}

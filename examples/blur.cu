// A 7x7 filter over an image. Each thread computes a tile of 8x4 pixels.
// blur.ptx is from `nvcc -arch=sm_90 -lineinfo -ptx blur.cu`.

constexpr int taps = 7, columns = 8, rows = 4, span = columns + taps - 1;

extern "C" __global__ void __launch_bounds__(256, 6)
    blur(const float *__restrict__ image, const float *__restrict__ weights,
         float *__restrict__ out, int width) {
  int x = (blockIdx.x * blockDim.x + threadIdx.x) * columns;
  int y = blockIdx.y * rows;
  if (x + span > width)
    return;

  float sums[rows][columns] = {};
#pragma unroll 1
  for (int tap = 0; tap < taps; ++tap) {
    float w[taps], pixels[span];
    for (int i = 0; i < taps; ++i)
      w[i] = weights[tap * taps + i];
#pragma unroll
    for (int r = 0; r < rows; ++r) {
      const float *line = image + (y + r + tap) * width + x;
      for (int i = 0; i < span; ++i)
        pixels[i] = line[i];
      for (int i = 0; i < taps; ++i)
        for (int c = 0; c < columns; ++c)
          sums[r][c] += w[i] * pixels[i + c];
    }
  }

  for (int r = 0; r < rows; ++r)
    for (int c = 0; c < columns; ++c)
      out[(y + r) * width + x + c] = sums[r][c];
}

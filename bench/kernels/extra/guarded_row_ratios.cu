// Divides each row by its total. The slow path of each division lies between the loads of the unrolled loop.
extern "C" __global__ void guarded_row_ratios(int columns, const unsigned short *__restrict__ counts,
                                              const float *__restrict__ totals, float *__restrict__ ratios) {
  size_t row = size_t(blockIdx.x) * columns;
  float total = totals[blockIdx.x];
  for (int column = threadIdx.x; column < columns; column += blockDim.x)
    ratios[row + column] = counts[row + column] / total;
}

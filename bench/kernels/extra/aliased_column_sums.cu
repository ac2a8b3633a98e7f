// Weighted sums of a matrix's columns. No pointer is restricted, so the sum is stored after every row.
extern "C" __global__ void aliased_column_sums(int rows, int columns, const float *matrix, const float *weights,
                                               float *sums) {
  int column = blockIdx.x * blockDim.x + threadIdx.x;
  sums[column] = 0;
  for (int row = 0; row < rows; ++row)
    sums[column] += weights[row] * matrix[row * columns + column];
}

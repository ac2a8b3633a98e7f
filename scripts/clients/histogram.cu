// A histogram and a sum, with shared memory, atomics, shuffles and a call.

#include "expect.h"

constexpr unsigned numBins = 61, numBlocks = 8, blockSize = 256;

__host__ __device__ __attribute__((noinline)) unsigned
countSteps(unsigned long long n) {
  unsigned steps = 0;
  for (; n > 1; ++steps)
    n = n % 2 ? 3 * n + 1 : n / 2;
  return steps;
}

/// The last of `totals` is the sum of all steps.
__global__ void histogram(unsigned count, unsigned *totals) {
  __shared__ unsigned bins[numBins];
  if (threadIdx.x < numBins)
    bins[threadIdx.x] = 0;
  __syncthreads();
  unsigned sum = 0;
  for (unsigned n = blockIdx.x * blockDim.x + threadIdx.x; n < count;
       n += gridDim.x * blockDim.x) {
    unsigned steps = countSteps(n);
    atomicAdd(&bins[steps % numBins], 1);
    sum += steps;
  }
  for (int distance = 16; distance; distance /= 2)
    sum += __shfl_down_sync(~0u, sum, distance);
  if (threadIdx.x % 32 == 0)
    atomicAdd(&totals[numBins], sum);
  __syncthreads();
  if (threadIdx.x < numBins)
    atomicAdd(&totals[threadIdx.x], bins[threadIdx.x]);
}

int main() {
  constexpr unsigned count = 20011;
  std::vector<unsigned> right(numBins + 1);
  unsigned *totals = upload(right);
  histogram<<<numBlocks, blockSize>>>(count, totals);
  for (unsigned n = 0; n < count; ++n) {
    ++right[countSteps(n) % numBins];
    right[numBins] += countSteps(n);
  }
  expect(download(totals, right.size()) == right, "the histogram");
  std::printf("the histogram of %u numbers is right\n", count);
}

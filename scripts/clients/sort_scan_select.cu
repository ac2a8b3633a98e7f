// Sorts, scans and selects with Thrust and with CUB, against the host's library.

#include "expect.h"

#include <algorithm>
#include <cub/cub.cuh>
#include <numeric>
#include <random>
#include <thrust/copy.h>
#include <thrust/execution_policy.h>
#include <thrust/scan.h>
#include <thrust/sort.h>

#ifdef __CUDACC_RDC__
__host__ __device__ bool isWanted(unsigned key);
#else
#include "is_wanted.cu"
#endif

using Keys = std::vector<unsigned>;

struct IsWanted {
  __host__ __device__ bool operator()(unsigned key) const {
    return isWanted(key);
  }
};

/// With an order that it does not know, Thrust merges instead of counting.
struct ByLowByte {
  __host__ __device__ bool operator()(unsigned a, unsigned b) const {
    return a % 256 < b % 256;
  }
};

/// CUB is called once for the size of its scratch memory, and once with it.
template <typename Algorithm>
static void runCub(Algorithm algorithm) {
  size_t bytes = 0;
  check(algorithm(nullptr, bytes));
  check(algorithm(upload(std::vector<char>(bytes)), bytes));
}

static void checkSize(int count) {
  Keys keys(count), sums(count), selected;
  std::generate(keys.begin(), keys.end(), std::mt19937(count));
  Keys sorted = keys, merged = keys;
  std::sort(sorted.begin(), sorted.end());
  std::stable_sort(merged.begin(), merged.end(), ByLowByte());
  std::partial_sum(keys.begin(), keys.end(), sums.begin());
  std::copy_if(keys.begin(), keys.end(), std::back_inserter(selected), isWanted);

  const unsigned *in = upload(keys);
  unsigned *out = upload(keys);
  auto expectOutput = [&](const Keys &right, size_t size, const char *what) {
    expect(download(out, size) == right, what);
    out = upload(keys);
  };
  thrust::sort(thrust::device, out, out + count);
  expectOutput(sorted, count, "thrust::sort");
  thrust::stable_sort(thrust::device, out, out + count, ByLowByte());
  expectOutput(merged, count, "thrust::stable_sort");
  thrust::inclusive_scan(thrust::device, in, in + count, out);
  expectOutput(sums, count, "thrust::inclusive_scan");
  unsigned *end = thrust::copy_if(thrust::device, in, in + count, out, IsWanted());
  expectOutput(selected, end - out, "thrust::copy_if");

  runCub([&](void *scratch, size_t &bytes) {
    return cub::DeviceRadixSort::SortKeys(scratch, bytes, in, out, count);
  });
  expectOutput(sorted, count, "cub::DeviceRadixSort");
  runCub([&](void *scratch, size_t &bytes) {
    return cub::DeviceScan::InclusiveSum(scratch, bytes, in, out, count);
  });
  expectOutput(sums, count, "cub::DeviceScan");
  int *numSelected = upload(std::vector<int>(1));
  runCub([&](void *scratch, size_t &bytes) {
    return cub::DeviceSelect::If(scratch, bytes, in, out, numSelected, count,
                                 IsWanted());
  });
  expectOutput(selected, download(numSelected, 1)[0], "cub::DeviceSelect");
}

int main(int argc, char **argv) {
  // Inputs that fit one block take other kernels.
  int count = argc > 1 ? std::atoi(argv[1]) : 3000017;
  checkSize(1001);
  checkSize(count);
  std::printf("sorts, scans and selections of %d keys are right\n", count);
}

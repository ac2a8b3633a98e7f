// What the client programs check their results with.

#ifndef PTXOPT_SCRIPTS_CLIENTS_EXPECT_H
#define PTXOPT_SCRIPTS_CLIENTS_EXPECT_H

#include <cstdio>
#include <cstdlib>
#include <cuda_runtime.h>
#include <vector>

inline void expect(bool holds, const char *what) {
  if (holds)
    return;
  std::fprintf(stderr, "wrong: %s\n", what);
  std::exit(1);
}

inline void check(cudaError_t status) {
  expect(status == cudaSuccess, cudaGetErrorString(status));
}

template <typename T>
T *upload(const std::vector<T> &values) {
  T *copy;
  size_t bytes = values.size() * sizeof(T);
  check(cudaMalloc(&copy, bytes));
  check(cudaMemcpy(copy, values.data(), bytes, cudaMemcpyHostToDevice));
  return copy;
}

template <typename T>
std::vector<T> download(const T *values, size_t count) {
  std::vector<T> copy(count);
  check(cudaGetLastError());
  check(cudaMemcpy(copy.data(), values, count * sizeof(T),
                   cudaMemcpyDeviceToHost));
  return copy;
}

#endif // PTXOPT_SCRIPTS_CLIENTS_EXPECT_H

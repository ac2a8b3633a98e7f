// Has no kernel of its own.
#include <cstdio>
#include <cublas_v2.h>

int main() {
  float host[] = {3, 4}, norm = 0, *vector = nullptr;
  cublasHandle_t library;
  cublasCreate(&library);
  cudaMalloc(&vector, sizeof(host));
  cudaMemcpy(vector, host, sizeof(host), cudaMemcpyHostToDevice);
  cublasSnrm2(library, 2, vector, 1, &norm);
  std::printf("the norm is %g\n", norm);
  return norm != 5;
}

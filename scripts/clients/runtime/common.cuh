#pragma once

// Both files instantiate this, so its code and its shared array are weak.
template <int Size> __device__ __noinline__ int rotate(int value) {
  __shared__ int ring[Size];
  ring[threadIdx.x] = value;
  __syncthreads();
  value = ring[(threadIdx.x + 1) % Size];
  __syncthreads();
  return value;
}

struct Shape {
  __device__ virtual int area(int side) const = 0;
};

#ifdef __CUDACC_RDC__
extern __constant__ int weights[4];
extern __managed__ int total;
extern __device__ int (*operations[2])(int);
#endif

__device__ int fibonacci(int n);
__device__ int rotateTwice(int value);
__device__ Shape *makeShape(bool isSquare);

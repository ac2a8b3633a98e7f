#include "common.cuh"

__constant__ int weights[4];
__managed__ int total = 7;

static __device__ int twice(int x) { return 2 * x; }
static __device__ int negate(int x) { return -x; }
__device__ int (*operations[2])(int) = {twice, negate};

__device__ __noinline__ int fibonacci(int n) {
  return n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2);
}

__device__ int rotateTwice(int value) { return rotate<32>(rotate<32>(value)); }

struct Square : Shape {
  __device__ int area(int side) const override { return side * side; }
};
struct Triangle : Shape {
  __device__ int area(int side) const override { return side * side / 2; }
};
__device__ Shape *makeShape(bool isSquare) {
  return isSquare ? static_cast<Shape *>(new Square) : new Triangle;
}

// Fibonacci sequences modulo 2^256, with the carries written as 64-bit sums.
constexpr int LIMBS = 8;

__device__ __forceinline__ void add(unsigned (&a)[LIMBS], const unsigned (&b)[LIMBS]) {
  unsigned long long carry = 0;
#pragma unroll
  for (int i = 0; i < LIMBS; i++)
    carry += (unsigned long long)a[i] + b[i], a[i] = carry, carry >>= 32;
}

extern "C" __global__ void carry_fibonacci(int steps, const unsigned *__restrict__ seeds,
                                           unsigned *__restrict__ out) {
  int t = blockIdx.x * blockDim.x + threadIdx.x, n = gridDim.x * blockDim.x;
  unsigned a[LIMBS], b[LIMBS];
  for (int i = 0; i < LIMBS; i++)
    a[i] = seeds[i * n + t], b[i] = ~a[i] * 3;
  for (int step = 0; step < steps; step++)
    add(a, b), add(b, a);
  for (int i = 0; i < LIMBS; i++)
    out[i * n + t] = b[i];
}

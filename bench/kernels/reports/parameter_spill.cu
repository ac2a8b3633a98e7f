// Guards against needless spills: loop-invariant kernel parameters are kept in registers and then
// spilled under a 32-register cap, although they could be read again from the constant bank.
#define TEN(F, d) F(d##0) F(d##1) F(d##2) F(d##3) F(d##4) F(d##5) F(d##6) F(d##7) F(d##8) F(d##9)
#define ALL(F) TEN(F, 1) TEN(F, 2) TEN(F, 3) TEN(F, 4)
#define PARAMETER(i) float knot##i,
#define TERM(i) sum = fmaf(sum, 0.75f, fabsf(x - (knot##i + shift)));

extern "C" __global__ void __launch_bounds__(1024, 2)
parameter_spill(int rows, ALL(PARAMETER) const float *in, float *out) {
  int width = gridDim.x * blockDim.x, column = blockIdx.x * blockDim.x + threadIdx.x;
  float shift = (column & 63) * 0.015625f;
#pragma unroll 1
  for (int row = 0; row < rows; ++row) {
    float x = in[row * width + column], sum = 0;
    ALL(TERM)
    out[row * width + column] = sum;
  }
}

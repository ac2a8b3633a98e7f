// The plugin reaches whatever runs the shadow toolkit's ptxas.
// REQUIRES: nvcc
// RUN: rm -rf %t && ptxopt-shadow %t
// DEFINE: %{with} = env PTXOPT_OPTIONS="--load-pass-plugin=%passes --sass-passes=sass.func(stream-stores)"

// RUN: %{with} %t/bin/nvcc -arch=sm_90 -cubin %s -o %t.cubin
// RUN: ptxopt-translate --import-cubin %t.cubin | FileCheck %s

// As Triton starts it.
// RUN: %{with} %t/bin/with-ptxopt sh -c '$TRITON_PTXAS_PATH --gpu-name=sm_90a %S/assembler.ptx -o %t.o'
// RUN: ptxopt-translate --import-cubin %t.o | FileCheck %s

// CHECK: sass.stg<ef>
__global__ void clear(int *out) { *out = 0; }

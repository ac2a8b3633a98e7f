// RUN: not env CUDA_ROOT= ptxopt-opt %s --gpu-lower-to-ptxopt-pipeline 2>&1 | FileCheck %s --check-prefix=MISSING
// RUN: %if libdevice %{ env CUDA_ROOT=%toolkit ptxopt-opt %s --gpu-lower-to-ptxopt-pipeline \
// RUN:   | %extract-cubin | ptxopt-translate --import-cubin | FileCheck %s %}

// MISSING: libdevice.mlir:{{.*}} error: "__nv_expf" needs libdevice
// CHECK: sass.mufu<ex2>
gpu.module @kernels {
  gpu.func @exp(%x: f32, %out: memref<f32>) kernel {
    %y = math.exp %x : f32
    memref.store %y, %out[] : memref<f32>
    gpu.return
  }
}

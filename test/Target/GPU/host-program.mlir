// RUN: ptxopt-opt %s --gpu-lower-to-ptxopt-pipeline > %t.mlir
// RUN: not %run %t.mlir 2>&1 | FileCheck %s
// RUN: %if plugin %{ mlir-opt %s --load-dialect-plugin=%libdir/PtxOptPlugin.so \
// RUN:   --pass-pipeline="builtin.module(gpu-lower-to-ptxopt-pipeline)" | cmp - %t.mlir %}

!shared = memref<2x2xf32, #gpu.address_space<workgroup>>
module attributes {gpu.container_module} {
  memref.global @matrix : memref<2x2xf32> = dense<[[1., 2.], [3., 4.]]>

  func.func @main() {
    %c0 = arith.constant 0 : index
    %c1 = arith.constant 1 : index
    %pad = arith.constant 0.0 : f32
    %m = memref.get_global @matrix : memref<2x2xf32>
    %any = memref.cast %m : memref<2x2xf32> to memref<*xf32>
    gpu.host_register %any : memref<*xf32>

    // The matrix times its transpose, by way of shared memory.
    gpu.launch blocks(%bx, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1)
               threads(%tx, %ty, %tz) in (%sx = %c1, %sy = %c1, %sz = %c1)
               workgroup(%tile : !shared) {
      %a = vector.transfer_read %m[%c0, %c0], %pad : memref<2x2xf32>, vector<2x2xf32>
      %t = vector.transpose %a, [1, 0] : vector<2x2xf32> to vector<2x2xf32>
      vector.transfer_write %t, %tile[%c0, %c0] : vector<2x2xf32>, !shared
      gpu.barrier
      %b = vector.transfer_read %tile[%c0, %c0], %pad : !shared, vector<2x2xf32>
      %zero = arith.constant dense<0.0> : vector<2x2xf32>
      %c = vector.contract {
          indexing_maps = [affine_map<(i, j, k) -> (i, k)>, affine_map<(i, j, k) -> (k, j)>,
                           affine_map<(i, j, k) -> (i, j)>],
          iterator_types = ["parallel", "parallel", "reduction"]}
          %a, %b, %zero : vector<2x2xf32>, vector<2x2xf32> into vector<2x2xf32>
      vector.transfer_write %c, %m[%c0, %c0] : vector<2x2xf32>, memref<2x2xf32>
      gpu.terminator
    }
    // CHECK-DAG: ( ( 5, 11 ), ( 11, 25 ) )
    %result = vector.transfer_read %m[%c0, %c0], %pad : memref<2x2xf32>, vector<2x2xf32>
    vector.print %result : vector<2x2xf32>

    // CHECK-DAG: ptxopt-mgpu: error: cuStreamSynchronize failed with CUDA_ERROR_LAUNCH_FAILED
    gpu.host_unregister %any : memref<*xf32>
    gpu.launch blocks(%bx, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1)
               threads(%tx, %ty, %tz) in (%sx = %c1, %sy = %c1, %sz = %c1) {
      memref.store %pad, %m[%c0, %c0] : memref<2x2xf32>
      gpu.terminator
    }
    return
  }
}

// RUN: ptxopt-opt %s --gpu-lower-to-ptxopt-pipeline -o %t.mlir
// RUN: %run %t.mlir | FileCheck %s

// The launch alone states the size of a cluster.
// CHECK: ( 0, 1, 0, 1 )
module attributes {gpu.container_module} {
  memref.global @ranks : memref<4xi32> = dense<9>

  gpu.module @kernels {
    gpu.func @rank(%out: memref<4xi32>) kernel {
      %block = gpu.block_id x
      %rank = nvvm.read.ptx.sreg.cluster.ctarank : i32
      memref.store %rank, %out[%block] : memref<4xi32>
      gpu.return
    }
  }

  func.func @main() {
    %c0 = arith.constant 0 : index
    %c1 = arith.constant 1 : index
    %c2 = arith.constant 2 : index
    %c4 = arith.constant 4 : index
    %ranks = memref.get_global @ranks : memref<4xi32>
    %any = memref.cast %ranks : memref<4xi32> to memref<*xi32>
    gpu.host_register %any : memref<*xi32>
    gpu.launch_func @kernels::@rank clusters in (%c2, %c1, %c1) blocks in (%c4, %c1, %c1)
        threads in (%c1, %c1, %c1) args(%ranks : memref<4xi32>)
    %values = vector.load %ranks[%c0] : memref<4xi32>, vector<4xi32>
    vector.print %values : vector<4xi32>
    return
  }
}

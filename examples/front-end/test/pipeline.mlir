// RUN: example-opt %s --pass-pipeline="builtin.module(gpu.module(define-builtins), \
// RUN:   gpu-lower-to-ptxopt-pipeline{sass-passes=sass.func(stream-stores) allocated-passes=print-ir})" \
// RUN:   2>&1 | FileCheck %s

// CHECK: sass.func @count
// CHECK: brev
// CHECK: sass.stg<ef>
// CHECK: gpu.binary @kernels {{.*}} bin = "\7FELF
gpu.module @kernels {
  func.func private @trailing_zeros(i32) -> i32

  gpu.func @count(%x: i32, %out: memref<i32>) kernel {
    %y = func.call @trailing_zeros(%x) : (i32) -> i32
    memref.store %y, %out[] : memref<i32>
    gpu.return
  }
}

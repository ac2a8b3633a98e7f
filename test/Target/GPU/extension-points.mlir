// DEFINE: %{passes} = ptx-passes=print-ir{label=A} sass-passes={cse,print-ir{label=B}} allocated-passes=print-ir{label=C}
// RUN: ptxopt-opt %s --gpu-lower-to-ptxopt-pipeline="%{passes}" -o /dev/null 2>&1 | FileCheck %s
// RUN: ptxopt-translate --import-ptx %root/examples/saxpy.ptx \
// RUN:   | ptxopt-opt --ptxopt-pipeline="%{passes}" -o /dev/null 2>&1 | FileCheck %s

// RUN: ptxopt-opt %s --gpu-lower-to-ptxopt-pipeline="ptx-passes=ptx.func(ptx-set-cache-operators{store=cs})" \
// RUN:   | %extract-cubin | ptxopt-translate --import-cubin | FileCheck %s --check-prefix=CHANGED

// CHECK: IR Dump A
// CHECK: ptx.st.global
// CHECK: IR Dump B
// CHECK: sass.stg
// CHECK-NOT: :R
// CHECK: IR Dump C
// CHECK: sass.stg{{.*}}:R{{[0-9]+$}}
// CHANGED: sass.stg<ef>
gpu.module @kernels {
  gpu.func @store(%x: f32, %out: memref<f32>) kernel {
    memref.store %x, %out[] : memref<f32>
    gpu.return
  }
}

// What the front end knows reaches the back end.
// DEFINE: %{compile} = ptxopt-opt %s --gpu-lower-to-ptxopt-pipeline
// DEFINE: %{bare} = kernel-bare-ptr-calling-convention=1
// RUN: %{compile}="%{bare} ptx-passes=print-ir" -o /dev/null 2>&1 | FileCheck %s
// RUN: %{compile}="%{bare}" --remarks-filter-missed=prefetch -o /dev/null 2>&1 | FileCheck %s --check-prefix=REMARK
// RUN: %{compile}="%{bare}" | %extract-cubin | llvm-readelf -S - | FileCheck %s --check-prefix=PLAIN
// RUN: %{compile}="%{bare} ptxas-cmd-options=-lineinfo" | %extract-cubin \
// RUN:   | llvm-dwarfdump --debug-line - | FileCheck %s --check-prefix=LINES

// PLAIN-NOT: .debug_line
// PLAIN: .text.sizes
// PLAIN-NOT: .debug_line
gpu.module @kernels {
  // CHECK: ptx.func @sizes()
  // CHECK-SAME: maxntid = array<i32: 64, 2, 1>
  // CHECK-SAME: ptxopt.grid_blocks = 30 : i32, ptxopt.register_cap = 40 : i32
  gpu.func @sizes() kernel attributes {known_block_size = array<i32: 64, 2, 1>,
      known_grid_size = array<i32: 5, 6, 1>, ptxopt.register_cap = 40 : i32} {
    gpu.return
  }

  // CHECK: ptx.func @bounds()
  // CHECK-SAME: maxnreg = 48 : i32, minnctapersm = 2 : i32
  // CHECK-SAME: reqntid = array<i32: 128, 1, 1>
  gpu.func @bounds() kernel attributes {nvvm.reqntid = array<i32: 128, 1, 1>,
      nvvm.minctasm = 2 : i32, nvvm.maxnreg = 48 : i32} {
    gpu.return
  }

  // CHECK-LABEL: ptx.func @read_only()
  // CHECK: ptx.ld.global.nc
  // LINES: name: "gr\303\266\303\237e.py"
  // LINES: {{0x[0-9a-f]+ +70000 +9 }}
  gpu.func @read_only(%in: memref<f32> {llvm.noalias, llvm.readonly}, %out: memref<f32>) kernel {
    %x = memref.load %in[] : memref<f32> loc("x"("größe.py":70000:9))
    memref.store %x, %out[] : memref<f32>
    gpu.return
  }

  // CHECK-LABEL: ptx.func @may_alias()
  // CHECK: ptx.ld.global.b32
  gpu.func @may_alias(%in: memref<f32>, %out: memref<f32>) kernel {
    %x = memref.load %in[] : memref<f32>
    memref.store %x, %out[] : memref<f32>
    gpu.return
  }

  gpu.func @loop(%n: index, %out: memref<1024xindex>) kernel {
    %c0 = arith.constant 0 : index
    %c1 = arith.constant 1 : index
    scf.for %i = %c0 to %n step %c1 {
      // REMARK: knowledge.mlir:[[#@LINE+1]]:12: remark: [Missed] prefetch
      %x = memref.load %out[%i] : memref<1024xindex>
      %y = arith.addi %x, %i : index
      memref.store %y, %out[%i] : memref<1024xindex>
    }
    gpu.return
  }
}

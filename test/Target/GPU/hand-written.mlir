// RUN: ptxopt-opt %s --gpu-lower-to-ptxopt-pipeline=kernel-bare-ptr-calling-convention=1 | %run | FileCheck %s
// RUN: not ptxopt-opt %s --gpu-lower-to-ptxopt-pipeline=cubin-format=isa 2>&1 | FileCheck %s --check-prefix=PTX

// PTX: error: ptx ops can only be compiled to a cubin
module attributes {gpu.container_module} {
  gpu.module @kernels {
    func.func private @reverse(i32) -> i32
    llvm.func @fill(!llvm.ptr) attributes {gpu.kernel}
    func.func @twice(%x: i32) -> i32 {
      %y = arith.addi %x, %x : i32
      return %y : i32
    }

    gpu.func @reverse_all(%data: memref<4xi32>) kernel {
      %t = gpu.thread_id x
      %x = memref.load %data[%t] : memref<4xi32>
      %y = func.call @reverse(%x) : (i32) -> i32
      memref.store %y, %data[%t] : memref<4xi32>
      gpu.return
    }

    builtin.module {
      ptx.func @twice(i32) -> i32
      ptx.func @reverse(%x: i32) -> i32 {
        %y = ptx.brev.b32 %x
        %c28 = ptx.const 28 : i32
        %z = ptx.shr.u32 %y, %c28
        ptx.ret %z:i32
      }
      ptx.func @fill() attributes {kernel, linkage = "visible", parameters = array<i32: 0, 8>} {
        %t = ptx.sreg tid.x
        %parameter = ptx.param 0
        %data = ptx.ld.param.u64 [%parameter]
        %c4 = ptx.const 4 : i32
        %mine = ptx.mad.wide.u32 %t, %c4, %data
        %x = ptx.call @twice(%t:i32) -> i32
        ptx.st.global.u32 [%mine], %x
        ptx.exit
      }
    }
  }

  func.func @print(%data: memref<4xi32>) {
    %c0 = arith.constant 0 : index
    %values = vector.load %data[%c0] : memref<4xi32>, vector<4xi32>
    vector.print %values : vector<4xi32>
    return
  }

  func.func @main() {
    %c1 = arith.constant 1 : index
    %c4 = arith.constant 4 : index
    %data = gpu.alloc host_shared () : memref<4xi32>
    // CHECK: ( 0, 2, 4, 6 )
    gpu.launch_func @kernels::@fill blocks in (%c1, %c1, %c1) threads in (%c4, %c1, %c1) args(%data : memref<4xi32>)
    call @print(%data) : (memref<4xi32>) -> ()
    // CHECK-NEXT: ( 0, 4, 2, 6 )
    gpu.launch_func @kernels::@reverse_all blocks in (%c1, %c1, %c1) threads in (%c4, %c1, %c1) args(%data : memref<4xi32>)
    call @print(%data) : (memref<4xi32>) -> ()
    return
  }
}

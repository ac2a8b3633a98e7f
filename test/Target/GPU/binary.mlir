// RUN: ptxopt-opt %s --gpu-module-to-binary | FileCheck %s
// RUN: ptxopt-opt %s --gpu-module-to-binary="format=bin section=kernels" | FileCheck %s --check-prefix=SECTION
// RUN: ptxopt-opt %s --gpu-module-to-binary=format=isa | FileCheck %s --check-prefix=PTX
// RUN: ptxopt-opt %s --gpu-module-to-binary=opts=-v 2>&1 | FileCheck %s --check-prefix=LOG

// CHECK: gpu.binary @kernels [#gpu.object<#nvvm.target<O = 3, chip = "sm_90", features = "+ptx90">,
// CHECK-SAME: properties = {compiler = "PtxOpt"}
// CHECK-SAME: #gpu.kernel_metadata<"swap", !llvm.func<void (ptr)>
// CHECK-SAME: {barriers = 1 : i64, registers = {{[1-9][0-9]?}} : i64, spill_loads = 0 : i64, spill_stores = 0 : i64, stack = 0 : i64, static_shared = 256 : i64}
// CHECK-SAME: bin = "\7FELF
// SECTION: section = "kernels"
// PTX: assembly = "{{.*}}.entry swap
// LOG: binary.mlir:[[#@LINE+2]]:1: remark:
// LOG: Used {{[0-9]+}} registers, used 1 barriers, 256 bytes smem
gpu.module @kernels [#ptxopt.target] {
  llvm.mlir.global internal @tile() {addr_space = 3 : i32} : !llvm.array<64 x i32>
  llvm.func @swap(%out: !llvm.ptr) attributes {gpu.kernel, nvvm.kernel} {
    %t = nvvm.read.ptx.sreg.tid.x : i32
    %tile = llvm.mlir.addressof @tile : !llvm.ptr<3>
    %mine = llvm.getelementptr %tile[%t] : (!llvm.ptr<3>, i32) -> !llvm.ptr<3>, i32
    llvm.store %t, %mine : i32, !llvm.ptr<3>
    nvvm.barrier0
    %first = llvm.load %tile : !llvm.ptr<3> -> i32
    llvm.store %first, %out : i32, !llvm.ptr
    llvm.return
  }
}

// CHECK: gpu.binary @selected <#gpu.select_object<#ptxopt.target<O = 1>>> [#gpu.object<#ptxopt.target<O = 1>,
gpu.module @selected <#gpu.select_object<#ptxopt.target<O = 1>>> [#ptxopt.target<O = 1>] {}

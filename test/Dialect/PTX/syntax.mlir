// RUN: ptxopt-opt %s | ptxopt-opt | FileCheck %s
// RUN: ptxopt-opt %s --mlir-print-op-generic | ptxopt-opt | FileCheck %s
// RUN: ptxopt-opt %s --emit-bytecode | ptxopt-opt | FileCheck %s

// CHECK: ptx.global @tile {alignment = 16 : i32, size = 64 : i64, space = "shared"}
ptx.global @tile {space = "shared", size = 64, alignment = 16 : i32}

// CHECK: ptx.func @outside(i32, i64) -> i32
ptx.func @outside(i32, i64) -> i32

// CHECK-LABEL: ptx.func @values() attributes {kernel, parameters = array<i32: 0, 8>}
ptx.func @values() attributes {kernel, parameters = array<i32: 0, 8>} {
  // CHECK: ptx.const -4 : i32
  %small = ptx.const -4 : i32
  // CHECK: ptx.const 0x3F800000 : i32
  %one = ptx.const 0x3f800000 : i32
  // CHECK: ptx.const 1 : i1
  %true = ptx.const 1 : i1
  // CHECK: ptx.sreg tid.x
  %tid = ptx.sreg tid.x
  // CHECK: ptx.sample clock64
  %clock = ptx.sample clock64
  // CHECK: ptx.local 24 align 8
  %array = ptx.local 24 align 8
  // CHECK: ptx.address @tile : i32
  %tile = ptx.address @tile : i32
  // CHECK: %{{.*}}:4 = ptx.unpack.b64
  %parts:4 = ptx.unpack.b64 %clock
  // CHECK: ptx.pack.b32 {%{{.*}}#3, %{{.*}}#0}
  %joined = ptx.pack.b32 {%parts#3, %parts#0}
  ptx.exit
}

// CHECK-LABEL: ptx.func @slots(
// CHECK-SAME: %[[A:.*]]: i64, %[[X:.*]]: i32, %[[P:.*]]: i1)
ptx.func @slots(%a: i64, %x: i32, %p: i1) {
  // Modifiers are put in order.
  // CHECK: ptx.ld.global.nc.L2_128B.v2.f32 [%[[A]] + -8] if %[[P]]
  %v:2 = ptx.ld.v2.f32.nc.global.L2_128B [%a + -8] if %p
  // CHECK: ptx.st.shared.v2.b32 [%[[X]]:i32 + 4], {%{{.*}}#0, %{{.*}}#1}
  ptx.st.shared.v2.b32 [%x:i32 + 4], {%v#0, %v#1}
  // CHECK: :2 = ptx.mad.cc.lo.u32
  %sum, %carry = ptx.mad.lo.cc.u32 %x, %x, %x
  // CHECK: :2 = ptx.shfl.sync.bfly.b32
  %other, %valid = ptx.shfl.sync.bfly.b32 %x, %x, %x, %x
  // CHECK: ptx.barrier.red.popc.u32 %[[X]], _, %[[P]]
  %count = ptx.barrier.red.popc.u32 %x, _, %p
  // CHECK: ptx.createpolicy.fractional.L2_evict_last.b64 _
  %policy = ptx.createpolicy.fractional.L2_evict_last.b64 _
  // CHECK: ptx.call @outside(%[[X]]:i32, %[[A]]:i64) -> i32
  %r = ptx.call @outside(%x:i32, %a:i64) -> i32
  // CHECK: ptx.call %[[A]]()
  ptx.call %a()
  ptx.ret
}

// CHECK-LABEL: ptx.func @branches(
// CHECK-SAME: %[[X:.*]]: i32, %[[P:.*]]: i1) -> i32
ptx.func @branches(%x: i32, %p: i1) -> i32 {
  // CHECK: ptx.bra.uni %[[P]], ^bb1, ^bb3(%[[X]] : i32)
  ptx.bra.uni %p, ^table, ^done(%x : i32)
^table:
  // CHECK: ptx.brx.idx %[[X]], ^bb2, ^bb2
  ptx.brx.idx %x, ^case, ^case
^case:
  // CHECK: ptx.bra ^bb3(%[[X]] : i32)
  ptx.bra ^done(%x : i32)
^done(%y: i32):
  // CHECK: ptx.ret %{{.*}}:i32
  ptx.ret %y:i32
}

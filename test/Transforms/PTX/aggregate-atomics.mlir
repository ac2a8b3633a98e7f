// RUN: ptxopt-opt %s --ptx-aggregate-atomics | FileCheck %s

ptx.global @count {space = "global", size = 4096, alignment = 4 : i32}

// CHECK-LABEL: @ticket
// CHECK: %[[LANES:.*]] = ptx.activemask
// CHECK: %[[TOTAL:.*]] = ptx.popc.b32 %[[LANES]]
// CHECK: %[[OLD:.*]] = ptx.atom.global.add.u32 {{.*}}, %[[TOTAL]] if
// CHECK: ptx.shfl.sync.idx.b32 %[[OLD]]
ptx.func @ticket() -> i32 {
  %count = ptx.address @count : i64
  %one = ptx.const 1 : i32
  %ticket = ptx.atom.global.add.u32 [%count], %one
  ptx.ret %ticket:i32
}

// CHECK-LABEL: @total
// CHECK: %[[TOTAL:.*]] = ptx.redux.sync.add.u32 %arg0
// CHECK: ptx.red.global.add.u32 {{.*}}, %[[TOTAL]] if
ptx.func @total(%x: i32) {
  %count = ptx.address @count : i64
  ptx.red.global.add.u32 [%count], %x
  ptx.ret
}

// CHECK-LABEL: @left_alone
// CHECK-NOT: ptx.activemask
ptx.func @left_alone(%own: i64, %x: i32) {
  %count = ptx.address @count : i64
  ptx.red.global.add.u32 [%own], %x
  ptx.red.global.add.f32 [%count], %x
  ptx.red.release.gpu.global.add.u32 [%count], %x
  ptx.ret
}

// CHECK-LABEL: @highest
// CHECK: %[[MOST:.*]] = ptx.redux.sync.max.s32 %arg0
// CHECK: ptx.red.global.max.s32 {{.*}}, %[[MOST]] if
ptx.func @highest(%x: i32) {
  %count = ptx.address @count : i64
  ptx.red.global.max.s32 [%count], %x
  ptx.ret
}

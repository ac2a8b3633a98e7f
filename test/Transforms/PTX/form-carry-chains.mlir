// RUN: ptxopt-opt %s --ptx-form-carry-chains | FileCheck %s

// CHECK-LABEL: @compares
// CHECK-NEXT: %[[LOW:.*]]:2 = ptx.add.cc.u64
// CHECK-NEXT: %[[MID:.*]]:2 = ptx.addc.cc.u64 {{.*}}, %[[LOW]]#1
// CHECK-NEXT: ptx.addc.u64 {{.*}}, %[[MID]]#1
// CHECK-NEXT: ptx.ret
ptx.func @compares(%a0: i64, %a1: i64, %a2: i64, %b0: i64, %b1: i64, %b2: i64) -> (i64, i64, i64) {
  %zero = ptx.const 0 : i64
  %one = ptx.const 1 : i64
  %s0 = ptx.add.s64 %a0, %b0
  %p0 = ptx.setp.lt.u64 %s0, %a0
  %c0 = ptx.selp.u64 %one, %zero, %p0
  %t = ptx.add.s64 %a1, %b1
  %p1 = ptx.setp.lt.u64 %t, %b1
  %s1 = ptx.add.s64 %t, %c0
  %q1 = ptx.setp.gt.u64 %t, %s1
  %either = ptx.or.pred %p1, %q1
  %c1 = ptx.selp.u64 %one, %zero, %either
  %u = ptx.add.s64 %a2, %b2
  %s2 = ptx.add.s64 %u, %c1
  ptx.ret {%s0:i64, %s1:i64, %s2:i64}
}

// CHECK-LABEL: @wide_sums
// CHECK: %[[LOW:.*]]:2 = ptx.add.cc.u32 %arg0, %arg2
// CHECK: ptx.addc.cc.u32 %arg1, %arg3, %[[LOW]]#1
// CHECK-NOT: ptx.add.s64
ptx.func @wide_sums(%a0: i32, %a1: i32, %b0: i32, %b1: i32) -> (i32, i32, i64) {
  %bits = ptx.const 32 : i32
  %x0 = ptx.cvt.u64.u32 %a0
  %y0 = ptx.cvt.u64.u32 %b0
  %t0 = ptx.add.s64 %x0, %y0
  %s0 = ptx.cvt.u32.u64 %t0
  %c0 = ptx.shr.u64 %t0, %bits
  %x1 = ptx.cvt.u64.u32 %a1
  %y1 = ptx.cvt.u64.u32 %b1
  %u = ptx.add.s64 %c0, %x1
  %t1 = ptx.add.s64 %u, %y1
  %s1 = ptx.cvt.u32.u64 %t1
  %c1 = ptx.shr.u64 %t1, %bits
  ptx.ret {%s0:i32, %s1:i32, %c1:i64}
}

// CHECK-LABEL: @no_carry
// CHECK-NOT: ptx.add.cc
ptx.func @no_carry(%a: i32, %b: i32) -> (i1, i1) {
  %sum = ptx.add.s32 %a, %b
  %signed = ptx.setp.lt.s32 %sum, %a
  %or_equal = ptx.setp.le.u32 %sum, %a
  ptx.ret {%signed:i1, %or_equal:i1}
}

// RUN: ptxopt-opt %s --inline --canonicalize --sccp --cse | FileCheck %s

ptx.func @clamp(%x: i32) -> i32 {
  %limit = ptx.const 10 : i32
  %large = ptx.setp.gt.s32 %x, %limit
  ptx.bra %large, ^end(%limit : i32), ^twice
^twice:
  %twice = ptx.add.s32 %x, %x
  ptx.bra ^end(%twice : i32)
^end(%result: i32):
  ptx.ret %result:i32
}

// CHECK-LABEL: ptx.func @folded
// CHECK: %[[EIGHT:.*]] = ptx.const 8 : i32
// CHECK-NOT: ptx.call
// CHECK: ptx.ret %[[EIGHT]]
ptx.func @folded() -> i32 {
  %two = ptx.const 2 : i32
  %four = ptx.mul.lo.s32 %two, %two
  %result = ptx.call @clamp(%four:i32) -> i32
  ptx.ret %result:i32
}

ptx.func @replaceable() attributes {linkage = "weak"} {
  ptx.ret
}

// CHECK-LABEL: ptx.func @kept
// CHECK: ptx.call @replaceable
// CHECK: ptx.add.sat.s32
ptx.func @kept() -> i32 {
  ptx.call @replaceable()
  %most = ptx.const 0x7fffffff : i32
  %sum = ptx.add.sat.s32 %most, %most
  ptx.ret %sum:i32
}

// RUN: ptxopt-opt %s --ptx-fuse-multiply-add | FileCheck %s
// RUN: ptxopt-opt %s --ptx-fuse-multiply-add=fmad=false | FileCheck %s --check-prefix=OFF --implicit-check-not=ptx.fma

// CHECK-LABEL: @first_product
// CHECK-NEXT: %[[CD:.*]] = ptx.mul.f32 %arg2, %arg3
// CHECK-NEXT: %[[NEG:.*]] = ptx.neg.f32 %[[CD]]
// CHECK-NEXT: ptx.fma.rn.f32 %arg0, %arg1, %[[NEG]]
ptx.func @first_product(%a: i32, %b: i32, %c: i32, %d: i32) -> i32 {
  %ab = ptx.mul.f32 %a, %b
  %cd = ptx.mul.f32 %c, %d
  %r = ptx.sub.f32 %ab, %cd
  ptx.ret %r:i32
}

// CHECK-LABEL: @integers
// CHECK-NEXT: ptx.mad.wide.s32 %arg0, %arg1, %arg2
// OFF: ptx.mad.wide.s32
ptx.func @integers(%a: i32, %b: i32, %base: i64) -> i64 {
  %ab = ptx.mul.wide.s32 %a, %b
  %r = ptx.add.s64 %base, %ab
  ptx.ret %r:i64
}

// CHECK-LABEL: @rounded_or_needed
// CHECK-NOT: ptx.fma
ptx.func @rounded_or_needed(%a: i32, %b: i32) -> (i32, i32) {
  %rounded = ptx.mul.rn.f32 %a, %b
  %x = ptx.add.f32 %rounded, %a
  %free = ptx.mul.f32 %x, %b
  %y = ptx.add.rn.f32 %free, %a
  %needed = ptx.mul.f32 %y, %b
  %z = ptx.add.f32 %needed, %a
  ptx.ret {%z:i32, %needed:i32}
}

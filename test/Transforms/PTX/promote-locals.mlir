// RUN: ptxopt-opt %s --ptx-promote-locals | FileCheck %s

// CHECK-LABEL: @merged
// CHECK-NOT: local
// CHECK: ^bb{{.*}}(%[[X:.*]]: i32):
// CHECK-NEXT: ptx.ret %[[X]]
ptx.func @merged(%a: i32, %b: i32, %p: i1) -> i32 {
  %array = ptx.local 64 align 8
  ptx.st.local.v2.u32 [%array], {%b, %a}
  ptx.bra %p, ^store, ^done
^store:
  ptx.st.local.u32 [%array + 4], %b
  ptx.bra ^done
^done:
  %x = ptx.ld.local.u32 [%array + 4]
  ptx.ret %x:i32
}

// CHECK-LABEL: @short_array
// CHECK-NOT: local
// CHECK: ptx.selp.b32 %arg1, %arg0
ptx.func @short_array(%a: i32, %b: i32, %index: i64) -> i32 {
  %array = ptx.local 8 align 8
  ptx.st.local.v2.u32 [%array], {%a, %b}
  %p = ptx.add.s64 %array, %index
  %x = ptx.ld.local.u32 [%p]
  ptx.ret %x:i32
}

// CHECK-LABEL: @long_array
// CHECK: ptx.ld.local
ptx.func @long_array(%index: i64) -> i32 {
  %array = ptx.local 256 align 4
  %p = ptx.add.s64 %array, %index
  %x = ptx.ld.local.u32 [%p]
  ptx.ret %x:i32
}

ptx.func @outside(i64)

// CHECK-LABEL: @escapes
// CHECK: ptx.ld.local
ptx.func @escapes() -> i32 {
  %array = ptx.local 4 align 4
  ptx.call @outside(%array:i64)
  %x = ptx.ld.local.u32 [%array]
  ptx.ret %x:i32
}

// RUN: ptxopt-opt %s --ptx-merge-accesses | FileCheck %s

// CHECK-LABEL: @over_a_branch
// CHECK-COUNT-1: ptx.ld.global
// CHECK-NOT: ptx.ld
ptx.func @over_a_branch(%p: i64, %c: i1) -> i32 {
  %a = ptx.ld.global.u32 [%p]
  ptx.bra %c, ^side, ^join
^side:
  ptx.st.global.u32 [%p + 4], %a
  ptx.bra ^join
^join:
  %b = ptx.ld.global.u32 [%p]
  ptx.ret %b:i32
}

// CHECK-LABEL: @stored_on_one_side
// CHECK-COUNT-2: ptx.ld.global
ptx.func @stored_on_one_side(%p: i64, %q: i64, %c: i1) -> i32 {
  %a = ptx.ld.global.u32 [%p]
  ptx.bra %c, ^side, ^join
^side:
  ptx.st.global.u32 [%q], %a
  ptx.bra ^join
^join:
  %b = ptx.ld.global.u32 [%p]
  ptx.ret %b:i32
}

// The store comes after the load in the text, and before it in the next iteration.
// CHECK-LABEL: @stored_later_in_a_loop
// CHECK-COUNT-2: ptx.ld.global
ptx.func @stored_later_in_a_loop(%p: i64) {
  %a = ptx.ld.global.u32 [%p]
  ptx.bra ^loop
^loop:
  %b = ptx.ld.global.u32 [%p]
  %sum = ptx.add.s32 %a, %b
  ptx.st.global.u32 [%p], %sum
  %more = ptx.setp.lt.s32 %sum, %a
  ptx.bra %more, ^loop, ^done
^done:
  ptx.ret
}

// CHECK-LABEL: @overwritten
// CHECK-NEXT: ptx.st.global.u32 [%arg0], %arg2
// CHECK-NEXT: ptx.ret
ptx.func @overwritten(%p: i64, %a: i32, %b: i32) {
  ptx.st.global.u32 [%p], %a
  ptx.st.global.u32 [%p], %b
  ptx.ret
}

// CHECK-LABEL: @maybe_read_between
// CHECK-COUNT-2: ptx.st.global
ptx.func @maybe_read_between(%p: i64, %q: i64, %a: i32) {
  ptx.st.global.u32 [%p], %a
  %b = ptx.ld.global.u32 [%q]
  ptx.st.global.u32 [%p], %b
  ptx.ret
}

// CHECK-LABEL: @maybe_not_overwritten
// CHECK-COUNT-2: ptx.st.global
ptx.func @maybe_not_overwritten(%p: i64, %a: i32, %b: i32, %c: i1) {
  ptx.st.global.u32 [%p], %a
  ptx.st.global.u32 [%p], %b if %c
  ptx.ret
}

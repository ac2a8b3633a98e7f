// RUN: ptxopt-opt %s --ptx-merge-accesses | FileCheck %s

ptx.global @x {space = "shared", size = 64, alignment = 4 : i32}
ptx.global @y {space = "shared", size = 64, alignment = 4 : i32}

// CHECK-LABEL: @vectors
// CHECK: %[[V:.*]]:2 = ptx.ld.shared.v2
// CHECK-NEXT: ptx.st.shared.v2.u32 {{.*}}, {%[[V]]#1, %[[V]]#0}
ptx.func @vectors() attributes {kernel} {
  %x = ptx.address @x : i32
  %y = ptx.address @y : i32
  %a = ptx.ld.shared.u32 [%x:i32 + 12]
  ptx.st.shared.u32 [%y:i32], %a
  %b = ptx.ld.shared.u32 [%x:i32 + 8]
  ptx.st.shared.u32 [%y:i32 + 4], %b
  ptx.exit
}

// CHECK-LABEL: @not_aligned
// CHECK-NOT: .v2
ptx.func @not_aligned(%p: i64, %a: i32) {
  %x = ptx.address @x : i32
  ptx.st.shared.u32 [%x:i32 + 4], %a
  ptx.st.shared.u32 [%x:i32 + 8], %a
  ptx.st.global.u32 [%p], %a
  ptx.st.global.u32 [%p + 4], %a
  ptx.ret
}

// CHECK-LABEL: @forwarded
// CHECK-NOT: ptx.ld
// CHECK: ptx.ret %arg1
ptx.func @forwarded(%p: i64, %a: i32, %b: i32) -> i32 {
  ptx.st.global.u32 [%p], %a
  ptx.st.global.u32 [%p + 4], %b
  %x = ptx.ld.global.f32 [%p]
  ptx.ret %x:i32
}

// CHECK-LABEL: @changed_between
// CHECK-COUNT-3: ptx.ld.global
ptx.func @changed_between(%p: i64, %q: i64) -> i32 {
  %a = ptx.ld.global.u32 [%p]
  ptx.st.global.u32 [%q], %a
  %b = ptx.ld.global.u32 [%p]
  ptx.barrier.sync.aligned %b
  %c = ptx.ld.global.u32 [%p]
  ptx.ret %c:i32
}

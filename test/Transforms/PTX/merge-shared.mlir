// RUN: ptxopt-opt %s --ptx-merge-accesses | FileCheck %s

// A variable is as aligned as its place in every kernel that uses it.
// CHECK:      @row {{.*}}alignment = 16
// CHECK-NEXT: @count {{.*}}alignment = 16
// CHECK-NEXT: @shifted {{.*}}alignment = 4
// CHECK-NEXT: @apart {{.*}}alignment = 16
ptx.global @row {space = "shared", size = 64, alignment = 4 : i32}
ptx.global @count {space = "shared", size = 4, alignment = 4 : i32}
ptx.global @shifted {space = "shared", size = 64, alignment = 4 : i32}
ptx.global @apart {space = "shared", size = 64, alignment = 4 : i32}

// CHECK-LABEL: @with_a_counter
// CHECK:         ptx.ld.shared.v2
// CHECK-COUNT-3: ptx.st.shared.u32
ptx.func @with_a_counter() attributes {kernel} {
  %row = ptx.address @row : i32
  %count = ptx.address @count : i32
  %shifted = ptx.address @shifted : i32
  %a = ptx.ld.shared.u32 [%row:i32]
  %b = ptx.ld.shared.u32 [%row:i32 + 4]
  ptx.st.shared.u32 [%count:i32], %a
  ptx.st.shared.u32 [%shifted:i32], %a
  ptx.st.shared.u32 [%shifted:i32 + 4], %b
  ptx.exit
}

// CHECK-LABEL: @without
// CHECK: ptx.ld.shared.v2
ptx.func @without() attributes {kernel} {
  %shifted = ptx.address @shifted : i32
  %apart = ptx.address @apart : i32
  %a = ptx.ld.shared.u32 [%apart:i32]
  %b = ptx.ld.shared.u32 [%apart:i32 + 4]
  ptx.st.shared.u32 [%shifted:i32 + 4], %a
  ptx.st.shared.u32 [%shifted:i32 + 8], %b
  ptx.exit
}

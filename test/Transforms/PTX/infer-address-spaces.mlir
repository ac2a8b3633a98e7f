// RUN: ptxopt-opt %s --ptx-infer-address-spaces | FileCheck %s

// CHECK-LABEL: @through_a_loop
// CHECK-NOT: ptx.cvta
// CHECK: ptx.st.shared.u32
ptx.func @through_a_loop(%tile: i64, %x: i32, %again: i1) {
  %start = ptx.cvta.shared.u64 %tile
  %four = ptx.const 4 : i64
  ptx.bra ^loop(%start : i64)
^loop(%p: i64):
  ptx.st.u32 [%p], %x
  %next = ptx.add.s64 %p, %four
  ptx.bra %again, ^loop(%next : i64), ^done
^done:
  ptx.ret
}

// CHECK-LABEL: @unknown
// CHECK-COUNT-3: ptx.st.u32
ptx.func @unknown(%a: i64, %b: i64, %x: i32, %which: i1) {
  %shared = ptx.cvta.shared.u64 %a
  %local = ptx.cvta.local.u64 %b
  %either = ptx.selp.b64 %shared, %local, %which
  ptx.st.u32 [%either], %x
  %any = ptx.selp.b64 %shared, %b, %which
  ptx.st.u32 [%any], %x
  %distance = ptx.sub.s64 %b, %shared
  %elsewhere = ptx.add.s64 %shared, %distance
  ptx.st.u32 [%elsewhere], %x
  ptx.ret
}

// A parameter that is added to an unknown value may itself be the offset.
// CHECK-LABEL: @from_the_host
// CHECK: ptx.ld.global.u64
// CHECK: ptx.st.u32
ptx.func @from_the_host() attributes {kernel, parameters = array<i32: 0, 8>} {
  %parameter = ptx.param 0
  %base = ptx.ld.param.u64 [%parameter]
  %t = ptx.sreg tid.x
  %bytes = ptx.mul.wide.u32 %t, %t
  %p = ptx.add.s64 %bytes, %base
  %loaded = ptx.ld.u64 [%p]
  %q = ptx.add.s64 %base, %loaded
  ptx.st.u32 [%q], %t
  ptx.exit
}

// Here the product is the pointer, rounded down, and the parameter the offset.
// CHECK-LABEL: @rounded
// CHECK: ptx.st.u32
ptx.func @rounded() attributes {kernel, parameters = array<i32: 0, 8>} {
  %parameter = ptx.param 0
  %n = ptx.ld.param.u64 [%parameter]
  %t = ptx.sreg tid.x
  %address = ptx.mul.wide.u32 %t, %t
  %shared = ptx.cvta.shared.u64 %address
  %units = ptx.div.u64 %shared, %n
  %rounded = ptx.mul.lo.s64 %units, %n
  %p = ptx.add.s64 %rounded, %n
  ptx.st.u32 [%p], %t
  ptx.exit
}

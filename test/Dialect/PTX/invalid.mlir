// RUN: ptxopt-opt %s --split-input-file --verify-diagnostics

ptx.func @f(%x: i32) {
  // expected-error @+1 {{has no form 'add.sat.u32'}}
  %y = ptx.add.sat.u32 %x, %x
  ptx.ret
}

// -----

ptx.func @f(%x: i32, %wide: i64) {
  // expected-error @+1 {{cannot have 'i64' as 'b'}}
  %y = ptx.add.u32 %x, %wide:i64
  ptx.ret
}

// -----

ptx.func @f(%x: i32, %a: i64) {
  // expected-error @+1 {{cannot have 2 values as 'b'}}
  ptx.st.v4.b32 [%a], {%x, %x}
  ptx.ret
}

// -----

ptx.func @f(%x: i32) {
  // expected-error @+1 {{needs 2 values as 'a'}}
  %d:4 = ptx.mma.sync.aligned.m16n8k8.row.col.f32.f16.f16.f32 %x, %x, {%x, %x, %x, %x}
  ptx.ret
}

// -----

ptx.func @f(%x: i32) {
  // expected-error @+1 {{needs a constant as 'table'}}
  %y = ptx.lop3.b32 %x, %x, %x, %x
  ptx.ret
}

// -----

ptx.func @f(%x: i32, %p: i1) {
  // expected-error @+1 {{cannot have this guard}}
  %y = ptx.add.u32 %x, %x if %p
  ptx.ret
}

// -----

ptx.func @f(%x: i32) {
  // expected-error @+1 {{takes two sources exactly when it packs them}}
  %y = ptx.cvt.rn.f16x2.f32 %x
  ptx.ret
}

// -----

ptx.func @f(%p: i1) {
  // expected-error @+1 {{needs one successor, or a condition and two}}
  ptx.bra %p, ^next
^next:
  ptx.ret
}

// -----

ptx.func @f() {
  ptx.bra ^next
^next:
  // expected-error @+1 {{belongs in the entry block}}
  %a = ptx.local 4 align 4
  ptx.ret
}

// -----

ptx.func @f() -> i32 {
  // expected-error @+1 {{must give the results of a device function}}
  ptx.ret
}

// -----

// expected-error @+1 {{must be in global,}}
ptx.global @g {space = "param", size = 4, alignment = 4 : i32}

// -----

ptx.func @f(%x: i32) {
  // expected-error @+1 {{names no ptx.func or ptx.global: @missing}}
  ptx.call @missing(%x:i32)
  ptx.ret
}

// -----

ptx.global @g {space = "global", size = 4, alignment = 4 : i32}
ptx.func @f(%x: i32) {
  // expected-error @+1 {{needs a device function}}
  ptx.call @g(%x:i32)
  ptx.ret
}

// -----

ptx.func @g(i64)
ptx.func @f(%x: i32) {
  // expected-error @+1 {{does not fit its callee's type}}
  ptx.call @g(%x:i32)
  ptx.ret
}

// -----

// expected-error @+1 {{needs one to three positive dimensions}}
ptx.func @f() attributes {kernel, maxntid = array<i32: 0>}

// -----

// expected-error @+1 {{needs an offset and a size}}
ptx.func @f() attributes {kernel, parameters = array<i32: 0, -4>}

// -----

// expected-error @+1 {{must have visible or weak linkage}}
ptx.func @f() attributes {linkage = "common"}

// -----

// expected-error @+1 {{must have visible, weak or extern linkage}}
ptx.global @g {space = "global", size = 4, alignment = 4 : i32, linkage = "common"}

// -----

// expected-error @+1 {{needs an i32 as "ptxopt.register_cap"}}
ptx.func @f() attributes {kernel, ptxopt.register_cap = 32 : ui32}

// -----

// expected-error @+1 {{unroll_factor must be from 1 to 8}}
ptx.func @f() attributes {kernel, ptxopt.unroll_factor = 0 : i32}

// -----

ptx.func @f(%x: i32, %a: i64, %p: i1) {
  // expected-error @+1 {{needs an i64 as a global or generic address}}
  ptx.st.global.u32 [%x:i32], %x
  ptx.ret
}

// -----

ptx.func @f(%x: i32, %a: i64, %p: i1) {
  // expected-error @+1 {{passes and returns only i32 and i64}}
  ptx.call %a:i64 (%p:i1)
  ptx.ret
}

// -----

ptx.func @f(%x: i32, %a: i64, %p: i1) {
  // expected-error @+1 {{has too many results}}
  %y:4000000000 = ptx.ld.u32 [%a]
  ptx.ret
}

// -----

ptx.func @f(%x: i32, %a: i64, %p: i1) {
  // expected-error @+1 {{cannot read this special register}}
  %y = "ptx.sreg"() <{modifiers = [], numbers = array<i64: 255, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0>}> : () -> i32
  ptx.ret
}

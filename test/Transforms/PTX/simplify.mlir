// RUN: ptxopt-opt %s --ptx-simplify | FileCheck %s

// The signed `tid.x % 16` of C needs no correction for negative numbers.
// CHECK-LABEL: @ranges
// CHECK-DAG: %[[T:.*]] = ptx.sreg tid.x
// CHECK-DAG: %[[M:.*]] = ptx.const 15
// CHECK: %[[R:.*]] = ptx.and.b32 %[[T]], %[[M]]
// CHECK-NEXT: ptx.ret %[[R]]
ptx.func @ranges() -> i32 {
  %t = ptx.sreg tid.x
  %c = ptx.const 16 : i32
  %r = ptx.rem.s32 %t, %c
  ptx.ret %r:i32
}

// CHECK-LABEL: @launch_bounds
// CHECK-NOT: ptx.bra
// CHECK: ptx.brkpt
// CHECK-NOT: ptx.trap
ptx.func @launch_bounds() attributes {kernel, maxntid = array<i32: 128, 1, 1>} {
  %t = ptx.sreg tid.x
  %c = ptx.const 128 : i32
  %p = ptx.setp.lt.u32 %t, %c
  ptx.bra %p, ^inside, ^outside
^inside:
  ptx.brkpt
  ptx.exit
^outside:
  ptx.trap
  ptx.exit
}

// CHECK-LABEL: @twins
// CHECK: %[[S:.*]] = ptx.add.s32
// CHECK-NOT: ptx.add
// CHECK: ptx.ret {%[[S]]:i32, %[[S]]:i32}
ptx.func @twins(%a: i32, %b: i32) -> (i32, i32) {
  %x = ptx.add.u32 %a, %b
  %y = ptx.add.s32 %b, %a
  ptx.ret {%x:i32, %y:i32}
}

// CHECK-LABEL: @not_twins
// CHECK-COUNT-2: ptx.activemask
// CHECK-COUNT-2: ptx.ld.global
// CHECK: ptx.add.sat.s32
// CHECK: ptx.sub.s32
ptx.func @not_twins(%p: i64, %a: i32, %b: i32) -> (i32, i32, i32, i32, i32) {
  %m = ptx.activemask.b32
  %n = ptx.activemask.b32
  %x = ptx.ld.global.u32 [%p]
  %y = ptx.ld.global.u32 [%p]
  %sum = ptx.add.sat.s32 %a, %b
  %back = ptx.sub.s32 %sum, %b
  ptx.ret {%m:i32, %n:i32, %x:i32, %y:i32, %back:i32}
}

// CHECK-LABEL: @division
// CHECK-NOT: ptx.div
// CHECK: ptx.mul.hi.s64
// CHECK: ptx.div.s64 %arg0, %arg1
ptx.func @division(%a: i64, %b: i64) -> (i64, i64) {
  %c = ptx.const 7 : i64
  %x = ptx.div.s64 %a, %c
  %y = ptx.div.s64 %a, %b
  ptx.ret {%x:i64, %y:i64}
}

// CHECK-LABEL: @narrow
// CHECK: ptx.div.u32 %arg0, %arg1
// CHECK: ptx.mul.wide.u32 %arg0, %arg1
// CHECK: ptx.add.s64
ptx.func @narrow(%a: i32, %b: i32) -> (i64, i64, i64) {
  %x = ptx.cvt.u64.u32 %a
  %y = ptx.cvt.u64.u32 %b
  %quotient = ptx.div.s64 %x, %y
  %product = ptx.mul.lo.s64 %x, %y
  %sum = ptx.add.s64 %x, %y
  ptx.ret {%quotient:i64, %product:i64, %sum:i64}
}

// CHECK-LABEL: @floats
// CHECK: ptx.const 0x40000000
// CHECK-NEXT: ptx.const 1 :
// CHECK-NEXT: ptx.add.ftz.f32
ptx.func @floats() -> (i32, i32) {
  %one = ptx.const 0x3f800000 : i32
  %two = ptx.add.f32 %one, %one
  %tiny = ptx.const 1 : i32
  %flushed = ptx.add.ftz.f32 %tiny, %tiny
  ptx.ret {%two:i32, %flushed:i32}
}

// A sum of squares is not below zero. A product of two numbers may be.
// CHECK-LABEL: @float_signs
// CHECK-SAME: , %[[Y:[a-z0-9]+]]: i32) ->
// CHECK: ptx.setp.lt.f32
// CHECK-NOT: ptx.setp
// CHECK: ptx.ret {%[[Y]]:i32,
ptx.func @float_signs(%x: i32, %y: i32) -> (i32, i32) {
  %zero = ptx.const 0 : i32
  %square = ptx.mul.f32 %x, %x
  %norm = ptx.fma.rn.f32 %y, %y, %square
  %mixed = ptx.fma.rn.f32 %x, %y, %square
  %never = ptx.setp.lt.f32 %norm, %zero
  %maybe = ptx.setp.lt.f32 %mixed, %zero
  %a = ptx.selp.b32 %x, %y, %never
  %b = ptx.selp.b32 %x, %y, %maybe
  ptx.ret {%a:i32, %b:i32}
}

// An absolute value may be a NaN, may equal a flushed bound, and says nothing
// about a float if it is an integer's.
// CHECK-LABEL: @float_sizes
// CHECK: ptx.setp.num.f32
// CHECK: ptx.setp.nan.f32
// CHECK: ptx.setp.eq.ftz.f32
// CHECK: ptx.setp.lt.f32
ptx.func @float_sizes(%x: i32, %y: i32) -> i32 {
  %zero = ptx.const 0 : i32
  %infinity = ptx.const 0x7f800000 : i32
  %tiny = ptx.const 0x80000001 : i32
  %size = ptx.abs.f32 %x
  %integer = ptx.abs.s32 %x
  %p = ptx.setp.ge.f32 %size, %zero
  %q = ptx.setp.gtu.f32 %y, %infinity
  %r = ptx.setp.eq.ftz.f32 %size, %tiny
  %s = ptx.setp.lt.f32 %integer, %zero
  %a = ptx.selp.b32 %x, %y, %p
  %b = ptx.selp.b32 %a, %y, %q
  %c = ptx.selp.b32 %b, %y, %r
  %d = ptx.selp.b32 %c, %y, %s
  ptx.ret {%d:i32}
}

// CHECK-LABEL: @dead_cycle
// CHECK-NOT: ptx.mul
// CHECK: ^bb1:
// CHECK-NOT: ptx.mul
ptx.func @dead_cycle(%a: i32, %flag: i64) {
  ptx.bra ^loop(%a : i32)
^loop(%x: i32):
  %y = ptx.mul.lo.s32 %x, %x
  %v = ptx.ld.volatile.global.u32 [%flag]
  %p = ptx.setp.eq.s32 %v, %a
  ptx.bra %p, ^loop(%y : i32), ^done
^done:
  ptx.ret
}

// CHECK-LABEL: @narrow_counter
// CHECK: ^bb1(%[[I:.*]]: i32):
// CHECK: ptx.add.s32 %[[I]]
// CHECK-NEXT: ptx.setp.ne.s32
ptx.func @narrow_counter(%p: i64) {
  %zero = ptx.const 0 : i64
  %step = ptx.const 4 : i64
  %end = ptx.const 4096 : i64
  ptx.bra ^loop(%zero : i64)
^loop(%i: i64):
  ptx.st.global.u64 [%p], %i
  %next = ptx.add.s64 %i, %step
  %more = ptx.setp.ne.s64 %next, %end
  ptx.bra %more, ^loop(%next : i64), ^done
^done:
  ptx.ret
}

// Where the guard is false, only the mask keeps the index in range.
// CHECK-LABEL: @mask_of_guarded_load
// CHECK: ptx.and.b16
ptx.func @mask_of_guarded_load(%p: i64, %q: i1) {
  %limit = ptx.const 255 : i16
  %byte = ptx.ld.global.u8 [%p] if %q
  %index = ptx.and.b16 %byte, %limit
  ptx.st.global.u16 [%p], %index
  ptx.ret
}

// CHECK-LABEL: @masked_neighbour
// CHECK-DAG: %[[M:.*]] = ptx.const 62 :
// CHECK-DAG: %[[K:.*]] = ptx.const 1 :
// CHECK-DAG: %[[BASE:.*]] = ptx.and.b32 %arg0, %[[M]]
// CHECK: %[[R:.*]] = ptx.{{or.b32|add.s32}} %[[BASE]], %[[K]]
// CHECK-NEXT: ptx.ret %[[R]]
ptx.func @masked_neighbour(%i: i32) -> i32 {
  %k = ptx.const 65 : i32
  %m = ptx.const 63 : i32
  %next = ptx.or.b32 %i, %k
  %r = ptx.and.b32 %next, %m
  ptx.ret %r:i32
}

// With a NaN, `ge` is false too. Only `geu` is the inverse of `lt`.
// CHECK-LABEL: @inverse_comparison
// CHECK:      %[[LESS:.*]] = ptx.setp.lt.f32
// CHECK-NEXT: %[[INVERSE:.*]] = ptx.not.pred %[[LESS]]
// CHECK-NEXT: %[[OTHER:.*]] = ptx.setp.ge.f32
// CHECK-NEXT: ptx.ret {%[[LESS]]:i1, %[[INVERSE]]:i1, %[[OTHER]]:i1}
ptx.func @inverse_comparison(%a: i32, %b: i32) -> (i1, i1, i1) {
  %less = ptx.setp.lt.f32 %a, %b
  %inverse = ptx.setp.geu.f32 %a, %b
  %other = ptx.setp.ge.f32 %a, %b
  ptx.ret {%less:i1, %inverse:i1, %other:i1}
}

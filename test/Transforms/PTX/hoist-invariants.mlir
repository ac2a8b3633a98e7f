// RUN: ptxopt-opt %s --ptx-hoist-invariants | FileCheck %s

// CHECK-LABEL: @invariant
// CHECK: ptx.ld.global.nc
// CHECK: ptx.xor
// CHECK: ^bb1({{.*}}):
ptx.func @invariant(%p: i64, %n: i32) -> i32 {
  %zero = ptx.const 0 : i32
  %one = ptx.const 1 : i32
  %three = ptx.const 3 : i32
  ptx.bra ^loop(%zero : i32)
^loop(%i: i32):
  %x = ptx.ld.global.nc.u32 [%p]
  %y = ptx.xor.b32 %x, %n
  ptx.st.global.u32 [%p + 4], %y
  %next = ptx.add.s32 %i, %one
  %more = ptx.setp.lt.s32 %next, %n
  ptx.bra %more, ^loop(%next : i32), ^done
^done:
  ptx.ret %next:i32
}

// CHECK-LABEL: @regrouped
// CHECK: %[[SUM:.*]] = ptx.add.s32 %arg1
// CHECK: ^bb1(%[[I:[0-9]+]]: i32)
// CHECK: ptx.add.s32 %[[I]], %[[SUM]]
ptx.func @regrouped(%p: i64, %n: i32) -> i32 {
  %zero = ptx.const 0 : i32
  %one = ptx.const 1 : i32
  %three = ptx.const 3 : i32
  ptx.bra ^loop(%zero : i32)
^loop(%i: i32):
  %t = ptx.sreg tid.x
  %x = ptx.add.s32 %i, %n
  %y = ptx.add.s32 %x, %t
  ptx.st.global.u32 [%p], %y
  %next = ptx.add.s32 %i, %one
  %more = ptx.setp.lt.s32 %next, %n
  ptx.bra %more, ^loop(%next : i32), ^done
^done:
  ptx.ret %next:i32
}

// CHECK-LABEL: @stored_to
// CHECK: ^bb1({{.*}}):
// CHECK: ptx.ld.global
ptx.func @stored_to(%p: i64, %n: i32) -> i32 {
  %zero = ptx.const 0 : i32
  %one = ptx.const 1 : i32
  %three = ptx.const 3 : i32
  ptx.bra ^loop(%zero : i32)
^loop(%i: i32):
  %x = ptx.ld.global.u32 [%p]
  ptx.st.global.u32 [%p + 4], %x
  %next = ptx.add.s32 %i, %one
  %more = ptx.setp.lt.s32 %next, %n
  ptx.bra %more, ^loop(%next : i32), ^done
^done:
  ptx.ret %next:i32
}

// CHECK-LABEL: @ordered
// CHECK: ^bb1({{.*}}):
// CHECK: ptx.ld.global
ptx.func @ordered(%p: i64, %n: i32) -> i32 {
  %zero = ptx.const 0 : i32
  %one = ptx.const 1 : i32
  %three = ptx.const 3 : i32
  ptx.bra ^loop(%zero : i32)
^loop(%i: i32):
  %x = ptx.ld.global.u32 [%p]
  ptx.barrier.sync.aligned %x
  %next = ptx.add.s32 %i, %one
  %more = ptx.setp.lt.s32 %next, %n
  ptx.bra %more, ^loop(%next : i32), ^done
^done:
  ptx.ret %next:i32
}

// CHECK-LABEL: @shifted_induction
// CHECK: %[[START:.*]] = ptx.add.s64 %arg0, %arg1
// CHECK: ptx.bra ^bb1(%[[START]] : i64)
// CHECK-NEXT: ^bb1(%[[P:.*]]: i64):
// CHECK-NEXT: ptx.st.global.u64 [%[[P]]]
ptx.func @shifted_induction(%first: i64, %offset: i64, %step: i64, %more: i1) {
  ptx.bra ^loop(%first : i64)
^loop(%p: i64):
  %q = ptx.add.s64 %p, %offset
  ptx.st.global.u64 [%q], %step
  %next = ptx.add.s64 %p, %step
  ptx.bra %more, ^loop(%next : i64), ^done
^done:
  ptx.ret
}

// CHECK-LABEL: @polling
// CHECK: ptx.nanosleep
// CHECK-NEXT: ptx.ld.global
ptx.func @polling(%p: i64, %n: i32) {
  ptx.bra ^loop
^loop:
  ptx.nanosleep.u32 %n
  %x = ptx.ld.global.cg.u32 [%p]
  %more = ptx.setp.lt.s32 %x, %n
  ptx.bra %more, ^loop, ^done
^done:
  ptx.ret
}

// Six of these vectors leave, and the seventh would take too many registers.
// CHECK-LABEL: @many_loads
// CHECK-COUNT-6: ptx.ld.global.nc.v4
// CHECK-NEXT: ptx.bra
// CHECK: ptx.ld.global.nc.v4
ptx.func @many_loads(%p: i64, %s: i32, %more: i1) {
  ptx.bra ^loop
^loop:
  %v0:4 = ptx.ld.global.nc.v4.u32 [%p + 16]
  ptx.st.volatile.shared.u32 [%s:i32], %v0#0
  %v1:4 = ptx.ld.global.nc.v4.u32 [%p + 32]
  ptx.st.volatile.shared.u32 [%s:i32], %v1#0
  %v2:4 = ptx.ld.global.nc.v4.u32 [%p + 48]
  ptx.st.volatile.shared.u32 [%s:i32], %v2#0
  %v3:4 = ptx.ld.global.nc.v4.u32 [%p + 64]
  ptx.st.volatile.shared.u32 [%s:i32], %v3#0
  %v4:4 = ptx.ld.global.nc.v4.u32 [%p + 80]
  ptx.st.volatile.shared.u32 [%s:i32], %v4#0
  %v5:4 = ptx.ld.global.nc.v4.u32 [%p + 96]
  ptx.st.volatile.shared.u32 [%s:i32], %v5#0
  %v6:4 = ptx.ld.global.nc.v4.u32 [%p + 112]
  ptx.st.volatile.shared.u32 [%s:i32], %v6#0
  ptx.bra %more, ^loop, ^done
^done:
  ptx.ret
}

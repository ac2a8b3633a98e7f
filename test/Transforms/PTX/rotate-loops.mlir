// RUN: ptxopt-opt %s --ptx-rotate-loops | FileCheck %s

// CHECK-LABEL: @test_on_top
// CHECK: ptx.setp.lt.s32 %arg1, %arg2
// CHECK: ^[[LOOP:bb[0-9]+]](%[[I:[0-9]+]]: i32):
// CHECK-NEXT: ptx.st.global.u32 [%arg0], %[[I]]
// CHECK-NEXT: %[[NEXT:.*]] = ptx.add.s32 %[[I]]
// CHECK-NEXT: %[[MORE:.*]] = ptx.setp.lt.s32 %[[NEXT]], %arg2
// CHECK-NEXT: ptx.bra %[[MORE]], ^[[LOOP]](%[[NEXT]] : i32)
ptx.func @test_on_top(%p: i64, %first: i32, %n: i32) -> i32 {
  %one = ptx.const 1 : i32
  ptx.bra ^test(%first : i32)
^test(%i: i32):
  %more = ptx.setp.lt.s32 %i, %n
  ptx.bra %more, ^body, ^done
^body:
  ptx.st.global.u32 [%p], %i
  %next = ptx.add.s32 %i, %one
  ptx.bra ^test(%next : i32)
^done:
  ptx.ret %i:i32
}

// CHECK-LABEL: @warp_wide_test
// CHECK: ptx.vote
// CHECK-NOT: ptx.vote
ptx.func @warp_wide_test(%mine: i1, %mask: i32) {
  ptx.bra ^test
^test:
  %more = ptx.vote.sync.any.pred %mine, %mask
  ptx.bra %more, ^body, ^done
^body:
  ptx.nanosleep.u32 %mask
  ptx.bra ^test
^done:
  ptx.ret
}

// CHECK-LABEL: @header_that_loads
// CHECK: ptx.ld.global.u64 [%arg0]
// CHECK: ^[[LOOP:bb[0-9]+]]({{.*}}):
// CHECK-NEXT: ptx.st
// CHECK-NEXT: ptx.ld.global.u64
// CHECK-NEXT: %[[MORE:.*]] = ptx.setp
// CHECK-NEXT: ptx.bra %[[MORE]], ^[[LOOP]](
ptx.func @header_that_loads(%first: i64, %end: i64) {
  ptx.bra ^test(%first : i64)
^test(%p: i64):
  %next = ptx.ld.global.u64 [%p]
  %more = ptx.setp.ne.s64 %next, %end
  ptx.bra %more, ^body, ^done
^body:
  ptx.st.global.u64 [%p], %end
  ptx.bra ^test(%next : i64)
^done:
  ptx.ret
}

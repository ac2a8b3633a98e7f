// RUN: ptxopt-opt %s --ptx-unroll-loops | FileCheck %s

// CHECK-LABEL: @fully
// CHECK-NOT: ptx.bra
// CHECK-COUNT-3: ptx.st.global
// CHECK-NEXT: ptx.ret
ptx.func @fully(%p: i64, %n: i32) -> i32 {
  %zero = ptx.const 0 : i32
  %one = ptx.const 1 : i32
  %three = ptx.const 3 : i32
  ptx.bra ^loop(%zero : i32)
^loop(%i: i32):
  ptx.st.global.u32 [%p], %i
  %next = ptx.add.s32 %i, %one
  %more = ptx.setp.lt.s32 %next, %three
  ptx.bra %more, ^loop(%next : i32), ^done
^done:
  ptx.ret %next:i32
}

// CHECK-LABEL: @with_remainder
// CHECK-COUNT-4: ptx.st.global
// CHECK: ptx.nounroll
// CHECK-NEXT: ptx.st.global
// CHECK-NOT: ptx.st.global
ptx.func @with_remainder(%p: i64, %n: i32) -> i32 {
  %zero = ptx.const 0 : i32
  %one = ptx.const 1 : i32
  %three = ptx.const 3 : i32
  ptx.bra ^loop(%zero : i32)
^loop(%i: i32):
  ptx.st.global.u32 [%p], %i
  %next = ptx.add.s32 %i, %one
  %more = ptx.setp.lt.s32 %next, %n
  ptx.bra %more, ^loop(%next : i32), ^done
^done:
  ptx.ret %next:i32
}

// CHECK-LABEL: @asked_not_to
// CHECK: ptx.st.global
// CHECK-NOT: ptx.st.global
ptx.func @asked_not_to(%p: i64, %n: i32) -> i32 {
  %zero = ptx.const 0 : i32
  %one = ptx.const 1 : i32
  %three = ptx.const 3 : i32
  ptx.bra ^loop(%zero : i32)
^loop(%i: i32):
  ptx.nounroll
  ptx.st.global.u32 [%p], %i
  %next = ptx.add.s32 %i, %one
  %more = ptx.setp.lt.s32 %next, %three
  ptx.bra %more, ^loop(%next : i32), ^done
^done:
  ptx.ret %next:i32
}

// CHECK-LABEL: @warp_wide
// CHECK: ptx.bar.warp.sync
// CHECK-NOT: ptx.bar.warp.sync
ptx.func @warp_wide(%p: i64, %n: i32) -> i32 {
  %zero = ptx.const 0 : i32
  %one = ptx.const 1 : i32
  %three = ptx.const 3 : i32
  ptx.bra ^loop(%zero : i32)
^loop(%i: i32):
  ptx.bar.warp.sync %i
  %next = ptx.add.s32 %i, %one
  %more = ptx.setp.lt.s32 %next, %n
  ptx.bra %more, ^loop(%next : i32), ^done
^done:
  ptx.ret %next:i32
}

// CHECK-LABEL: @grid_stride
// CHECK: ptx.ld.global.nc.u32 [%{{[0-9]+}}]{{$}}
// CHECK-COUNT-7: ptx.ld.global.nc.u32 {{.*}} if
// The original loop stays for runs of one or two iterations.
// CHECK: ptx.nounroll
// CHECK-NEXT: ptx.ld.global.nc.u32 [%{{[0-9]+}}]{{$}}
// CHECK-NOT: ptx.ld
ptx.func @grid_stride(%first: i64, %end: i64, %stride: i64, %start: i32) -> i32 {
  ptx.bra ^loop(%first, %start : i64, i32)
^loop(%p: i64, %sum: i32):
  %x = ptx.ld.global.nc.u32 [%p]
  %total = ptx.add.s32 %sum, %x
  %next = ptx.add.s64 %p, %stride
  %more = ptx.setp.lt.u64 %next, %end
  ptx.bra %more, ^loop(%next, %total : i64, i32), ^done
^done:
  ptx.ret %total:i32
}

// CHECK-LABEL: @factor_of_eight
// CHECK-COUNT-8: ptx.st.global
// CHECK: ptx.nounroll
ptx.func @factor_of_eight(%p: i64, %n: i32) -> i32 attributes {ptxopt.unroll_factor = 8 : i32} {
  %zero = ptx.const 0 : i32
  %one = ptx.const 1 : i32
  %three = ptx.const 3 : i32
  ptx.bra ^loop(%zero : i32)
^loop(%i: i32):
  ptx.st.global.u32 [%p], %i
  %next = ptx.add.s32 %i, %one
  %more = ptx.setp.lt.s32 %next, %n
  ptx.bra %more, ^loop(%next : i32), ^done
^done:
  ptx.ret %next:i32
}

// CHECK-LABEL: @factor_of_one
// CHECK: ptx.st.global
// CHECK-NOT: ptx.st.global
ptx.func @factor_of_one(%p: i64, %n: i32) -> i32 attributes {ptxopt.unroll_factor = 1 : i32} {
  %zero = ptx.const 0 : i32
  %one = ptx.const 1 : i32
  %three = ptx.const 3 : i32
  ptx.bra ^loop(%zero : i32)
^loop(%i: i32):
  ptx.st.global.u32 [%p], %i
  %next = ptx.add.s32 %i, %one
  %more = ptx.setp.lt.s32 %next, %n
  ptx.bra %more, ^loop(%next : i32), ^done
^done:
  ptx.ret %next:i32
}

// Versioning can then overlap the copies.
// CHECK-LABEL: @grid_stride_that_may_alias
// CHECK-COUNT-8: ptx.st.global
ptx.func @grid_stride_that_may_alias(%first: i64, %end: i64, %stride: i64, %distance: i64) {
  ptx.bra ^loop(%first : i64)
^loop(%p: i64):
  %x = ptx.ld.global.u32 [%p]
  %q = ptx.add.s64 %p, %distance
  ptx.st.global.u32 [%q], %x
  %next = ptx.add.s64 %p, %stride
  %more = ptx.setp.lt.u64 %next, %end
  ptx.bra %more, ^loop(%next : i64), ^done
^done:
  ptx.ret
}

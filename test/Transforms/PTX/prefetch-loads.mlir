// RUN: ptxopt-opt %s --ptx-prefetch-loads | FileCheck %s
// RUN: ptxopt-opt %s --ptx-prefetch-loads=greedy | FileCheck %s
// RUN: ptxopt-opt %s --ptx-prefetch-loads --remarks-filter-missed=prefetch -mlir-disable-threading 2>&1 | FileCheck %s --check-prefix=REMARK
// RUN: ptxopt-opt %s --ptx-prefetch-loads='greedy max-words=1' | FileCheck %s --check-prefix=TIGHT

// CHECK-LABEL: @read_only
// CHECK: ptx.ld.global.nc
// CHECK: ^bb1(%{{.*}}: i64, %[[X:.*]]: i32)
// CHECK-NEXT: ptx.st.shared.u32 {{.*}}, %[[X]]
// CHECK-NEXT: ptx.barrier.sync
// CHECK: %[[MORE:.*]] = ptx.setp.ne
// CHECK-NEXT: ptx.ld.global.nc{{.*}} if %[[MORE]]
ptx.func @read_only() attributes {kernel, parameters = array<i32: 0, 8>} {
  %zero = ptx.const 0 : i32
  %step = ptx.const 1024 : i64
  %parameter = ptx.param 0
  %start = ptx.ld.param.u64 [%parameter]
  ptx.bra ^loop(%start : i64)
^loop(%p: i64):
  %x = ptx.ld.global.nc.u32 [%p]
  ptx.st.shared.u32 [%zero:i32], %x
  ptx.barrier.sync.aligned %zero
  ptx.st.global.u32 [%start], %zero
  %next = ptx.add.s64 %p, %step
  %more = ptx.setp.ne.s64 %next, %step
  ptx.bra %more, ^loop(%next : i64), ^done
^done:
  ptx.st.global.u32 [%start], %zero
  ptx.exit
}

// The only store comes after the last barrier.
// CHECK-LABEL: @stored_afterwards
// CHECK: ptx.ld.global.u32 {{.*}} if
ptx.func @stored_afterwards() attributes {kernel, parameters = array<i32: 0, 8>} {
  %zero = ptx.const 0 : i32
  %step = ptx.const 1024 : i64
  %parameter = ptx.param 0
  %start = ptx.ld.param.u64 [%parameter]
  ptx.bra ^loop(%start : i64)
^loop(%p: i64):
  %x = ptx.ld.global.u32 [%p]
  ptx.st.shared.u32 [%zero:i32], %x
  ptx.barrier.sync.aligned %zero
  ptx.barrier.sync.aligned %zero
  %next = ptx.add.s64 %p, %step
  %more = ptx.setp.ne.s64 %next, %step
  ptx.bra %more, ^loop(%next : i64), ^done
^done:
  ptx.st.global.u32 [%start], %zero
  ptx.exit
}

// CHECK-LABEL: @stored_within
// CHECK: ^bb1({{.*}}):
// CHECK-NEXT: ptx.ld.global
// REMARK: a barrier may order a store before it
ptx.func @stored_within() attributes {kernel, parameters = array<i32: 0, 8>} {
  %zero = ptx.const 0 : i32
  %step = ptx.const 1024 : i64
  %parameter = ptx.param 0
  %start = ptx.ld.param.u64 [%parameter]
  ptx.bra ^loop(%start : i64)
^loop(%p: i64):
  %x = ptx.ld.global.u32 [%p]
  ptx.st.shared.u32 [%zero:i32], %x
  ptx.barrier.sync.aligned %zero
  ptx.st.global.u32 [%start], %zero
  %next = ptx.add.s64 %p, %step
  %more = ptx.setp.ne.s64 %next, %step
  ptx.bra %more, ^loop(%next : i64), ^done
^done:
  ptx.st.global.u32 [%start], %zero
  ptx.exit
}

// CHECK-LABEL: @late_exit
// CHECK: ^bb1({{.*}}):
// CHECK-NEXT: ptx.ld.global
// REMARK: whether the loop goes on is not known early
ptx.func @late_exit() attributes {kernel, parameters = array<i32: 0, 8>} {
  %zero = ptx.const 0 : i32
  %step = ptx.const 1024 : i64
  %parameter = ptx.param 0
  %start = ptx.ld.param.u64 [%parameter]
  ptx.bra ^loop(%start : i64)
^loop(%p: i64):
  %x = ptx.ld.global.nc.u32 [%p]
  ptx.st.shared.u32 [%zero:i32], %x
  ptx.barrier.sync.aligned %zero
  %jump = ptx.ld.shared.u64 [%zero:i32]
  %next = ptx.add.s64 %p, %jump
  %more = ptx.setp.ne.s64 %next, %step
  ptx.bra %more, ^loop(%next : i64), ^done
^done:
  ptx.st.global.u32 [%start], %zero
  ptx.exit
}

// CHECK-LABEL: @no_registers_for_it
// CHECK: ^bb1({{.*}}):
// CHECK-NEXT: ptx.ld.global.nc
ptx.func @no_registers_for_it() attributes {kernel, ptxopt.prefetch_registers = 0 : i32, parameters = array<i32: 0, 8>} {
  %zero = ptx.const 0 : i32
  %step = ptx.const 1024 : i64
  %parameter = ptx.param 0
  %start = ptx.ld.param.u64 [%parameter]
  ptx.bra ^loop(%start : i64)
^loop(%p: i64):
  %x = ptx.ld.global.nc.u32 [%p]
  ptx.st.shared.u32 [%zero:i32], %x
  ptx.barrier.sync.aligned %zero
  ptx.st.global.u32 [%start], %zero
  %next = ptx.add.s64 %p, %step
  %more = ptx.setp.ne.s64 %next, %step
  ptx.bra %more, ^loop(%next : i64), ^done
^done:
  ptx.st.global.u32 [%start], %zero
  ptx.exit
}

// With no barrier, a loop gets half of the registers.
// TIGHT-LABEL: @outer_loop
// TIGHT-NOT:   ptx.ld.global
// TIGHT:       ^bb1({{.*}}):
// TIGHT-NEXT:  ptx.ld.global.nc
// CHECK-LABEL: @outer_loop
// CHECK:      ptx.ld.global.nc
// CHECK:      ^bb1(%{{.*}}: i64, %[[X:.*]]: i32)
// CHECK:      ptx.ld.global.nc{{.*}} if
// CHECK-NEXT: ptx.bra ^bb2(%[[X]]
ptx.func @outer_loop() attributes {kernel, parameters = array<i32: 0, 8>} {
  %one = ptx.const 1 : i32
  %step = ptx.const 1024 : i64
  %parameter = ptx.param 0
  %start = ptx.ld.param.u64 [%parameter]
  ptx.bra ^outer(%start : i64)
^outer(%p: i64):
  %x = ptx.ld.global.nc.u32 [%p]
  ptx.bra ^inner(%x : i32)
^inner(%y: i32):
  %half = ptx.shr.u32 %y, %one
  %again = ptx.setp.gt.u32 %half, %one
  ptx.bra %again, ^inner(%half : i32), ^latch
^latch:
  ptx.st.global.u32 [%start], %half
  %next = ptx.add.s64 %p, %step
  %more = ptx.setp.ne.s64 %next, %step
  ptx.bra %more, ^outer(%next : i64), ^done
^done:
  ptx.exit
}

// A load under a branch of its own keeps that condition in both places.
// CHECK-LABEL: @under_a_branch
// CHECK:      ptx.ld.global.nc{{.*}} if
// CHECK:      ^bb1(
// CHECK:      %[[BOTH:.*]] = ptx.and.pred
// CHECK:      ptx.ld.global.nc{{.*}} if %[[BOTH]]
ptx.func @under_a_branch() attributes {kernel, parameters = array<i32: 0, 8>} {
  %zero = ptx.const 0 : i32
  %step = ptx.const 1024 : i64
  %parameter = ptx.param 0
  %start = ptx.ld.param.u64 [%parameter]
  ptx.bra ^loop(%start : i64)
^loop(%p: i64):
  %inside = ptx.setp.lt.u64 %p, %step
  ptx.bra %inside, ^load, ^join(%zero : i32)
^load:
  %x = ptx.ld.global.nc.u32 [%p]
  ptx.bra ^join(%x : i32)
^join(%y: i32):
  ptx.st.shared.u32 [%zero:i32], %y
  ptx.barrier.sync.aligned %zero
  %next = ptx.add.s64 %p, %step
  %more = ptx.setp.ne.s64 %next, %step
  ptx.bra %more, ^loop(%next : i64), ^done
^done:
  ptx.exit
}

// The patterns decide alike whichever spill they are offered first.
// RUN: ptxopt-opt %s --sass-assign-spill-slots | FileCheck %s --implicit-check-not=sass.spill --implicit-check-not=sass.reload
// RUN: ptxopt-opt %s --sass-assign-spill-slots=greedy | FileCheck %s --implicit-check-not=sass.spill --implicit-check-not=sass.reload

// At 64 registers eight blocks are resident, which leaves room for one column.
// CHECK-LABEL: @one_column
// CHECK:      sass.stl
// CHECK-NEXT: sass.sts
// CHECK-NEXT: sass.stl
// CHECK:      ^bb1:
// CHECK-NEXT: sass.lds
sass.func @one_column attributes {kernel, ptxopt.dynamic_shared = 0 : i32, maxntid = array<i32: 128>, register_budget = 64 : i32, shared_bytes = 27600 : i32} {
  %a = sass.s2r<sr_tid_x>
  %first = sass.spill %a
  %hot = sass.spill %a
  %last = sass.spill %a
  sass.bra ^loop
^loop:
  %b = sass.reload %hot
  %p = sass.isetp<lt> %b, 5
  sass.bra if %p ^latch, ^done
^latch:
  sass.bra ^loop
^done:
  %c = sass.reload %first
  %d = sass.reload %last
  sass.stg [{%c, %d}], RZ
  sass.exit
}

// Under more register pressure there are fewer blocks, and each has more room.
// CHECK-LABEL: @fewer_blocks
// CHECK-COUNT-3: sass.sts
// CHECK-COUNT-3: sass.lds
sass.func @fewer_blocks attributes {kernel, ptxopt.dynamic_shared = 0 : i32, maxntid = array<i32: 128>, register_budget = 128 : i32, shared_bytes = 27600 : i32} {
  %a = sass.s2r<sr_tid_x>
  %first = sass.spill %a
  %hot = sass.spill %a
  %last = sass.spill %a
  sass.bra ^loop
^loop:
  %b = sass.reload %hot
  %p = sass.isetp<lt> %b, 5
  sass.bra if %p ^latch, ^done
^latch:
  sass.bra ^loop
^done:
  %c = sass.reload %first
  %d = sass.reload %last
  sass.stg [{%c, %d}], RZ
  sass.exit
}

// A slot that goes round a loop, and is spilled again as it is, is stored once.
// CHECK-LABEL: @one_web
// CHECK:      sass.stl [SP]
// CHECK-NEXT: sass.bra ^bb1{{$}}
// CHECK-NEXT: ^bb1:
// CHECK-NEXT: sass.ldl [SP]
// CHECK:      ^bb2:
// CHECK-NEXT: sass.bra ^bb1{{$}}
sass.func @one_web attributes {kernel} {
  %a = sass.s2r<sr_tid_x>
  %start = sass.spill %a
  sass.bra ^loop(%start:slot)
^loop(%slot: !sass.slot):
  %b = sass.reload %slot
  %p = sass.isetp<lt> %b, 5
  sass.bra if %p ^latch, ^done
^latch:
  %c = sass.reload %slot
  %again = sass.spill %c
  sass.bra ^loop(%again:slot)
^done:
  sass.exit
}

// CHECK-LABEL: @halves
// CHECK: sass.stl<64>
// CHECK: sass.ldl<64>
sass.func @halves attributes {kernel} {
  %v:2 = sass.ldc<64> [c[0][0x210]]
  %low = sass.spill %v#0
  %high = sass.spill %v#1
  sass.sts [RZ], RZ
  %a = sass.reload %low
  %b = sass.reload %high
  sass.stg [{%a, %b}], RZ
  sass.exit
}

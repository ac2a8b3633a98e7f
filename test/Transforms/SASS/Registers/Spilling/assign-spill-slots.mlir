// RUN: ptxopt-opt %s --sass-assign-spill-slots | FileCheck %s
// RUN: ptxopt-opt %s --sass-assign-spill-slots=shared=false | FileCheck %s --check-prefix=LOCAL
// LOCAL-NOT: sass.sts

// CHECK-LABEL: @words_are_reused
// CHECK-SAME: frame_bytes = 12
// CHECK-SAME: spill_load_bytes = 8 {{.*}} spill_store_bytes = 8
// CHECK: sass.stl [SP, _, 8]
// CHECK: sass.ldl [SP, _, 8]
// CHECK: sass.stl [SP, _, 8]
// CHECK: sass.ldl [SP, _, 8]
sass.func @words_are_reused attributes {kernel, frame_bytes = 8 : i32} {
  %a = sass.s2r<sr_tid_x>
  %first = sass.spill %a
  %b = sass.reload %first
  %c = sass.iadd3 %b, 1
  %second = sass.spill %c
  %d = sass.reload %second
  sass.exit
}

// There is room for one column of 128 threads, and the loop's value gets it.
// CHECK-LABEL: @hottest_is_shared
// CHECK-SAME: frame_bytes = 4
// CHECK-SAME: shared_bytes = 528
// CHECK:      sass.stl
// CHECK-NEXT: sass.sts
// CHECK:      ^bb1:
// CHECK-NEXT: sass.lds
sass.func @hottest_is_shared attributes {kernel, ptxopt.dynamic_shared = 0 : i32, maxntid = array<i32: 128>, register_budget = 64 : i32, ptxopt.shared_slot_bytes = 512 : i32} {
  %a = sass.s2r<sr_tid_x>
  %cold = sass.spill %a
  %hot = sass.spill %a
  sass.bra ^loop
^loop:
  %b = sass.reload %hot
  %p = sass.isetp<lt> %b, 5
  sass.bra if %p ^latch, ^done
^latch:
  sass.bra ^loop
^done:
  %c = sass.reload %cold
  sass.exit
}

// The slots follow the dynamic array, however large the launch makes it.
// CHECK-LABEL: @beside_dynamic_shared
// CHECK: c[0][0x2c]
// CHECK: sass.sts
sass.func @beside_dynamic_shared attributes {kernel, maxntid = array<i32: 128>, register_budget = 64 : i32, dynamic_shared, ptxopt.dynamic_shared = 4096 : i32} {
  %a = sass.s2r<sr_tid_x>
  %slot = sass.spill %a
  %b = sass.reload %slot
  sass.exit
}

// CHECK-LABEL: @unknown_dynamic_size
// CHECK: sass.stl
sass.func @unknown_dynamic_size attributes {kernel, maxntid = array<i32: 128>, register_budget = 64 : i32} {
  %a = sass.s2r<sr_tid_x>
  %slot = sass.spill %a
  %b = sass.reload %slot
  sass.exit
}

// Eight blocks are resident, and one more byte would leave seven.
// CHECK-LABEL: @would_cost_a_block
// CHECK: sass.stl
sass.func @would_cost_a_block attributes {kernel, ptxopt.dynamic_shared = 0 : i32, maxntid = array<i32: 128>, register_budget = 64 : i32, shared_bytes = 28160 : i32} {
  %a = sass.s2r<sr_tid_x>
  %slot = sass.spill %a
  %b = sass.reload %slot
  sass.exit
}

// CHECK-LABEL: @halves_travel_together
// CHECK:      %[[V:.*]]:2 = sass.ldc<64>
// CHECK-NEXT: sass.sts<64> [%[[BASE:.*]]], {%[[V]]#0, %[[V]]#1}
// CHECK-NEXT: sass.nop
// CHECK-NEXT: sass.lds<64> [%[[BASE]]]
// LOCAL:      sass.stl<64> [SP, _, 8]
// LOCAL:      sass.ldl<64> [SP, _, 8]
sass.func @halves_travel_together attributes {kernel, ptxopt.dynamic_shared = 0 : i32, maxntid = array<i32: 128>, register_budget = 64 : i32, frame_bytes = 4 : i32} {
  %v:2 = sass.ldc<64> [c[0][0x210]]
  %high = sass.spill %v#1
  %low = sass.spill %v#0
  sass.nop
  %a = sass.reload %low
  %b = sass.reload %high
  sass.exit
}

// RUN: ptxopt-opt %s --sass-record-values --sass-allocate-registers --sass-check-allocation | FileCheck %s

// CHECK-LABEL: @loop_needs_no_copy
// CHECK-NOT: sass.parallel_copy
// CHECK:     ^bb1(%{{.*}}: !sass.[[R:R[0-9]+]]):
// CHECK:     sass.iadd3 %{{.*}}:[[R]], 1 -> [[R]]
// CHECK-NOT: sass.parallel_copy
sass.func @loop_needs_no_copy attributes {kernel} {
  %zero = sass.mov 0
  sass.bra ^loop(%zero)
^loop(%i: !sass.r):
  %next = sass.iadd3 %i, 1
  %p = sass.isetp<lt> %next, 5
  sass.bra if %p ^latch, ^done
^latch:
  sass.bra ^loop(%next)
^done:
  sass.exit
}

// CHECK-LABEL: @swap_on_the_back_edge
// CHECK: sass.parallel_copy {%{{.*}}:[[A:R[0-9]+]], %{{.*}}:[[B:R[0-9]+]]} -> {[[B]], [[A]]}
sass.func @swap_on_the_back_edge attributes {kernel} {
  %x = sass.mov 1
  %y = sass.mov 2
  sass.bra ^loop(%x, %y)
^loop(%a: !sass.r, %b: !sass.r):
  sass.sts [%a], %b
  sass.bra ^loop(%b, %a)
}

// The two values that are left of a quad stand where a pair is needed.
// CHECK-LABEL: @fragments_are_moved_aside
// CHECK:      sass.parallel_copy
// CHECK-NEXT: sass.lds<64>
sass.func @fragments_are_moved_aside attributes {kernel, register_budget = 6 : i32} {
  %v:4 = sass.lds<128> [RZ]
  %w:2 = sass.lds<64> [RZ]
  sass.sts [%v#0], %w#0
  sass.sts [%v#3], %w#1
  sass.exit
}

// CHECK-LABEL: @factors_take_different_banks
// CHECK: sass.fmul %{{.*}}:R{{[0-9]*[02468]}}, %{{.*}}:R{{[0-9]*[13579]}}
sass.func @factors_take_different_banks attributes {kernel} {
  %a = sass.s2r<sr_tid_x>
  %between = sass.s2r<sr_tid_y>
  %b = sass.s2r<sr_tid_z>
  %c = sass.fmul %a, %b
  sass.sts [%between], %c
  sass.exit
}

// CHECK-LABEL: @stack_pointer_is_left_alone
// CHECK-NOT: R1
sass.func @stack_pointer_is_left_alone attributes {kernel, frame_bytes = 4 : i32} {
  %a = sass.s2r<sr_tid_x>
  %b = sass.s2r<sr_tid_y>
  sass.sts [%a], %b
  sass.exit
}

// CHECK-LABEL: @load_takes_the_register_of_its_address
// CHECK: sass.lds [%{{.*}}:[[R:R[0-9]+]]] -> [[R]]
sass.func @load_takes_the_register_of_its_address attributes {kernel} {
  %address = sass.s2r<sr_tid_x>
  %x = sass.lds [%address]
  sass.sts [RZ], %x
  sass.exit
}

// The lanes that wait for the other arm still need the first value.
// CHECK-LABEL: @waiting_lanes_keep_their_value
// CHECK:     sass.uldc [c[0][0x210]] -> [[HELD:UR[0-9]+]]
// CHECK-NOT: -> [[HELD]]{{$}}
// CHECK:     sass.exit
sass.func @waiting_lanes_keep_their_value attributes {kernel} {
  %held = sass.uldc [c[0][0x210]]
  %lane = sass.s2r<sr_tid_x>
  %p = sass.isetp<lt> %lane, 5
  sass.bra if %p ^left, ^right
^left:
  %a = sass.mov %held:ur
  %local = sass.uldc [c[0][0x214]]
  %b = sass.mov %local:ur
  sass.sts [%a], %b
  sass.bra ^done
^right:
  %other = sass.uldc [c[0][0x218]]
  %c = sass.mov %other:ur
  sass.sts [%c], %c
  sass.bra ^done
^done:
  sass.exit
}

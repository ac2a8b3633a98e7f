// RUN: ptxopt-opt %s --sass-serialize-lanes | FileCheck %s

// CHECK-LABEL: @own_operands
// CHECK:      ^[[LOOP:.*]](%[[PENDING:.*]]: !sass.p):
// CHECK-NEXT: %[[LEADER:.*]] = sass.elect _, %[[PENDING]]
// CHECK-NEXT: sass.r2ur %{{.*}} if %[[LEADER]]
// CHECK:      sass.syncs.exch
// CHECK:      sass.bra<u_any> if %[[REST:.*]] ^[[LOOP]](%[[REST]]:p)
sass.func @own_operands attributes {kernel} {
  %t = sass.s2r<sr_tid_x>
  %at = sass.r2ur %t
  %old:2 = sass.syncs.exch [_, %at], URZ
  sass.exit
}

// CHECK-LABEL: @same_operands
// CHECK-NOT: sass.elect
// CHECK:     sass.exit
sass.func @same_operands attributes {kernel} {
  %b = sass.s2r<sr_ctaid_x>
  %at = sass.r2ur %b
  %old:2 = sass.syncs.exch [_, %at], URZ
  sass.exit
}

// Each thread's copy counts its bytes, even if all ask for the same.
// CHECK-LABEL: @once_per_thread
// CHECK: sass.elect
// CHECK: sass.ublkcp
// CHECK: sass.bra<u_any>
sass.func @once_per_thread attributes {kernel} {
  %x = sass.umov 16
  sass.ublkcp<s, g> {%x, %x}, {%x, %x}, %x
  sass.exit
}

// A whole warp that stores one tile stores it once.
// CHECK-LABEL: @once_per_distinct_operand
// CHECK:      %[[OURS:.*]] = sass.r2ur %[[T:.*]] if
// CHECK-NEXT: %[[SAME:.*]] = sass.isetp<eq> %[[T]], %[[OURS]]
// CHECK-NEXT: sass.utmastg
// CHECK-NEXT: sass.plop3 {{.*}}%[[SAME]]
sass.func @once_per_distinct_operand attributes {kernel} {
  %x = sass.umov 16
  %t = sass.s2r<sr_tid_x>
  %y = sass.r2ur %t
  sass.utmastg<"1d"> {%x, %y}, {%x, %x}
  sass.exit
}

// CHECK-LABEL: @one_lane
// CHECK-NOT: sass.bra<u_any>
sass.func @one_lane attributes {kernel} {
  %x = sass.umov 16
  sass.warpsync<collective> _, label 0
  %elected = sass.elect _
  sass.bra if not %elected ^done, ^copy
^copy:
  sass.ublkcp<s, g> {%x, %x}, {%x, %x}, %x
  sass.bra ^done
^done:
  sass.exit
}

// CHECK-LABEL: @one_lane_of_each_tile
// CHECK: sass.bra<u_any>
sass.func @one_lane_of_each_tile attributes {kernel} {
  %x = sass.umov 16
  %t = sass.s2r<sr_tid_x>
  %half = sass.lop3 %t, 16, RZ, 0xc0
  %low = sass.mov 0xffff
  %mask = sass.shf<l, u32> %low, %half
  sass.warpsync<collective> %mask, label 0
  %elected = sass.elect _
  sass.warpsync _
  sass.bra if %elected ^copy, ^done
^copy:
  sass.ublkcp<s, g> {%x, %x}, {%x, %x}, %x
  sass.bra ^done
^done:
  sass.exit
}

// CHECK-LABEL: @lane_number_in_some_lanes
// CHECK: sass.bra<u_any>
sass.func @lane_number_in_some_lanes attributes {kernel} {
  %x = sass.umov 16
  %t = sass.s2r<sr_tid_x>
  %p = sass.isetp<lt> %t, 5
  %zero = sass.mov 0
  %lane = sass.s2r<sr_laneid> if %p else %zero
  %first = sass.isetp<eq> %lane, RZ
  sass.bra if %first ^copy, ^done
^copy:
  sass.ublkcp<s, g> {%x, %x}, {%x, %x}, %x
  sass.bra ^done
^done:
  sass.exit
}

// RUN: ptxopt-opt %s --sass-split-addresses --sass-use-uniform-registers \
// RUN:   | FileCheck %s

// CHECK-LABEL: @parameter_plus_offset
// CHECK-NEXT: %[[T:.*]] = sass.s2r
// CHECK-NEXT: %[[BASE:.*]]:2 = sass.uldc<64> [c[0][0x210]]
// CHECK-NEXT: sass.stg<offset32> [%[[T]], {%[[BASE]]#0, %[[BASE]]#1}]
sass.func @parameter_plus_offset attributes {kernel} {
  %t = sass.s2r<sr_tid_x>
  %low, %carry = sass.iadd3 %t, c[0][0x210] -> r, p
  %high = sass.iadd3<x> RZ, c[0][0x214], RZ, %carry
  sass.stg [{%low, %high}], %t
  sass.exit
}

// Both pointers advance by one sum. The one that is read after the loop is
// added up again there.
// CHECK-LABEL: @same_step
// CHECK:      ^[[LOOP:.*]](%{{[0-9]+}}: !sass.r, %[[SUM:[0-9]+]]: !sass.ur):
// CHECK-NEXT: sass.lds [%[[A:.*]], %[[SUM]]]
// CHECK-NEXT: sass.sts [%{{.*}}, %[[SUM]]]
// CHECK-NEXT: %[[NEXT:.*]] = sass.uiadd3 %[[SUM]], 128
// CHECK-NOT:  128
// CHECK:      sass.iadd3 %[[A]], %[[NEXT]]:ur
sass.func @same_step attributes {kernel} {
  %t = sass.s2r<sr_tid_x>
  %other = sass.imad %t, 8
  %zero = sass.mov RZ
  sass.bra ^loop(%zero, %t, %other)
^loop(%i: !sass.r, %a: !sass.r, %b: !sass.r):
  %x = sass.lds [%a]
  sass.sts [%b], %x
  %nextA = sass.iadd3 %a, 128
  %nextB = sass.iadd3 %b, 128
  %next = sass.iadd3 %i, 1
  %more = sass.isetp<lt> %next, c[0][0x210]
  sass.bra if %more ^loop(%next, %nextA, %nextB), ^done
^done:
  sass.sts [%t], %nextA
  sass.exit
}

// The sum would have to be computed anyway.
// CHECK-LABEL: @sum_is_stored
// CHECK: %[[AT:.*]] = sass.iadd3
// CHECK: sass.sts [%[[AT]]], %[[AT]]
sass.func @sum_is_stored attributes {kernel} {
  %t = sass.s2r<sr_tid_x>
  %at = sass.iadd3 %t, c[0][0x210]
  sass.sts [%at], %at
  sass.exit
}

// CHECK-LABEL: @step_differs_by_lane
// CHECK-NOT: sass.ur
// CHECK:     sass.exit
sass.func @step_differs_by_lane attributes {kernel} {
  %t = sass.s2r<sr_tid_x>
  sass.bra ^loop(%t)
^loop(%a: !sass.r):
  sass.sts [%a], %t
  %next = sass.iadd3 %a, %t
  %flag = sass.lds<volatile> [RZ]
  %more = sass.isetp<lt> %flag, 9
  sass.bra if %more ^loop(%next), ^done
^done:
  sass.exit
}

// CHECK-LABEL: @carry_is_complemented
// CHECK: %[[SUM:.*]]:2 = sass.iadd3
// CHECK: %[[HIGH:.*]] = sass.iadd3<x> {{.*}}, not %[[SUM]]#1
// CHECK: sass.stg [{%[[SUM]]#0, %[[HIGH]]}]
sass.func @carry_is_complemented attributes {kernel} {
  %t = sass.s2r<sr_tid_x>
  %low, %carry = sass.iadd3 %t, c[0][0x210] -> r, p
  %high = sass.iadd3<x> RZ, c[0][0x214], RZ, not %carry
  sass.stg [{%low, %high}], %t
  sass.exit
}

// Each of the three would need the number in uniform registers of its own.
// CHECK-LABEL: @far_offset_of_several_accesses
// CHECK-NOT: sass.ur
// CHECK:     sass.iadd3 %{{.*}}, 0x1000000
// CHECK-NOT: sass.ur
// CHECK:     sass.exit
sass.func @far_offset_of_several_accesses attributes {kernel} {
  %t = sass.s2r<sr_tid_x>
  %u = sass.s2r<sr_tid_y>
  %low, %carry = sass.iadd3 %t, 0x1000000 -> r, p
  %high = sass.iadd3<x> %u, RZ, RZ, %carry
  sass.stg [{%low, %high}], %t
  sass.stg [{%low, %high}, _, 512], %t
  sass.stg [{%low, %high}, _, 1024], %t
  sass.exit
}

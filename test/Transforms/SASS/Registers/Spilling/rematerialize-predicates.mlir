// RUN: ptxopt-opt %s --sass-rematerialize=predicates | FileCheck %s --check-prefixes=CHECK,FIRST
// RUN: ptxopt-opt %s --sass-rematerialize='predicates greedy' | FileCheck %s --check-prefixes=CHECK,LAST

// Eight guards could not all stay alive while their loads are in flight.
// CHECK-LABEL: @guards_of_loads
// FIRST:      %[[V:.*]] = sass.ldg
// FIRST-NEXT: %[[AGAIN:.*]] = sass.isetp<lt> %{{.*}}, 1{{$}}
// LAST:       %[[V:.*]] = sass.ldg {{.*}} 896]
// LAST-NEXT:  %[[AGAIN:.*]] = sass.isetp<lt> %{{.*}}, 8{{$}}
// CHECK-NEXT: sass.sts [RZ], %[[V]] if %[[AGAIN]]
sass.func @guards_of_loads attributes {kernel} {
  %t = sass.s2r<sr_tid_x>
  %at:2 = sass.ldc<64> [c[0][0x210]]
  %p0 = sass.isetp<lt> %t, 1
  %v0 = sass.ldg [{%at#0, %at#1}, _, 0] if %p0
  sass.sts [RZ], %v0 if %p0
  %p1 = sass.isetp<lt> %t, 2
  %v1 = sass.ldg [{%at#0, %at#1}, _, 128] if %p1
  sass.sts [RZ], %v1 if %p1
  %p2 = sass.isetp<lt> %t, 3
  %v2 = sass.ldg [{%at#0, %at#1}, _, 256] if %p2
  sass.sts [RZ], %v2 if %p2
  %p3 = sass.isetp<lt> %t, 4
  %v3 = sass.ldg [{%at#0, %at#1}, _, 384] if %p3
  sass.sts [RZ], %v3 if %p3
  %p4 = sass.isetp<lt> %t, 5
  %v4 = sass.ldg [{%at#0, %at#1}, _, 512] if %p4
  sass.sts [RZ], %v4 if %p4
  %p5 = sass.isetp<lt> %t, 6
  %v5 = sass.ldg [{%at#0, %at#1}, _, 640] if %p5
  sass.sts [RZ], %v5 if %p5
  %p6 = sass.isetp<lt> %t, 7
  %v6 = sass.ldg [{%at#0, %at#1}, _, 768] if %p6
  sass.sts [RZ], %v6 if %p6
  %p7 = sass.isetp<lt> %t, 8
  %v7 = sass.ldg [{%at#0, %at#1}, _, 896] if %p7
  sass.sts [RZ], %v7 if %p7
  sass.exit
}

// CHECK-LABEL: @one_guard
// CHECK:     sass.isetp
// CHECK-NOT: sass.isetp
sass.func @one_guard attributes {kernel} {
  %t = sass.s2r<sr_tid_x>
  %at:2 = sass.ldc<64> [c[0][0x210]]
  %p0 = sass.isetp<lt> %t, 1
  %v0 = sass.ldg [{%at#0, %at#1}, _, 0] if %p0
  sass.sts [RZ], %v0 if %p0
  sass.exit
}

// Six predicates fit, but would leave one for all the block's comparisons.
// CHECK-LABEL: @room_for_comparisons
// CHECK:         ^bb1:
// CHECK:         sass.fsetp
// CHECK:         sass.isetp<lt>
sass.func @room_for_comparisons attributes {kernel} {
  %t = sass.s2r<sr_tid_x>
  %p0 = sass.isetp<lt> %t, 1
  %p1 = sass.isetp<lt> %t, 2
  %p2 = sass.isetp<lt> %t, 3
  %p3 = sass.isetp<lt> %t, 4
  %p4 = sass.isetp<lt> %t, 5
  %p5 = sass.isetp<lt> %t, 6
  sass.bra ^work
^work:
  %q0 = sass.fsetp<lt> %t, RZ
  sass.sts [%t], RZ if %q0
  %q1 = sass.fsetp<lt> %t, RZ
  sass.sts [%t], RZ if %q1
  %q2 = sass.fsetp<lt> %t, RZ
  sass.sts [%t], RZ if %q2
  %q3 = sass.fsetp<lt> %t, RZ
  sass.sts [%t], RZ if %q3
  %q4 = sass.fsetp<lt> %t, RZ
  sass.sts [%t], RZ if %q4
  %q5 = sass.fsetp<lt> %t, RZ
  sass.sts [%t], RZ if %q5
  %q6 = sass.fsetp<lt> %t, RZ
  sass.sts [%t], RZ if %q6
  %q7 = sass.fsetp<lt> %t, RZ
  sass.sts [%t], RZ if %q7
  %q8 = sass.fsetp<lt> %t, RZ
  sass.sts [%t], RZ if %q8
  %q9 = sass.fsetp<lt> %t, RZ
  sass.sts [%t], RZ if %q9
  %q10 = sass.fsetp<lt> %t, RZ
  sass.sts [%t], RZ if %q10
  %q11 = sass.fsetp<lt> %t, RZ
  sass.sts [%t], RZ if %q11
  sass.sts [%t], RZ if %p0
  sass.sts [%t], RZ if %p1
  sass.sts [%t], RZ if %p2
  sass.sts [%t], RZ if %p3
  sass.sts [%t], RZ if %p4
  sass.sts [%t], RZ if %p5
  sass.exit
}

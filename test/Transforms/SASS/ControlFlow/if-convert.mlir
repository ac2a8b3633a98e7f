// RUN: ptxopt-opt %s --sass-if-convert | FileCheck %s

// CHECK-LABEL: @triangle
// CHECK:      %[[P:.*]] = sass.isetp
// CHECK-NEXT: %[[A:.*]] = sass.iadd3 %[[T:.*]], 4{{$}}
// CHECK-NEXT: %[[X:.*]] = sass.lds [%[[A]]] if %[[P]] else %[[T]]
// CHECK-NEXT: sass.sts [%[[A]]] if %[[P]]
// CHECK-NEXT: sass.sts [%[[T]]], %[[X]]{{$}}
sass.func @triangle attributes {kernel} {
  %t = sass.s2r<sr_tid_x>
  %p = sass.isetp<lt> %t, 5
  sass.bra if %p ^then, ^join(%t)
^then:
  %a = sass.iadd3 %t, 4
  %x = sass.lds [%a]
  sass.sts [%a], RZ
  sass.bra ^join(%x)
^join(%y: !sass.r):
  sass.sts [%t], %y
  sass.exit
}

// CHECK-LABEL: @diamond
// CHECK:      %[[P:.*]] = sass.isetp
// CHECK-NEXT: %[[A:.*]] = sass.iadd3 %[[T:.*]], 4{{$}}
// CHECK-NEXT: %[[B:.*]] = sass.imad %[[T]], 3 if not %[[P]] else %[[A]]
// CHECK-NEXT: %[[C:.*]] = sass.sel %[[T]], 7, not %[[P]]
// CHECK-NEXT: sass.sts [%[[B]]], %[[C]]
sass.func @diamond attributes {kernel} {
  %t = sass.s2r<sr_tid_x>
  %p = sass.isetp<lt> %t, 5
  sass.bra if %p ^then, ^else
^then:
  %a = sass.iadd3 %t, 4
  %seven = sass.mov 7
  sass.bra ^join(%a, %seven)
^else:
  %b = sass.imad %t, 3
  sass.bra ^join(%b, %t)
^join(%x: !sass.r, %y: !sass.r):
  sass.sts [%x], %y
  sass.exit
}

// CHECK-LABEL: @nested
// CHECK:      %[[P:.*]] = sass.isetp<lt>
// CHECK-NEXT: %[[X:.*]] = sass.lds [%[[T:.*]]] if %[[P]]{{$}}
// CHECK-NEXT: %[[Q:.*]] = sass.isetp<eq> %[[X]], 7, %[[P]]
// CHECK-NEXT: %[[Y:.*]] = sass.lds [%[[X]]] if %[[Q]] else %[[T]]
// CHECK-NEXT: sass.sts [%[[T]]], %[[Y]]
sass.func @nested attributes {kernel} {
  %t = sass.s2r<sr_tid_x>
  %p = sass.isetp<lt> %t, 5
  sass.bra if %p ^outer, ^join(%t)
^outer:
  %x = sass.lds [%t]
  %q = sass.isetp<eq> %x, 7
  sass.bra if %q ^inner, ^join(%t)
^inner:
  %y = sass.lds [%x]
  sass.bra ^join(%y)
^join(%z: !sass.r):
  sass.sts [%t], %z
  sass.exit
}

// CHECK-LABEL: @chained_tests
// CHECK:      %[[P:.*]] = sass.isetp<lt>
// CHECK-NEXT: %[[Q:.*]] = sass.isetp<gt, or> %{{.*}}, 1, not %[[P]]
// CHECK-NEXT: sass.bra if not %[[Q]]
// CHECK-NOT:  sass.bra if
sass.func @chained_tests attributes {kernel} {
  %t = sass.s2r<sr_tid_x>
  %p = sass.isetp<lt> %t, 5
  sass.bra if %p ^second, ^join
^second:
  %q = sass.isetp<gt> %t, 1
  sass.bra if %q ^join, ^both
^both:
  sass.membar<sc, cta>
  sass.bra ^join
^join:
  sass.sts [%t], %t
  sass.exit
}

// CHECK-LABEL: @exiting_arm
// CHECK:      sass.sts {{.*}} if %[[P:.*]]
// CHECK-NEXT: sass.bra if %[[P]]
sass.func @exiting_arm attributes {kernel} {
  %t = sass.s2r<sr_tid_x>
  %p = sass.isetp<lt> %t, 5
  sass.bra if %p ^early, ^work
^early:
  sass.sts [%t], RZ
  sass.exit
^work:
  sass.membar<sc, cta>
  sass.exit
}

// CHECK-LABEL: @warp_wide_stays
// CHECK: sass.bra if
// CHECK: sass.vote<any> PT{{$}}
sass.func @warp_wide_stays attributes {kernel} {
  %t = sass.s2r<sr_tid_x>
  %p = sass.isetp<lt> %t, 5
  sass.bra if %p ^then, ^join(%t)
^then:
  %active = sass.vote<any> PT
  sass.bra ^join(%active)
^join(%x: !sass.r):
  sass.sts [%t], %x
  sass.exit
}

// The same arm is worth guarding only if the branch would split the warp.
// CHECK-LABEL: @uniform_branch_skips_work
// CHECK:     sass.bra if
// CHECK-NOT: sass.bra if
// CHECK:     sass.exit
sass.func @uniform_branch_skips_work attributes {kernel} {
  %b = sass.s2r<sr_ctaid_x>
  %t = sass.s2r<sr_tid_x>
  %uniform = sass.isetp<lt> %b, 5
  sass.bra if %uniform ^first, ^middle(%t)
^first:
  %a1 = sass.popc %t
  %a2 = sass.brev %a1
  %a3 = sass.iadd3 %a2, 1
  sass.bra ^middle(%a3)
^middle(%x: !sass.r):
  %divergent = sass.isetp<lt> %t, 5
  sass.bra if %divergent ^second, ^join(%x)
^second:
  %b1 = sass.popc %x
  %b2 = sass.brev %b1
  %b3 = sass.iadd3 %b2, 1
  sass.bra ^join(%b3)
^join(%y: !sass.r):
  sass.sts [%t], %y
  sass.exit
}

// The way out is as long as can be seen through, so the emptied arm is no bare
// exit. It must not be taken again and again.
// CHECK-LABEL: @distant_exit
// CHECK: sass.sts {{.*}} if
sass.func @distant_exit attributes {kernel} {
  %t = sass.s2r<sr_tid_x>
  %p = sass.isetp<lt> %t, 5
  sass.bra if %p ^arm, ^others
^arm:
  sass.sts [%t], %t
  sass.bra ^e0
^others:
  sass.brx {%t, %t} ^e0, ^e1, ^e2, ^e3, ^e4, ^e5, ^e6, ^e7, ^e8
^e0:
  sass.bra ^e1
^e1:
  sass.bra ^e2
^e2:
  sass.bra ^e3
^e3:
  sass.bra ^e4
^e4:
  sass.bra ^e5
^e5:
  sass.bra ^e6
^e6:
  sass.bra ^e7
^e7:
  sass.bra ^e8
^e8:
  sass.exit
}

// CHECK-LABEL: @two_formulas
// CHECK-NOT: sass.bra if
// CHECK: sass.exit
sass.func @two_formulas attributes {kernel} {
  %t = sass.s2r<sr_tid_x>
  %p = sass.isetp<lt> %t, 5
  sass.bra if %p ^series, ^limit
^series:
  %a1 = sass.fmul %t, %t
  %a2 = sass.ffma %a1, %t, %t
  %a3 = sass.ffma %a2, %a1, %t
  %a4 = sass.ffma %a3, %a1, %t
  %a5 = sass.ffma %a4, %a1, %t
  %a6 = sass.ffma %a5, %a1, %t
  %a7 = sass.ffma %a6, %a1, %t
  %a8 = sass.ffma %a7, %a1, %t
  %a9 = sass.ffma %a8, %a1, %t
  sass.bra ^join(%a9)
^limit:
  %b1 = sass.fadd %t, %t
  %b2 = sass.ffma %b1, %t, %t
  %b3 = sass.ffma %b2, %b1, %t
  %b4 = sass.ffma %b3, %b1, %t
  %b5 = sass.ffma %b4, %b1, %t
  %b6 = sass.ffma %b5, %b1, %t
  %b7 = sass.ffma %b6, %b1, %t
  %b8 = sass.ffma %b7, %b1, %t
  %b9 = sass.ffma %b8, %b1, %t
  sass.bra ^join(%b9)
^join(%y: !sass.r):
  sass.sts [%t], %y
  sass.exit
}

// RUN: ptxopt-opt --sass-combine %s | FileCheck %s

// CHECK-LABEL: @beside_a_warpgroup
// CHECK:      sass.imad.wide %arg0, 8
// CHECK:      sass.warpgroup.arrive
// CHECK-NEXT: %[[LOW:.*]]:2 = sass.lea %[[I:.*]], %arg1, {{.*}}2
// CHECK-NEXT: sass.lea<hi, x, sx32> %[[I]], %arg2, {{.*}}2, %[[LOW]]#1
// CHECK-NEXT: sass.lea %[[I]], c[0][0x210], {{.*}}1
// CHECK-NEXT: sass.lea<hi, x> %[[I]], c[0][0x214], RZ, 1
// CHECK-NEXT: sass.imad.wide %[[I]], 12
sass.func @beside_a_warpgroup {
^entry(%first: !sass.r, %low: !sass.r, %high: !sass.r):
  %once:2 = sass.imad.wide %first, 8, {%low, %high}
  sass.stg [{%once#0, %once#1}], RZ
  sass.bra ^loop(%first)
^loop(%i: !sass.r):
  sass.warpgroup.arrive
  %a:2 = sass.imad.wide %i, 4, {%low, %high}
  %two = sass.mov 2
  %b:2 = sass.imad.wide<u32> %i, %two, c[0][0x210]
  %c:2 = sass.imad.wide %i, 12, {%low, %high}
  sass.stg<64> [{%a#0, %a#1}], {%b#0, %b#1}
  %next = sass.ldg [{%c#0, %c#1}]
  sass.bra ^loop(%next)
}

// CHECK-LABEL: @with_no_warpgroup
// CHECK: sass.imad.wide
sass.func @with_no_warpgroup {
^entry(%first: !sass.r, %low: !sass.r, %high: !sass.r):
  sass.bra ^loop(%first)
^loop(%i: !sass.r):
  %a:2 = sass.imad.wide %i, 4, {%low, %high}
  %next = sass.ldg [{%a#0, %a#1}]
  sass.sts [RZ], %next
  sass.bra ^loop(%next)
}

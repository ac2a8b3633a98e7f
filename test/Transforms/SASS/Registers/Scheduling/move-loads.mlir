// RUN: ptxopt-opt %s --sass-move-loads | FileCheck %s
// RUN: ptxopt-opt %s --sass-move-loads=greedy | FileCheck %s

// CHECK-LABEL: @over_a_region
// CHECK:      sass.ldg
// CHECK-NEXT: sass.bra if
sass.func @over_a_region {
^bb0(%low: !sass.r, %high: !sass.r, %p: !sass.p):
  sass.bra if %p ^side, ^skip
^side:
  sass.sts [RZ], RZ
  sass.bra ^join
^skip:
  sass.bra ^join
^join:
  %v = sass.ldg [{%low, %high}]
  sass.return {%v, %low, %high}
}

// CHECK-LABEL: @invariant_over_a_barrier
// CHECK:      sass.ldg
// CHECK-NEXT: sass.bra if
sass.func @invariant_over_a_barrier {
^bb0(%low: !sass.r, %high: !sass.r, %p: !sass.p):
  sass.bra if %p ^side, ^skip
^side:
  sass.bar<sync> 0
  sass.bra ^join
^skip:
  sass.bra ^join
^join:
  %v = sass.ldg<constant> [{%low, %high}]
  sass.return {%v, %low, %high}
}

// CHECK-LABEL: @not_over_a_barrier
// CHECK:      ^bb3:
// CHECK-NEXT: sass.ldg
sass.func @not_over_a_barrier {
^bb0(%low: !sass.r, %high: !sass.r, %p: !sass.p):
  sass.bra if %p ^side, ^skip
^side:
  sass.bar<sync> 0
  sass.bra ^join
^skip:
  sass.bra ^join
^join:
  %v = sass.ldg [{%low, %high}]
  sass.return {%v, %low, %high}
}

// CHECK-LABEL: @not_over_a_store
// CHECK:      ^bb3:
// CHECK-NEXT: sass.ldg
sass.func @not_over_a_store {
^bb0(%low: !sass.r, %high: !sass.r, %p: !sass.p):
  sass.bra if %p ^side, ^skip
^side:
  sass.stg [{%high, %low}], RZ
  sass.bra ^join
^skip:
  sass.bra ^join
^join:
  %v = sass.ldg [{%low, %high}]
  sass.return {%v, %low, %high}
}

// CHECK-LABEL: @not_if_it_might_not_run
// CHECK:      ^bb3:
// CHECK-NEXT: sass.ldg
sass.func @not_if_it_might_not_run {
^bb0(%low: !sass.r, %high: !sass.r, %p: !sass.p):
  sass.bra if %p ^side, ^skip
^side:
  sass.exit
^skip:
  sass.bra ^join
^join:
  %v = sass.ldg<constant> [{%low, %high}]
  sass.return {%v, %low, %high}
}

// CHECK-LABEL: @not_past_the_budget
// CHECK:      ^bb3:
// CHECK-NEXT: sass.ldg
sass.func @not_past_the_budget attributes {register_budget = 6 : i32} {
^bb0(%low: !sass.r, %high: !sass.r, %p: !sass.p):
  sass.bra if %p ^side, ^skip
^side:
  sass.sts [RZ], RZ
  sass.bra ^join
^skip:
  sass.bra ^join
^join:
  %v = sass.ldg [{%low, %high}]
  sass.return {%v, %low, %high}
}

// CHECK-LABEL: @not_over_an_exit
// CHECK:      sass.exit if
// CHECK-NEXT: ^bb4:
// CHECK-NEXT: sass.ldg
sass.func @not_over_an_exit {
^bb0(%low: !sass.r, %high: !sass.r, %p: !sass.p, %outside: !sass.p):
  sass.bra if %p ^side, ^skip
^side:
  sass.bra ^join
^skip:
  sass.bra ^join
^join:
  sass.exit if %outside ^inside
^inside:
  %v = sass.ldg<constant> [{%low, %high}]
  sass.return {%v, %low, %high}
}

// CHECK-LABEL: @with_its_guard
// CHECK:      %[[INSIDE:.*]] = sass.isetp
// CHECK-NEXT: sass.ldg {{.*}} if %[[INSIDE]]
// CHECK-NEXT: sass.bra if
sass.func @with_its_guard {
^bb0(%low: !sass.r, %high: !sass.r, %p: !sass.p):
  sass.bra if %p ^side, ^skip
^side:
  sass.bra ^join
^skip:
  sass.bra ^join
^join:
  %inside = sass.isetp<lt> %low, 5
  %v = sass.ldg [{%low, %high}] if %inside
  sass.stg [{%high, %low}], %v if %inside
  sass.return {%low, %high}
}

// CHECK-LABEL: @not_without_a_free_predicate
// CHECK:      ^bb3:
// CHECK-NEXT: sass.isetp
// CHECK-NEXT: sass.ldg
sass.func @not_without_a_free_predicate {
^bb0(%low: !sass.r, %high: !sass.r, %p0: !sass.p, %p1: !sass.p, %p2: !sass.p, %p3: !sass.p,
     %p4: !sass.p, %p5: !sass.p, %p6: !sass.p):
  sass.bra if %p0 ^side, ^skip
^side:
  sass.sts [RZ], RZ if %p0
  sass.sts [RZ], RZ if %p1
  sass.sts [RZ], RZ if %p2
  sass.sts [RZ], RZ if %p3
  sass.sts [RZ], RZ if %p4
  sass.sts [RZ], RZ if %p5
  sass.sts [RZ], RZ if %p6
  sass.bra ^join
^skip:
  sass.bra ^join
^join:
  %inside = sass.isetp<lt> %low, 5
  %v = sass.ldg [{%low, %high}] if %inside
  sass.stg [{%high, %low}], %v if %inside
  sass.return {%low, %high}
}

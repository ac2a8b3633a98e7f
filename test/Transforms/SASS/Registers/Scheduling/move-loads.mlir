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

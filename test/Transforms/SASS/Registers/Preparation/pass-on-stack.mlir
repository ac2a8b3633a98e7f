// RUN: ptxopt-opt %s --sass-pass-on-stack --split-input-file --verify-diagnostics | FileCheck %s

// CHECK-LABEL: @thirteen
// CHECK-NEXT: %arg11: !sass.r):
// CHECK-NEXT: %[[LAST:.*]] = sass.ldl [SP] object 65534
// CHECK-NEXT: sass.stl [SP, _, -8], %[[LAST]]
// CHECK-NEXT: sass.invoke {{.*}}, %arg11} {{.*}} stack_bytes = 8
sass.func @thirteen {
^bb0(%a0: !sass.r, %a1: !sass.r, %a2: !sass.r, %a3: !sass.r, %a4: !sass.r, %a5: !sass.r, %a6: !sass.r, %a7: !sass.r, %a8: !sass.r, %a9: !sass.r, %a10: !sass.r, %a11: !sass.r, %a12: !sass.r):
  %r = sass.invoke {%a0, %a1, %a2, %a3, %a4, %a5, %a6, %a7, %a8, %a9, %a10, %a11, %a12} attributes {callee = @thirteen}
  sass.return %r
}

// CHECK-LABEL: @variadic
// CHECK-NEXT: %arg11: !sass.r):
// CHECK-NEXT: %[[LOW:.*]] = sass.iadd3 SP, 4 {{.*}}object 65534
// CHECK-NEXT: %[[HIGH:.*]] = sass.mov 0
// CHECK-NEXT: sass.return {%[[LOW]], %[[HIGH]]}
sass.func @variadic attributes {variadic} {
^bb0(%a0: !sass.r, %a1: !sass.r, %a2: !sass.r, %a3: !sass.r, %a4: !sass.r, %a5: !sass.r, %a6: !sass.r, %a7: !sass.r, %a8: !sass.r, %a9: !sass.r, %a10: !sass.r, %a11: !sass.r, %a12: !sass.r, %low: !sass.r, %high: !sass.r):
  sass.return {%low, %high}
}

// CHECK-LABEL: @few
// CHECK-NOT: SP
// CHECK-NOT: stack_bytes
sass.func @few {
^bb0(%a: !sass.r):
  %r = sass.invoke %a attributes {callee = @few}
  sass.return %r
}

// -----

sass.func @thirteen_results {
^bb0(%a: !sass.r):
  // expected-error @+1 {{returns more words than registers carry}}
  sass.return {%a, %a, %a, %a, %a, %a, %a, %a, %a, %a, %a, %a, %a}
}

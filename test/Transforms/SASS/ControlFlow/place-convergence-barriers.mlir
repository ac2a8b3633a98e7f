// RUN: ptxopt-opt %s --sass-place-convergence-barriers | FileCheck %s

// CHECK-LABEL: @divergent_if
// CHECK:      sass.bssy 0, label 0
// CHECK-NEXT: sass.bra if
// CHECK:      sass.bsync 0 attributes {converges}
// CHECK-NEXT: sass.label label 0
// CHECK-NEXT: sass.bra
// CHECK-NOT:  sass.warpsync
// CHECK:      sass.bar
sass.func @divergent_if attributes {kernel} {
  %t = sass.s2r<sr_tid_x>
  %p = sass.isetp<lt> %t, 5
  sass.bra if %p ^then, ^join
^then:
  sass.sts [%t], %t
  sass.bra ^join
^join:
  sass.warpsync _
  sass.bar<sync> 0
  sass.exit
}

// CHECK-LABEL: @uniform_if
// CHECK-NOT: sass.bssy
// CHECK-NOT: sass.warpsync
// CHECK:     sass.exit
sass.func @uniform_if attributes {kernel} {
  %t = sass.s2r<sr_ctaid_x>
  %p = sass.isetp<lt> %t, 5
  sass.bra if %p ^then, ^join
^then:
  sass.warpsync _
  sass.bar<sync> 0
  sass.bra ^join
^join:
  sass.sts [%t], %t
  sass.exit
}

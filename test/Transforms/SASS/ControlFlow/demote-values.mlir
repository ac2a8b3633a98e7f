// RUN: ptxopt-opt %s --sass-demote-values=threshold=4 | FileCheck %s
// RUN: ptxopt-opt %s --sass-demote-values | FileCheck %s --check-prefix=FEW
// FEW-NOT: sass.stl

// The value with the shortest life keeps its register.
// CHECK-LABEL: @five
// CHECK-SAME: frame_bytes = 16
// CHECK: %[[KEPT:.*]] = sass.s2r<sr_tid_x>
// CHECK-COUNT-4: sass.stl
// CHECK: ^bb1:
// CHECK-NEXT: sass.sts [%[[KEPT]]]
// CHECK: ^bb2:
// CHECK-COUNT-4: sass.ldl
sass.func @five attributes {kernel} {
  %a = sass.s2r<sr_tid_x>
  %b = sass.iadd3 %a, 1
  %c = sass.iadd3 %a, 2
  %d = sass.iadd3 %a, 3
  %e = sass.iadd3 %a, 4
  sass.bra ^near
^near:
  sass.sts [%a], %a
  sass.bra ^far
^far:
  sass.sts [%b], %c
  sass.sts [%d], %e
  sass.exit
}

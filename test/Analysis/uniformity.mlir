// RUN: ptxopt-opt %s --sass-print-uniformity | FileCheck %s --match-full-lines

// CHECK-LABEL: sass.func @sources {{.*}}
sass.func @sources attributes {kernel} {
  // CHECK-NEXT: {{.*}}s2r<sr_ctaid_x> attributes {uniform}
  %b = sass.s2r<sr_ctaid_x>
  // CHECK-NEXT: {{.*}}s2r<sr_tid_x>
  %t = sass.s2r<sr_tid_x>
  // With no block shape known, a warp can span rows.
  // CHECK-NEXT: {{.*}}s2r<sr_tid_y>
  %y = sass.s2r<sr_tid_y>
  // CHECK-NEXT: {{.*}}shf{{[^{]*}}
  %w = sass.shf<r, u32, hi> RZ, 5, %t
  // CHECK-NEXT: {{.*}}lds{{.*}} {uniform}
  %s = sass.lds [%b]
  // CHECK-NEXT: {{.*}}ldl{{[^{]*}}
  %l = sass.ldl [%b]
  // CHECK-NEXT: {{.*}}shfl<idx>{{.*}} {uniform}
  %first = sass.shfl<idx> %t, 0, 31
  // Each half of the warp reads a lane of its own.
  // CHECK-NEXT: {{.*}}shfl<idx>{{[^{]*}}
  %halves = sass.shfl<idx> %t, 0, 4127
  sass.exit
}

// CHECK-LABEL: sass.func @known_shape {{.*}}
sass.func @known_shape attributes {kernel, reqntid = array<i32: 64, 2, 1>} {
  // CHECK-NEXT: {{.*}}s2r<sr_tid_x>
  %t = sass.s2r<sr_tid_x>
  // CHECK-NEXT: {{.*}}s2r<sr_tid_y> attributes {uniform}
  %y = sass.s2r<sr_tid_y>
  // CHECK-NEXT: {{.*}}shf{{.*}} {uniform}
  %warp = sass.shf<r, u32, hi> RZ, 5, %t
  // CHECK-NEXT: {{.*}}shf{{[^{]*}}
  %half = sass.shf<r, u32, hi> RZ, 4, %t
  // CHECK-NEXT: {{.*}}isetp{{.*}} {uniform}
  %p = sass.isetp<lt> %t, 32
  // CHECK-NEXT: {{.*}}isetp{{[^{]*}}
  %q = sass.isetp<le> %t, 32
  // The high words of 64-bit numbers, whose low words are in order.
  // CHECK-NEXT: {{.*}}isetp{{[^{]*}}
  %r = sass.isetp<lt, ex> %t, 32, PT, PT
  sass.exit
}

// CHECK-LABEL: sass.func @early_exit {{.*}}
sass.func @early_exit attributes {kernel} {
  %t = sass.s2r<sr_tid_x>
  %zero = sass.iadd3 RZ, RZ
  %p = sass.isetp<lt> %t, 5
  sass.bra if %p ^done, ^loop(%zero)
^loop(%i: !sass.r):
  // CHECK: {{.*}}iadd3 %{{.*}}, 1 attributes {uniform}
  %next = sass.iadd3 %i, 1
  %more = sass.isetp<lt> %next, 9
  // CHECK: sass.bra if {{.*}} {converged}
  sass.bra if %more ^loop(%next), ^done
^done:
  sass.exit
}

// CHECK-LABEL: sass.func @divergent_loop {{.*}}
sass.func @divergent_loop attributes {kernel} {
  %t = sass.s2r<sr_tid_x>
  %b = sass.s2r<sr_ctaid_x>
  sass.bssy 0, label 0
  sass.bra ^loop(%b)
^loop(%i: !sass.r):
  // CHECK: {{.*}}imad{{.*}} {uniform}
  %invariant = sass.imad %b, 3
  %next = sass.iadd3 %i, 1
  %more = sass.isetp<lt> %next, %t
  // CHECK: sass.bra if {{[^{]*}}
  sass.bra if %more ^loop(%next), ^join
^join:
  sass.bsync 0 attributes {converges}
  sass.label label 0
  sass.bra ^after
^after:
  // Each lane left in an iteration of its own.
  // CHECK: {{.*}}iadd3 %{{.*}}, 2
  %left = sass.iadd3 %next, 2
  // CHECK-NEXT: sass.exit attributes {converged}
  sass.exit
}

// CHECK-LABEL: sass.func @device_function {
// CHECK:      sass.bra ^bb1
// CHECK:      {{.*}}iadd3 %arg0, 1
// CHECK-NEXT: sass.return {{.*}} {converged}
sass.func @device_function {
^entry(%x: !sass.r):
  sass.warpsync _
  sass.bra ^together
^together:
  %y = sass.iadd3 %x, 1
  sass.return %y
}

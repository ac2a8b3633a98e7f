// RUN: ptxopt-opt %s --sass-mark-cold-paths | FileCheck %s

// CHECK-LABEL: @prints
// CHECK: sass.bra if not %{{.*}} unlikely
sass.func @prints attributes {kernel} {
  %t = sass.s2r<sr_tid_x>
  %p = sass.isetp<lt> %t, 5
  sass.bra if %p ^done, ^print
^print:
  sass.invoke _ -> _ attributes {callee = @vprintf}
  sass.bra ^done
^done:
  sass.exit
}

// CHECK-LABEL: @prints_after_a_loop
// CHECK-NOT: unlikely
sass.func @prints_after_a_loop attributes {kernel} {
  sass.bra ^loop
^loop:
  %t = sass.s2r<sr_clocklo>
  %p = sass.isetp<lt> %t, 5
  sass.bra if %p ^loop, ^print
^print:
  sass.invoke _ -> _ attributes {callee = @vprintf}
  sass.exit
}

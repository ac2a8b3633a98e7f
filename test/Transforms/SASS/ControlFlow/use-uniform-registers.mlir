// RUN: ptxopt-opt %s --sass-use-uniform-registers | FileCheck %s

// CHECK-LABEL: @operand_chain
// CHECK-NOT: sass.r2ur
// CHECK:     ^bb1(%[[I:.*]]: !sass.ur):
// CHECK:     %[[AT:.*]] = sass.uimad %[[I]], 128
// CHECK-NOT: sass.r2ur
// CHECK:     sass.sts [%{{.*}}, %[[AT]]]
// CHECK:     sass.uiadd3 %[[I]], -1
sass.func @operand_chain attributes {kernel} {
  %t = sass.s2r<sr_tid_x>
  %n = sass.mov c[0][528]
  sass.bra ^loop(%n)
^loop(%i: !sass.r):
  %at = sass.imad %i, 128
  %base = sass.r2ur %at
  sass.sts [%t, %base], %t
  %next = sass.iadd3 %i, -1
  %more = sass.isetp<ne> %next, RZ
  sass.bra if %more ^loop(%next), ^done
^done:
  sass.exit
}

// CHECK-LABEL: @invariant_leaves_its_register
// CHECK:      %[[X:.*]] = sass.lds
// CHECK-NEXT: %[[SCALE:.*]] = sass.r2ur %[[X]]
// CHECK:      sass.fmul %{{.*}}, %[[SCALE]]:ur
sass.func @invariant_leaves_its_register attributes {kernel} {
  %t = sass.s2r<sr_tid_x>
  %scale = sass.lds [RZ]
  sass.bra ^loop(%t)
^loop(%x: !sass.r):
  %y = sass.fmul %scale, %x
  %more = sass.fsetp<lt> %y, %t
  sass.bra if %more ^loop(%y), ^done
^done:
  sass.exit
}

// A move back to a register in each iteration would cost more than it saves.
// CHECK-LABEL: @stored_counter
// CHECK-NOT: ur
// CHECK:     sass.exit
sass.func @stored_counter attributes {kernel} {
  %t = sass.s2r<sr_tid_x>
  %n = sass.mov 9
  sass.bra ^loop(%n)
^loop(%i: !sass.r):
  %next = sass.iadd3 %i, -1
  sass.sts [%t], %next
  %more = sass.isetp<ne> %next, RZ
  sass.bra if %more ^loop(%next), ^done
^done:
  sass.exit
}

// Diverged lanes may be in different iterations.
// CHECK-LABEL: @divergent_loop
// CHECK:     ^bb1(%{{.*}}: !sass.r):
// CHECK-NOT: sass.uiadd3
// CHECK:     sass.r2ur
sass.func @divergent_loop attributes {kernel} {
  %t = sass.s2r<sr_tid_x>
  %n = sass.mov 0
  sass.bra ^loop(%n)
^loop(%i: !sass.r):
  %next = sass.iadd3 %i, 4
  %base = sass.r2ur %next
  sass.sts [%t, %base], %t
  %more = sass.isetp<lt> %next, %t
  sass.bra if %more ^loop(%next), ^after
^after:
  sass.sts [%t], %t
  sass.exit
}

// CHECK-LABEL: @constants_in_a_loop
// CHECK: ^bb1({{.*}}, %[[I:.*]]: !sass.ur)
// CHECK: %[[K:.*]] = sass.uldc {{.*}}%[[I]]
// CHECK: sass.iadd3 %{{.*}}, %[[K]]:ur
sass.func @constants_in_a_loop attributes {kernel} {
  %t = sass.s2r<sr_tid_x>
  %n = sass.mov 256
  sass.bra ^loop(%n, %t)
^loop(%i: !sass.r, %sum: !sass.r):
  %k = sass.ldc [c[3][0], %i]
  %total = sass.iadd3 %sum, %k
  %next = sass.iadd3 %i, -4
  %more = sass.isetp<ne> %next, RZ
  sass.bra if %more ^loop(%next, %total), ^done
^done:
  sass.sts [%t], %total
  sass.exit
}

// RUN: ptxopt-opt %s --sass-lay-out-blocks | FileCheck %s

// CHECK-LABEL: @guarded_exit
// CHECK:     sass.exit if not %{{.*}} ^bb1
// CHECK-NOT: sass.bra
sass.func @guarded_exit attributes {kernel} {
  %p = sass.isetp<lt> RZ, c[0][528] -> P0
  sass.bra if %p:P0 ^work, ^edge
^edge:
  sass.bra ^done
^work:
  sass.sts [RZ], RZ
  sass.bra ^done
^done:
  sass.exit
}

// An iteration takes one branch, since the test has moved to the bottom.
// CHECK-LABEL: @rotation
// CHECK:      sass.bra ^[[TEST:bb2]]
// CHECK:      ^[[BODY:bb1]]:
// CHECK:      sass.fallthrough ^[[TEST]]
// CHECK:      sass.isetp
// CHECK-NEXT: sass.bra if %{{.*}} ^[[BODY]], ^bb3
sass.func @rotation attributes {kernel} {
  %zero = sass.mov RZ -> R0
  sass.bra ^test(%zero:R0)
^test(%i: !sass.R0):
  %p = sass.isetp<lt> %i:R0, 9 -> P0
  sass.bra if %p:P0 ^body, ^after
^body:
  sass.sts [%i:R0], RZ
  %next = sass.iadd3 %i:R0, 4 -> R0
  sass.bra ^test(%next:R0)
^after:
  sass.sts [RZ], RZ
  sass.exit
}

// CHECK-LABEL: @move_on_back_edge
// CHECK:      sass.mov %{{.*}} -> R0 if %[[P:.*]]
// CHECK-NEXT: sass.bra if %[[P]] ^bb1
// The move on the way out stays out of the loop.
// CHECK:      sass.mov %{{.*}} -> R3{{$}}
sass.func @move_on_back_edge attributes {kernel} {
  %zero = sass.mov RZ -> R0
  %q = sass.isetp<lt> RZ, c[0][528] -> P1
  %other = sass.mov 1 -> R3
  sass.bra if %q:P1 ^loop(%zero:R0), ^after(%other:R3)
^loop(%i: !sass.R0):
  %next = sass.lds [%i:R0] -> R2
  %p = sass.isetp<lt> %next:R2, %i:R0 -> P0
  sass.bra if %p:P0 ^back, ^out
^back:
  %moved = sass.mov %next:R2 -> R0
  sass.bra ^loop(%moved:R0)
^out:
  %last = sass.mov %next:R2 -> R3
  sass.bra ^after(%last:R3)
^after(%x: !sass.R3):
  sass.sts [RZ], %x:R3
  sass.exit
}

// CHECK-LABEL: @unlikely_goes_last
// CHECK: sass.bra<u_any> if %{{.*}} unlikely ^bb2, ^bb1
// CHECK: sass.exit
// CHECK: sass.lds
// CHECK: sass.bra ^bb1
sass.func @unlikely_goes_last attributes {kernel} {
  %p = sass.isetp<lt> RZ, c[0][528] -> P0
  sass.bra<u_any> if %p:P0 unlikely ^slow, ^join
^slow:
  %x = sass.lds [RZ] -> R0
  sass.bra ^join
^join:
  sass.sts [RZ], RZ
  sass.exit
}

// Lanes that have left must be gone before the others reach the CTA barrier.
// CHECK-LABEL: @exit_before_going_on
// CHECK: sass.exit if not %{{.*}} ^bb2
// CHECK: sass.bra ^bb1
sass.func @exit_before_going_on attributes {kernel} {
  sass.bra ^loop
^loop:
  sass.bar<sync> 0
  %x = sass.lds [RZ] -> R0
  %p = sass.isetp<lt> %x:R0, 9 -> P0
  sass.bra if %p:P0 ^loop, ^done
^done:
  sass.exit
}

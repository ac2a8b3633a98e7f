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

// Lanes that only exit need no barrier, and leave the others converged.
// CHECK-LABEL: @early_exit
// CHECK-NOT: sass.bssy
// CHECK-NOT: sass.warpsync
// CHECK:     sass.shfl
sass.func @early_exit attributes {kernel} {
  %t = sass.s2r<sr_tid_x>
  %p = sass.isetp<lt> %t, 5
  sass.bra if %p ^done, ^work
^work:
  sass.warpsync<collective> _, label 0
  %x = sass.shfl<bfly> %t, 1, 31
  sass.sts [%t], %x
  sass.bra ^done
^done:
  sass.exit
}

// The lanes that stay meet in each iteration, without those that have left.
// CHECK-LABEL: @break_in_conditional
// CHECK: sass.bssy 0
// CHECK: sass.bssy 1
// CHECK: sass.break 1
// CHECK: sass.bsync 1{{$}}
// CHECK: sass.bsync 0 attributes {converges}
sass.func @break_in_conditional attributes {kernel} {
  %t = sass.s2r<sr_tid_x>
  sass.bra ^loop(%t)
^loop(%i: !sass.r):
  %p = sass.isetp<lt> %i, 5
  sass.bra if %p ^test, ^latch
^test:
  %x = sass.lds [%i]
  %q = sass.isetp<eq> %x, 7
  sass.bra if %q ^after, ^latch
^latch:
  %next = sass.iadd3 %i, 1
  %more = sass.isetp<lt> %next, 99
  sass.bra if %more ^loop(%next), ^after
^after:
  sass.sts [%t], %t
  sass.exit
}

// The lane that takes the lock must get past the barrier to release it.
// CHECK-LABEL: @lock
// CHECK:      sass.yield
// CHECK:      sass.atoms.cas
// CHECK:      sass.bsync 0{{$}}
// CHECK:      sass.warpsync _
// CHECK-NEXT: sass.bra
// CHECK:      sass.bar
sass.func @lock attributes {kernel} {
  %one = sass.mov 1
  sass.bra ^spin
^spin:
  %old = sass.atoms.cas [RZ], RZ, %one
  %taken = sass.isetp<ne> %old, RZ
  sass.bra if %taken ^spin, ^locked
^locked:
  sass.sts<volatile> [RZ], RZ
  sass.warpsync _
  sass.bar<sync> 0
  sass.exit
}

// CHECK-LABEL: @one_lane_waits_for_an_mbarrier
// CHECK-NOT:  sass.yield
// CHECK:      sass.syncs.phasechk
// CHECK:      ^bb
// CHECK:      sass.yield
sass.func @one_lane_waits_for_an_mbarrier attributes {kernel} {
  %t = sass.s2r<sr_tid_x>
  %first = sass.isetp<eq> %t, RZ
  sass.bra if %first ^spin, ^join
^spin:
  %done = sass.syncs.phasechk<trywait> [%t], RZ
  sass.bra if %done ^join, ^spin
^join:
  sass.sts [%t], %t
  sass.bar<sync> 0
  sass.exit
}

// CHECK-LABEL: @whole_warp_polls
// CHECK-NOT: sass.yield
// CHECK-NOT: sass.bssy
// CHECK:     sass.exit
sass.func @whole_warp_polls attributes {kernel} {
  sass.bra ^spin
^spin:
  %flag = sass.lds<volatile> [RZ]
  %clear = sass.isetp<eq> %flag, RZ
  sass.bra if %clear ^spin, ^set
^set:
  sass.sts [RZ], RZ
  sass.exit
}

// All lanes must come to the first shuffle, and are together from then on.
// CHECK-LABEL: @one_place_to_meet
// CHECK:     sass.warpsync _
// CHECK-NOT: sass.warpsync
// CHECK-NOT: sass.collective
// CHECK:     sass.exit
sass.func @one_place_to_meet attributes {kernel} {
  %t = sass.s2r<sr_tid_x>
  %p = sass.isetp<lt> %t, 32
  sass.bra if %p ^then, ^join
^then:
  sass.warpsync<collective> _, label 0
  %x = sass.shfl<bfly> %t, 1, 31
  sass.warpsync<collective> _, label 0
  %y = sass.shfl<bfly> %x, 2, 31
  sass.sts [%t], %y
  sass.bra ^join
^join:
  sass.sts [%t], %t
  sass.exit
}

// CHECK-LABEL: @partners_on_both_sides
// CHECK:     sass.bra<div> {{.*}} unlikely
// CHECK-DAG: sass.shfl<bfly> %{{.*}}, 1, 31
// CHECK-DAG: sass.collective
// CHECK:     sass.bra<div> {{.*}} unlikely
// CHECK-DAG: sass.shfl<bfly> %{{.*}}, 2, 31
// CHECK-DAG: sass.collective
sass.func @partners_on_both_sides attributes {kernel} {
  %t = sass.s2r<sr_tid_x>
  %p = sass.isetp<lt> %t, 5
  sass.bra if %p ^then, ^else
^then:
  sass.warpsync<collective> _, label 0
  %x = sass.shfl<bfly> %t, 1, 31
  sass.bra ^join(%x)
^else:
  sass.warpsync<collective> _, label 0
  %y = sass.shfl<bfly> %t, 2, 31
  sass.bra ^join(%y)
^join(%z: !sass.r):
  sass.sts [%t], %z
  sass.exit
}

// CHECK-LABEL: @syncwarp_still_orders_memory
// CHECK:      sass.sts
// CHECK-NEXT: sass.nop
// CHECK-NEXT: sass.lds
sass.func @syncwarp_still_orders_memory attributes {kernel} {
  %t = sass.s2r<sr_tid_x>
  sass.sts [%t], %t
  %all = sass.mov -1
  sass.warpsync %all
  %x = sass.lds [%t, _, 4]
  sass.exit
}

// No barrier can enclose part of a loop that has two entries.
// CHECK-LABEL: @irreducible
// CHECK:     sass.bssy 0
// CHECK-NOT: sass.bssy
// CHECK:     sass.bsync 0 attributes {converges}
sass.func @irreducible attributes {kernel} {
  %t = sass.s2r<sr_tid_x>
  %p = sass.isetp<lt> %t, 5
  sass.bra if %p ^a, ^b
^a:
  %x = sass.lds [%t]
  %q = sass.isetp<lt> %x, 5
  sass.bra if %q ^b, ^after
^b:
  sass.sts [%t], %t
  sass.bra ^a
^after:
  sass.sts [%t], RZ
  sass.exit
}

// A callee may change the barriers below 6, and every uniform register.
// CHECK-LABEL: @calls
// CHECK:      sass.bssy 6
// CHECK:      sass.invoke
// CHECK:      sass.bsync 6{{$}}
// CHECK:      %[[BASE:.*]] = sass.umov 64
// CHECK-NEXT: sass.sts [%{{.*}}, %[[BASE]]]
sass.func @calls attributes {kernel} {
  %base = sass.umov 64
  %t = sass.s2r<sr_tid_x>
  %p = sass.isetp<lt> %t, 5
  sass.bra if %p ^then, ^join
^then:
  %r = sass.invoke %t attributes {callee = @calls}
  sass.bra ^join
^join:
  sass.sts [%t, %base], %t
  sass.exit
}

// The loop ends by its count, whatever the atomic gives.
// CHECK-LABEL: @counted_loop_of_atomics
// CHECK-NOT: sass.yield
// CHECK:     sass.bsync 0 attributes {converges}
sass.func @counted_loop_of_atomics attributes {kernel} {
  %t = sass.s2r<sr_tid_x>
  sass.bra ^loop(%t)
^loop(%i: !sass.r):
  %slot = sass.atoms<add> [RZ], %t
  sass.sts [%slot], %i
  %next = sass.iadd3 %i, 32
  %more = sass.isetp<lt> %next, 99
  sass.bra if %more ^loop(%next), ^after
^after:
  sass.sts [%t], %t
  sass.exit
}

// CHECK-LABEL: @shuffle_of_uniform_value
// CHECK-NEXT: %[[B:.*]] = sass.s2r
// CHECK-NEXT: sass.sts [RZ], %[[B]]
sass.func @shuffle_of_uniform_value attributes {kernel} {
  %b = sass.s2r<sr_ctaid_x>
  sass.warpsync<collective> _, label 0
  %x = sass.shfl<idx> %b, 0, 31
  sass.sts [RZ], %x
  sass.exit
}

// CHECK-LABEL: @lanes_wake_apart
// CHECK:     sass.nanosleep 100
// CHECK-NOT: sass.warpsync
// CHECK:     sass.nanosleep %
// CHECK:     sass.warpsync
sass.func @lanes_wake_apart attributes {kernel} {
  %t = sass.s2r<sr_tid_x>
  sass.nanosleep 100
  sass.warpsync _
  sass.bar<sync> 0
  sass.nanosleep %t
  sass.warpsync _
  sass.bar<sync> 0
  sass.exit
}

// The mask comes from a block that is listed later, and gets a slow copy first.
// CHECK-LABEL: @mask_from_a_later_block
// CHECK-COUNT-2: sass.collective
sass.func @mask_from_a_later_block {
^entry(%x: !sass.r):
  sass.bra ^first
^second:
  sass.warpsync<collective> %mask, label 0
  %y = sass.shfl<bfly> %x, 1, 31
  sass.return %y
^first:
  sass.warpsync<collective> %x, label 0
  %mask = sass.match<any> %x
  sass.bra ^second
}

// Lanes that go back to ^outer would leave the others waiting at ^latch, and then
// start the same barrier for ^spin.
// CHECK-LABEL: @barrier_in_use_after_a_break
// CHECK:     sass.bssy 0
// CHECK-NOT: sass.bssy
// CHECK:     sass.bsync 0
sass.func @barrier_in_use_after_a_break attributes {kernel} {
  %t = sass.s2r<sr_tid_x>
  %p = sass.isetp<lt> %t, 5
  %q = sass.isetp<lt> %t, 9
  %r = sass.isetp<lt> %t, 20
  sass.bra ^outer
^outer:
  sass.bra ^spin
^spin:
  sass.sts [%t], %t
  sass.bra if %p ^spin, ^spun
^spun:
  sass.sts [%t, _, 4], %t
  sass.bra ^inner
^inner:
  sass.bra if %q ^latch, ^arm
^arm:
  sass.bra if %r ^latch, ^outer
^latch:
  sass.sts [%t, _, 8], %t
  sass.bra if %p ^inner, ^done
^done:
  sass.warpsync _
  sass.bar<sync> 0
  sass.exit
}

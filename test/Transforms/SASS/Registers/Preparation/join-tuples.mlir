// RUN: ptxopt-opt %s --sass-join-tuples | FileCheck %s

// CHECK-LABEL: @already_a_tuple
// CHECK-NOT: sass.copy
sass.func @already_a_tuple attributes {kernel} {
  %t = sass.s2r<sr_tid_x>
  %v:4 = sass.lds<128> [%t]
  sass.sts<64> [%t], {%v#2, %v#3}
  sass.exit
}

// CHECK-LABEL: @swapped_halves
// CHECK:     %[[V:.*]]:2 = sass.lds
// CHECK-DAG: %[[HIGH:.*]] = sass.copy %[[V]]#1
// CHECK-DAG: %[[LOW:.*]] = sass.copy %[[V]]#0
// CHECK:     sass.sts<64> [%{{.*}}], {%[[HIGH]], %[[LOW]]}
sass.func @swapped_halves attributes {kernel} {
  %t = sass.s2r<sr_tid_x>
  %v:2 = sass.lds<64> [%t]
  sass.sts<64> [%t], {%v#1, %v#0}
  sass.exit
}

// A constant is made again, so that it need not stay alive.
// CHECK-LABEL: @constant_twice
// CHECK-NEXT: sass.s2r
// CHECK-NEXT: %[[A:.*]] = sass.mov 7
// CHECK-NEXT: %[[B:.*]] = sass.mov 7
// CHECK-NEXT: sass.sts<64> [%{{.*}}], {%[[A]], %[[B]]}
sass.func @constant_twice attributes {kernel} {
  %t = sass.s2r<sr_tid_x>
  %c = sass.mov 7
  sass.sts<64> [%t], {%c, %c}
  sass.exit
}

// CHECK-LABEL: @old_value_lives_on
// CHECK:      %[[OLD:.*]] = sass.copy %[[T:.*]]
// CHECK-NEXT: sass.lds [%[[T]]] if %{{.*}} else %[[OLD]]
sass.func @old_value_lives_on attributes {kernel} {
  %t = sass.s2r<sr_tid_x>
  %p = sass.isetp<lt> %t, 5
  %v = sass.lds [%t] if %p else %t
  sass.sts [%t], %v
  sass.exit
}

// CHECK-LABEL: @copy_goes_outside_the_loop
// CHECK:     sass.copy
// CHECK:     ^bb1:
// CHECK-NOT: sass.copy
sass.func @copy_goes_outside_the_loop attributes {kernel} {
  %a = sass.s2r<sr_tid_x>
  %b = sass.s2r<sr_tid_y>
  sass.sts<64> [RZ], {%b, %a}
  sass.bra ^loop
^loop:
  sass.sts<64> [RZ], {%a, %b}
  sass.bra ^loop
}

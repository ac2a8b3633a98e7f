// RUN: ptxopt-opt --sass-hoist-invariants %s | FileCheck %s

// CHECK-LABEL: @constants_but_not_loads_or_tuple_members
// CHECK: sass.mov 4
// CHECK-NEXT: sass.bra
// CHECK: sass.mov RZ
// CHECK-NEXT: sass.lds
sass.func @constants_but_not_loads_or_tuple_members {
^entry(%a: !sass.r, %b: !sass.r):
  sass.bra ^loop(%a)
^loop(%i: !sass.r):
  %k = sass.mov 4
  %z = sass.mov RZ
  %x = sass.lds [%b]
  %y:2 = sass.imad.wide %x, %k, {%i, %z}
  %p = sass.isetp<lt> %y#1, %b
  sass.bra if %p ^loop(%y#0), ^done
^done:
  sass.exit
}

// CHECK-LABEL: @only_in_some_iterations
// CHECK: ^bb2:
// CHECK-NEXT: sass.fmul
sass.func @only_in_some_iterations {
^entry(%a: !sass.r, %b: !sass.r):
  sass.bra ^loop
^loop:
  %x = sass.lds [%a]
  %p = sass.isetp<lt> %x, %b
  sass.bra if %p ^rare, ^latch
^rare:
  %y = sass.fmul %a, %b
  sass.sts [%a], %y
  sass.bra ^latch
^latch:
  sass.bra ^loop
}

// CHECK-LABEL: @not_into_the_loop_before
// CHECK: sass.bra if %{{.*}} ^bb1, ^bb2
// CHECK: ^bb2:
// CHECK-NEXT: sass.fmul
// CHECK-NEXT: sass.bra ^bb3
sass.func @not_into_the_loop_before {
^entry(%a: !sass.r, %b: !sass.r):
  sass.bra ^first
^first:
  %x = sass.lds [%a]
  %p = sass.isetp<lt> %x, %b
  sass.bra if %p ^first, ^second
^second:
  %y = sass.fmul %a, %b
  sass.sts [%a], %y
  sass.bra ^second
}

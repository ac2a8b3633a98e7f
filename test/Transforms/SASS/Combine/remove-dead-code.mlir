// RUN: ptxopt-opt --sass-remove-dead-code %s | FileCheck %s

// CHECK-LABEL: @cycle
// CHECK: ^bb1:
// CHECK-NOT: sass.iadd3
// CHECK: sass.exit
sass.func @cycle {
^entry(%a: !sass.r, %b: !sass.r):
  %p = sass.isetp<lt> %a, %b
  sass.bra ^loop(%a)
^loop(%i: !sass.r):
  %n = sass.iadd3 %i, 1
  sass.bra if %p ^loop(%n), ^done
^done:
  sass.exit
}

// CHECK-LABEL: @unused_words
// CHECK-NEXT: ^bb0
// CHECK-NEXT: %[[X:.*]] = sass.imad %arg0, %arg1, %arg2
// CHECK-NEXT: %[[Y:.*]] = sass.imad.hi %arg0, %[[X]]
// CHECK-NEXT: sass.iadd3 %[[Y]], %arg3{{$}}
sass.func @unused_words {
^entry(%a: !sass.r, %b: !sass.r, %c: !sass.r, %d: !sass.r):
  %x:2 = sass.imad.wide %a, %b, {%c, %d}
  %y:2 = sass.imad.wide %a, %x#0
  %r, %p = sass.iadd3 %y#1, %d -> r, p
  sass.return %r
}

// CHECK-LABEL: @only_the_volatile_load_stays
// CHECK-NEXT: ^bb0
// CHECK-NEXT: sass.lds<volatile>
// CHECK-NEXT: sass.exit
sass.func @only_the_volatile_load_stays {
^entry(%a: !sass.r):
  %x = sass.lds<volatile> [%a]
  %y = sass.lds [%a]
  sass.exit
}

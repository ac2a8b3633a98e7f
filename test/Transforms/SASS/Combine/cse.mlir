// RUN: ptxopt-opt --sass-combine %s | FileCheck %s

// CHECK-LABEL: @dominating_instruction
// CHECK-NEXT: ^bb0
// CHECK-NEXT: %[[X:.*]] = sass.fmul
// CHECK-NOT: sass.fmul
// CHECK: sass.return {%[[X]], %[[X]]}
sass.func @dominating_instruction {
^entry(%a: !sass.r, %b: !sass.r):
  %x = sass.fmul %a, %b
  sass.bra ^next
^next:
  %y = sass.fmul %a, %b
  sass.return {%x, %y}
}

// CHECK-LABEL: @sibling_blocks
// CHECK: sass.fmul
// CHECK: sass.fmul
sass.func @sibling_blocks {
^entry(%a: !sass.r, %b: !sass.r):
  %p = sass.isetp<lt> %a, %b
  sass.bra if %p ^left, ^right
^left:
  %x = sass.fmul %a, %b
  sass.return %x
^right:
  %y = sass.fmul %a, %b
  sass.return %y
}

// CHECK-LABEL: @loads_and_votes
// CHECK-NEXT: ^bb0
// CHECK-NEXT: sass.lds
// CHECK-NEXT: sass.lds
// CHECK-NEXT: sass.vote
// CHECK-NEXT: sass.vote
sass.func @loads_and_votes {
^entry(%a: !sass.r):
  %x = sass.lds [%a]
  %y = sass.lds [%a]
  %z = sass.vote<any> PT
  %w = sass.vote<any> PT
  sass.return {%x, %y, %z, %w}
}

// CHECK-LABEL: @constant_on_every_edge
// CHECK: ^bb1:
// CHECK: sass.iadd3 %arg0, 4
sass.func @constant_on_every_edge {
^entry(%a: !sass.r, %b: !sass.r):
  %k = sass.mov 4
  sass.bra ^loop(%k)
^loop(%i: !sass.r):
  %r = sass.iadd3 %i, %a
  %p = sass.isetp<lt> %r, %b
  sass.bra if %p ^loop(%i), ^done
^done:
  sass.return %r
}

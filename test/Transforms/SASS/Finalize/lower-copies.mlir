// RUN: ptxopt-opt %s --sass-lower-copies | FileCheck %s

// CHECK-LABEL: @free_copies
// CHECK-NOT: copy
// CHECK-NOT: sass.mov
// CHECK: sass.return
sass.func @free_copies {
^bb0(%a: !sass.R4):
  %u = sass.undef -> R5
  %same = sass.copy %a:R4 -> R4
  %any = sass.copy %u:R5 -> R6
  %both:2 = sass.parallel_copy {%same:R4, %any:R6} -> {R4, R7}
  sass.return {%both#0:R4, %both#1:R7}
}

// CHECK-LABEL: @between_files
// CHECK: sass.mov 7 -> R0
// CHECK: sass.umov 7 -> UR4
// CHECK: sass.mov %{{.*}}:UR4 -> R2
// CHECK: sass.r2ur %{{.*}}:R2 -> UR5
// CHECK: sass.plop3 PT, PT, PT, 255 -> P0
// CHECK: sass.voteu<any> %{{.*}}:P0 -> URZ, UP1
// CHECK: sass.plop3 PT, PT, %{{.*}}:UP1, 170 -> P2
// CHECK: sass.sel RZ, 1, not %{{.*}}:P2 -> R3
// CHECK: sass.isetp<ne> %{{.*}}:R3 -> P3
sass.func @between_files {
  %r = sass.copy 7 -> R0
  %u = sass.copy 7 -> UR4
  %ru = sass.copy %u:UR4 -> R2
  %ur = sass.copy %ru:R2 -> UR5
  %p = sass.copy 1 -> P0
  %up = sass.copy %p:P0 -> UP1
  %q = sass.copy %up:UP1 -> P2
  %spilled = sass.copy %q:P2 -> R3
  %back = sass.copy %spilled:R3 -> P3
  sass.exit
}

// A register is read before it is written.
// CHECK-LABEL: @chain
// CHECK: sass.mov %{{.*}}:R5 -> R6
// CHECK-NEXT: sass.mov %{{.*}}:R4 -> R5
// CHECK-NEXT: sass.return
sass.func @chain {
^bb0(%a: !sass.R4, %b: !sass.R5):
  %c:2 = sass.parallel_copy {%a:R4, %b:R5} -> {R5, R6}
  sass.return {%c#0:R5, %c#1:R6}
}

// A cycle of three takes two swaps, after the copy that leaves it.
// CHECK-LABEL: @cycle
// CHECK: sass.mov %{{.*}}:R4 -> R7
// CHECK-COUNT-6: sass.lop3 {{.*}}, RZ, 60 -> R{{[456]}}
// CHECK-NEXT: sass.return {%{{.*}}:R5, %{{.*}}:R6, %{{.*}}:R4, %{{.*}}:R7}
sass.func @cycle {
^bb0(%a: !sass.R4, %b: !sass.R5, %c: !sass.R6):
  %d:4 = sass.parallel_copy {%a:R4, %b:R5, %c:R6, %a:R4} -> {R5, R6, R4, R7}
  sass.return {%d#0:R5, %d#1:R6, %d#2:R4, %d#3:R7}
}

// CHECK-LABEL: @predicate_swap
// CHECK: sass.plop3 PT, %{{.*}}:P0, %{{.*}}:P1, 204, 170 -> P1, P0
// CHECK-NEXT: sass.exit
sass.func @predicate_swap {
^bb0(%p: !sass.P0, %q: !sass.P1):
  %r:2 = sass.parallel_copy {%p:P0, %q:P1} -> {P1, P0}
  sass.exit
}

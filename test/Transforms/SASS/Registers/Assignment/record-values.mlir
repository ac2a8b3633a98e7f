// RUN: ptxopt-opt %s --sass-record-values | FileCheck %s

// CHECK-LABEL: @loop attributes {passes = array<i32: 0>}
// CHECK: sass.bra {{.*}} {passes = array<i32: 0, 1, 0>}
// CHECK: sass.iadd3 {{.*}} {reads = array<i32: 1, -1>, writes = array<i32: 2>}
// CHECK: sass.bra {{.*}} {passes = array<i32: 0, 1, 2>}
sass.func @loop {
^bb0(%a: !sass.r):
  %u = sass.undef -> r
  sass.bra ^bb1(%a)
^bb1(%i: !sass.r):
  %next = sass.iadd3 %i, %u
  sass.bra ^bb1(%next)
}

// RUN: ptxopt-opt %s --sass-order-for-pressure | FileCheck %s

// CHECK-LABEL: @sinks_to_uses
// CHECK-NEXT: sass.mov 1
// CHECK-NEXT: sass.sts
// CHECK-NEXT: sass.mov 2
// CHECK-NEXT: sass.sts
sass.func @sinks_to_uses attributes {kernel} {
  %a = sass.mov 1
  %b = sass.mov 2
  %c = sass.mov 3
  sass.sts [RZ], %a
  sass.sts [RZ], %b
  sass.sts [RZ], %c
  sass.exit
}

// CHECK-LABEL: @prefetch_stays_before_barrier
// CHECK: sass.ldg
// CHECK: sass.ldg
// CHECK: sass.bar
sass.func @prefetch_stays_before_barrier attributes {kernel} {
  %p:2 = sass.ldc<64> [c[0][0x210]]
  %a = sass.ldg<constant> [{%p#0, %p#1}]
  %b = sass.ldg<constant> [{%p#0, %p#1}, _, 4]
  sass.bar<sync> 0
  sass.sts [RZ], %a
  sass.sts [RZ], %b
  sass.exit
}

// CHECK-LABEL: @keeps_order
// CHECK-NEXT: sass.mov 1
// CHECK-NEXT: sass.mov 2
sass.func @keeps_order attributes {kernel, ptxopt.keep_order = 1 : i32} {
  %a = sass.mov 1
  %b = sass.mov 2
  %c = sass.mov 3
  sass.sts [RZ], %a
  sass.sts [RZ], %b
  sass.sts [RZ], %c
  sass.exit
}

// RUN: ptxopt-opt %s --sass-balance-pipes | FileCheck %s

// CHECK-LABEL: @busy_alu
// CHECK: sass.imad<u32> RZ, RZ, %{{.*}}:R0 -> R3
// CHECK-NEXT: sass.viadd %{{.*}}:R0, 5 -> R4
// CHECK-NEXT: sass.imad %{{.*}}:R2, 1, -%{{.*}}:R0 -> R5
// CHECK-NEXT: sass.imad %{{.*}}:R0, 8 -> R6
// CHECK-NEXT: sass.imad %{{.*}}:R0, 4, %{{.*}}:R2 -> R7
// CHECK-NEXT: sass.iadd3 {{.*}} -> R8, P0
// CHECK-NEXT: sass.imad<x> %{{.*}}:R0, 1, %{{.*}}:R2, %{{.*}}:P0 -> R9
// CHECK-NEXT: sass.iadd3 {{.*}} -> R10
// CHECK-NEXT: sass.shf<l, u32, hi>
sass.func @busy_alu {
^bb0(%a: !sass.R0, %b: !sass.R2):
  %move = sass.mov %a:R0 -> R3
  %add = sass.iadd3 %a:R0, 5 -> R4
  %sub = sass.iadd3 -%a:R0, %b:R2 -> R5
  %shift = sass.shf<l, u32> %a:R0, 3 -> R6
  %lea = sass.lea %a:R0, %b:R2, RZ, 2 -> R7
  %low, %carry = sass.iadd3 %a:R0, %b:R2 -> R8, P0
  %high = sass.iadd3<x> %a:R0, %b:R2, RZ, %carry:P0 -> R9
  %three = sass.iadd3 %a:R0, %b:R2, %b:R2 -> R10
  %funnel = sass.shf<l, u32, hi> %a:R0, 3, %b:R2 -> R11
  %0 = sass.iabs %a:R0 -> R12
  %1 = sass.iabs %a:R0 -> R13
  %2 = sass.iabs %a:R0 -> R14
  %3 = sass.iabs %a:R0 -> R15
  sass.exit
}

// CHECK-LABEL: @busy_fma
// CHECK: sass.mov
// CHECK-NEXT: sass.lea %{{.*}}:R0, %{{.*}}:R2, RZ, 4 -> R4
// CHECK-NEXT: sass.imad %{{.*}}:R0, 3,
sass.func @busy_fma {
^bb0(%a: !sass.R0, %b: !sass.R2):
  %move = sass.mov %a:R0 -> R3
  %scaled = sass.imad %a:R0, 16, %b:R2 -> R4
  %other = sass.imad %a:R0, 3, %b:R2 -> R5
  %wide:2 = sass.imad.wide %a:R0, %b:R2 -> {R6, R7}
  sass.exit
}

// R2 is read before R3 is cleared, and R5 and R6 are no pair.
// CHECK-LABEL: @zeros
// CHECK-NEXT: sass.cs2r<srz> -> {R8, R9}
// CHECK-NOT: sass.cs2r
sass.func @zeros {
  %r9 = sass.mov RZ -> R9
  %r8 = sass.mov 0 -> R8
  %r2 = sass.mov RZ -> R2
  sass.sts [%r2:R2], %r8:R8
  %r3 = sass.mov RZ -> R3
  %r5 = sass.mov RZ -> R5
  %r6 = sass.mov RZ -> R6
  sass.exit
}

// Only as many selects move as it takes, and only those that work in place.
// CHECK-LABEL: @selects
// CHECK:      sass.sel {{.*}} -> R3
// CHECK-NEXT: sass.imad<u32> RZ, RZ, %[[A:.*]]:R0 -> R3 if %[[P:.*]]:P0 else
// CHECK-NEXT: sass.sel
sass.func @selects {
  %a = sass.undef -> R0
  %b = sass.undef -> R2
  %p = sass.undef -> P0
  %s0 = sass.sel %a:R0, %b:R2, %p:P0 -> R3
  %s1 = sass.sel %a:R0, %s0:R3, %p:P0 -> R3
  %s2 = sass.sel %a:R0, %s1:R3, %p:P0 -> R3
  %s3 = sass.sel %a:R0, %s2:R3, %p:P0 -> R3
  %s4 = sass.sel %a:R0, %s3:R3, %p:P0 -> R3
  %s5 = sass.sel %a:R0, %s4:R3, %p:P0 -> R3
  %s6 = sass.sel %a:R0, %s5:R3, %p:P0 -> R3
  %s7 = sass.sel %a:R0, %s6:R3, %p:P0 -> R3
  sass.exit
}

// RUN: ptxopt-opt %s --sass-schedule-allocated | FileCheck %s

// CHECK-LABEL: @interleave
// CHECK: sass.fadd {{.*}} -> R0
// CHECK-NEXT: sass.fadd {{.*}} -> R2
// CHECK-NEXT: sass.fmul {{.*}} -> R0
// CHECK-NEXT: sass.fmul {{.*}} -> R2
sass.func @interleave {
^bb0(%a: !sass.R0, %b: !sass.R2):
  %a1 = sass.fadd %a:R0, %a:R0 -> R0
  %a2 = sass.fmul %a1:R0, %a1:R0 -> R0
  %b1 = sass.fadd %b:R2, %b:R2 -> R2
  %b2 = sass.fmul %b1:R2, %b1:R2 -> R2
  sass.exit
}

// A load rises, but not above a store or a reader of its register.
// CHECK-LABEL: @loads
// CHECK: sass.ldl
// CHECK: sass.fmul
// CHECK: sass.sts
// CHECK: sass.lds
// CHECK: sass.ldc
sass.func @loads {
^bb0(%a: !sass.R0, %b: !sass.R2):
  %x = sass.fadd %a:R0, %a:R0 -> R3
  %y = sass.fmul %x:R3, %x:R3 -> R3
  sass.sts [%b:R2], %y:R3
  %after = sass.lds [%a:R0] -> R4
  %overwrites = sass.ldc [c[3][0], %after:R4] -> R3
  %free = sass.ldl [SP] -> R5
  sass.exit
}

// CHECK-LABEL: @boundary
// CHECK: sass.fmul
// CHECK-NEXT: sass.bsync
// CHECK-NEXT: sass.ldl
sass.func @boundary {
^bb0(%a: !sass.R0):
  %x = sass.fadd %a:R0, %a:R0 -> R3
  %y = sass.fmul %x:R3, %x:R3 -> R3
  sass.bsync 0
  %free = sass.ldl [SP] -> R5
  sass.exit
}

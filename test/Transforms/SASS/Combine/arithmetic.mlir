// RUN: ptxopt-opt --sass-combine %s | FileCheck %s

// CHECK-LABEL: @three_terms
// CHECK-NEXT: ^bb0
// CHECK-NEXT: sass.iadd3 {{.*}}-%arg0
// CHECK-NEXT: sass.return
sass.func @three_terms {
^entry(%a: !sass.r, %b: !sass.r, %c: !sass.r):
  %x = sass.iadd3 %a, %b
  %r = sass.iadd3 %c, -%x
  sass.return %r
}

// CHECK-LABEL: @sum_with_another_use
// CHECK-NEXT: ^bb0
// CHECK-NEXT: %[[X:.*]] = sass.iadd3 %arg0, %arg1
// CHECK-NEXT: sass.iadd3 %[[X]], %arg2
sass.func @sum_with_another_use {
^entry(%a: !sass.r, %b: !sass.r, %c: !sass.r):
  %x = sass.iadd3 %a, %b
  %r = sass.iadd3 %x, %c
  sass.return {%r, %x}
}

// CHECK-LABEL: @sum_whose_carry_is_used
// CHECK-NEXT: ^bb0
// CHECK-NEXT: sass.iadd3 %arg0, %arg1
// CHECK-NEXT: sass.iadd3 {{.*}} -> r, p
sass.func @sum_whose_carry_is_used {
^entry(%a: !sass.r, %b: !sass.r, %c: !sass.r):
  %x = sass.iadd3 %a, %b
  %y, %p = sass.iadd3 %x, %c -> r, p
  %r = sass.sel %y, %a, %p
  sass.return %r
}

// CHECK-LABEL: @product
// CHECK-NEXT: ^bb0
// CHECK-NEXT: sass.imad %arg0, %arg1, -%arg2
// CHECK-NEXT: sass.return
sass.func @product {
^entry(%a: !sass.r, %b: !sass.r, %c: !sass.r):
  %x = sass.imad %a, %b
  %r = sass.iadd3 %x, -%c
  sass.return %r
}

// CHECK-LABEL: @negated_product_of_registers
// CHECK-NEXT: ^bb0
// CHECK-NEXT: sass.imad
// CHECK-NEXT: sass.iadd3
sass.func @negated_product_of_registers {
^entry(%a: !sass.r, %b: !sass.r, %c: !sass.r):
  %x = sass.imad %a, %b
  %r = sass.iadd3 %c, -%x
  sass.return %r
}

// CHECK-LABEL: @shifts
// CHECK-NEXT: ^bb0
// CHECK-NEXT: %[[X:.*]] = sass.lea %arg0, %arg1, RZ, 3
// CHECK-NEXT: sass.lea<hi, sx32> %arg2, %[[X]], RZ, 27
sass.func @shifts {
^entry(%a: !sass.r, %b: !sass.r, %c: !sass.r):
  %x = sass.shf<l, u32> %a, 3
  %y = sass.iadd3 %x, %b
  %z = sass.shf<r, s32, hi> RZ, 5, %c
  %r = sass.iadd3 %y, %z
  sass.return %r
}

// CHECK-LABEL: @counting_a_predicate
// CHECK-NEXT: ^bb0
// CHECK-NEXT: %[[P:.*]] = sass.isetp
// CHECK-NEXT: sass.iadd3<x> %arg0, RZ, RZ, not %[[P]]
sass.func @counting_a_predicate {
^entry(%a: !sass.r, %b: !sass.r):
  %p = sass.isetp<lt> %a, %b
  %x = sass.sel RZ, 1, %p
  %r = sass.iadd3 %a, %x
  sass.return %r
}

// CHECK-LABEL: @extremes
// CHECK-NEXT: ^bb0
// CHECK-NEXT: %[[X:.*]] = sass.vimnmx3 %arg0, %arg1, %arg2
// CHECK-NEXT: sass.viaddmnmx %arg0, 4, %[[X]], not PT
sass.func @extremes {
^entry(%a: !sass.r, %b: !sass.r, %c: !sass.r):
  %x = sass.vimnmx %a, %b
  %y = sass.vimnmx %x, %c
  %z = sass.iadd3 %a, 4
  %r = sass.vimnmx %y, %z, not PT
  sass.return %r
}

// CHECK-LABEL: @extremes_of_different_signedness
// CHECK-NOT: sass.vimnmx3
sass.func @extremes_of_different_signedness {
^entry(%a: !sass.r, %b: !sass.r, %c: !sass.r):
  %x = sass.vimnmx<u32> %a, %b
  %r = sass.vimnmx %x, %c
  sass.return %r
}

// CHECK-LABEL: @modular_reduction
// CHECK-NEXT: ^bb0
// CHECK-NEXT: sass.viaddmnmx<u32> %arg0, -97, %arg0
// CHECK-NEXT: sass.return
sass.func @modular_reduction {
^entry(%a: !sass.r):
  %p = sass.isetp<gt, u32> %a, 96
  %x = sass.iadd3 %a, -97
  %r = sass.sel %x, %a, %p
  sass.return %r
}

// CHECK-LABEL: @reduction_by_another_bound
// CHECK-NOT: sass.viaddmnmx
sass.func @reduction_by_another_bound {
^entry(%a: !sass.r):
  %p = sass.isetp<gt, u32> %a, 97
  %x = sass.iadd3 %a, -97
  %r = sass.sel %x, %a, %p
  sass.return %r
}

// CHECK-LABEL: @saturation
// CHECK-NEXT: ^bb0
// CHECK-NEXT: sass.ffma<sat> %arg0, %arg1, %arg2
// CHECK-NEXT: sass.return
sass.func @saturation {
^entry(%a: !sass.r, %b: !sass.r, %c: !sass.r):
  %x = sass.ffma %a, %b, %c
  %r = sass.fadd<sat> %x, -RZ
  sass.return %r
}

// CHECK-LABEL: @saturation_that_alone_flushes
// CHECK-NEXT: ^bb0
// CHECK-NEXT: sass.fmul %arg0, %arg1
// CHECK-NEXT: sass.fadd<ftz, sat>
sass.func @saturation_that_alone_flushes {
^entry(%a: !sass.r, %b: !sass.r):
  %x = sass.fmul %a, %b
  %r = sass.fadd<ftz, sat> %x, -RZ
  sass.return %r
}

// CHECK-LABEL: @rounding_before_conversion
// CHECK-NEXT: ^bb0
// CHECK-NEXT: sass.f2i<floor> %arg0
// CHECK-NEXT: sass.return
sass.func @rounding_before_conversion {
^entry(%a: !sass.r):
  %x = sass.frnd<floor> %a
  %r = sass.f2i<trunc> %x
  sass.return %r
}

// RUN: ptxopt-opt %s --sass-rematerialize | FileCheck %s --implicit-check-not=rematerialize
// RUN: ptxopt-opt %s --sass-rematerialize=greedy | FileCheck %s --implicit-check-not=rematerialize

// CHECK-LABEL: @address_is_computed_again
// CHECK-NEXT: %[[T:.*]] = sass.lds
// CHECK-NEXT: sass.bra
// CHECK:      sass.sts<128>
// CHECK:      %[[A:.*]] = sass.iadd3 %[[T]], 64
// CHECK-NEXT: sass.sts [%[[A]]], %[[T]]
sass.func @address_is_computed_again attributes {kernel, register_budget = 7 : i32} {
  %t = sass.lds [RZ]
  %a = sass.iadd3 %t, 64
  sass.bra ^busy
^busy:
  %v:4 = sass.lds<128> [RZ, _, 16]
  sass.sts<128> [RZ], {%v#0, %v#1, %v#2, %v#3}
  sass.sts [%a], %t
  sass.exit
}

// CHECK-LABEL: @registers_suffice
// CHECK:      sass.iadd3
// CHECK-NEXT: sass.bra
sass.func @registers_suffice attributes {kernel, register_budget = 8 : i32} {
  %t = sass.lds [RZ]
  %a = sass.iadd3 %t, 64
  sass.bra ^busy
^busy:
  %v:4 = sass.lds<128> [RZ, _, 16]
  sass.sts<128> [RZ], {%v#0, %v#1, %v#2, %v#3}
  sass.sts [%a], %t
  sass.exit
}

// CHECK-LABEL: @memory_may_have_changed
// CHECK:     sass.lds [RZ]
// CHECK-NOT: sass.lds [RZ]
sass.func @memory_may_have_changed attributes {kernel, register_budget = 6 : i32} {
  %t = sass.lds [RZ]
  sass.bra ^busy
^busy:
  %v:4 = sass.lds<128> [RZ, _, 16]
  sass.sts<128> [RZ], {%v#0, %v#1, %v#2, %v#3}
  sass.sts [RZ], %t
  sass.exit
}

// Eight sums of one value and a parameter each are not worth a register each.
// CHECK-LABEL: @sums_with_parameters
// CHECK:      ^bb1:
// CHECK-COUNT-7: sass.fadd %{{.*}}, c[0][0x2
sass.func @sums_with_parameters attributes {kernel, register_budget = 4 : i32} {
  %x = sass.lds [RZ]
  %s0 = sass.fadd %x, c[0][0x210]
  %s1 = sass.fadd %x, c[0][0x214]
  %s2 = sass.fadd %x, c[0][0x218]
  %s3 = sass.fadd %x, c[0][0x21c]
  %s4 = sass.fadd %x, c[0][0x220]
  %s5 = sass.fadd %x, c[0][0x224]
  %s6 = sass.fadd %x, c[0][0x228]
  %s7 = sass.fadd %x, c[0][0x22c]
  sass.bra ^use
^use:
  sass.sts [RZ], %s0
  sass.sts [RZ], %s1
  sass.sts [RZ], %s2
  sass.sts [RZ], %s3
  sass.sts [RZ], %s4
  sass.sts [RZ], %s5
  sass.sts [RZ], %s6
  sass.sts [RZ], %s7
  sass.exit
}

// RUN: ptxopt-opt %s --sass-rematerialize | FileCheck %s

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

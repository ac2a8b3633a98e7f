// RUN: ptxopt-opt %s --sass-spill --split-input-file --verify-diagnostics | FileCheck %s

// Of 7 registers, two are hidden and one becomes the stack pointer.
// CHECK-LABEL: @furthest_use_goes
// CHECK-NEXT: %[[FAR:.*]] = sass.lds [RZ]
// CHECK-NEXT: %[[SLOT:.*]] = sass.spill %[[FAR]]
// CHECK:      %[[BACK:.*]] = sass.reload %[[SLOT]]
// CHECK-NEXT: sass.sts [RZ], %[[BACK]]
// CHECK-NEXT: sass.exit
sass.func @furthest_use_goes attributes {kernel, register_budget = 7 : i32, frame_bytes = 4 : i32} {
  %far = sass.lds [RZ]
  %v:4 = sass.lds<128> [RZ, _, 16]
  sass.sts<128> [RZ], {%v#0, %v#1, %v#2, %v#3}
  sass.sts [RZ], %far
  sass.exit
}

// An MMA may overwrite its dying accumulator, unless that is a factor too.
// CHECK-LABEL: @accumulator_is_a_factor
// CHECK: sass.spill
// CHECK: sass.imma
sass.func @accumulator_is_a_factor attributes {kernel, register_budget = 15 : i32} {
  %far:4 = sass.lds<128> [RZ]
  %a:4 = sass.lds<128> [RZ, _, 16]
  %b:2 = sass.lds<64> [RZ, _, 32]
  %d:4 = sass.imma<16832, s8, u8> {%a#0, %a#1, %a#2, %a#3}, {%b#0, %b#1}, {%a#0, %a#1, %a#2, %a#3}
  sass.sts<128> [RZ], {%d#0, %d#1, %d#2, %d#3}
  sass.sts<128> [RZ], {%far#0, %far#1, %far#2, %far#3}
  sass.exit
}

// CHECK-LABEL: @fits
// CHECK-NOT: sass.spill
sass.func @fits attributes {kernel, register_budget = 7 : i32} {
  %far = sass.lds [RZ]
  %v:4 = sass.lds<128> [RZ, _, 16]
  sass.sts<128> [RZ], {%v#0, %v#1, %v#2, %v#3}
  sass.sts [RZ], %far
  sass.exit
}

// CHECK-LABEL: @constant_is_made_again
// CHECK-NEXT: sass.lds<128>
// CHECK-NEXT: sass.sts<128>
// CHECK-NEXT: sass.mov 9
sass.func @constant_is_made_again attributes {kernel, register_budget = 6 : i32} {
  %far = sass.mov 9
  %v:4 = sass.lds<128> [RZ, _, 16]
  sass.sts<128> [RZ], {%v#0, %v#1, %v#2, %v#3}
  sass.sts [RZ], %far
  sass.exit
}

// CHECK-LABEL: @stays_out_of_the_loop
// CHECK:      sass.spill
// CHECK:      ^bb1:
// CHECK-NOT:  sass.{{spill|reload}}
// CHECK:      ^bb3:
// CHECK-NEXT: sass.reload
sass.func @stays_out_of_the_loop attributes {kernel, register_budget = 7 : i32, frame_bytes = 4 : i32} {
  %far = sass.lds [RZ]
  sass.bra ^loop
^loop:
  %v:4 = sass.lds<128> [RZ, _, 16]
  sass.sts<128> [RZ], {%v#0, %v#1, %v#2, %v#3}
  %p = sass.isetp<lt> %v#0, 5
  sass.bra if %p ^latch, ^done
^latch:
  sass.bra ^loop
^done:
  sass.sts [RZ], %far
  sass.exit
}

// CHECK-LABEL: @across_a_call
// CHECK:      sass.spill
// CHECK:      sass.invoke
// CHECK-NEXT: sass.reload
sass.func @across_a_call {
^bb0(%a: !sass.r):
  %r = sass.invoke %a attributes {callee = @across_a_call}
  %s = sass.iadd3 %a, %r
  sass.return %s
}

// -----

sass.func @too_few attributes {kernel, register_budget = 5 : i32} {
  // expected-error @+1 {{Insufficient registers (3 are left by the budget) for 'lds'}}
  %v:4 = sass.lds<128> [RZ]
  sass.exit
}

// RUN: ptxopt-opt %s --split-input-file --sass-check-allocation --verify-diagnostics

// Value 0 goes through a slot, a copy and a loop, and value 1 is computed again.
sass.func @right attributes {passes = array<i32: 0>} {
^bb0(%a: !sass.R4):
  sass.stl [SP, _, 8], %a:R4
  %one = sass.mov 1 -> R4 attributes {writes = array<i32: 1>}
  %back = sass.ldl [SP, _, 8] -> R5
  %moved = sass.copy %back:R5 -> R4
  sass.bra ^bb1(%moved:R4) attributes {passes = array<i32: 0, 2, 0>}
^bb1(%i: !sass.R4):
  %again = sass.mov 1 -> R6 attributes {writes = array<i32: 1>}
  %next = sass.iadd3 %i:R4, %again:R6 -> R4 attributes {reads = array<i32: 2, 1>, writes = array<i32: 3>}
  sass.bra ^bb1(%next:R4) attributes {passes = array<i32: 0, 2, 3>}
}

// -----

sass.func @overwritten_in_loop {
^bb0(%a: !sass.R4):
  sass.bra ^bb1
^bb1:
  // expected-error @below {{reads R4 after it was overwritten}}
  %b = sass.iadd3 %a:R4, 1 -> R4
  sass.bra ^bb1
}

// -----

sass.func @shared_slot attributes {passes = array<i32: 0, 1>} {
^bb0(%a: !sass.R4, %b: !sass.R5):
  sass.stl [SP], %a:R4
  sass.stl [SP], %b:R5
  %back = sass.ldl [SP] -> R4
  // expected-error @below {{reads R4, which does not hold value 0}}
  sass.return %back:R4 attributes {reads = array<i32: 0>}
}

// -----

// The slot holds the counter of the first iteration only.
sass.func @stale_slot attributes {passes = array<i32: 0>} {
^bb0(%a: !sass.R4):
  sass.stl [SP], %a:R4
  sass.bra ^bb1 attributes {passes = array<i32: 0, 1, 0>}
^bb1:
  %i = sass.ldl [SP] -> R4
  // expected-error @below {{reads R4, which does not hold value 1}}
  %next = sass.iadd3 %i:R4, 1 -> R4 attributes {reads = array<i32: 1>, writes = array<i32: 2>}
  sass.bra ^bb1 attributes {passes = array<i32: 0, 1, 2>}
}

// -----

sass.func @across_call {
^bb0(%a: !sass.R24):
  %r = sass.invoke %a:R24 -> R4 attributes {callee = @across_call}
  // expected-error @below {{reads R24 after it was overwritten}}
  sass.return %a:R24
}

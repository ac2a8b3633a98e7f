// RUN: ptxopt-opt %s --split-input-file --verify-diagnostics

sass.func @two_constants {
^bb0(%a: !sass.r):
  // expected-error @+1 {{has no encoding with these operands and modifiers}}
  %x = sass.iadd3 %a, 1, c[0][0x210]
  sass.return %x
}

// -----

sass.func @narrow_address {
^bb0(%a: !sass.r):
  // expected-error @+1 {{slot 'address' takes 2 registers, not 1}}
  %x = sass.ldg [%a]
  sass.return %x
}

// -----

sass.func @odd_pair {
^bb0(%a: !sass.R3, %b: !sass.R4):
  // expected-error @+1 {{slot 'address' needs aligned, consecutive registers}}
  %x = sass.ldg [{%a:R3, %b:R4}] -> R0
  sass.return %x:R0
}

// -----

sass.func @tie_elsewhere {
^bb0(%a: !sass.R4, %p: !sass.P0):
  // expected-error @+1 {{needs each old value in its result's register}}
  %x = sass.mov 1 -> R5 if %p:P0 else %a:R4
  sass.return %x:R5
}

// -----

sass.func @tie_without_guard {
^bb0(%a: !sass.r):
  // expected-error @+1 {{needs a guard and one old value for each result}}
  %x = sass.mov 1 else %a
  sass.return %x
}

// -----

sass.func @missing_successor {
^bb0(%p: !sass.p):
  // expected-error @+1 {{has the wrong number of successors}}
  sass.bra if %p ^bb1
^bb1:
  sass.exit
}

// -----

sass.func @foreign_modifier {
  // expected-error @+1 {{has no place for the modifier 'ftz'}}
  %x = sass.mov<ftz> 1
  sass.exit
}

// -----

sass.func @long_stall {
  %x = sass.mov 1 stall 16
  // expected-error @+1 {{expected at most 15}}
  sass.exit
}

// -----

// expected-error @+1 {{is a kernel, so its body takes no arguments}}
sass.func @kernel_with_argument attributes {kernel} {
^bb0(%a: !sass.r):
  sass.exit
}

// -----

sass.func @k attributes {kernel} {
  // expected-error @+1 {{has no caller in a kernel}}
  sass.return _
}

// RUN: ptxopt-translate --emit-cubin --split-input-file --verify-diagnostics %s -o %t

sass.func @unallocated attributes {kernel} {
  // expected-error @below {{has a value without a register}}
  %0 = sass.mov 1
  sass.exit
}

// -----

sass.func @pseudo attributes {kernel} {
  // expected-error @below {{has no encoding and must be lowered first}}
  %0 = sass.copy 1 -> R0
  sass.exit
}

// -----

sass.func @outOfOrder attributes {kernel} {
  %p = sass.undef -> P0
  // expected-error @below {{must have the next block as its last successor}}
  sass.bra if %p:P0 ^next, ^last
^next:
  sass.exit
^last:
  sass.exit
}

// -----

sass.func @noLabel attributes {kernel} {
  // expected-error @below {{names label 4, which is not defined}}
  sass.bssy 0, label 4
  sass.exit
}

// -----

sass.func @twoLabels attributes {kernel} {
  sass.label label 4
  // expected-error @below {{defines label 4 again}}
  sass.label label 4
  sass.exit
}

// -----

sass.func @moved attributes {kernel} {
  sass.nop
  sass.label label 16 attributes {pinned}
  sass.nop
  // expected-error @below {{is pinned to offset 16000, but lies at 32}}
  sass.label label 16000 attributes {pinned}
  sass.exit
}

// -----

sass.func @wait attributes {kernel} {
  // expected-error @below {{it cannot use scoreboards}}
  sass.warpgroup.depbar 0 wait [1]
  sass.exit
}

// -----

// expected-error @below {{unresolved extern function 'elsewhere'}}
sass.func @elsewhere {}
sass.func @caller attributes {kernel} {
  sass.call.abs _ attributes {callee = @elsewhere}
  sass.exit
}

// -----

sass.func @hungry {
  %0 = sass.mov 0 -> R62
  sass.exit
}
// expected-error @below {{'fullBlock' needs 65 registers, but may have only 64}}
sass.func @fullBlock attributes {kernel, maxntid = array<i32: 1024>} {
  sass.call.abs _ attributes {callee = @hungry}
  sass.exit
}

// -----

// expected-error @below {{'capped' needs 33 registers, but may have only 32}}
sass.func @capped attributes {kernel, maxnreg = 32 : i32} {
  %0 = sass.mov 0 -> R30
  sass.exit
}

// -----

// expected-error @below {{'big' does not fit}}
sass.global @big {size = 65536 : i64, alignment = 4 : i32, bank = 3 : i32, offset = 4 : i32}

// -----

// expected-error @below {{has a relocation without a symbol or a place}}
sass.global @short {size = 12 : i64, alignment = 8 : i32, relocations = [{at = 8, symbol = @short}]}

// -----

// expected-error @below {{is shared, which only the linker can place}}
sass.global @tile {size = 16 : i64, alignment = 4 : i32, shared}

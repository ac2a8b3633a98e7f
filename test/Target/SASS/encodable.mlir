// RUN: ptxopt-opt --split-input-file --verify-diagnostics %s

sass.func @accepted {
^entry(%r: !sass.r, %p: !sass.p):
  %0 = sass.ffma %r, %r, c[0][0x210]
  %1 = sass.iadd3<x> not %r, %r, RZ, %p
  %2 = sass.lds [%r, _, 0x7fffff]
  %3:2 = sass.dadd {%r, %r}, c[0][0x218]
  %4 = sass.i2f<u8> %r b1
  %5 = sass.ldg<offset32> [RZ, URZ]
  sass.exit
}

// -----

// One source at most is no register.
sass.func @refused {
^entry(%r: !sass.r, %p: !sass.p):
  // expected-error @below {{has no encoding}}
  %0 = sass.ffma %r, 1, c[0][0x210]
  sass.exit
}

// -----

// Source A is always a register.
sass.func @refused {
^entry(%r: !sass.r, %p: !sass.p):
  // expected-error @below {{has no encoding}}
  %0 = sass.iadd3 1, %r
  sass.exit
}

// -----

// Only one of the first two is negated.
sass.func @refused {
^entry(%r: !sass.r, %p: !sass.p):
  // expected-error @below {{has no encoding}}
  %0 = sass.iadd3 -%r, -%r
  sass.exit
}

// -----

// The complement needs `.x`.
sass.func @refused {
^entry(%r: !sass.r, %p: !sass.p):
  // expected-error @below {{has no encoding}}
  %0 = sass.iadd3 not %r, %r
  sass.exit
}

// -----

// So does a carry.
sass.func @refused {
^entry(%r: !sass.r, %p: !sass.p):
  // expected-error @below {{has no encoding}}
  %0 = sass.iadd3 %r, %r, RZ, %p
  sass.exit
}

// -----

// Integers have no absolute value.
sass.func @refused {
^entry(%r: !sass.r, %p: !sass.p):
  // expected-error @below {{has no encoding}}
  %0 = sass.imad |%r|, %r
  sass.exit
}

// -----

// An offset has 24 signed bits.
sass.func @refused {
^entry(%r: !sass.r, %p: !sass.p):
  // expected-error @below {{has no encoding}}
  %0 = sass.lds [%r, _, 0x800000]
  sass.exit
}

// -----

// A 64-bit constant is aligned.
sass.func @refused {
^entry(%r: !sass.r, %p: !sass.p):
  // expected-error @below {{has no encoding}}
  %0:2 = sass.dadd {%r, %r}, c[0][0x214]
  sass.exit
}

// -----

// A comparison has no default.
sass.func @refused {
^entry(%r: !sass.r, %p: !sass.p):
  // expected-error @below {{has no encoding}}
  %0 = sass.isetp %r, %r
  sass.exit
}

// -----

// No variant converts f16 to itself.
sass.func @refused {
^entry(%r: !sass.r, %p: !sass.p):
  // expected-error @below {{has no encoding}}
  %0 = sass.f2f<f16, f16> %r
  sass.exit
}

// -----

// A 32-bit source has no bytes to choose.
sass.func @refused {
^entry(%r: !sass.r, %p: !sass.p):
  // expected-error @below {{has no encoding}}
  %0 = sass.i2f %r b1
  sass.exit
}

// -----

// RZ beside a base needs `.offset32`.
sass.func @refused {
^entry(%r: !sass.r, %p: !sass.p):
  // expected-error @below {{has no encoding}}
  %0 = sass.ldg [RZ, URZ]
  sass.exit
}

// -----

// The uniform pipe takes only uniform guards.
sass.func @refused {
^entry(%r: !sass.r, %p: !sass.p):
  // expected-error @below {{has no encoding}}
  %0 = sass.umov 1 if %p
  sass.exit
}

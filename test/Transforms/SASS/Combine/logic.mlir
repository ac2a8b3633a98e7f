// RUN: ptxopt-opt --sass-combine %s | FileCheck %s

// CHECK-LABEL: @majority
// CHECK-NEXT: ^bb0
// CHECK-NEXT: sass.lop3 {{.*}}, 232
// CHECK-NEXT: sass.return
sass.func @majority {
^entry(%a: !sass.r, %b: !sass.r, %c: !sass.r):
  %x = sass.lop3 %a, %b, RZ, 0xc0
  %y = sass.lop3 %a, %c, RZ, 0xc0
  %z = sass.lop3 %b, %c, RZ, 0xc0
  %w = sass.lop3 %x, %y, RZ, 0x3c
  %r = sass.lop3 %w, %z, RZ, 0x3c
  sass.return %r
}

// CHECK-LABEL: @four_inputs
// CHECK-NEXT: ^bb0
// CHECK-NEXT: sass.lop3 %arg0, %arg1, %arg2, 150
// CHECK-NEXT: sass.lop3
sass.func @four_inputs {
^entry(%a: !sass.r, %b: !sass.r, %c: !sass.r, %d: !sass.r):
  %x = sass.lop3 %a, %b, %c, 0x96
  %r = sass.lop3 %x, %d, RZ, 0x3c
  sass.return %r
}

// CHECK-LABEL: @chain_with_an_inverted_float_test
// CHECK-NEXT: ^bb0
// CHECK-NEXT: %[[P:.*]] = sass.isetp<lt> %arg0, %arg1
// CHECK-NEXT: sass.fsetp<geu> %arg2, %arg3, %[[P]]
// CHECK-NEXT: sass.sel
sass.func @chain_with_an_inverted_float_test {
^entry(%a: !sass.r, %b: !sass.r, %c: !sass.r, %d: !sass.r):
  %p = sass.isetp<lt> %a, %b
  %q = sass.fsetp<lt> %c, %d
  %s = sass.plop3 %p, not %q, PT, 0xc0
  %r = sass.sel %a, %b, %s
  sass.return %r
}

// CHECK-LABEL: @test_of_a_bit
// CHECK-NEXT: ^bb0
// CHECK-NEXT: %[[P:.*]] = sass.lop3 %arg0, 32, RZ, 192 -> RZ, p
// CHECK-NEXT: sass.sel %arg0, %arg1, not %[[P]]
sass.func @test_of_a_bit {
^entry(%a: !sass.r, %b: !sass.r):
  %x = sass.shf<r, u32, hi> RZ, 5, %a
  %y = sass.lop3 %x, 1, RZ, 0xc0
  %p = sass.isetp<eq> %y, RZ
  %r = sass.sel %a, %b, %p
  sass.return %r
}

// CHECK-LABEL: @predicate_through_a_word
// CHECK-NEXT: ^bb0
// CHECK-NEXT: %[[P:.*]] = sass.isetp<lt>
// CHECK-NEXT: sass.sel %arg0, %arg1, not %[[P]]
sass.func @predicate_through_a_word {
^entry(%a: !sass.r, %b: !sass.r):
  %p = sass.isetp<lt> %a, %b
  %x = sass.sel RZ, 1, %p
  %q = sass.isetp<ne> %x, RZ
  %r = sass.sel %a, %b, %q
  sass.return %r
}

// CHECK-LABEL: @uniform_predicate_stays_copied
// CHECK: sass.plop3
sass.func @uniform_predicate_stays_copied {
^entry(%a: !sass.r, %b: !sass.r):
  %u = sass.voteu<any> PT -> URZ, up
  %p = sass.plop3 PT, PT, %u:up, 0xaa
  %r = sass.sel %a, %b, %p
  sass.return %r
}

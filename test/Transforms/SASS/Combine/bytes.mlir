// RUN: ptxopt-opt --sass-combine %s | FileCheck %s

// CHECK-LABEL: @rotation
// CHECK-NEXT: ^bb0
// CHECK-NEXT: sass.shf<r, u32> %arg0, 25, %arg0
// CHECK-NEXT: sass.return
sass.func @rotation {
^entry(%a: !sass.r):
  %x = sass.shf<l, u32> %a, 7
  %y = sass.shf<r, u32, hi> RZ, 25, %a
  %r = sass.lop3 %x, %y, RZ, 0xfc
  sass.return %r
}

// CHECK-LABEL: @shifts_that_overlap
// CHECK-NEXT: ^bb0
// CHECK-NEXT: sass.shf<l, u32>
// CHECK-NEXT: sass.shf<r, s32, hi>
// CHECK-NEXT: sass.lop3
sass.func @shifts_that_overlap {
^entry(%a: !sass.r):
  %x = sass.shf<l, u32> %a, 7
  %y = sass.shf<r, s32, hi> RZ, 25, %a
  %r = sass.lop3 %x, %y, RZ, 0xfc
  sass.return %r
}

// CHECK-LABEL: @halves_put_back_together
// CHECK-NEXT: ^bb0
// CHECK-NEXT: sass.return %arg0
sass.func @halves_put_back_together {
^entry(%a: !sass.r):
  %x = sass.shf<r, u32, hi> RZ, 16, %a
  %r = sass.prmt %a, 0x5410, %x
  sass.return %r
}

// CHECK-LABEL: @merged_fields
// CHECK-NEXT: ^bb0
// CHECK-NEXT: sass.prmt %arg0, 21520, %arg1
// CHECK-NEXT: sass.return
sass.func @merged_fields {
^entry(%a: !sass.r, %b: !sass.r):
  %x = sass.lop3 %a, 0xffff, RZ, 0xc0
  %y = sass.shf<l, u32> %b, 16
  %r = sass.lop3 %x, %y, RZ, 0xfc
  sass.return %r
}

// CHECK-LABEL: @mask_within_a_byte
// CHECK-NOT: sass.prmt
sass.func @mask_within_a_byte {
^entry(%a: !sass.r):
  %x = sass.shf<r, u32, hi> RZ, 8, %a
  %r = sass.lop3 %x, 0x7f, RZ, 0xc0
  sass.return %r
}

// CHECK-LABEL: @narrow_stores
// CHECK-NEXT: ^bb0
// CHECK-NEXT: %[[X:.*]] = sass.lop3
// CHECK-NEXT: sass.sts<u8> [%arg0], %arg1
// CHECK-NEXT: sass.sts<u16> [%arg0], %[[X]]
sass.func @narrow_stores {
^entry(%a: !sass.r, %b: !sass.r):
  %x = sass.lop3 %b, 0xff, RZ, 0xc0
  sass.sts<u8> [%a], %x
  sass.sts<u16> [%a], %x
  sass.exit
}

// Where the guard is false, only the mask keeps the index in range.
// CHECK-LABEL: @mask_of_guarded_load
// CHECK:      %[[BYTE:.*]] = sass.lds<u8>
// CHECK-NEXT: sass.lop3 %[[BYTE]]
sass.func @mask_of_guarded_load {
^entry(%a: !sass.r):
  %p = sass.isetp<lt> %a, 64
  %limit = sass.mov 0xff
  %byte = sass.lds<u8> [%a] if %p
  %index = sass.lop3 %byte, %limit, RZ, 0xc0
  sass.return %index
}

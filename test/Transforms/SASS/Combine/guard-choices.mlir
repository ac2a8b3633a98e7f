// RUN: ptxopt-opt --sass-guard-choices %s | FileCheck %s

// CHECK-LABEL: @update
// CHECK-NEXT: ^bb0
// CHECK-NEXT: %[[P:.*]] = sass.isetp
// CHECK-NEXT: sass.iadd3 %arg0, %arg1 if not %[[P]] else %arg0
// CHECK-NEXT: sass.return
sass.func @update {
^entry(%a: !sass.r, %b: !sass.r):
  %x = sass.iadd3 %a, %b
  %p = sass.isetp<lt> %a, %b
  %r = sass.sel %a, %x, %p
  sass.return %r
}

// CHECK-LABEL: @old_value_is_needed_later
// CHECK: sass.sel
sass.func @old_value_is_needed_later {
^entry(%a: !sass.r, %b: !sass.r):
  %x = sass.iadd3 %a, %b
  %p = sass.isetp<lt> %a, %b
  %r = sass.sel %a, %x, %p
  sass.return {%r, %a}
}

// CHECK-LABEL: @slow_result
// CHECK: sass.sel
sass.func @slow_result {
^entry(%a: !sass.r, %b: !sass.r):
  %x = sass.mufu<rcp> %a
  %p = sass.isetp<lt> %a, %b
  %r = sass.sel %a, %x, %p
  sass.return %r
}

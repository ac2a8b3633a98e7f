// RUN: ptxopt-translate --emit-cubin %s -o %t.cubin
// RUN: ptxopt-test-encoding --list %t.cubin | FileCheck %s
// RUN: ptxopt-test-encoding --describe %t.cubin | FileCheck %s --check-prefix=NEEDS

// Blocks and labels become addresses; pseudo-instructions take no word.
// CHECK-LABEL: branches 0000
// CHECK-SAME:  BSSY 0x3, 0x40
// CHECK-NEXT:  @!P0 BRA 0x30
// CHECK-NEXT:  MOV R9, 0x40
// CHECK-NEXT:  BSYNC 0x3
// CHECK-NEXT:  EXIT
// CHECK-NEXT:  0050 {{.*}} BRA 0x50
// NEEDS: branches: registers 12, stack 0, barriers 0, externs []
sass.func @branches attributes {kernel} {
  %p = sass.undef -> P0
  sass.bssy 3, label 7
  sass.bra if not %p:P0 ^join, ^then
^then:
  %0 = sass.mov 0 -> R9 attributes {offset_of = 7}
  sass.fallthrough ^join
^join:
  sass.bsync 3
  sass.label label 7
  sass.exit
}

// CHECK-LABEL: table 0000
// CHECK-SAME:  BRX R2, 0x10
// CHECK-NEXT:  0010 {{.*}} BRA 0x50
// CHECK-NEXT:  0020 {{.*}} BRA 0x40
// CHECK-NEXT:  0030 {{.*}} BRA 0x50
// CHECK-NEXT:  0040 {{.*}} EXIT
sass.func @table attributes {kernel} {
  %low = sass.undef -> R2
  %high = sass.undef -> R3
  sass.brx {%low:R2, %high:R3} ^second, ^first, ^second
^first:
  sass.exit
^second:
  sass.exit
}

// The stack is that of the deepest chain, with a cycle counted once.
// NEEDS: calls: registers 43, stack 176, barriers 6, externs [vprintf]
sass.func @calls attributes {kernel, frame_bytes = 16 : i32} {
  sass.call.abs _ attributes {callee = @shallow}
  sass.call.abs _ attributes {callee = @even}
  sass.exit
}
sass.func @shallow attributes {frame_bytes = 96 : i32} {
  %0 = sass.mov 0 -> R40
  sass.exit
}
sass.func @even attributes {frame_bytes = 32 : i32} {
  sass.call.abs _ attributes {callee = @odd}
  sass.exit
}
// NEEDS: odd: {{.*}} externs [vprintf]
sass.func @odd attributes {frame_bytes = 128 : i32} {
  sass.bar<sync> 5
  sass.call.abs _ attributes {callee = @even}
  sass.call.abs _ attributes {callee = @vprintf}
  sass.exit
}
sass.func @vprintf {}

// An indirect call reaches only the functions whose address is taken.
// NEEDS: indirect: registers 43, stack 96, barriers 0, externs []
sass.global @pointer {size = 8 : i64, alignment = 8 : i32, relocations = [{at = 0, symbol = @shallow}]}
sass.func @indirect attributes {kernel} {
  %low = sass.undef -> R2
  %high = sass.undef -> R3
  sass.call.abs {%low:R2, %high:R3}
  sass.exit
}

// NEEDS: anyBarrier: registers 7, stack 0, barriers 16
sass.func @anyBarrier attributes {kernel} {
  %id = sass.undef -> R4
  sass.bar<sync> %id:R4, 64
  sass.exit
}

// NEEDS: growing: registers 168,
sass.func @growing attributes {kernel, register_budget = 168 : i32} {
  %0 = sass.usetmaxreg<try_alloc> 232 -> UP0
  %1 = sass.mov 0 -> R200
  sass.exit
}

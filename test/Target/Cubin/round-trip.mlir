// What is emitted, imported and emitted again is the same file.
// RUN: ptxopt-translate --emit-cubin %s -o %t.cubin
// RUN: ptxopt-translate --import-cubin %t.cubin -o %t.mlir
// RUN: FileCheck %s < %t.mlir
// RUN: ptxopt-translate --emit-cubin %t.mlir | cmp - %t.cubin
// RUN: ptxopt-test-encoding --rewrite %t.cubin | cmp - %t.cubin

// CHECK: ptxopt.target = "sm_90a"
module attributes {ptxopt.target = "sm_90a"} {
  // CHECK: sass.global @scale {alignment = 4 : i32, bank = 3 : i32, data = array<i8: 1, 2>, {{.*}}size = 4
  sass.global @scale {size = 4 : i64, alignment = 4 : i32, bank = 3 : i32, data = array<i8: 1, 2>}
  // CHECK: sass.global {{.*}}bank = 4 : i32{{.*}}relocations = [{addend = 4 : i64, at = 0 : i64, symbol = @counts}]
  sass.global @table {size = 8 : i64, alignment = 8 : i32, bank = 4 : i32, relocations = [{at = 0, symbol = @counts, addend = 4}]}
  // CHECK: sass.global @pointer {{.*}}generic, symbol = @scale
  sass.global @pointer {size = 8 : i64, alignment = 8 : i32, relocations = [{at = 0, symbol = @scale, generic}]}
  // CHECK: sass.global @counts {alignment = 16 : i32, linkage = "visible", managed, size = 64
  sass.global @counts {size = 64 : i64, alignment = 16 : i32, linkage = "visible", managed}

  // CHECK-LABEL: sass.func @loop
  // CHECK-SAME:  explicitcluster, frame_bytes = 16 : i32, kernel, linkage = "weak"
  // CHECK-SAME:  maxntid = array<i32: 128, 2, 1>, parameters = array<i32: 0, 4, 8, 8>
  // CHECK-SAME:  reqnctapercluster = array<i32: 2, 1, 1>, shared_bytes = 256
  sass.func @loop attributes {kernel, linkage = "weak", parameters = array<i32: 0, 4, 8, 8>, shared_bytes = 256 : i32, frame_bytes = 16 : i32, maxntid = array<i32: 128, 2>, reqnctapercluster = array<i32: 2>, explicitcluster} {
    // A loop from the first word needs an entry block before it.
    // CHECK-NEXT: sass.fallthrough ^[[LOOP:bb[0-9]+]]
    sass.fallthrough ^loop
  ^loop:
    %i = sass.undef -> R4
    // CHECK: %[[NEXT:.*]] = sass.iadd3 %{{.*}}:R4, 1 -> R4 stall 4
    %next = sass.iadd3 %i:R4, 1 -> R4 stall 4
    // CHECK: %[[MORE:.*]] = sass.isetp<lt> %[[NEXT]]:R4, c[0][0x210] -> P1 stall 13 yield
    %more = sass.isetp<lt> %next:R4, c[0][0x210] -> P1 stall 13 yield
    // CHECK: sass.bra if %[[MORE]]:P1 ^[[LOOP]],
    sass.bra if %more:P1 ^loop, ^done stall 5
  ^done:
    // CHECK:      sass.lepc label [[BACK:[0-9]+]] -> {R20, R21}
    // CHECK-NEXT: sass.call.abs {{.*}}callee = @callee
    // CHECK-NEXT: sass.label label [[BACK]]
    %back:2 = sass.lepc label 1 -> {R20, R21} stall 1
    sass.call.abs _ stall 5 attributes {callee = @callee}
    sass.label label 1
    sass.exit stall 5
  }

  // CHECK-LABEL: sass.func @callee
  sass.func @callee {
    %low = sass.undef -> R20
    %high = sass.undef -> R21
    sass.ret.abs {%low:R20, %high:R21} stall 5
  }
}

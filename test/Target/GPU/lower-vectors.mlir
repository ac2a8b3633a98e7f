// RUN: ptxopt-opt %s --ptxopt-lower-vectors | FileCheck %s

// CHECK-LABEL: @outer_product
// CHECK-COUNT-2: vector.fma {{.*}} : vector<4xf32>
// CHECK-NOT: vector.outerproduct
func.func @outer_product(%a: vector<2xf32>, %b: vector<4xf32>, %c: vector<2x4xf32>) -> vector<2x4xf32> {
  %d = vector.outerproduct %a, %b, %c : vector<2xf32>, vector<4xf32>
  return %d : vector<2x4xf32>
}

// CHECK-LABEL: @shared_transfer
// CHECK: vector.load
func.func @shared_transfer(%m: memref<8xf32, #gpu.address_space<workgroup>>, %i: index, %pad: f32) -> vector<4xf32> {
  %v = vector.transfer_read %m[%i], %pad {in_bounds = [true]}
      : memref<8xf32, #gpu.address_space<workgroup>>, vector<4xf32>
  return %v : vector<4xf32>
}

// CHECK-LABEL: @untouched
// CHECK-NEXT: arith.constant 0
// CHECK-NEXT: arith.addi
// CHECK-NEXT: vector.reduction
func.func @untouched(%x: i32, %v: vector<4xf32>) -> (i32, f32) {
  %zero = arith.constant 0 : i32
  %y = arith.addi %x, %zero : i32
  %sum = vector.reduction <add>, %v : vector<4xf32> into f32
  return %y, %sum : i32, f32
}

// A whole program: y = 2 x + 0.5 on the GPU, for x from 0 to 7.
module attributes {gpu.container_module} {
  memref.global constant @numbers : memref<8xf32> = dense<[0., 1., 2., 3., 4., 5., 6., 7.]>

  func.func @main() -> i32 {
    %c0 = arith.constant 0 : index
    %c1 = arith.constant 1 : index
    %c8 = arith.constant 8 : index
    %half = arith.constant 0.5 : f32
    %numbers = memref.get_global @numbers : memref<8xf32>
    %result = memref.alloca() : memref<8xf32>

    %t0 = gpu.wait async
    %x, %t1 = gpu.alloc async [%t0] () : memref<8xf32>
    %y, %t2 = gpu.alloc async [%t1] () : memref<8xf32>
    %t3 = gpu.memcpy async [%t2] %x, %numbers : memref<8xf32>, memref<8xf32>
    %t4 = gpu.memset async [%t3] %y, %half : memref<8xf32>, f32
    gpu.wait [%t4]

    gpu.launch blocks(%bx, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1)
               threads(%i, %ty, %tz) in (%sx = %c8, %sy = %c1, %sz = %c1) {
      %two = arith.constant 2.0 : f32
      %a = memref.load %x[%i] : memref<8xf32>
      %b = memref.load %y[%i] : memref<8xf32>
      %product = arith.mulf %two, %a : f32
      %sum = arith.addf %product, %b : f32
      memref.store %sum, %y[%i] : memref<8xf32>
      gpu.terminator
    }

    %t5 = gpu.wait async
    %t6 = gpu.memcpy async [%t5] %result, %y : memref<8xf32>, memref<8xf32>
    %t7 = gpu.dealloc async [%t6] %x : memref<8xf32>
    %t8 = gpu.dealloc async [%t7] %y : memref<8xf32>
    gpu.wait [%t8]

    %values = vector.load %result[%c0] : memref<8xf32>, vector<8xf32>
    vector.print %values : vector<8xf32>
    %success = arith.constant 0 : i32
    return %success : i32
  }
}

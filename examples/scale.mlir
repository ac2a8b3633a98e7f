gpu.module @kernels {
  gpu.func @scale(%factor: f32, %x: memref<256xf32> {llvm.noalias, llvm.readonly},
                  %y: memref<256xf32>) kernel
      attributes {known_block_size = array<i32: 256, 1, 1>} {
    %i = gpu.thread_id x
    %value = memref.load %x[%i] : memref<256xf32>
    %product = arith.mulf %value, %factor : f32
    memref.store %product, %y[%i] : memref<256xf32>
    gpu.return
  }
}

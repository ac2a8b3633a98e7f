// Reduction: one block sums one row, through a tree in workgroup memory.
gpu.module @kernels {
  gpu.func @row_sum(%x: memref<32768x4096xf32>, %sums: memref<32768xf32>)
      workgroup(%part: memref<256xf32, #gpu.address_space<workgroup>>) kernel {
    %c0 = arith.constant 0 : index
    %c1 = arith.constant 1 : index
    %c128 = arith.constant 128 : index
    %c256 = arith.constant 256 : index
    %c4096 = arith.constant 4096 : index
    %zero = arith.constant 0.0 : f32
    %t = gpu.thread_id x
    %row = gpu.block_id x
    %mine = scf.for %i = %t to %c4096 step %c256 iter_args(%acc = %zero) -> f32 {
      %v = memref.load %x[%row, %i] : memref<32768x4096xf32>
      %next = arith.addf %acc, %v : f32
      scf.yield %next : f32
    }
    memref.store %mine, %part[%t] : memref<256xf32, #gpu.address_space<workgroup>>
    gpu.barrier
    %last = scf.while (%width = %c128) : (index) -> index {
      %more = arith.cmpi ugt, %width, %c0 : index
      scf.condition(%more) %width : index
    } do {
    ^bb0(%width: index):
      %active = arith.cmpi ult, %t, %width : index
      scf.if %active {
        %other = arith.addi %t, %width : index
        %a = memref.load %part[%t] : memref<256xf32, #gpu.address_space<workgroup>>
        %b = memref.load %part[%other] : memref<256xf32, #gpu.address_space<workgroup>>
        %s = arith.addf %a, %b : f32
        memref.store %s, %part[%t] : memref<256xf32, #gpu.address_space<workgroup>>
      }
      gpu.barrier
      %halved = arith.shrui %width, %c1 : index
      scf.yield %halved : index
    }
    %leader = arith.cmpi eq, %t, %c0 : index
    scf.if %leader {
      %total = memref.load %part[%c0] : memref<256xf32, #gpu.address_space<workgroup>>
      memref.store %total, %sums[%row] : memref<32768xf32>
    }
    gpu.return
  }
}

// A whole program: C = A B for 64 x 64 matrices, by TMA and wgmma. It prints how
// many elements differ from the host's product, and then the last one.
!matrix = memref<64x64xf16>
!tile = memref<64x64xf16, #gpu.address_space<workgroup>>
!bytes = memref<?xi8, #gpu.address_space<workgroup>>
!map = !nvgpu.tensormap.descriptor<tensor = !tile, swizzle = swizzle_128b,
                                   l2promo = none, oob = zero, interleave = none>
!barrier = !nvgpu.mbarrier.group<memorySpace = #gpu.address_space<workgroup>>
!factor = !nvgpu.warpgroup.descriptor<tensor = !tile>
!sums = !nvgpu.warpgroup.accumulator<fragmented = vector<64x64xf32>>

module attributes {gpu.container_module} {
  // Fills `matrix` with (row + step * column) % period.
  func.func @fill(%matrix: !matrix, %step: index, %period: index) {
    %c0 = arith.constant 0 : index
    %c1 = arith.constant 1 : index
    %c64 = arith.constant 64 : index
    scf.for %row = %c0 to %c64 step %c1 {
      scf.for %column = %c0 to %c64 step %c1 {
        %scaled = arith.muli %column, %step : index
        %sum = arith.addi %row, %scaled : index
        %rest = arith.remui %sum, %period : index
        %integer = arith.index_cast %rest : index to i32
        %number = arith.sitofp %integer : i32 to f16
        memref.store %number, %matrix[%row, %column] : !matrix
      }
    }
    %any = memref.cast %matrix : !matrix to memref<*xf16>
    gpu.host_register %any : memref<*xf16>
    return
  }

  func.func @main() {
    %c0 = arith.constant 0 : index
    %c1 = arith.constant 1 : index
    %c2 = arith.constant 2 : index
    %c5 = arith.constant 5 : index
    %c7 = arith.constant 7 : index
    %c63 = arith.constant 63 : index
    %c64 = arith.constant 64 : index
    %c4096 = arith.constant 4096 : index
    %c128 = arith.constant 128 : index
    %a = memref.alloc() {alignment = 64} : !matrix
    %b = memref.alloc() {alignment = 64} : !matrix
    %c = memref.alloc() : memref<64x64xf32>
    call @fill(%a, %c1, %c7) : (!matrix, index, index) -> ()
    call @fill(%b, %c2, %c5) : (!matrix, index, index) -> ()
    %any_a = memref.cast %a : !matrix to memref<*xf16>
    %any_b = memref.cast %b : !matrix to memref<*xf16>
    %any_c = memref.cast %c : memref<64x64xf32> to memref<*xf32>
    gpu.host_register %any_c : memref<*xf32>
    %map_a = nvgpu.tma.create.descriptor %any_a box[%c64, %c64] : memref<*xf16> -> !map
    %map_b = nvgpu.tma.create.descriptor %any_b box[%c64, %c64] : memref<*xf16> -> !map

    // Two tiles, and room to align them as the swizzle needs.
    %shared_bytes = arith.constant 17408 : i32
    gpu.launch blocks(%bx, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1)
               threads(%thread, %ty, %tz) in (%sx = %c128, %sy = %c1, %sz = %c1)
               dynamic_shared_memory_size %shared_bytes {
      %zero = arith.constant 0 : index
      %one = arith.constant 1 : index
      %mask = arith.constant 1023 : index
      %tile_bytes = arith.constant 8192 : index
      %both_bytes = arith.constant 16384 : index
      %shared = gpu.dynamic_shared_memory : !bytes
      %start = memref.extract_aligned_pointer_as_index %shared : !bytes -> index
      %negated = arith.subi %zero, %start : index
      %offset_a = arith.andi %negated, %mask : index
      %offset_b = arith.addi %offset_a, %tile_bytes : index
      %tile_a = memref.view %shared[%offset_a][] : !bytes to !tile
      %tile_b = memref.view %shared[%offset_b][] : !bytes to !tile

      %arrived = nvgpu.mbarrier.create -> !barrier
      %is_first = arith.cmpi eq, %thread, %zero : index
      scf.if %is_first {
        nvgpu.mbarrier.init %arrived[%zero], %one : !barrier
        nvgpu.mbarrier.arrive.expect_tx %arrived[%zero], %both_bytes : !barrier
        nvgpu.tma.async.load %map_a[%zero, %zero], %arrived[%zero] to %tile_a : !map, !barrier -> !tile
        nvgpu.tma.async.load %map_b[%zero, %zero], %arrived[%zero] to %tile_b : !map, !barrier -> !tile
      }
      gpu.barrier
      %phase = arith.constant false
      %ticks = arith.constant 1000000 : index
      nvgpu.mbarrier.try_wait.parity %arrived[%zero], %phase, %ticks : !barrier

      %left = nvgpu.warpgroup.generate.descriptor %tile_a, %map_a : !tile, !map -> !factor
      %right = nvgpu.warpgroup.generate.descriptor %tile_b, %map_b : !tile, !map -> !factor
      %zeros = nvgpu.warpgroup.mma.init.accumulator -> !sums
      %product = nvgpu.warpgroup.mma %left, %right, %zeros {transposeB, waitGroup = 0}
          : !factor, !factor, !sums -> !sums
      nvgpu.warpgroup.mma.store %product, %c : !sums to memref<64x64xf32>
      gpu.terminator
    }

    %none = arith.constant 0 : i32
    %nothing = arith.constant 0.0 : f32
    %wrong = scf.for %at = %c0 to %c4096 step %c1 iter_args(%count = %none) -> i32 {
      %row = arith.divui %at, %c64 : index
      %column = arith.remui %at, %c64 : index
      %expected = scf.for %k = %c0 to %c64 step %c1 iter_args(%sum = %nothing) -> f32 {
        %x = memref.load %a[%row, %k] : !matrix
        %y = memref.load %b[%k, %column] : !matrix
        %term = arith.mulf %x, %y : f16
        %wide = arith.extf %term : f16 to f32
        %next = arith.addf %sum, %wide : f32
        scf.yield %next : f32
      }
      %actual = memref.load %c[%row, %column] : memref<64x64xf32>
      %differs = arith.cmpf une, %actual, %expected : f32
      %bit = arith.extui %differs : i1 to i32
      %total = arith.addi %count, %bit : i32
      scf.yield %total : i32
    }
    vector.print %wrong : i32
    %last = memref.load %c[%c63, %c63] : memref<64x64xf32>
    vector.print %last : f32
    return
  }
}

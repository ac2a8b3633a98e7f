// Batched C = A x transpose(B) on tensor cores: a block of four warps takes one pair of 32x64 f16
// matrices, copies them with cp.async, and each warp computes a 16x16 quarter of the f32 result.
!in = memref<32768x32x64xf16>
!out = memref<32768x32x32xf32>
!tile = memref<32x72xf16, 3>
gpu.module @kernels {
  memref.global "private" @a_tile : !tile {alignment = 16}
  memref.global "private" @b_tile : !tile {alignment = 16}
  gpu.func @mma_sync(%A: !in, %B: !in, %C: !out) kernel
      attributes {known_block_size = array<i32: 128, 1, 1>} {
    %c0 = arith.constant 0 : index
    %c8 = arith.constant 8 : index
    %c16 = arith.constant 16 : index
    %c64 = arith.constant 64 : index
    %zero = arith.constant dense<0.0> : vector<2x2xf32>
    %As = memref.get_global @a_tile : !tile
    %Bs = memref.get_global @b_tile : !tile
    %t = gpu.thread_id x
    %batch = gpu.block_id x
    %r0 = affine.apply affine_map<(t) -> (t floordiv 8)>(%t)
    %r1 = arith.addi %r0, %c16 : index
    %c = affine.apply affine_map<(t) -> (t mod 8 * 8)>(%t)
    %t0 = nvgpu.device_async_copy %A[%batch, %r0, %c], %As[%r0, %c], 8 {bypassL1} : !in to !tile
    %t1 = nvgpu.device_async_copy %A[%batch, %r1, %c], %As[%r1, %c], 8 {bypassL1} : !in to !tile
    %t2 = nvgpu.device_async_copy %B[%batch, %r0, %c], %Bs[%r0, %c], 8 {bypassL1} : !in to !tile
    %t3 = nvgpu.device_async_copy %B[%batch, %r1, %c], %Bs[%r1, %c], 8 {bypassL1} : !in to !tile
    %group = nvgpu.device_async_create_group %t0, %t1, %t2, %t3
    nvgpu.device_async_wait %group
    gpu.barrier
    %aRow = affine.apply affine_map<(t) -> (t floordiv 64 * 16 + t mod 16)>(%t)
    %bRow0 = affine.apply affine_map<(t) -> ((t floordiv 32) mod 2 * 16 + t mod 8)>(%t)
    %bRow1 = arith.addi %bRow0, %c8 : index
    %d:2 = scf.for %k = %c0 to %c64 step %c16 iter_args(%acc0 = %zero, %acc1 = %zero)
        -> (vector<2x2xf32>, vector<2x2xf32>) {
      %aCol = affine.apply affine_map<(t, k) -> (k + (t mod 32) floordiv 16 * 8)>(%t, %k)
      %bCol = affine.apply affine_map<(t, k) -> (k + (t mod 16) floordiv 8 * 8)>(%t, %k)
      %a = nvgpu.ldmatrix %As[%aRow, %aCol] {numTiles = 4 : i32, transpose = false} : !tile -> vector<4x2xf16>
      %b0 = nvgpu.ldmatrix %Bs[%bRow0, %bCol] {numTiles = 2 : i32, transpose = false} : !tile -> vector<2x2xf16>
      %b1 = nvgpu.ldmatrix %Bs[%bRow1, %bCol] {numTiles = 2 : i32, transpose = false} : !tile -> vector<2x2xf16>
      %n0 = nvgpu.mma.sync(%a, %b0, %acc0) {mmaShape = [16, 8, 16]}
          : (vector<4x2xf16>, vector<2x2xf16>, vector<2x2xf32>) -> vector<2x2xf32>
      %n1 = nvgpu.mma.sync(%a, %b1, %acc1) {mmaShape = [16, 8, 16]}
          : (vector<4x2xf16>, vector<2x2xf16>, vector<2x2xf32>) -> vector<2x2xf32>
      scf.yield %n0, %n1 : vector<2x2xf32>, vector<2x2xf32>
    }
    %top = affine.apply affine_map<(t) -> (t floordiv 64 * 16 + (t mod 32) floordiv 4)>(%t)
    %left = affine.apply affine_map<(t) -> ((t floordiv 32) mod 2 * 16 + t mod 4 * 2)>(%t)
    %bottom = arith.addi %top, %c8 : index
    %right = arith.addi %left, %c8 : index
    %v0 = vector.extract %d#0[0] : vector<2xf32> from vector<2x2xf32>
    %v1 = vector.extract %d#0[1] : vector<2xf32> from vector<2x2xf32>
    %v2 = vector.extract %d#1[0] : vector<2xf32> from vector<2x2xf32>
    %v3 = vector.extract %d#1[1] : vector<2xf32> from vector<2x2xf32>
    vector.store %v0, %C[%batch, %top, %left] {alignment = 8} : !out, vector<2xf32>
    vector.store %v1, %C[%batch, %bottom, %left] {alignment = 8} : !out, vector<2xf32>
    vector.store %v2, %C[%batch, %top, %right] {alignment = 8} : !out, vector<2xf32>
    vector.store %v3, %C[%batch, %bottom, %right] {alignment = 8} : !out, vector<2xf32>
    gpu.return
  }
}

// C = A x B for n x n f32 matrices (n a multiple of 64): 64x64 tiles in workgroup memory,
// a 4x4 vector accumulator a thread. Bare pointers need static shapes, hence the flat buffers.
!flat = memref<4194304xf32>
!tile = memref<16x64xf32, 3>
gpu.module @kernels {
  memref.global "private" @a_tile : !tile {alignment = 16}
  memref.global "private" @b_tile : !tile {alignment = 16}
  gpu.func @tiled_matmul(%size: i32, %A: !flat, %B: !flat, %C: !flat) kernel
      attributes {known_block_size = array<i32: 256, 1, 1>} {
    %c0 = arith.constant 0 : index
    %c1 = arith.constant 1 : index
    %c4 = arith.constant 4 : index
    %c16 = arith.constant 16 : index
    %zero = arith.constant dense<0.0> : vector<4x4xf32>
    %At = memref.get_global @a_tile : !tile
    %Bt = memref.get_global @b_tile : !tile
    %n = arith.index_cast %size : i32 to index
    %t = gpu.thread_id x
    %bx = gpu.block_id x
    %by = gpu.block_id y
    %aRow = affine.apply affine_map<(t) -> (t floordiv 4)>(%t)
    %aCol = affine.apply affine_map<(t) -> (t mod 4 * 4)>(%t)
    %bRow = affine.apply affine_map<(t) -> (t floordiv 16)>(%t)
    %col = affine.apply affine_map<(t) -> (t mod 16 * 4)>(%t)
    %row = arith.muli %bRow, %c4 : index
    %sum = scf.for %k0 = %c0 to %n step %c16 iter_args(%outer = %zero) -> vector<4x4xf32> {
      %ai = affine.apply affine_map<(b, r, k, c)[n] -> ((b * 64 + r) * n + k + c)>(%by, %aRow, %k0, %aCol)[%n]
      %bi = affine.apply affine_map<(k, r, b, c)[n] -> ((k + r) * n + b * 64 + c)>(%k0, %bRow, %bx, %col)[%n]
      %a = vector.load %A[%ai] {alignment = 16} : !flat, vector<4xf32>
      %b = vector.load %B[%bi] {alignment = 16} : !flat, vector<4xf32>
      scf.for %j = %c0 to %c4 step %c1 {
        %e = vector.extract %a[%j] : f32 from vector<4xf32>
        %k = arith.addi %aCol, %j : index
        memref.store %e, %At[%k, %aRow] : !tile
      }
      vector.store %b, %Bt[%bRow, %col] {alignment = 16} : !tile, vector<4xf32>
      gpu.barrier
      %next = scf.for %k = %c0 to %c16 step %c1 iter_args(%acc = %outer) -> vector<4x4xf32> {
        %u = vector.load %At[%k, %row] {alignment = 16} : !tile, vector<4xf32>
        %v = vector.load %Bt[%k, %col] {alignment = 16} : !tile, vector<4xf32>
        %w = vector.outerproduct %u, %v, %acc : vector<4xf32>, vector<4xf32>
        scf.yield %w : vector<4x4xf32>
      }
      gpu.barrier
      scf.yield %next : vector<4x4xf32>
    }
    %o0 = affine.apply affine_map<(y, r, x, c)[n] -> ((y * 64 + r) * n + x * 64 + c)>(%by, %row, %bx, %col)[%n]
    %o1 = arith.addi %o0, %n : index
    %o2 = arith.addi %o1, %n : index
    %o3 = arith.addi %o2, %n : index
    %r0 = vector.extract %sum[0] : vector<4xf32> from vector<4x4xf32>
    %r1 = vector.extract %sum[1] : vector<4xf32> from vector<4x4xf32>
    %r2 = vector.extract %sum[2] : vector<4xf32> from vector<4x4xf32>
    %r3 = vector.extract %sum[3] : vector<4xf32> from vector<4x4xf32>
    vector.store %r0, %C[%o0] {alignment = 16} : !flat, vector<4xf32>
    vector.store %r1, %C[%o1] {alignment = 16} : !flat, vector<4xf32>
    vector.store %r2, %C[%o2] {alignment = 16} : !flat, vector<4xf32>
    vector.store %r3, %C[%o3] {alignment = 16} : !flat, vector<4xf32>
    gpu.return
  }
}

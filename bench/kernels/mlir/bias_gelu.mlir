// Elementwise: y = gelu(x + bias) on f16 rows, eight elements a thread, computed in f32.
gpu.module @kernels {
  gpu.func @bias_gelu(%rows: i32, %x: memref<131072x1024xf16>, %bias: memref<1024xf16>,
                      %y: memref<131072x1024xf16>) kernel
      attributes {known_block_size = array<i32: 128, 1, 1>} {
    %c8 = arith.constant 8 : index
    %half = arith.constant dense<0.5> : vector<8xf32>
    %one = arith.constant dense<1.0> : vector<8xf32>
    %k1 = arith.constant dense<0.7978845608> : vector<8xf32>
    %k3 = arith.constant dense<0.0356774081> : vector<8xf32>
    %t = gpu.thread_id x
    %first = gpu.block_id x
    %step = gpu.grid_dim x
    %n = arith.index_cast %rows : i32 to index
    %col = arith.muli %t, %c8 : index
    %b16 = vector.load %bias[%col] {alignment = 16} : memref<1024xf16>, vector<8xf16>
    %b = arith.extf %b16 : vector<8xf16> to vector<8xf32>
    scf.for %row = %first to %n step %step {
      %x16 = vector.load %x[%row, %col] {alignment = 16} : memref<131072x1024xf16>, vector<8xf16>
      %x32 = arith.extf %x16 : vector<8xf16> to vector<8xf32>
      %v = arith.addf %x32, %b : vector<8xf32>
      %v2 = arith.mulf %v, %v : vector<8xf32>
      %p = vector.fma %v2, %k3, %k1 : vector<8xf32>
      %u = arith.mulf %p, %v : vector<8xf32>
      %th = math.tanh %u : vector<8xf32>
      %s = arith.addf %th, %one : vector<8xf32>
      %h = arith.mulf %v, %half : vector<8xf32>
      %g = arith.mulf %h, %s : vector<8xf32>
      %g16 = arith.truncf %g : vector<8xf32> to vector<8xf16>
      vector.store %g16, %y[%row, %col] {alignment = 16} : memref<131072x1024xf16>, vector<8xf16>
    }
    gpu.return
  }
}

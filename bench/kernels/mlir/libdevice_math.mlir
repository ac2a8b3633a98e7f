// Math functions through libdevice: sin and cos (with their slow paths), exp, log, pow, erf, atan2
// in f32, and one exp and sqrt in f64.
!buffer = memref<16777216xf32>
gpu.module @kernels {
  gpu.func @libdevice_math(%count: i32, %x: !buffer, %y: !buffer, %out: !buffer) kernel {
    %i = gpu.global_id x
    %n = arith.index_cast %count : i32 to index
    %inside = arith.cmpi slt, %i, %n : index
    scf.if %inside {
      %a = memref.load %x[%i] : !buffer
      %b = memref.load %y[%i] : !buffer
      %sin = math.sin %a : f32
      %cos = math.cos %a : f32
      %angle = math.atan2 %sin, %b : f32
      %log = math.log %b : f32
      %erf = math.erf %log : f32
      %pow = math.powf %b, %cos : f32
      %exp = math.exp %erf : f32
      %wide = arith.extf %angle : f32 to f64
      %exp64 = math.exp %wide : f64
      %root64 = math.sqrt %exp64 : f64
      %root = arith.truncf %root64 : f64 to f32
      %ratio = arith.divf %pow, %exp : f32
      %sum = arith.addf %ratio, %root : f32
      memref.store %sum, %out[%i] : !buffer
    }
    gpu.return
  }
}

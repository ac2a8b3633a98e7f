module attributes {ptxopt.target = "sm_90"} {
  sass.global @weights {alignment = 4 : i32, bank = 3 : i32, size = 8 : i64}
  sass.global @bias {alignment = 4 : i32, data = array<i8: 100, 0, 0, 0>, size = 4 : i64}
  sass.func @triangle attributes {frame_bytes = 16 : i32, maxnreg = 32 : i32, register_budget = 32 : i32, spill_load_bytes = 4 : i32, spill_store_bytes = 4 : i32} {
    sass.iadd3 SP, -16 -> SP stall 5 yield
    %0 = sass.undef -> R20
    sass.stl [SP, _, 4], %0:R20 read 0 stall 4
    %1 = sass.undef -> R21
    sass.stl [SP, _, 8], %1:R21 read 0 stall 1
    %2 = sass.undef -> R4
    %3 = sass.imad<u32> RZ -> R2 stall 2 yield
    %4 = sass.imad<u32> RZ, RZ, %2:R4 -> R0 stall 5 yield
    %5 = sass.isetp<eq> %4:R0 -> P0 stall 1
    sass.stl [SP], %4:R0 object 65535 read 1 stall 12 yield
    sass.bra if %5:P0 ^bb2(%3:R2, %4:R0), ^bb1 stall 5
  ^bb1:  // pred: ^bb0
    %6 = sass.viadd %4:R0, -1 -> R0 wait [1] stall 1
    %7:2 = sass.lepc label 0 -> {R20, R21} wait [0] stall 7 yield
    %8 = sass.mov %6:R0 -> R4 stall 7 yield
    sass.call.abs _ stall 5 attributes {callee = @triangle}
    sass.label label 0
    %9 = sass.undef -> R4
    %10 = sass.ldl [SP] -> R0 object 65535 read 3 write 2 stall 1
    %11 = sass.imad<u32> RZ, RZ, %9:R4 -> R2 stall 3 yield
    sass.fallthrough ^bb2(%11:R2, %10:R0)
  ^bb2(%12: !sass.R2, %13: !sass.R0):  // 2 preds: ^bb0, ^bb1
    %14 = sass.ldl [SP, _, 4] -> R20 read 3 write 4 stall 4
    %15 = sass.ldl [SP, _, 8] -> R21 read 3 write 4 stall 2
    sass.iadd3 SP, 16 -> SP wait [0, 1, 3] stall 1
    %16 = sass.imad %12:R2, 1, %13:R0 -> R0 wait [2] stall 5 yield
    %17 = sass.mov %16:R0 -> R4 stall 7 yield
    %18 = sass.undef -> R20
    %19 = sass.undef -> R21
    sass.ret.abs {%18:R20, %19:R21} wait [4] stall 5
  }
  sass.func @tile attributes {frame_bytes = 32 : i32, kernel, linkage = "visible", maxnreg = 32 : i32, parameters = array<i32: 0, 8, 8, 8, 16, 4>, register_budget = 32 : i32, shared_bytes = 128 : i32, spill_load_bytes = 20 : i32, spill_store_bytes = 20 : i32} {
    %0 = sass.s2r<sr_tid_x> -> R0 write 0 stall 1
    sass.mov c[0][0x28] -> SP stall 3 yield
    %1 = sass.s2r<sr_cgactaid> -> R2 write 1 stall 1
    sass.iadd3 SP, -32 -> SP stall 2 yield
    %2 = sass.isetp<ge, u32> %0:R0, 4 -> P0 wait [0] stall 2 yield
    %3 = sass.lea %1:R2, 1024, RZ, 24 -> R2 wait [1] stall 11 yield
    sass.exit if %2:P0 ^bb1 stall 5
  ^bb1:  // pred: ^bb0
    %4 = sass.mov 4 -> R4 stall 2 yield
    %5 = sass.mov c[0][0x220] -> R3 stall 3 yield
    %6:2 = sass.imad.wide<u32> %0:R0 reuse, %4:R4, c[0][0x210] -> {R6, R7} stall 4
    %7:2 = sass.imad.wide<u32> %0:R0, %4:R4, c[0][0x218] -> {R8, R9} stall 1
    sass.stl<64> [SP], {%6#0:R6, %6#1:R7} object 65535 read 2 stall 4
    %8 = sass.ldg [{%6#0:R6, %6#1:R7}] -> R4 write 3 stall 4
    sass.stl<64> [SP, _, 8], {%7#0:R8, %7#1:R9} object 65535 read 2 stall 2
    sass.fallthrough ^bb2(%5:R3, %8:R4)
  ^bb2(%9: !sass.R3, %10: !sass.R4):  // 2 preds: ^bb1, ^bb2
    %11 = sass.imad %10:R4, c[3][0x4], %9:R3 -> R4 wait [3] stall 1
    %12 = sass.iadd3 %9:R3, -1 -> R3 stall 4 yield
    %13 = sass.isetp<ne> %12:R3 -> P0 stall 13 yield
    sass.bra if %13:P0 ^bb2(%12:R3, %11:R4), ^bb3 stall 5
  ^bb3:  // pred: ^bb2
    %14 = sass.imad %0:R0, 4, %3:R2 -> R3 stall 1
    %15:2 = sass.lepc label 0 -> {R20, R21} stall 7 yield
    sass.sts [%14:R3], %11:R4 object 2 read 4 stall 1
    sass.bar<sync> 0 stall 6
    %16 = sass.lds [%3:R2, _, 4] -> R5 object 2 write 5 stall 1
    %17 = sass.mov %0:R0 -> R4 wait [4] stall 3 yield
    sass.stl [SP, _, 16], %16:R5 object 65535 wait [5] read 2 stall 7
    sass.call.abs _ wait [2] stall 5 attributes {callee = @triangle}
    sass.label label 0
    %18 = sass.undef -> R4
    %19 = sass.imad<u32> RZ, RZ, c[4][0x0] -> R10 stall 1
    %20 = sass.mov c[4][0x4] -> R11 stall 1
    %21:2 = sass.ldl<64> [SP, _, 8] -> {R12, R13} object 65535 write 0 stall 1
    %22 = sass.imad<u32> RZ, RZ, %18:R4 -> R0 stall 3 yield
    %23 = sass.ldg [{%19:R10, %20:R11}] -> R14 write 1 stall 4
    %24 = sass.ldl [SP, _, 16] -> R15 object 65535 write 1 stall 4
    %25:2 = sass.ldl<64> [SP] -> {R6, R7} object 65535 write 3 stall 1
    %26 = sass.iadd3 %23:R14, %24:R15, %22:R0 -> R0 wait [1] stall 5 yield
    sass.stg [{%25#0:R6, %25#1:R7}], %26:R0 wait [3] stall 4
    %27 = sass.ldg [{%21#0:R12, %21#1:R13}] -> R8 wait [0] write 4 stall 2
    %28 = sass.fmul %27:R8, 0x40000000 -> R8 wait [4] stall 5 yield
    sass.stg [{%21#0:R12, %21#1:R13}], %28:R8 stall 1
    sass.exit stall 5
  }
  sass.global @ptxopt.table {alignment = 8 : i32, bank = 4 : i32, relocations = [{addend = 0 : i64, at = 0 : i64, symbol = @bias}], size = 8 : i64}
}


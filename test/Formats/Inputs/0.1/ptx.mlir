module attributes {ptxopt.target = "sm_90"} {
  ptx.global @weights {alignment = 4 : i32, size = 8 : i64, space = "const"}
  ptx.global @bias {alignment = 4 : i32, data = array<i8: 100, 0, 0, 0>, size = 4 : i64, space = "global"}
  ptx.func @triangle(%arg0: i32) -> i32 {
    %0 = ptx.const 0 : i32
    %1 = ptx.setp.eq.u32 %arg0, %0
    ptx.bra %1, ^bb2(%0 : i32), ^bb1
  ^bb1:  // pred: ^bb0
    %2 = ptx.const 1 : i32
    %3 = ptx.sub.u32 %arg0, %2
    %4 = ptx.call @triangle(%3:i32) -> i32
    ptx.bra ^bb2(%4 : i32)
  ^bb2(%5: i32):  // 2 preds: ^bb0, ^bb1
    %6 = ptx.add.u32 %5, %arg0
    ptx.ret %6:i32
  }
  ptx.global @row.0 {alignment = 4 : i32, size = 128 : i64, space = "shared"}
  ptx.func @tile() attributes {kernel, linkage = "visible", maxnreg = 32 : i32, parameters = array<i32: 0, 8, 8, 8, 16, 4>} {
    %0 = ptx.sreg tid.x
    %1 = ptx.const 4 : i32
    %2 = ptx.setp.ge.u32 %0, %1
    ptx.bra %2, ^bb1, ^bb2
  ^bb1:  // pred: ^bb0
    ptx.exit
  ^bb2:  // pred: ^bb0
    %3 = ptx.param 0
    %4 = ptx.ld.param.u64 [%3]
    %5 = ptx.param 8
    %6 = ptx.ld.param.u64 [%5]
    %7 = ptx.param 16
    %8 = ptx.ld.param.u32 [%7]
    %9 = ptx.const 4 : i32
    %10 = ptx.mad.wide.u32 %0, %9, %4
    %11 = ptx.mad.wide.u32 %0, %9, %6
    %12 = ptx.ld.global.u32 [%10]
    %13 = ptx.address @weights
    %14 = ptx.ld.const.u32 [%13 + 4]
    ptx.bra ^bb3(%8, %12 : i32, i32)
  ^bb3(%15: i32, %16: i32):  // 2 preds: ^bb2, ^bb3
    ptx.nounroll
    %17 = ptx.mad.lo.u32 %16, %14, %15
    %18 = ptx.const 1 : i32
    %19 = ptx.sub.u32 %15, %18
    %20 = ptx.const 0 : i32
    %21 = ptx.setp.ne.u32 %19, %20
    ptx.bra %21, ^bb3(%19, %17 : i32, i32), ^bb4
  ^bb4:  // pred: ^bb3
    %22 = ptx.address @row.0 : i32
    %23 = ptx.const 4 : i32
    %24 = ptx.mad.lo.u32 %0, %23, %22
    ptx.st.shared.u32 [%24:i32], %17
    %25 = ptx.const 0 : i32
    ptx.barrier.sync.aligned %25
    %26 = ptx.address @row.0 : i32
    %27 = ptx.ld.shared.u32 [%26:i32 + 4]
    %28 = ptx.call @triangle(%0:i32) -> i32
    %29 = ptx.add.u32 %27, %28
    %30 = ptx.address @bias
    %31 = ptx.ld.global.u32 [%30]
    %32 = ptx.add.u32 %29, %31
    ptx.st.global.u32 [%10], %32
    %33 = ptx.ld.global.f32 [%11]
    %34 = ptx.const 0x40000000 : i32
    %35 = ptx.mul.rn.f32 %33, %34
    ptx.st.global.f32 [%11], %35
    ptx.exit
  }
}

"builtin.module"() ({
  "ptx.func"() <{function_type = (i64, i64) -> i32, sym_name = "vprintf"}> ({
  }) : () -> ()
  "ptx.global"() <{alignment = 1 : i32, data = array<i8: 104, 105, 0>, size = 3 : i64, space = "global", sym_name = "text"}> : () -> ()
  "ptx.func"() <{function_type = (i32) -> i32, sym_name = "triangle"}> ({
  ^bb0(%arg0: i32):
    %19 = "ptx.const"() <{modifiers = [], numbers = array<i64: 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0>}> : () -> i32
    %20 = "ptx.setp"(%arg0, %19) <{modifiers = ["eq", "u32"], numbers = array<i64: 0, 0, 0, 0, 0, 0, 1, 2, 2, 2, 2, 2, 2, 2, 2, 2>}> : (i32, i32) -> i1
    "ptx.bra"(%20, %19)[^bb2, ^bb1] <{modifiers = [], numbers = array<i64: 0, 1, 0, 0, 0, 0, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1>}> : (i1, i32) -> ()
  ^bb1:  // pred: ^bb0
    %21 = "ptx.const"() <{modifiers = [], numbers = array<i64: 1, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0>}> : () -> i32
    %22 = "ptx.sub"(%arg0, %21) <{modifiers = ["u32"], numbers = array<i64: 0, 0, 0, 0, 0, 0, 1, 2, 2, 2, 2, 2, 2, 2, 2, 2>}> : (i32, i32) -> i32
    %23 = "ptx.call"(%22) <{modifiers = [], numbers = array<i64: 0, 0, 0, 0, 0, 0, 0, 1, 1, 1, 1, 1, 1, 1, 1, 1>, symbol = @triangle}> : (i32) -> i32
    "ptx.bra"(%23)[^bb2] <{modifiers = [], numbers = array<i64: 0, 1, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0>}> : (i32) -> ()
  ^bb2(%24: i32):  // 2 preds: ^bb0, ^bb1
    %25 = "ptx.add"(%arg0, %24) <{modifiers = ["u32"], numbers = array<i64: 0, 0, 0, 0, 0, 0, 1, 2, 2, 2, 2, 2, 2, 2, 2, 2>}> : (i32, i32) -> i32
    "ptx.ret"(%25) <{modifiers = [], numbers = array<i64: 0, 0, 0, 0, 0, 0, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1>}> : (i32) -> ()
  }) : () -> ()
  "ptx.global"() <{alignment = 8 : i32, data = array<i8: 0, 0, 0, 0, 0, 0, 0, 0>, relocations = [{addend = 0 : i64, at = 0 : i64, symbol = @triangle}], size = 8 : i64, space = "global", sym_name = "table"}> : () -> ()
  "ptx.func"() <{function_type = () -> (), kernel, linkage = "visible", parameters = array<i32: 0, 8>, sym_name = "sums"}> ({
    %0 = "ptx.param"() <{modifiers = [], numbers = array<i64: 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0>}> : () -> i64
    %1 = "ptx.ld"(%0) <{modifiers = ["param", "u64"], numbers = array<i64: 0, 0, 0, 0, 0, 0, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1>}> : (i64) -> i64
    %2 = "ptx.sreg"() <{modifiers = [], numbers = array<i64: 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0>}> : () -> i32
    %3 = "ptx.const"() <{modifiers = [], numbers = array<i64: 4, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0>}> : () -> i32
    %4 = "ptx.mad"(%2, %3, %1) <{modifiers = ["wide", "u32"], numbers = array<i64: 0, 0, 0, 0, 0, 0, 1, 2, 3, 3, 3, 3, 3, 3, 3, 3>}> : (i32, i32, i64) -> i64
    %5 = "ptx.ld"(%4) <{modifiers = ["u32"], numbers = array<i64: 0, 0, 0, 0, 0, 0, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1>}> : (i64) -> i32
    %6 = "ptx.address"() <{modifiers = [], numbers = array<i64: 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0>, symbol = @table}> : () -> i64
    %7 = "ptx.ld"(%6) <{modifiers = ["global", "u64"], numbers = array<i64: 0, 0, 0, 0, 0, 0, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1>}> : (i64) -> i64
    %8 = "ptx.call"(%7, %5) <{modifiers = [], numbers = array<i64: 0, 0, 0, 0, 0, 0, 1, 2, 2, 2, 2, 2, 2, 2, 2, 2>}> : (i64, i32) -> i32
    %9 = "ptx.const"() <{modifiers = [], numbers = array<i64: 4294967292, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0>}> : () -> i32
    %10:2 = "ptx.add.cc"(%8, %9) <{modifiers = ["u32"], numbers = array<i64: 0, 0, 0, 0, 0, 0, 1, 2, 2, 2, 2, 2, 2, 2, 2, 2>}> : (i32, i32) -> (i32, i1)
    %11 = "ptx.not"(%10#1) <{modifiers = ["pred"], numbers = array<i64: 0, 0, 0, 0, 0, 0, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1>}> : (i1) -> i1
    %12 = "ptx.const"() <{modifiers = [], numbers = array<i64: 100, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0>}> : () -> i32
    %13 = "ptx.addc"(%8, %12, %10#1) <{modifiers = ["u32"], numbers = array<i64: 0, 0, 0, 0, 0, 0, 1, 2, 3, 3, 3, 3, 3, 3, 3, 3>}> : (i32, i32, i1) -> i32
    "ptx.st"(%4, %13) <{modifiers = ["u32"], numbers = array<i64: 0, 0, 0, 0, 0, 0, 1, 2, 2, 2, 2, 2, 2, 2, 2, 2>}> : (i64, i32) -> ()
    %14 = "ptx.const"() <{modifiers = [], numbers = array<i64: 7, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0>}> : () -> i32
    %15 = "ptx.setp"(%13, %14) <{modifiers = ["eq", "u32"], numbers = array<i64: 0, 0, 0, 0, 0, 0, 1, 2, 2, 2, 2, 2, 2, 2, 2, 2>}> : (i32, i32) -> i1
    %16 = "ptx.address"() <{modifiers = [], numbers = array<i64: 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0>, symbol = @text}> : () -> i64
    %17 = "ptx.cvta"(%16) <{modifiers = ["global", "u64"], numbers = array<i64: 0, 0, 0, 0, 0, 0, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1>}> : (i64) -> i64
    "ptx.bra"(%15)[^bb1, ^bb2] <{modifiers = [], numbers = array<i64: 0, 0, 0, 0, 0, 0, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1>}> : (i1) -> ()
  ^bb1:  // pred: ^bb0
    %18 = "ptx.call"(%17, %17) <{modifiers = [], numbers = array<i64: 0, 0, 0, 0, 0, 0, 0, 2, 2, 2, 2, 2, 2, 2, 2, 2>, symbol = @vprintf}> : (i64, i64) -> i32
    "ptx.bra"()[^bb2] <{modifiers = [], numbers = array<i64: 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0>}> : () -> ()
  ^bb2:  // 2 preds: ^bb0, ^bb1
    "ptx.exit"() <{modifiers = [], numbers = array<i64: 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0>}> : () -> ()
  }) : () -> ()
}) {ptxopt.target = "sm_90"} : () -> ()


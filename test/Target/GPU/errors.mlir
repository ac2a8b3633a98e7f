// RUN: ptxopt-opt %s --split-input-file --verify-diagnostics=only-expected --gpu-module-to-binary -o /dev/null

// expected-error @+1 {{features must be one of +ptx80 to +ptx88, or +ptx90, not '+ptx60'}}
gpu.module @m [#ptxopt.target<features = "+ptx60">] {}

// -----
// expected-error @+1 {{the optimization level must be from 0 to 3}}
gpu.module @m [#ptxopt.target<O = 4>] {}

// -----
// expected-error @+1 {{link takes the names of files, or resources}}
gpu.module @m [#ptxopt.target<link = [1]>] {}

// -----
// expected-error @+1 {{Unknown option 'quick'}}
gpu.module @m [#ptxopt.target<options = "--quick">] {}

// -----
// expected-error @+1 {{These options ask for something other than a cubin}}
gpu.module @m [#ptxopt.target<options = "--help">] {}

// -----
// expected-error @+1 {{Only the command ptxopt-as takes plugins and passes}}
gpu.module @m [#ptxopt.target<options = "--load-pass-plugin=p.so">] {}

// -----
// expected-error @+1 {{cannot write 'no/folder/}}
gpu.module @m [#ptxopt.target<options = "--report=text --report-file=no/folder/r">] {}

// -----
// expected-error @+1 {{'no-such-pass' does not refer to a registered pass}}
gpu.module @m [#ptxopt.target<sassPasses = "no-such-pass">] {}

// -----
gpu.module @m [#ptxopt.target] {
  llvm.func @k() attributes {nvvm.kernel} {
    // expected-error @+1 {{frobnicate}}
    llvm.inline_asm has_side_effects "frobnicate;", "" : () -> ()
    llvm.return
  }
}

// -----
gpu.module @m [#ptxopt.target] {
  llvm.func @k(%out: !llvm.ptr) attributes {nvvm.kernel} {
    // expected-error @+1 {{for op: arith.constant}}
    %one = arith.constant 1 : i32
    llvm.store %one, %out : i32, !llvm.ptr
    llvm.return
  }
}

// -----
gpu.module @m [#ptxopt.target] {
  // expected-error @+1 {{register_cap must be from 24 to 255}}
  llvm.func @k() attributes {nvvm.kernel, ptxopt.register_cap = 3 : i32} {
    llvm.return
  }
}

// -----
gpu.module @m [#ptxopt.target] {
  // expected-error @+1 {{no kernel defines "k"}}
  llvm.func @k() attributes {gpu.kernel}
}

// -----
gpu.module @m [#ptxopt.target] {
  llvm.func @k(i32) attributes {gpu.kernel}
  builtin.module {
    // expected-error @+1 {{the kernel is declared with 1 parameters, not 0}}
    ptx.func @k() attributes {kernel} { ptx.exit }
  }
}

// -----
gpu.module @m [#ptxopt.target] {
  llvm.func @f() { llvm.return }
  builtin.module {
    // expected-error @+1 {{"f" is defined twice}}
    ptx.func @f() { ptx.ret }
  }
}

// -----
gpu.module @m [#ptxopt.target] {
  llvm.func @f() { llvm.return }
  builtin.module {
    // expected-error @+1 {{"f" is declared elsewhere as () -> ()}}
    ptx.func @f(i32)
  }
}

// -----
gpu.module @m [#ptxopt.target] {
  builtin.module {
    // expected-error @+1 {{may hold only ptx.func and ptx.global}}
    llvm.func @f()
  }
}

// -----
gpu.module @m [#ptxopt.target] {
  builtin.module {
    ptx.func @k() attributes {kernel} {
      // expected-error @+1 {{needs the chip sm_90a}}
      ptx.wgmma.fence.sync.aligned
      ptx.exit
    }
  }
}

// RUN: ptxopt-opt %s --ptxopt-attach-target="chip=sm_90a O=1 l=a.bc options='-v -lineinfo'" | FileCheck %s
// RUN: ptxopt-opt %s --ptxopt-attach-target="module=^pl" | FileCheck %s --check-prefix=SOME
// RUN: not ptxopt-opt %s --ptxopt-attach-target="chip=sm_75" 2>&1 | FileCheck %s --check-prefix=CHIP
// RUN: not ptxopt-opt %s --ptxopt-attach-target="module=(" 2>&1 | FileCheck %s --check-prefix=NAMES

// CHECK: @plain [#ptxopt.target<chip = "sm_90a", O = 1, link = ["a.bc"], options = "-v -lineinfo">]
// SOME: @plain [#ptxopt.target]
gpu.module @plain {}

// CHECK: @other [#nvvm.target, #ptxopt.target<chip = "sm_90a"
// SOME: @other [#nvvm.target]
gpu.module @other [#nvvm.target] {}

// CHECK: @chosen [#ptxopt.target<O = 2>]
gpu.module @chosen [#ptxopt.target<O = 2>] {}

// CHIP: error: PtxOpt compiles for sm_90 and sm_90a, and with --experimental-targets for sm_80, sm_86 and sm_89, not 'sm_75'
// NAMES: error: invalid value '(' for module

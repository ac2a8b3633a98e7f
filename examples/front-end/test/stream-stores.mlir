// DEFINE: %{run} = %s --pass-pipeline="builtin.module(sass.func(stream-stores,report-pressure))" \
// DEFINE:   --verify-diagnostics | FileCheck %s
// RUN: example-opt %{run}
// RUN: ptxopt-opt --load-pass-plugin=%passes %{run}
// RUN: mlir-opt --load-dialect-plugin=%dialects --load-pass-plugin=%passes %{run}

// The peak is at the product: its two factors and its two halves.
// expected-remark @below {{most live registers: 4}}
sass.func @stores attributes {kernel, parameters = array<i32: 0, 8>} {
  %t = sass.s2r<sr_tid_x>
  %four = sass.mov 4
  %at:2 = sass.imad.wide %t, %four, c[0][0x210]
  // CHECK: sass.stg<ef>
  sass.stg [{%at#0, %at#1}], %t
  // CHECK: sass.stg<el>
  sass.stg<el> [{%at#0, %at#1}], %t
  sass.exit
}

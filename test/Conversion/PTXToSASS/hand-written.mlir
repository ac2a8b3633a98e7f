// RUN: ptxopt-opt %s --split-input-file --verify-diagnostics --convert-ptx-to-sass | FileCheck %s

// The module need not name a target.
// CHECK: sass.func @plain
ptx.func @plain() attributes {kernel} {
  ptx.exit
}

// -----

// expected-error @+1 {{may take and return only i32 and i64}}
ptx.func @predicate(%p: i1) {
  ptx.ret
}

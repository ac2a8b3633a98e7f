// RUN: ptxopt-opt %s --sass-limit-callees | FileCheck %s

// The kernel that makes no call has no say.
// CHECK: sass.func @callee attributes {maxnreg = 64 : i32}
sass.func @callee {
  sass.return _
}
sass.func @caller attributes {kernel, maxntid = array<i32: 1024>} {
  sass.invoke _ -> _ attributes {callee = @callee}
  sass.exit
}
sass.func @leaf attributes {kernel, maxnreg = 32 : i32} {
  sass.exit
}

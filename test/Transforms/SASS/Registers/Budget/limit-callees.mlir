// RUN: ptxopt-opt %s --sass-limit-callees | FileCheck %s
// RUN: ptxopt-opt %s --sass-limit-callees=relocatable | FileCheck %s --check-prefix=OBJECT

// A callee takes the lowest registers, and no more than it needs.
// CHECK: sass.func @leaf attributes {register_budget = 24 : i32}
// OBJECT: sass.func @leaf attributes {follows_abi,
sass.func @leaf {
  sass.return _
}
sass.func @vprintf {}

// Its callers get the clobbers of all that it calls.
// CHECK-LABEL: sass.func @middle
// CHECK-NEXT: callee = @leaf, clobbers = 22 : i32}
// CHECK-NEXT: callee = @vprintf, clobbers = 0 : i32, follows_abi}
// OBJECT: callee = @leaf, clobbers = 0 : i32, follows_abi}
sass.func @middle {
  sass.invoke _ -> _ attributes {callee = @leaf}
  sass.invoke _ -> _ attributes {callee = @vprintf}
  sass.return _
}

// CHECK-LABEL: sass.func @recursive
// CHECK-NEXT: callee = @recursive, clobbers = 255 : i32}
sass.func @recursive {
  sass.invoke _ -> _ attributes {callee = @recursive}
  sass.return _
}

// CHECK-LABEL: sass.func @kernel
// CHECK-NEXT: callee = @middle, clobbers = 22 : i32, follows_abi}
// CHECK-NEXT: callee = @recursive, clobbers = 22 : i32}
sass.func @kernel attributes {kernel, maxntid = array<i32: 1024>} {
  sass.invoke _ -> _ attributes {callee = @middle}
  sass.invoke _ -> _ attributes {callee = @recursive}
  sass.exit
}

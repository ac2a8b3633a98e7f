// RUN: ptxopt-opt %s --sass-classify-calls | FileCheck %s
// RUN: ptxopt-opt %s --sass-classify-calls=relocatable | FileCheck %s --check-prefix=OBJECT

sass.func @__assertfail {}
sass.func @vprintf {}
sass.func @plain attributes {linkage = "weak"} {
  sass.return _
}
sass.func @sleeps {
  sass.nanosleep 5
  sass.return _
}
sass.func @calls_sleeper {
  sass.invoke _ -> _ attributes {callee = @sleeps}
  sass.return _
}

// CHECK-LABEL: @kernel
// CHECK-NEXT: {callee = @plain, quiet}
// CHECK-NEXT: {callee = @calls_sleeper}
// CHECK-NEXT: {callee = @vprintf}
// CHECK-NEXT: {callee = @__assertfail, noreturn, quiet}
// OBJECT: {callee = @plain}
sass.func @kernel attributes {kernel} {
  sass.invoke _ -> _ attributes {callee = @plain}
  sass.invoke _ -> _ attributes {callee = @calls_sleeper}
  sass.invoke _ -> _ attributes {callee = @vprintf}
  sass.invoke _ -> _ attributes {callee = @__assertfail}
  sass.exit
}

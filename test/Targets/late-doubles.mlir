// RUN: ptxopt-opt %s --sass-set-control-bits | FileCheck %s

// The f64 pipe has no fixed latency here. So its result needs a scoreboard, and may land at once:
// the MMA's must have landed before it starts.
// CHECK:      sass.hmma{{.*}} stall 15
// CHECK-NEXT: sass.nop stall 10
// CHECK-NEXT: sass.dadd {{.*}} write [[DONE:[0-5]]]
// CHECK-NEXT: sass.mov {{.*}} wait {{\[}}[[DONE]]]
module attributes {ptxopt.target = "sm_89"} {
  sass.func @overwrite {
  ^bb0(%a: !sass.R4, %b: !sass.R5, %c: !sass.R6, %d: !sass.R7):
    %m:2 = sass.hmma<16816, f16> {%a:R4, %b:R5, %c:R6, %d:R7}, {%a:R4, %b:R5} -> {R8, R9}
    %s:2 = sass.dadd RZ, 1 -> {R8, R9}
    %x = sass.mov %s#0:R8 -> R0
    sass.exit
  }
}

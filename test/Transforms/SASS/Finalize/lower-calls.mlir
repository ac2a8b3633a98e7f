// RUN: ptxopt-opt %s --sass-lower-calls | FileCheck %s
// RUN: ptxopt-opt %s --sass-lower-calls=relocatable | FileCheck %s --check-prefix=OBJECT

// CHECK-LABEL: @no_stack
// CHECK-NEXT: sass.exit
sass.func @no_stack attributes {kernel} {
  sass.exit
}

// CHECK-LABEL: @frame
// CHECK-SAME: frame_bytes = 32
// CHECK-NEXT: sass.mov c[0][0x28] -> SP
// CHECK-NEXT: sass.iadd3 SP, -32 -> SP
sass.func @frame attributes {kernel, frame_bytes = 20 : i32} {
  sass.exit
}

// A leaf keeps its return address where it is. Only ptxas's code expects R16 back.
// CHECK-LABEL: @leaf
// CHECK-NOT: SP
// CHECK: sass.mov %{{.*}}:R4 -> R0
// CHECK: sass.mov %{{.*}}:R16 -> R4
// CHECK-NOT: SP
// CHECK: sass.ret.abs {%{{.*}}:R20, %{{.*}}:R21}
// OBJECT-LABEL: @leaf
// OBJECT: sass.stl [SP], %{{.*}}:R16
// OBJECT: sass.mov %{{.*}}:R16 -> R4
// OBJECT-NEXT: sass.ldl [SP] -> R16
sass.func @leaf {
^bb0(%a: !sass.R0):
  %b = sass.iadd3 %a:R0, 1 -> R16
  sass.return %b:R16
}

// The result of one call is the argument of the next, and stays in place.
// CHECK-LABEL: @caller
// CHECK: sass.stl [SP], %{{.*}}:R20
// CHECK: sass.stl [SP, _, 4], %{{.*}}:R21
// CHECK: sass.lepc label [[BACK:[0-9]+]] -> {R20, R21}
// CHECK-NEXT: sass.call.abs {{.*}}callee = @leaf
// CHECK-NEXT: sass.label label [[BACK]]
// CHECK: sass.mov %{{.*}}:R4 -> R8
// CHECK: sass.mov %{{.*}}:R8 -> R4
// CHECK: sass.call.abs
// CHECK: sass.ldl [SP] -> R20
// CHECK: sass.iadd3 SP, 8 -> SP
// CHECK: sass.ret.abs
sass.func @caller {
^bb0(%a: !sass.R4):
  %b = sass.invoke %a:R4 -> R8 attributes {callee = @leaf}
  %c = sass.invoke %b:R8 -> R4 attributes {callee = @leaf}
  sass.return %c:R4
}

// The stack makes room for the words below it, and the target moves out of the
// arguments' way.
// CHECK-LABEL: @indirect
// CHECK-SAME: frame_bytes = 16
// CHECK-DAG: sass.mov %{{.*}}:R4 -> R16
// CHECK-DAG: sass.mov %{{.*}}:R5 -> R17
// CHECK: sass.iadd3 SP, -16 -> SP
// CHECK: sass.call.abs {%{{.*}}:R16, %{{.*}}:R17}
// CHECK: sass.iadd3 SP, 16 -> SP
sass.func @indirect attributes {kernel} {
  %t:2 = sass.ldc<64> [c[4][0]] -> {R4, R5}
  sass.invoke %t#1:R5, {%t#0:R4, %t#1:R5} -> RZ attributes {stack_bytes = 16 : i32}
  sass.exit
}

// What must outlast the call is saved around it, and the warp is brought together again.
// CHECK-LABEL: @saves
// CHECK: sass.stl [SP], %{{.*}}:R5
// CHECK: sass.sel {{.*}}:P0 -> R0
// CHECK-NEXT: sass.stl [SP, _, 4], %{{.*}}:R0
// CHECK-NEXT: sass.bssy 15
// CHECK: sass.call.abs
// CHECK: sass.bsync 15
// CHECK: sass.ldl [SP, _, 4] -> R0
// CHECK-NEXT: sass.isetp<ne> {{.*}} -> P0
// CHECK-NEXT: sass.ldl [SP] -> R5
sass.func @saves attributes {kernel} {
  sass.invoke _ -> _ attributes {callee = @leaf, converges, saves = [!sass.R5, !sass.P0]}
  sass.exit
}

// The caller's words lie above the frame.
// CHECK-LABEL: @thirteenth
// CHECK: sass.ldl [SP, _, 36]
sass.func @thirteenth attributes {frame_bytes = 32 : i32} {
  %word = sass.ldl [SP, _, 4] -> R4 object 65534
  sass.return %word:R4
}

// A word whose only use needs no move must still be moved on arrival.
// CHECK-LABEL: @passed_on
// CHECK: sass.mov %{{.*}}:R5 -> R4
// CHECK: sass.call.abs
// CHECK: sass.mov %{{.*}}:R5 -> R4
// CHECK: sass.ret.abs
sass.func @passed_on {
^bb0(%unused: !sass.R0, %a: !sass.R4):
  %r:2 = sass.invoke %a:R4 -> {R0, R4} attributes {callee = @passed_on}
  sass.return %r#1:R4
}

// ptxas's code keeps values in the upper uniform registers across a call.
// CHECK-LABEL: @uniform
// CHECK-NOT: SP
// OBJECT-LABEL: @uniform
// OBJECT-NOT: UR35
// OBJECT: sass.mov %{{.*}}:UR36 -> R0
// OBJECT-NEXT: sass.stl [SP], %{{.*}}:R0
// OBJECT: sass.umov 2 -> UR36
// OBJECT-NEXT: sass.ldl [SP] -> R0
// OBJECT-NEXT: sass.r2ur %{{.*}}:R0 -> UR36
sass.func @uniform {
  %c = sass.mov 0 -> R4
  %a = sass.umov 1 -> UR35
  %b = sass.umov 2 -> UR36
  sass.return {%c:R4}
}

// RUN: ptxopt-opt %s | ptxopt-opt | FileCheck %s
// RUN: ptxopt-opt %s --mlir-print-op-generic | ptxopt-opt | FileCheck %s
// RUN: ptxopt-opt %s --emit-bytecode | ptxopt-opt | FileCheck %s

// CHECK-LABEL: sass.func @virtual
sass.func @virtual {
^bb0(%a: !sass.r, %b: !sass.r):
  // CHECK: %[[SUM:.*]]:2 = sass.iadd3 -%{{.*}}, -4, %{{.*}} -> r, p
  %sum, %carry = sass.iadd3 -%a, -4, %b -> r, p
  // CHECK: sass.ffma<rz> -|%{{.*}}|, c[0][0x210]{{$}}
  %f = sass.ffma<rz> -|%a|, c[0][0x210], RZ
  // CHECK: sass.ldg<64, constant> [{%{{.*}}, %{{.*}}}, _, 16] if not %[[SUM]]#1 else %[[SUM]]#0, %{{.*}}
  %v:2 = sass.ldg<64, constant> [{%a, %b}, _, 16] if not %carry else %sum, %f
  // CHECK: sass.stl [SP, _, 8], %{{.*}} object 3
  sass.stl [SP, _, 8], %v#0 object 3
  // CHECK: sass.bra if %[[SUM]]#1 unlikely ^bb1(%{{.*}}#1), ^bb2(%{{.*}}#0, %[[SUM]]#1:p)
  sass.bra if %carry unlikely ^bb1(%v#1), ^bb2(%v#0, %carry:p)
^bb1(%x: !sass.r):
  sass.return %x
^bb2(%y: !sass.r, %p: !sass.p):
  sass.return %y
}

// CHECK-LABEL: sass.func @allocated
sass.func @allocated attributes {kernel} {
  // CHECK: sass.s2r<sr_tid_x> -> R0 write 1 stall 2 yield
  %t = sass.s2r<sr_tid_x> -> R0 write 1 stall 2 yield
  // CHECK: sass.imad.wide %{{.*}}:R0 reuse, 4 -> {R2, R3} wait [1, 3] stall 5
  %w:2 = sass.imad.wide %t:R0 reuse, 4, RZ -> {R2, R3} wait [1, 3] stall 5
  sass.exit
}

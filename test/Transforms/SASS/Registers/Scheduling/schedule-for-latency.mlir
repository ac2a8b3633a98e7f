// RUN: ptxopt-opt %s --sass-schedule-for-latency | FileCheck %s

// CHECK-LABEL: @loads_go_first
// CHECK:      sass.ldg
// CHECK-NEXT: sass.ldg
// CHECK-NEXT: sass.sts
sass.func @loads_go_first attributes {kernel} {
  %p:2 = sass.ldc<64> [c[0][0x210]]
  %a = sass.ldg [{%p#0, %p#1}]
  sass.sts [RZ], %a
  %b = sass.ldg [{%p#0, %p#1}, _, 4]
  sass.sts [RZ, _, 4], %b
  sass.exit
}

// CHECK-LABEL: @within_the_budget
// CHECK:      sass.ldg
// CHECK-NEXT: sass.sts
// CHECK-NEXT: sass.ldg
sass.func @within_the_budget attributes {kernel, register_budget = 5 : i32} {
  %p:2 = sass.ldc<64> [c[0][0x210]]
  %a = sass.ldg [{%p#0, %p#1}]
  sass.sts [RZ], %a
  %b = sass.ldg [{%p#0, %p#1}, _, 4]
  sass.stg [{%p#0, %p#1}], %b
  sass.exit
}

// CHECK-LABEL: @pointers_may_alias
// CHECK: sass.stg
// CHECK: sass.ldg
sass.func @pointers_may_alias attributes {kernel} {
  %p:2 = sass.ldc<64> [c[0][0x210]]
  %q:2 = sass.ldc<64> [c[0][0x218]]
  sass.stg [{%p#0, %p#1}], RZ
  %a = sass.ldg [{%q#0, %q#1}, _, 4]
  sass.sts [RZ], %a
  sass.exit
}

// CHECK-LABEL: @offsets_tell_apart
// CHECK: sass.ldg
// CHECK: sass.stg
sass.func @offsets_tell_apart attributes {kernel} {
  %p:2 = sass.ldc<64> [c[0][0x210]]
  sass.stg [{%p#0, %p#1}], RZ
  %a = sass.ldg [{%p#0, %p#1}, _, 4]
  sass.sts [RZ], %a
  sass.exit
}

// CHECK-LABEL: @only_invariant_loads_cross_barriers
// CHECK: sass.ldg<constant>
// CHECK: sass.bar
// CHECK: sass.ldg [
sass.func @only_invariant_loads_cross_barriers {
^bb0(%low: !sass.r, %high: !sass.r):
  sass.bar<sync> 0
  %a = sass.ldg [{%low, %high}]
  %b = sass.ldg<constant> [{%low, %high}, _, 4]
  sass.return {%a, %b}
}

// CHECK-LABEL: @nothing_rises_above_the_grid_dependence
// CHECK: sass.acqbulk
// CHECK: sass.ldg
sass.func @nothing_rises_above_the_grid_dependence {
^bb0(%low: !sass.r, %high: !sass.r):
  sass.acqbulk
  %a = sass.ldg<constant> [{%low, %high}]
  sass.return %a
}

// CHECK-LABEL: @chains_interleave
// CHECK:      sass.fmul
// CHECK-NEXT: sass.fadd
// CHECK-NEXT: sass.fmul
// CHECK-NEXT: sass.fadd
sass.func @chains_interleave {
^bb0(%x: !sass.r, %y: !sass.r):
  %a = sass.fmul %x, %x
  %b = sass.fmul %a, %a
  %c = sass.fadd %y, %y
  %d = sass.fadd %c, %c
  sass.return {%b, %d}
}

// CHECK-LABEL: @held_in_place
// CHECK:      sass.ldg
// CHECK-NEXT: sass.sts
// CHECK-NEXT: sass.ldg
sass.func @held_in_place attributes {kernel, ptxopt.load_distance = 0 : i32} {
  %p:2 = sass.ldc<64> [c[0][0x210]]
  %a = sass.ldg [{%p#0, %p#1}]
  sass.sts [RZ], %a
  %b = sass.ldg [{%p#0, %p#1}, _, 4]
  sass.sts [RZ, _, 4], %b
  sass.exit
}

// CHECK-LABEL: @work_fills_the_wait_for_products
// CHECK:      sass.hgmma
// CHECK:      sass.fmul
// CHECK-NEXT: sass.fmul
// CHECK-NEXT: sass.warpgroup.depbar
sass.func @work_fills_the_wait_for_products {
^entry(%a: !sass.r, %b: !sass.r, %x: !sass.r):
  %sums:2 = sass.hgmma<n8, f16, gsb0> _, URZ, {%a, %b}
  sass.warpgroup.depbar 0
  %y = sass.fmul %x, %x
  %z = sass.fmul %y, %y
  sass.return {%sums#0, %sums#1, %z}
}

// CHECK-LABEL: @longest_chain_of_loads_first
// CHECK:      sass.ldg<64> {{.*}}, 8]
// CHECK-NEXT: sass.ldg {{.*}}, 4]
sass.func @longest_chain_of_loads_first {
^entry(%low: !sass.r, %high: !sass.r):
  %leaf = sass.ldg [{%low, %high}, _, 4]
  %link:2 = sass.ldg<64> [{%low, %high}, _, 8]
  %far = sass.ldg [{%link#0, %link#1}]
  sass.return {%leaf, %far}
}

// Other lanes run during a collective, and may change any uniform register.
// CHECK-LABEL: @nothing_crosses_a_collective
// CHECK:      sass.collective
// CHECK-NEXT: sass.umov
sass.func @nothing_crosses_a_collective {
^entry(%a: !sass.r, %b: !sass.r, %c: !sass.r, %d: !sass.r):
  %slow = sass.popc %a
  %met:4 = sass.collective {%slow, %b, %c, %d}
  %p = sass.umov 5
  sass.sts [%met#0, %p], RZ
  sass.exit
}

// CHECK-LABEL: @loads_from_one_base_go_together
// CHECK:      sass.ldg [{%arg0, %arg1}]
// CHECK-NEXT: sass.ldg [{%arg0, %arg1}, _, 4]
// CHECK-NEXT: sass.ldg [{%arg2, %arg3}]
sass.func @loads_from_one_base_go_together {
^bb0(%p0: !sass.r, %p1: !sass.r, %q0: !sass.r, %q1: !sass.r):
  %a = sass.ldg [{%p0, %p1}]
  %b = sass.ldg [{%q0, %q1}]
  %c = sass.ldg [{%p0, %p1}, _, 4]
  sass.return {%a, %b, %c}
}

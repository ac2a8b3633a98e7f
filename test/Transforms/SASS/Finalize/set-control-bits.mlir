// RUN: ptxopt-opt %s --sass-set-control-bits | FileCheck %s
// RUN: ptxopt-opt %s --sass-set-control-bits=cautious | FileCheck %s --check-prefix=CAUTIOUS

// CHECK-LABEL: @stalls
// CHECK: sass.fadd {{.*}} stall 1{{$}}
// CHECK-NEXT: sass.fmul {{.*}} stall 5{{$}}
// CHECK-NEXT: sass.iadd3 {{.*}} stall 4{{$}}
// CHECK-NEXT: sass.isetp{{.*}} stall 13 yield
// CHECK-NEXT: sass.mov
// CAUTIOUS-LABEL: @stalls
// CAUTIOUS: sass.fadd {{.*}} stall 7
sass.func @stalls {
^bb0(%a: !sass.R0, %b: !sass.R2):
  %unused = sass.fadd %b:R2, 1 -> R4
  %x = sass.fmul %a:R0, 2 -> R3
  %y = sass.iadd3 %x:R3, 1 -> R3
  %p = sass.isetp<eq> %y:R3, RZ -> P0
  %z = sass.mov 1 -> R5 if %p:P0
  sass.exit
}

// CHECK-LABEL: @asked_to_yield
// CHECK: sass.fmul {{.*}} stall 5 yield
// CHECK-NEXT: sass.iadd3 {{.*}} stall 4{{$}}
sass.func @asked_to_yield attributes {kernel, ptxopt.yield_stall = 5 : i32} {
  %x = sass.fmul RZ, 2 -> R3
  %y = sass.iadd3 %x:R3, 1 -> R3
  %p = sass.isetp<eq> %y:R3, RZ -> P0
  sass.exit
}

// CHECK-LABEL: @long_stall
// CHECK: sass.hmma{{.*}} stall 15 yield
// CHECK-NEXT: sass.nop stall 9
sass.func @long_stall {
^bb0(%a: !sass.R4, %b: !sass.R5, %c: !sass.R6, %d: !sass.R7):
  %m:2 = sass.hmma<16816, f16> {%a:R4, %b:R5, %c:R6, %d:R7}, {%a:R4, %b:R5} -> {R8, R9}
  %x = sass.mov %m#0:R8 -> R0
  sass.exit
}

// The branch makes up for what the top of the loop needs.
// CHECK-LABEL: @stall_across_edge
// CHECK: sass.dadd {{.*}} stall 1{{$}}
// CHECK-NEXT: sass.bra {{.*}} stall 9{{$}}
sass.func @stall_across_edge {
^bb0(%start: !sass.R2):
  sass.fallthrough ^bb1(%start:R2)
^bb1(%a: !sass.R2):
  %x = sass.mov %a:R2 -> R0
  %d:2 = sass.dadd RZ, 1 -> {R2, R3}
  sass.bra ^bb1(%d#0:R2)
}

// Each use waits for its own load. The result covers the read of the address.
// CHECK-LABEL: @separate_waits
// CHECK: sass.lds {{.*}} -> R2 write [[A:.]] stall
// CHECK-NEXT: sass.lds {{.*}} -> R3 write [[B:.]] stall
// CHECK-NEXT: sass.mov {{.*}} -> R4 wait [[[A]]] stall
// CHECK-NEXT: sass.mov {{.*}} -> R0 wait [[[B]]] stall
// CHECK-NEXT: sass.mov {{.*}} -> R5 stall
sass.func @separate_waits {
^bb0(%a: !sass.R0):
  %x = sass.lds [%a:R0] -> R2
  %y = sass.lds [%a:R0, _, 4] -> R3
  %0 = sass.mov %x:R2 -> R4
  %1 = sass.mov %y:R3 -> R0
  %2 = sass.mov %x:R2 -> R5
  sass.exit
}

// Only a source that is overwritten from outside the queue needs a scoreboard.
// CHECK-LABEL: @late_reads
// CHECK: sass.sts {{.*}}:R2 stall
// CHECK-NEXT: sass.lds {{.*}} -> R2 stall
// CHECK-NEXT: sass.sts {{.*}}:R3 read [[S:.]] stall 2
// CHECK-NEXT: sass.mov 0 -> R3 wait [[[S]]]
sass.func @late_reads {
^bb0(%a: !sass.R0, %x: !sass.R2, %y: !sass.R3):
  sass.sts [%a:R0], %x:R2
  %0 = sass.lds [%a:R0] -> R2
  sass.sts [%a:R0], %y:R3
  %1 = sass.mov 0 -> R3
  sass.exit
}

// A prefetch is waited for in the next iteration, and not by the short load.
// CHECK-LABEL: @prefetch
// CHECK: sass.mov {{.*}} -> R5 wait [[[FAR:.]]]
// CHECK-NEXT: sass.ldg {{.*}} write [[FAR]]
// CHECK-NOT: write [[FAR]]
// CHECK: sass.bra {{.*}}) stall
sass.func @prefetch {
^bb0(%low: !sass.R2, %high: !sass.R3, %first: !sass.R4):
  sass.fallthrough ^bb1(%first:R4)
^bb1(%value: !sass.R4):
  %kept = sass.mov %value:R4 -> R5
  %next = sass.ldg [{%low:R2, %high:R3}] -> R4
  %near = sass.lds [%kept:R5] -> R6
  %use = sass.mov %near:R6 -> R7
  sass.bra ^bb1(%next:R4)
}

// Loads from before the loop are waited for before their scoreboard is set again.
// CHECK-LABEL: @prefetch_twice
// CHECK: sass.sts {{.*}}:R5 wait [[[SECOND:.]]]
// CHECK-NEXT: sass.ldg {{.*}} write [[SECOND]]
// CHECK-NEXT: sass.bra {{.*}}) stall
sass.func @prefetch_twice {
^bb0(%l: !sass.R2, %h: !sass.R3):
  %0 = sass.ldg [{%l:R2, %h:R3}] -> R4
  %1 = sass.ldg [{%l:R2, %h:R3}] -> R5
  sass.fallthrough ^bb1(%0:R4, %1:R5)
^bb1(%a: !sass.R4, %b: !sass.R5):
  sass.sts [RZ], %a:R4
  %2 = sass.ldg [{%l:R2, %h:R3}] -> R4
  sass.sts [RZ], %b:R5
  %3 = sass.ldg [{%l:R2, %h:R3}] -> R5
  sass.bra ^bb1(%2:R4, %3:R5)
}

// With more loads than scoreboards, the slow ones share with each other.
// CHECK-LABEL: @sharing
// CHECK: sass.lds {{.*}} write [[NEAR:.]]
// CHECK-NOT: write [[NEAR]]
// CHECK: sass.mov {{.*}}:R0 -> R0 wait [[[NEAR]]]
sass.func @sharing {
^bb0(%l: !sass.R2, %h: !sass.R3):
  %near = sass.lds [RZ] -> R0
  %0 = sass.ldg [{%l:R2, %h:R3}] -> R4
  %1 = sass.ldg [{%l:R2, %h:R3}] -> R5
  %2 = sass.ldg [{%l:R2, %h:R3}] -> R6
  %3 = sass.ldg [{%l:R2, %h:R3}] -> R7
  %4 = sass.ldg [{%l:R2, %h:R3}] -> R8
  %5 = sass.ldg [{%l:R2, %h:R3}] -> R9
  %first = sass.mov %near:R0 -> R0
  %u0 = sass.mov %0:R4 -> R4
  %u1 = sass.mov %1:R5 -> R5
  %u2 = sass.mov %2:R6 -> R6
  %u3 = sass.mov %3:R7 -> R7
  %u4 = sass.mov %4:R8 -> R8
  %u5 = sass.mov %5:R9 -> R9
  sass.exit
}

// CHECK-LABEL: @ordering
// CHECK: sass.membar{{.*}} read [[FENCE:.]]
// CHECK-NEXT: sass.ldg<strong_gpu> {{.*}} wait [[[FENCE]]] write [[ACQUIRE:.]]
// CHECK-NEXT: sass.cctl.ivall wait [[[ACQUIRE]]]
// CHECK-COUNT-3: sass.lds [RZ] -> RZ if not PT
// CHECK-NEXT: sass.ldgsts
// CHECK-NEXT: sass.ldgsts
// CHECK-NEXT: sass.ldgdepbar write 0
// CHECK-NEXT: sass.ldgsts
sass.func @ordering {
^bb0(%l: !sass.R2, %h: !sass.R3, %u: !sass.UR4, %v: !sass.UR5):
  sass.membar<all, cta>
  %flag = sass.ldg<strong_gpu> [{%l:R2, %h:R3}] -> R4
  sass.cctl.ivall
  sass.ldgsts [RZ, 0, {%l:R2, %h:R3}, {%u:UR4, %v:UR5}, 0, _]
  sass.ldgsts [RZ, 4, {%l:R2, %h:R3}, {%u:UR4, %v:UR5}, 0, _]
  sass.ldgdepbar
  sass.ldgsts [RZ, 8, {%l:R2, %h:R3}, {%u:UR4, %v:UR5}, 0, _]
  sass.exit
}

// CHECK-LABEL: @reuse
// CHECK: sass.ffma %{{[^ ]*}}:R0 reuse, %{{[^ ]*}}:R2, %{{[^ ]*}}:R4 -> R4
// CHECK-NEXT: sass.ffma %{{[^ ]*}}:R0, %{{[^ ]*}}:R4, %{{[^ ]*}}:R2 -> R0
// CHECK-NOT: reuse
sass.func @reuse {
^bb0(%a: !sass.R0, %b: !sass.R2, %c: !sass.R4):
  %x = sass.ffma %a:R0, %b:R2, %c:R4 -> R4
  %y = sass.ffma %a:R0, %x:R4, %b:R2 -> R0
  %z = sass.fmul %y:R0, %b:R2 -> R5
  sass.exit
}

// A constant addend moves the second factor to the addend's bits, so only
// another instruction of that form finds it in the cache.
// CHECK-LABEL: @reuse_beside_a_constant
// CHECK:      sass.ffma %{{[^ ]*}}:R0, %{{[^ ]*}}:R2 reuse,
// CHECK-NOT:  reuse
// CHECK:      sass.exit
sass.func @reuse_beside_a_constant {
^bb0(%a: !sass.R0, %b: !sass.R2, %c: !sass.R4, %d: !sass.R6):
  %x = sass.ffma %a:R0, %b:R2, 0x3f800000 -> R0
  %y = sass.ffma %c:R4, %b:R2, 0x3f800000 -> R4
  %z = sass.fmul %d:R6, %b:R2 -> R6
  sass.exit
}

// The registers of an MMA are free from the arrival on.
// CHECK-LABEL: @arrival_waits_for_readers
// CHECK: sass.stl {{.*}} read [[SB:[0-9]]]
// CHECK: sass.warpgroup.arrive wait {{\[}}[[SB]]]
sass.func @arrival_waits_for_readers {
  %old = sass.mov 1 -> R24
  sass.stl [RZ], %old:R24
  %a = sass.undef -> R24
  %b = sass.undef -> R25
  sass.warpgroup.arrive
  %sums:2 = sass.hgmma<n8, f16, gsb0> _, URZ, {%a:R24, %b:R25} -> {R24, R25}
  sass.warpgroup.depbar 0
  sass.exit
}

// A half-precision compare lands as early as an addition does.
// CHECK-LABEL: @half_overwrites_double
// CHECK: sass.dadd {{.*}} stall 6
sass.func @half_overwrites_double {
^bb0(%a: !sass.R4, %b: !sass.R5):
  %d:2 = sass.dadd {%a:R4, %b:R5}, {%a:R4, %b:R5} -> {R6, R7}
  %h = sass.hmnmx2 %a:R4, %b:R5 -> R6
  sass.exit
}

// CHECK-LABEL: @wait_for_all_loads
// CHECK: sass.atoms{{.*}} write [[SB:[0-9]]]
// CHECK-NEXT: sass.depbar {{.*}} wait {{\[}}[[SB]]]
sass.func @wait_for_all_loads {
  sass.atoms.popc [RZ] -> RZ
  sass.depbar 0, 0, 62
  sass.exit
}

// CHECK-LABEL: @wide_fence_with_mbarriers
// CHECK: sass.membar<all, cta>
// CHECK-NEXT: sass.membar<sc, gpu>
// CHECK-NEXT: sass.membar<sc, cta>
sass.func @wide_fence_with_mbarriers {
  sass.syncs.cctl [RZ]
  sass.membar<sc, gpu>
  sass.membar<sc, cta>
  sass.exit
}

// CHECK-LABEL: @wide_fence_without
// CHECK-NEXT: sass.membar<sc, gpu>
sass.func @wide_fence_without {
  sass.membar<sc, gpu>
  sass.exit
}

// Four stores keep their scoreboards round the back edge. The loads must still
// be in flight together, though each one's address is overwritten at once.
// CHECK-LABEL: @reads_and_results_of_loads_count_apart
// CHECK:     sass.ldg {{.*}} -> R11 {{.*}}write [[RESULT:[0-9]]]
// CHECK-NOT: wait [{{[0-9, ]*}}[[RESULT]]
// CHECK:     sass.ldg {{.*}} -> R12
sass.func @reads_and_results_of_loads_count_apart {
^entry(%low: !sass.R2, %high: !sass.R3):
  sass.fallthrough ^loop
^loop:
  %a = sass.mov 1 -> R20
  %b = sass.mov 2 -> R21
  %c = sass.mov 3 -> R22
  %d = sass.mov 4 -> R23
  %p:2 = sass.imad.wide %a:R20, 4, {%low:R2, %high:R3} -> {R4, R5}
  %x = sass.ldg [{%p#0:R4, %p#1:R5}] -> R10
  %q:2 = sass.imad.wide %b:R21, 4, {%low:R2, %high:R3} -> {R6, R7}
  %y = sass.ldg [{%q#0:R6, %q#1:R7}] -> R11
  %r:2 = sass.imad.wide %c:R22, 4, {%low:R2, %high:R3} -> {R4, R5}
  %s:2 = sass.imad.wide %d:R23, 4, {%q#0:R6, %q#1:R7} -> {R6, R7}
  %z = sass.ldg [{%r#0:R4, %r#1:R5}] -> R12
  %u = sass.fadd %x:R10, %x:R10 -> R20
  %v = sass.fadd %y:R11, %y:R11 -> R21
  %w = sass.fadd %z:R12, %z:R12 -> R22
  sass.sts [RZ, _, 0], %u:R20
  sass.sts [RZ, _, 4], %v:R21
  sass.sts [RZ, _, 8], %w:R22
  sass.sts [RZ, _, 12], %d:R23
  sass.bra ^loop
}

// The lanes may run another copy of the collective, so a wait inside is too late.
// CHECK-LABEL: @collective_starts_at_rest
// CHECK: sass.ldg {{.*}} write [[LOAD:[0-9]]]
// CHECK: sass.warpsync<collective> {{.*}} wait [[[LOAD]]]
sass.func @collective_starts_at_rest {
^entry(%low: !sass.R2, %high: !sass.R3, %mask: !sass.R7):
  %x = sass.ldg [{%low:R2, %high:R3}] -> R10
  sass.warpsync<collective> %mask:R7, label 0
  sass.endcollective
  sass.label label 0
  sass.sts [RZ, _, 0], %x:R10
  sass.exit
}

// The emitter makes neither of these faults, so its bytes are edited.
// RUN: ptxopt-translate --emit-cubin %s -o %t.cubin
// RUN: echo '{"kernel": "k", "check": {"grid": [1], "block": [1], "args": []}}' > %t.json
// RUN: ptxopt-run --device=sim %t.cubin

// RUN: %python %S/Inputs/patch.py %t.cubin 0278090078563412 02780a0078563412 > %t.bad
// RUN: not ptxopt-run --device=sim %t.bad %t.json 2>&1 | FileCheck %s --check-prefix=COUNT
// COUNT: error: R10 is past the 12 declared registers, of which 2 are reserved

// RUN: %python %S/Inputs/patch.py %t.cubin 0278090078563412 ff7f090078563412 > %t.bad
// RUN: not ptxopt-run --device=sim %t.bad %t.json 2>&1 | FileCheck %s --check-prefix=UNKNOWN
// UNKNOWN: error: unknown instruction
// UNKNOWN-NEXT: at k+0x0

// RUN: env PTXOPT_SIM_TRACE=0 ptxopt-run --device=sim %t.cubin 2>&1 | FileCheck %s --check-prefix=TRACE
// TRACE: block 0 warp 0 lanes 00000001 k+0x0 (MOV R9, 0x12345678) R9 = 12345678

// RUN: rm -f %t.counts && env PTXOPT_SIM_COUNTS=%t.counts ptxopt-run --device=sim %t.cubin
// RUN: FileCheck %s --check-prefix=COUNTS < %t.counts
// COUNTS-DAG: mov 1
// COUNTS-DAG: exit 1

sass.func @k attributes {kernel} {
  %a = sass.mov 0x12345678 -> R9 stall 1
  sass.exit stall 5
}

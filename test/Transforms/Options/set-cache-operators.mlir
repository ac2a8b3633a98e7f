// RUN: ptxopt-opt %s --ptx-set-cache-operators="load=cg store=wt" | FileCheck %s --check-prefixes=CHECK,DEFAULT
// RUN: ptxopt-opt %s --ptx-set-cache-operators="load=cg force-load" | FileCheck %s --check-prefixes=CHECK,FORCE

ptx.func @accesses(%a: i64) {
  // CHECK: ptx.ld.global.cg.nc.u32
  %0 = ptx.ld.global.nc.u32 [%a]
  // DEFAULT: ptx.ld.cs.u32
  // FORCE: ptx.ld.cg.u32
  %1 = ptx.ld.cs.u32 [%a]
  // CHECK: ptx.ld.volatile.global.u32
  %2 = ptx.ld.volatile.global.u32 [%a]
  // CHECK: ptx.ld.shared.u32
  %3 = ptx.ld.shared.u32 [%a]
  // DEFAULT: ptx.st.global.wt.u32
  // FORCE: ptx.st.global.u32
  ptx.st.global.u32 [%a], %0
  ptx.ret
}

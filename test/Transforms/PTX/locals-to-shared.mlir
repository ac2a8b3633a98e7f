// RUN: ptxopt-opt %s --ptx-locals-to-shared | FileCheck %s

ptx.global @dynamic {space = "shared", size = 0, alignment = 4 : i32, linkage = "extern"}

// A row has a word for each of 128 threads.
// CHECK-LABEL: @moved
// CHECK-NOT: ptx.local
// CHECK: ptx.ld.shared.b32 [%[[P:.*]]:i32]
// CHECK: ptx.ld.shared.b32 [%[[P]]:i32 + 512]
ptx.func @moved() attributes {kernel, ptxopt.dynamic_shared = 0 : i32, maxntid = array<i32: 100, 1, 1>} {
  %array = ptx.local 64 align 4
  %zero = ptx.const 0 : i64
  ptx.st.local.u64 [%array], %zero
  ptx.bra ^loop(%zero : i64)
^loop(%index: i64):
  %p = ptx.add.s64 %index, %array
  %next = ptx.ld.local.u64 [%p]
  %more = ptx.setp.ne.s64 %next, %zero
  ptx.bra %more, ^loop(%next : i64), ^done
^done:
  ptx.exit
}

// CHECK-LABEL: @over_the_allowance
// CHECK: ptx.ld.local
ptx.func @over_the_allowance() attributes {kernel, ptxopt.dynamic_shared = 0 : i32, ptxopt.shared_slot_bytes = 8000 : i32, maxntid = array<i32: 100, 1, 1>} {
  %array = ptx.local 64 align 4
  %zero = ptx.const 0 : i64
  ptx.st.local.u64 [%array], %zero
  ptx.bra ^loop(%zero : i64)
^loop(%index: i64):
  %p = ptx.add.s64 %index, %array
  %next = ptx.ld.local.u64 [%p]
  %more = ptx.setp.ne.s64 %next, %zero
  ptx.bra %more, ^loop(%next : i64), ^done
^done:
  ptx.exit
}

// CHECK-LABEL: @any_block_size
// CHECK: ptx.ld.local
ptx.func @any_block_size() attributes {kernel} {
  %array = ptx.local 64 align 4
  %zero = ptx.const 0 : i64
  ptx.st.local.u64 [%array], %zero
  ptx.bra ^loop(%zero : i64)
^loop(%index: i64):
  %p = ptx.add.s64 %index, %array
  %next = ptx.ld.local.u64 [%p]
  %more = ptx.setp.ne.s64 %next, %zero
  ptx.bra %more, ^loop(%next : i64), ^done
^done:
  ptx.exit
}

// CHECK-LABEL: @generic_address
// CHECK: ptx.ld.local
ptx.func @generic_address() attributes {kernel, ptxopt.dynamic_shared = 0 : i32, maxntid = array<i32: 100, 1, 1>} {
  %array = ptx.local 64 align 4
  %zero = ptx.const 0 : i64
  %generic = ptx.cvta.local.u64 %array
  ptx.st.u64 [%generic], %zero
  ptx.bra ^loop(%zero : i64)
^loop(%index: i64):
  %p = ptx.add.s64 %index, %array
  %next = ptx.ld.local.u64 [%p]
  %more = ptx.setp.ne.s64 %next, %zero
  ptx.bra %more, ^loop(%next : i64), ^done
^done:
  ptx.exit
}

// CHECK-LABEL: @dynamic_shared
// CHECK: ptx.ld.local
ptx.func @dynamic_shared() attributes {kernel, maxntid = array<i32: 100, 1, 1>} {
  %array = ptx.local 64 align 4
  %zero = ptx.const 0 : i64
  %tile = ptx.address @dynamic : i64
  ptx.st.shared.u64 [%tile], %zero
  ptx.bra ^loop(%zero : i64)
^loop(%index: i64):
  %p = ptx.add.s64 %index, %array
  %next = ptx.ld.local.u64 [%p]
  %more = ptx.setp.ne.s64 %next, %zero
  ptx.bra %more, ^loop(%next : i64), ^done
^done:
  ptx.exit
}

// Fewer blocks would fit, which is no harm unless they wait for each other.
// CHECK-LABEL: @fewer_blocks
// CHECK-NOT: ptx.ld.local
ptx.func @fewer_blocks() attributes {kernel, ptxopt.dynamic_shared = 0 : i32, maxntid = array<i32: 128, 1, 1>} {
  %flag = ptx.const 4096 : i64
  %array = ptx.local 160 align 4
  %zero = ptx.const 0 : i64
  ptx.st.local.u64 [%array], %zero
  ptx.bra ^loop(%zero : i64)
^loop(%index: i64):
  %p = ptx.add.s64 %index, %array
  %next = ptx.ld.local.u64 [%p]
  %seen = ptx.ld.global.u64 [%flag]
  %more = ptx.setp.ne.s64 %next, %seen
  ptx.bra %more, ^loop(%next : i64), ^done
^done:
  ptx.exit
}

// CHECK-LABEL: @polls
// CHECK: ptx.ld.local
ptx.func @polls() attributes {kernel, ptxopt.dynamic_shared = 0 : i32, maxntid = array<i32: 128, 1, 1>} {
  %flag = ptx.const 4096 : i64
  %array = ptx.local 160 align 4
  %zero = ptx.const 0 : i64
  ptx.st.local.u64 [%array], %zero
  ptx.bra ^loop(%zero : i64)
^loop(%index: i64):
  %p = ptx.add.s64 %index, %array
  %next = ptx.ld.local.u64 [%p]
  %seen = ptx.ld.volatile.global.u64 [%flag]
  %more = ptx.setp.ne.s64 %next, %seen
  ptx.bra %more, ^loop(%next : i64), ^done
^done:
  ptx.exit
}

// CHECK: ptx.global @local_columns {{.*}}size = 8192

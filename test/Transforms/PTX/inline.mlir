// RUN: ptxopt-opt %s --ptx-inline | FileCheck %s --implicit-check-not=@unused
// RUN: ptxopt-opt %s --ptx-inline=keep-visible | FileCheck %s --check-prefix=OBJECT
// RUN: ptxopt-opt %s --ptx-inline --remarks-filter-missed=inline 2>&1 | FileCheck %s --check-prefix=REMARK

ptx.func @leaf(%x: i32) -> i32 {
  %array = ptx.local 4 align 4
  ptx.st.local.u32 [%array], %x
  ptx.ret %x:i32
}

// OBJECT: ptx.func @unused
ptx.func @unused() attributes {linkage = "visible"} {
  ptx.ret
}

// The array would be in every frame of the recursion.
// CHECK-LABEL: ptx.func @recursive
// CHECK: ptx.call @leaf
// CHECK: ptx.call @recursive
// REMARK: @recursive is called: it is recursive
ptx.func @recursive(%x: i32) {
  %y = ptx.call @leaf(%x:i32) -> i32
  ptx.call @recursive(%y:i32)
  ptx.ret
}

// CHECK-LABEL: ptx.func @variadic
ptx.func @variadic(%words: i64) attributes {variadic} {
  ptx.ret
}

// CHECK-LABEL: ptx.func @passes_words
// CHECK: ptx.call @variadic
ptx.func @passes_words() attributes {kernel} {
  %t = ptx.sreg tid.x
  ptx.call @variadic(%t:i32, %t:i32, %t:i32)
  ptx.exit
}

// CHECK-LABEL: ptx.func @pointed_to
ptx.func @pointed_to() {
  ptx.ret
}

// The array would lie under the recursion's frames.
// CHECK-LABEL: ptx.func @kernel
// CHECK-COUNT-2: ptx.call @leaf
ptx.func @kernel() attributes {kernel} {
  %t = ptx.sreg tid.x
  %a = ptx.call @leaf(%t:i32) -> i32
  %b = ptx.call @leaf(%a:i32) -> i32
  ptx.call @recursive(%b:i32)
  %target = ptx.address @pointed_to : i64
  ptx.call %target()
  ptx.exit
}

ptx.func @other_leaf(%x: i32) -> i32 {
  %array = ptx.local 4 align 4
  ptx.st.local.u32 [%array], %x
  ptx.ret %x:i32
}

// Both copies use one array.
// CHECK-LABEL: ptx.func @twice
// CHECK-NEXT: %[[ARRAY:.*]] = ptx.local
// CHECK-COUNT-2: ptx.st.local.u32 [%[[ARRAY]]]
ptx.func @twice() attributes {kernel} {
  %t = ptx.sreg tid.x
  %a = ptx.call @other_leaf(%t:i32) -> i32
  %b = ptx.call @other_leaf(%a:i32) -> i32
  ptx.exit
}

// Another object may replace it.
// OBJECT-LABEL: ptx.func @calls_weak
// OBJECT-NEXT: ptx.call @weak
ptx.func @weak() attributes {linkage = "weak"} {
  ptx.ret
}
ptx.func @calls_weak() attributes {kernel} {
  ptx.call @weak()
  ptx.exit
}

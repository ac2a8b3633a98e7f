// RUN: ptxopt-opt %s --sass-serialize-lanes | FileCheck %s

// CHECK-LABEL: @own_operands
// CHECK:      ^[[LOOP:.*]](%[[PENDING:.*]]: !sass.p):
// CHECK-NEXT: %[[LEADER:.*]] = sass.elect _, %[[PENDING]]
// CHECK-NEXT: sass.r2ur %{{.*}} if %[[LEADER]]
// CHECK:      sass.syncs.exch
// CHECK:      sass.bra<u_any> if %[[REST:.*]] ^[[LOOP]](%[[REST]]:p)
sass.func @own_operands attributes {kernel} {
  %t = sass.s2r<sr_tid_x>
  %at = sass.r2ur %t
  %old:2 = sass.syncs.exch [_, %at], URZ
  sass.exit
}

// CHECK-LABEL: @same_operands
// CHECK-NOT: sass.elect
// CHECK:     sass.exit
sass.func @same_operands attributes {kernel} {
  %b = sass.s2r<sr_ctaid_x>
  %at = sass.r2ur %b
  %old:2 = sass.syncs.exch [_, %at], URZ
  sass.exit
}

// Each thread's copy counts its bytes, even if all ask for the same.
// CHECK-LABEL: @once_per_thread
// CHECK: sass.elect
// CHECK: sass.ublkcp
// CHECK: sass.bra<u_any>
sass.func @once_per_thread attributes {kernel} {
  %x = sass.umov 16
  sass.ublkcp<s, g> {%x, %x}, {%x, %x}, %x
  sass.exit
}

// CHECK-LABEL: @one_lane
// CHECK-NOT: sass.bra<u_any>
sass.func @one_lane attributes {kernel} {
  %x = sass.umov 16
  %elected = sass.elect _
  sass.bra if not %elected ^done, ^copy
^copy:
  sass.ublkcp<s, g> {%x, %x}, {%x, %x}, %x
  sass.bra ^done
^done:
  sass.exit
}

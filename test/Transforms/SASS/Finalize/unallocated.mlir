// RUN: ptxopt-opt %s --sass-lower-calls --verify-diagnostics
// RUN: ptxopt-opt %s --sass-schedule-allocated --verify-diagnostics
// RUN: ptxopt-opt %s --sass-set-control-bits --verify-diagnostics

sass.func @virtual attributes {kernel} {
  // expected-error @+1 {{has a value without a register}}
  %t = sass.s2r<sr_tid_x>
  sass.exit
}

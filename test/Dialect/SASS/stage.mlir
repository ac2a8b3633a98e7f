// RUN: ptxopt-opt %s --split-input-file --verify-diagnostics

// expected-error @below {{has an unknown stage}}
sass.func @unknown attributes {kernel, stage = "done"} {
  sass.exit
}

// -----

sass.func @virtual attributes {kernel, stage = "allocated"} {
  // expected-error @below {{must name its registers at the stage "allocated"}}
  %x = sass.mov 4
  sass.exit
}

// -----

sass.func @unlowered attributes {stage = "calls_lowered"} {
  // expected-error @below {{cannot stand at the stage "calls_lowered"}}
  sass.return _
}

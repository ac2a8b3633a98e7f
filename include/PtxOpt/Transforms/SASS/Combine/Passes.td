//===- Passes.td - Cleaning up after selection -------------*- tablegen -*-===//

#ifndef PTXOPT_TRANSFORMS_SASS_COMBINE_PASSES_TD
#define PTXOPT_TRANSFORMS_SASS_COMBINE_PASSES_TD

include "mlir/Pass/PassBase.td"

class CombinePass<string name> : Pass<name, "::ptxopt::sass::FuncOp">;

def RemoveDeadCode : CombinePass<"sass-remove-dead-code"> {
  let summary = "Remove unused instructions, results and block arguments";
}

def HoistInvariants : CombinePass<"sass-hoist-invariants"> {
  let summary = "Move what every iteration computes alike out of its loop";
}

def CombineInstructions : CombinePass<"sass-combine"> {
  let summary = "Share repeated instructions, and merge chains into one";
}

def GuardChoices : CombinePass<"sass-guard-choices"> {
  let summary = "Guard an instruction in place of choosing its result";
}

#endif // PTXOPT_TRANSFORMS_SASS_COMBINE_PASSES_TD

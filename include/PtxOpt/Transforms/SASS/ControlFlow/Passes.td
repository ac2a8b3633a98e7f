//===- Passes.td - Passes on the control flow of a warp ----*- tablegen -*-===//

#ifndef PTXOPT_TRANSFORMS_SASS_CONTROLFLOW_PASSES_TD
#define PTXOPT_TRANSFORMS_SASS_CONTROLFLOW_PASSES_TD

include "mlir/Pass/PassBase.td"

class SASSFunctionPass<string flag> : Pass<flag, "::ptxopt::sass::FuncOp">;

def ClassifyCallsPass : Pass<"sass-classify-calls", "::mlir::ModuleOp"> {
  let summary = "Mark the calls that wait for no other thread, or never return";
  let options = [
    Option<"relocatable", "relocatable", "bool", "false",
           "Other objects may replace weak functions, and take addresses">
  ];
}

def FindWaitingKernelsPass : Pass<"sass-find-waiting-kernels", "::mlir::ModuleOp"> {
  let summary = "Mark the functions that may wait for other blocks of their grid";
}

def MarkColdPathsPass : SASSFunctionPass<"sass-mark-cold-paths"> {
  let summary = "Mark the branches to traps, printf and slow paths as unlikely";
}

def IfConvertPass : SASSFunctionPass<"sass-if-convert"> {
  let summary = "Replace short branches with guards and selects";
}

def DemoteValues : SASSFunctionPass<"sass-demote-values"> {
  let summary = "Keep values on the stack where far more are live than could fit";
  let options = [
    Option<"threshold", "threshold", "unsigned", "512",
           "Act if more values than this cross one place, and keep a quarter">
  ];
}

def SerializeLanesPass : SASSFunctionPass<"sass-serialize-lanes"> {
  let summary = "Repeat an instruction for lanes with other uniform operands";
}

def PlaceConvergenceBarriersPass
    : SASSFunctionPass<"sass-place-convergence-barriers"> {
  let summary = "Bring the lanes of a warp together where they should meet";
}

def SplitAddressesPass : SASSFunctionPass<"sass-split-addresses"> {
  let summary = "Give the uniform part of an address to the access's own slot";
}

def UseUniformRegistersPass : SASSFunctionPass<"sass-use-uniform-registers"> {
  let summary = "Keep and compute what the lanes share in uniform registers";
}

def PrintUniformityPass : SASSFunctionPass<"sass-print-uniformity"> {
  let summary = "Mark uniform results and converged blocks with attributes";
}

#endif // PTXOPT_TRANSFORMS_SASS_CONTROLFLOW_PASSES_TD

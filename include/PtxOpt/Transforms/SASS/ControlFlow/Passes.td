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

def LowerCollectivesPass : SASSFunctionPass<"sass-lower-collectives"> {
  let summary = "Give warp-wide instructions that must match the same registers";
}

def LayOutBlocksPass : SASSFunctionPass<"sass-lay-out-blocks"> {
  let summary = "Order the blocks and give each at most one branch word";
}

def PrintUniformityPass : SASSFunctionPass<"sass-print-uniformity"> {
  let summary = "Mark uniform results and converged blocks with attributes";
}

def DefineCollectiveRoutinesPass
    : Pass<"sass-define-collective-routines", "::mlir::ModuleOp"> {
  let summary = "Add the routines that lowered collectives call on some targets";
}

#endif // PTXOPT_TRANSFORMS_SASS_CONTROLFLOW_PASSES_TD

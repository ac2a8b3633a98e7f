//===- Passes.td - Instruction selection -------------------*- tablegen -*-===//

#ifndef PTXOPT_CONVERSION_PTXTOSASS_PASSES_TD
#define PTXOPT_CONVERSION_PTXTOSASS_PASSES_TD

include "mlir/Pass/PassBase.td"

def ConvertPTXToSASS : Pass<"convert-ptx-to-sass", "::mlir::ModuleOp"> {
  let summary = "Lay out variables and select machine instructions";
  let dependentDialects = ["::ptxopt::sass::SASSDialect"];
  let options = [
    Option<"relocatable", "relocatable", "bool", "false",
           "Leave the places of shared and constant variables to the linker">,
    Option<"debug", "debug", "bool", "false", "Drop `setmaxnreg`, as ptxas -g does">
  ];
}

def PinAccumulators : Pass<"sass-pin-accumulators", "::ptxopt::sass::FuncOp"> {
  let summary = "Mark the registers that warpgroup products hold while in flight";
}

#endif // PTXOPT_CONVERSION_PTXTOSASS_PASSES_TD

//===- Passes.td - Passes after register allocation --------*- tablegen -*-===//

#ifndef PTXOPT_TRANSFORMS_SASS_FINALIZE_PASSES_TD
#define PTXOPT_TRANSFORMS_SASS_FINALIZE_PASSES_TD

include "mlir/Pass/PassBase.td"

class FinalizePass<string name> : Pass<name, "::ptxopt::sass::FuncOp">;

def PassOnStack : FinalizePass<"sass-pass-on-stack"> {
  let summary = "Store and load the arguments that take no register";
}

def IsolateAddresses : FinalizePass<"sass-isolate-addresses"> {
  let summary = "Give each address that becomes an immediate a move of its own";
  let options = [
    Option<"relocatable", "relocatable", "bool", "false",
           "All addresses do, and not only those past the table's first bank">];
}

def RecordValues : FinalizePass<"sass-record-values"> {
  let summary = "Note the value that each operand reads, before spilling";
}

def CheckAllocation : FinalizePass<"sass-check-allocation"> {
  let summary = "Prove that allocated code reads the values that were recorded";
}

def LowerCopies : FinalizePass<"sass-lower-copies"> {
  let summary = "Turn copies into moves and swaps";
}

def LowerCalls : FinalizePass<"sass-lower-calls"> {
  let summary = "Build stack frames, and follow the calling convention";
  let options = [
    Option<"relocatable", "relocatable", "bool", "false",
           "Preserve the registers that callers from other compilers rely on">];
}

def BalancePipes : FinalizePass<"sass-balance-pipes"> {
  let summary = "Spread moves, adds and shifts over the ALU and FMA pipes";
}

def ScheduleAllocated : FinalizePass<"sass-schedule-allocated"> {
  let summary = "Reorder allocated instructions to fill stalls";
}

def SetControlBits : FinalizePass<"sass-set-control-bits"> {
  let summary = "Set stalls, scoreboards, waits and reuse flags";
  let options = [
    Option<"cautious", "cautious", "bool", "false",
           "Let each fixed latency pass before the next instruction">];
}

#endif // PTXOPT_TRANSFORMS_SASS_FINALIZE_PASSES_TD

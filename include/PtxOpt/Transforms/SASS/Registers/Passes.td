//===- Passes.td - From virtual to physical registers ------*- tablegen -*-===//

#ifndef PTXOPT_TRANSFORMS_SASS_REGISTERS_PASSES_TD
#define PTXOPT_TRANSFORMS_SASS_REGISTERS_PASSES_TD

include "PtxOpt/Transforms/Utils/PatternDrivers.td"

class RegisterPass<string flag> : Pass<flag, "::ptxopt::sass::FuncOp">;

defvar predicatesOption =
    Option<"predicates", "predicates", "bool", "false",
           "Work on predicates, which needs no budget, not general registers">;

def LimitCallees : Pass<"sass-limit-callees", "::mlir::ModuleOp"> {
  let summary = "Give device functions their budgets, and calls their clobbers";
  let options = [
    Option<"relocatable", "relocatable", "bool", "false",
           "Follow ptxas's calling convention">
  ];
}

def IsolateAddresses : RegisterPass<"sass-isolate-addresses"> {
  let summary = "Give each address that becomes an immediate a move of its own";
  let options = [
    Option<"relocatable", "relocatable", "bool", "false",
           "All addresses do, and not only those past the table's first bank">];
}

def PassOnStack : RegisterPass<"sass-pass-on-stack"> {
  let summary = "Store and load the arguments that take no register";
}

def JoinTuples : RegisterPass<"sass-join-tuples"> {
  let summary = "Insert the copies that tuples and ties need";
}

def OrderForPressure : RegisterPass<"sass-order-for-pressure"> {
  let summary = "Order each block so that it needs few registers";
}

def RecordValues : RegisterPass<"sass-record-values"> {
  let summary = "Note the value that each operand reads, before spilling";
}

def ChooseCeiling : RegisterPass<"sass-choose-ceiling"> {
  let summary = "Find the most registers at which every launch should still work";
}

def ChooseBudget : RegisterPass<"sass-choose-budget"> {
  let summary = "Choose the register count with the least predicted time";
  let options = [
    Option<"predict", "predict", "bool", "true",
           "Predict times; if not, take the fewest registers that do not spill">,
    Option<"trim", "trim", "bool", "true",
           "Count on --sass-rematerialize to save a few registers">,
    Option<"questionCeiling", "question-ceiling", "bool", "false",
           "Mark a kernel that would gain much from steps above its ceiling">
  ];
}

def Rematerialize : RegisterPass<"sass-rematerialize"> {
  let summary = "Compute values again at their uses where registers are short";
  let options = [predicatesOption, greedyOption];
}

def MoveLoads : RegisterPass<"sass-move-loads"> {
  let summary = "Start loads in earlier blocks, within the budget";
  let options = [greedyOption];
}

def Spill : RegisterPass<"sass-spill"> {
  let summary = "Bring register pressure within the budget";
  let options = [predicatesOption];
}

def AssignSpillSlots : RegisterPass<"sass-assign-spill-slots"> {
  let summary = "Place spilled values in shared and local memory";
  let options = [
    Option<"shared", "shared", "bool", "true", "Use shared memory where it is free">,
    greedyOption
  ];
}

def ScheduleForLatency : RegisterPass<"sass-schedule-for-latency"> {
  let summary = "Hide latency within the register budget";
}

def AllocateRegisters : RegisterPass<"sass-allocate-registers"> {
  let summary = "Give every value a register";
}

def CheckAllocation : RegisterPass<"sass-check-allocation"> {
  let summary = "Prove that allocated code reads the values that were recorded";
}

#endif // PTXOPT_TRANSFORMS_SASS_REGISTERS_PASSES_TD

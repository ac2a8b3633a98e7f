//===- Passes.td - Passes that apply options ---------------*- tablegen -*-===//

include "mlir/Pass/PassBase.td"

def ApplyLimits : Pass<"ptx-apply-limits", "::mlir::ModuleOp"> {
  let summary = "Settle each kernel's limits from directives and options";
  let description = [{
    Leaves the outcome in the attributes `maxnreg`, `maxntid` and
    `minnctapersm`, and in the `ptxopt.` attributes of `Support/Setting.h`.
  }];
  let options = [
    Option<"maxRegisters", "maxrregcount", "unsigned", "0",
           "As ptxas's option; 0 for none">,
    Option<"maxFunctionRegisters", "device-function-maxrregcount", "unsigned",
           "0", "As ptxas's option; 0 for none">,
    ListOption<"maxThreads", "maxntid", "int32_t", "As ptxas's option">,
    Option<"minBlocks", "minnctapersm", "unsigned", "0",
           "As ptxas's option; 0 for none">,
    Option<"overrideDirectives", "override-directive-values", "bool", "false",
           "Let options for the whole file beat a kernel's directives">,
    Option<"ignoreRegisterHints", "ignore-register-hints", "bool", "false",
           "Lift .maxnreg and .minnctapersm">,
    ListOption<"limits", "limits", "std::string",
               "Each is NAME=NUMBER or NAME=KERNEL=NUMBER, where NAME is "
               "a setting such as register_cap or block_size">];
}

def SetCacheOperators : Pass<"ptx-set-cache-operators", "::ptxopt::ptx::FuncOp"> {
  let summary = "Give global and generic accesses a cache operator";
  let options = [
    Option<"load", "load", "std::string", "", "ca, cg, cs, lu or cv">,
    Option<"store", "store", "std::string", "", "wb, cg, cs or wt">,
    Option<"forceLoad", "force-load", "bool", "false",
           "Replace the operator that a load has">,
    Option<"forceStore", "force-store", "bool", "false",
           "Replace the operator that a store has">];
}

def PrintStatistics : Pass<"ptxopt-print-statistics", "::mlir::ModuleOp"> {
  let summary = "Print how often the passes before it made each decision";
  let description = [{
    A release build of MLIR has no `--mlir-pass-statistics` to speak of, and one
    of LLVM no `--stats`. This pass prints the counters with either.
  }];
}

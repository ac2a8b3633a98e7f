//===- Passes.td - Passes on gpu.module --------------------*- tablegen -*-===//

include "mlir/Pass/PassBase.td"

def AttachTarget : Pass<"ptxopt-attach-target"> {
  let summary = "Give #ptxopt.target to each gpu.module that lacks it";
  let dependentDialects = ["PtxOptDialect"];
  let options = [
    Option<"modules", "module", "std::string", "",
           "A regular expression for the names of the modules">,
    Option<"chip", "chip", "std::string", [{"sm_90"}], "sm_90 or sm_90a">,
    Option<"features", "features", "std::string", [{"+ptx90"}],
           "The version of PTX">,
    Option<"optLevel", "O", "unsigned", "3", "From 0 to 3">,
    ListOption<"link", "l", "std::string", "Bitcode files to link">,
    Option<"commandLine", "options", "std::string", "", "Options of ptxopt-as">,
    Option<"ptxPasses", "ptx-passes", "std::string", "",
           "Passes for optimized ptx">,
    Option<"sassPasses", "sass-passes", "std::string", "",
           "Passes for selected sass">,
    Option<"allocatedPasses", "allocated-passes", "std::string", "",
           "Passes for allocated sass">];
}

def InferDynamicShared : Pass<"ptxopt-infer-dynamic-shared", "mlir::ModuleOp"> {
  let summary = "Tell each kernel the dynamic shared bytes of its launches";
  let description = [{
    If every `gpu.launch_func` of a kernel asks for the same constant number of
    bytes, or none, the kernel gets `ptxopt.launched_dynamic_shared`. That counts
    as `dynamic_shared` where nothing else gives it.
  }];
}

def LowerVectors : Pass<"ptxopt-lower-vectors"> {
  let summary = "Break up the vector ops that convert-gpu-to-nvvm leaves alone";
  let dependentDialects = ["mlir::arith::ArithDialect",
                           "mlir::memref::MemRefDialect", "mlir::ub::UBDialect"];
}

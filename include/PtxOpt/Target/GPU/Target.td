//===- Target.td - PtxOpt as a target of gpu.module --------*- tablegen -*-===//

include "mlir/Dialect/GPU/IR/CompilationAttrInterfaces.td"

def PtxOpt_Dialect : Dialect {
  let name = "ptxopt";
  let cppNamespace = "::ptxopt";
  let summary = "What a front end tells PtxOpt";
  let dependentDialects = ["ptx::PTXDialect", "sass::SASSDialect"];
  let useDefaultAttributePrinterParser = 1;
}

def PtxOpt_TargetAttr : AttrDef<PtxOpt_Dialect, "Target", [
    DeclareAttrInterfaceMethods<GPUTargetAttrInterface>,
    DeclareAttrInterfaceMethods<GPUTargetAttrVerifyInterface>]> {
  let mnemonic = "target";
  let summary = "Has `gpu-module-to-binary` compile a module with PtxOpt";
  let description = [{
    ```mlir
    gpu.module @kernels [#ptxopt.target<chip = "sm_90a", options = "-lineinfo">]
    ```
  }];
  let parameters = (ins
    StringRefParameter<"sm_90 or sm_90a", [{"sm_90"}]>:$chip,
    StringRefParameter<"the version of PTX", [{"+ptx90"}]>:$features,
    DefaultValuedParameter<"unsigned", "3", "the optimization level">:$O,
    OptionalParameter<"::mlir::ArrayAttr", "bitcode to link">:$link,
    StringRefParameter<"options of ptxopt-as", [{""}]>:$options,
    StringRefParameter<"passes for optimized ptx", [{""}]>:$ptxPasses,
    StringRefParameter<"passes for selected sass", [{""}]>:$sassPasses,
    StringRefParameter<"passes for allocated sass", [{""}]>:$allocatedPasses);
  let assemblyFormat = "(`<` struct(params)^ `>`)?";
  let genVerifyDecl = 1;
}

set(upstream LLVMRemarks
    MLIRAffineToStandard MLIRArithToLLVM MLIRBuiltinToLLVMIRTranslation
    MLIRComplexToLLVM MLIRControlFlowToLLVM MLIRFuncToLLVM
    MLIRGPUToGPURuntimeTransforms MLIRGPUToLLVMIRTranslation
    MLIRGPUToNVVMTransforms MLIRGPUTransforms MLIRIndexToLLVM
    MLIRLLVMIRTransforms MLIRLLVMToLLVMIRTranslation MLIRMathToLLVM
    MLIRMemRefToLLVM MLIRMemRefTransforms MLIRNVGPUToNVVM MLIRNVVMTarget
    MLIRNVVMToLLVM MLIRReconcileUnrealizedCasts MLIRSCFToControlFlow
    MLIRUBToLLVM MLIRVectorToLLVM MLIRVectorToSCF
    LLVMNVPTXCodeGen LLVMPasses)

ptxopt_tool(ptxopt-opt ptxopt-opt.cpp
  LINK PtxOptAssembler PtxOptInitAll
  UPSTREAM MLIROptLib ${upstream})
# A pass plugin finds MLIR and PtxOpt in the tool that loads it, so MLIR's core
# is there whole.
set(core MLIRAnalysis MLIRIR MLIRPass MLIRRewrite MLIRTransformUtils)
list(TRANSFORM core REPLACE ".+" "$<TARGET_FILE:\\0>")
target_link_options(ptxopt-opt PRIVATE
  -Wl,--export-dynamic -Wl,--whole-archive ${core} -Wl,--no-whole-archive)

ptxopt_tool(ptxopt-lsp-server ptxopt-lsp-server.cpp
  LINK PtxOptInitAll
  UPSTREAM MLIRLspServerLib LLVMSupportLSP ${upstream})

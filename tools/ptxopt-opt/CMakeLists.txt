ptxopt_tool(ptxopt-opt ptxopt-opt.cpp
  LINK PtxOptInitAll
  UPSTREAM MLIROptLib LLVMRemarks
    MLIRAffineToStandard MLIRArithToLLVM MLIRBuiltinToLLVMIRTranslation
    MLIRComplexToLLVM MLIRControlFlowToLLVM MLIRFuncToLLVM
    MLIRGPUToGPURuntimeTransforms MLIRGPUToLLVMIRTranslation
    MLIRGPUToNVVMTransforms MLIRGPUTransforms MLIRIndexToLLVM
    MLIRLLVMIRTransforms MLIRLLVMToLLVMIRTranslation MLIRMathToLLVM
    MLIRMemRefToLLVM MLIRMemRefTransforms MLIRNVGPUToNVVM MLIRNVVMTarget
    MLIRNVVMToLLVM MLIRReconcileUnrealizedCasts MLIRSCFToControlFlow
    MLIRUBToLLVM MLIRVectorToLLVM MLIRVectorToSCF
    LLVMNVPTXCodeGen LLVMPasses)
